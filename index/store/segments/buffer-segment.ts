import { addBit, type BitSet } from '../../encoding/bit-set.js';
import { ByteReader, ByteWriter } from '../../encoding/bytes.js';
import type { PageId } from '../../model/mod.js';
import { EntryColumns, filled } from '../postings/columns.js';
import { ListWriter } from '../postings/list-writer.js';
import { PackedEntryReader } from '../postings/packed-entry.js';
import { type ByteSource, openLists, type PostingList } from '../postings/posting-list.js';
import { type IndexedPart, tierOf, TIERS } from '../postings/posting.js';
import type { TextKey } from '../postings/text-key.js';
import { BufferCursor, copyRun, KeyGroups } from './buffer-cursor.js';
import { FileWriter } from './paged-file.js';
import { NO_TEXT, PostingHeap } from './posting-heap.js';
import { MAX_ENTRIES, Segment, type SegmentReader } from './segment.js';
import type { SegmentStorage } from './stored-segment.js';
import type { TermCursor } from './term-cursor.js';

/** These estimate the further bytes that one text and one entry take. */
const TEXT_BYTES = 48;
const ENTRY_BYTES = 80;

/** This segment takes the writes, in memory. It appends each posting of a packed entry to its text's run, as it is. */
export class BufferSegment extends Segment implements SegmentReader {
  live: BitSet = new Int32Array(0);
  partners: Int32Array = new Int32Array(0);
  readonly reader: SegmentReader = this;
  private readonly summaries = new ByteWriter();
  private readonly heap = new PostingHeap();
  private readonly groups = new KeyGroups(this.heap);
  private encoding: { postings: ByteWriter; positions: FileWriter; writer: ListWriter } | undefined;

  constructor(
    private readonly storage: SegmentStorage,
    number: number,
    part: IndexedPart,
  ) {
    super(number, new EntryColumns(part, 0), storage.cache);
  }

  get bytes(): number {
    return this.summaries.length + this.heap.usedBytes + TEXT_BYTES * this.heap.size + ENTRY_BYTES * this.size;
  }

  /** Takes what `packEntry` made, and returns the entry's ordinal. */
  add(id: PageId, entry: Uint8Array): number {
    if (this.size === MAX_ENTRIES) throw new RangeError('the index must be flushed before more is added');
    const { heap } = this;
    const reader = new PackedEntryReader(entry);
    const head = reader.head();
    const summary = reader.prefixed();
    const ordinal = this.columns.add(id, head, summary.length);
    this.summaries.append(summary);
    while (!reader.done) {
      const length = reader.varint();
      const start = (reader.at += length);
      const known = heap.size;
      const text = heap.find(entry, start - length, start, true);
      if (heap.size > known) this.groups.add(text, entry, start - length, start);
      const tier = tierOf(reader.nextPosting());
      heap.append(text, tier, ordinal * TIERS + tier, entry, start, reader.at);
    }
    this.markLive(ordinal);
    this.lists.clear();
    this.masks.clear();
    return ordinal;
  }

  sequentialReader(): SegmentReader {
    return this;
  }

  summary(ordinal: number): Uint8Array {
    const { summaryStarts } = this.columns;
    return this.summaries.bytes.subarray(summaryStarts[ordinal], summaryStarts[ordinal + 1]);
  }

  terms(from: TextKey): TermCursor {
    return new BufferCursor(this.groups, (key) => this.find(key), from);
  }

  /** Encodes the text's postings as a flush would, so that searches read all segments in one way. */
  find(key: TextKey): PostingList[] {
    const known = this.lists.get(key);
    if (known !== undefined) return known;
    const text = this.heap.find(Buffer.from(key, 'latin1'), 0, key.length, false);
    if (text === NO_TEXT) return [];
    const { postings, positions, writer } = (this.encoding ??= this.newEncoding());
    postings.length = positions.length = 0;
    for (let tier = 0; tier < TIERS; tier++) {
      writer.beginList(tier);
      let from = 0;
      do from = copyRun(this.heap, text, tier, from, writer, undefined);
      while (from > 0);
      writer.endList();
    }
    writer.endText();
    const { cache, positional } = this.storage;
    const files = {
      postings: sourceOf(postings.copy()),
      positions: positional ? sourceOf(positions.copy()) : undefined,
      columns: this.columns,
      onKeep: (bytes: number) => cache.charge(bytes),
    };
    const extent = {
      postingsStart: 0,
      postingsEnd: postings.length,
      positionsStart: 0,
      positionsEnd: positions.length,
    };
    const lists = openLists(files, extent);
    lists[0].bytes += postings.length + positions.length;
    return this.lists.set(key, lists);
  }

  private newEncoding(): NonNullable<BufferSegment['encoding']> {
    const [postings, positions] = [new ByteWriter(), new FileWriter(this.number, 'positions')];
    return { postings, positions, writer: new ListWriter(postings, positions, this.columns) };
  }

  private markLive(ordinal: number): void {
    this.beforeChange();
    if (ordinal === this.partners.length) {
      this.partners = filled(new Int32Array(Math.max(32, 2 * ordinal)), this.partners);
      this.live = filled(new Int32Array(this.partners.length / 32), this.live);
    }
    addBit(this.live, ordinal);
  }
}

function sourceOf(bytes: Uint8Array): ByteSource {
  return { read: (start) => new ByteReader(bytes, start) };
}

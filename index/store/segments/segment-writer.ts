import { setImmediate } from 'node:timers/promises';
import { countBits, hasBit } from '../../encoding/bit-set.js';
import { ByteReader } from '../../encoding/bytes.js';
import { EntryColumns } from '../postings/columns.js';
import { DROPPED, ListWriter } from '../postings/list-writer.js';
import { type IndexedPart, OWN_PART, TIERS } from '../postings/posting.js';
import { textOfKey } from '../postings/text-key.js';
import { DictionaryWriter } from './dictionary.js';
import type { FileName } from './keys.js';
import { FileWriter } from './paged-file.js';
import type { Segment, SegmentReader } from './segment.js';
import type { SegmentInfo, SegmentStorage } from './stored-segment.js';
import { TermUnion } from './term-cursor.js';

/** The writer yields to the event loop after this much work, counted in postings. It takes about two milliseconds. */
const WORK_PER_TURN = 25_000;
const TEXT_WORK = 8;
const ENTRY_WORK = 12;

export interface SegmentSpec {
  number: number;
  part: IndexedPart;
  sources: Segment[];
  /** Entries that were deleted in this generation or before are left out. */
  generation: number;
  /** If it is given, only the texts that it accepts are written. */
  keeps?: (text: string) => boolean;
  signal?: AbortSignal;
  giveWay?: () => Promise<void> | undefined;
}

export interface WrittenSegment {
  info: SegmentInfo;
  columns: EntryColumns;
  sources: Segment[];
  /** For each source, this gives its entries' new ordinals, or `DROPPED`. */
  ordinals: Int32Array[];
}

/** Streams segments into one new segment, for a flush or a merge. It joins the index only when a commit names it. */
export async function writeSegment({ store, positional }: SegmentStorage, spec: SegmentSpec): Promise<WrittenSegment> {
  const writer = new SegmentWriter(spec, positional && spec.part === OWN_PART);
  for (const _ of writer.write()) {
    await store.batch(writer.files.flatMap((file) => file.drain(false)));
    // A memory store, or an empty batch, answers without a turn of the event loop.
    await (spec.giveWay?.() ?? setImmediate());
    spec.signal?.throwIfAborted();
  }
  const { info, columns, ordinals } = writer;
  if (info.entries > 0) await store.batch(writer.files.flatMap((file) => file.drain(true)));
  return { info, columns, sources: spec.sources, ordinals };
}

class SegmentWriter {
  readonly files: FileWriter[] = [];
  readonly columns: EntryColumns;
  readonly ordinals: Int32Array[];
  private readonly entries: FileWriter;
  private readonly head: FileWriter;
  private readonly live: Int32Array[];

  constructor(
    private readonly spec: SegmentSpec,
    private readonly positional: boolean,
  ) {
    this.entries = this.file('entries');
    this.head = this.file('head');
    this.live = spec.sources.map((source) => source.liveAfter(spec.generation));
    this.ordinals = spec.sources.map((source) => new Int32Array(source.size).fill(DROPPED));
    const size = this.live.reduce((sum, live) => sum + countBits(live), 0);
    this.columns = new EntryColumns(spec.part, size);
  }

  get info(): SegmentInfo {
    return {
      number: this.spec.number,
      part: this.spec.part,
      entries: this.columns.size,
      bytes: this.files.reduce((sum, file) => sum + file.size, 0),
      entryBytes: this.entries.size,
      headBytes: this.head.size,
    };
  }

  /** Writes the files, and pauses after each turn's work. */
  *write(): Generator<void> {
    const readers = this.spec.sources.map((source) => source.sequentialReader());
    yield* this.copyEntries(readers);
    if (this.columns.size > 0) yield* this.copyLists(readers);
  }

  private *copyEntries(readers: SegmentReader[]): Generator<void> {
    const { entries, columns } = this;
    const summaries = this.file('summaries');
    let work = 0;
    for (const [i, source] of this.spec.sources.entries()) {
      for (let ordinal = 0; ordinal < source.size; ordinal++) {
        if (!hasBit(this.live[i], ordinal)) continue;
        const start = entries.length;
        this.ordinals[i][ordinal] = columns.size;
        source.columns.write(entries, ordinal);
        columns.read(new ByteReader(entries.bytes, start), entries.length);
        if (source.part === OWN_PART) summaries.append(readers[i].summary(ordinal));
        if ((work += ENTRY_WORK) < WORK_PER_TURN) continue;
        work = 0;
        yield;
      }
    }
  }

  private *copyLists(readers: SegmentReader[]): Generator<void> {
    const { keeps } = this.spec;
    const [postings, positions] = [this.file('postings'), this.file('positions')];
    const dictionary = new DictionaryWriter(this.file('terms'));
    const lists = new ListWriter(postings, this.positional ? positions : undefined, this.columns);
    const cursors = readers.map((reader) => reader.terms(''));
    for (const union = new TermUnion(cursors); union.next();) {
      const { key, holders } = union;
      let tiers = 0;
      if (keeps === undefined || keeps(textOfKey(key))) for (const holder of holders) tiers |= cursors[holder].tiers();
      for (let tier = 0; tier < TIERS; tier++) {
        if (!(tiers & (1 << tier))) continue;
        lists.beginList(tier);
        for (const holder of holders) {
          for (let from = 0; (from = cursors[holder].copy(tier, from, lists, this.ordinals[holder])) > 0;) {
            if (lists.work < WORK_PER_TURN) continue;
            lists.work = 0;
            yield;
          }
        }
        lists.endList();
      }
      if (lists.endText()) dictionary.add(key, postings.size, positions.size);
      if ((lists.work += TEXT_WORK * holders.length) < WORK_PER_TURN) continue;
      lists.work = 0;
      yield;
    }
    yield* dictionary.writeHead(this.head);
  }

  private file(name: FileName): FileWriter {
    const file = new FileWriter(this.spec.number, name);
    this.files.push(file);
    return file;
  }
}

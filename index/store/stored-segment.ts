import type { ByteReader, ByteWriter } from '../encoding/bytes.js';
import { BODY, FIELD_COUNT } from '../model/mod.js';
import { mayHold } from './bloom-filter.js';
import { DictionaryCursor, type DictionaryHead, readHead } from './dictionary.js';
import type { IndexStore } from './index-store.js';
import type { FileName } from './keys.js';
import { type ChunkCache, FileReader } from './paged-file.js';
import { ANCHOR_PART, OWN_PART, Segment, type SegmentEntry, type SegmentReader } from './segment.js';

export interface SegmentInfo {
  number: number;
  entries: number;
  /** This is the size of all its files together. */
  bytes: number;
  entryBytes: number;
  headBytes: number;
}

interface StoredEntry extends SegmentEntry {
  summaryBytes: number;
}

export function writeEntry(out: ByteWriter, entry: SegmentEntry, summaryBytes: number): void {
  out.varint(entry.id);
  out.varint(2 * entry.stemmer + entry.part);
  out.varint(entry.day >>> 0);
  for (let field = 0; field < FIELD_COUNT; field++) out.varint(entry.lengths[field]);
  out.varint(summaryBytes);
}

function readEntry(reader: ByteReader): StoredEntry {
  const id = reader.varint();
  const kind = reader.varint();
  const day = reader.varint() | 0;
  const lengths: number[] = [];
  for (let field = 0; field < FIELD_COUNT; field++) lengths.push(reader.varint());
  const part = kind & 1 ? ANCHOR_PART : OWN_PART;
  return { id, part, stemmer: kind >> 1, day, lengths, summaryBytes: reader.varint() };
}

/** Both arrays are indexed by ordinal. */
interface EntryColumns {
  summaryStarts: Float64Array;
  bodyLengths: Uint32Array;
}

/** A stored segment lies on disk, and only its deletions ever change. It reads nothing until it is asked. */
export class StoredSegment extends Segment {
  readonly slots: Int32Array;
  readonly size: number;
  readonly reader: SegmentReader;
  /** This is the number of entries whose deletion is on disk. */
  deleted = 0;
  private loadedHead: DictionaryHead | undefined;
  private loadedColumns: EntryColumns | undefined;

  constructor(
    private readonly store: IndexStore,
    readonly info: SegmentInfo,
    cache: ChunkCache,
  ) {
    super(info.number);
    this.size = info.entries;
    this.slots = new Int32Array(info.entries);
    this.reader = this.readerWith(cache);
  }

  sequentialReader(): SegmentReader {
    return this.readerWith(undefined);
  }

  private readerWith(cache: ChunkCache | undefined): SegmentReader {
    const file = (name: FileName): FileReader => new FileReader(this.store, this.number, name, cache);
    const files = {
      terms: file('terms'),
      postings: file('postings'),
      positions: file('positions'),
      bodyLengths: () => this.columns.bodyLengths,
    };
    const summaries = file('summaries');
    return {
      entries: () => this.entries(),
      summary: (ordinal) => {
        const [start, end] = this.columns.summaryStarts.subarray(ordinal, ordinal + 2);
        return summaries.read(start, end).take(end - start);
      },
      terms: (from) => new DictionaryCursor(this.head, files, from),
      find: (text, hash) => {
        if (!mayHold(this.head.filter, hash)) return undefined;
        const cursor = new DictionaryCursor(this.head, files, text);
        return !cursor.done && cursor.compareTo(text) === 0 ? cursor.postings() : undefined;
      },
    };
  }

  private *entries(): Generator<StoredEntry> {
    const reader = this.readFile('entries', this.info.entryBytes);
    for (let ordinal = 0; ordinal < this.size; ordinal++) yield readEntry(reader);
  }

  private get columns(): EntryColumns {
    if (this.loadedColumns === undefined) {
      const summaryStarts = new Float64Array(this.size + 1);
      const bodyLengths = new Uint32Array(this.size);
      let ordinal = 0;
      for (const { summaryBytes, lengths } of this.entries()) {
        bodyLengths[ordinal] = lengths[BODY];
        summaryStarts[ordinal + 1] = summaryStarts[ordinal++] + summaryBytes;
      }
      this.loadedColumns = { summaryStarts, bodyLengths };
    }
    return this.loadedColumns;
  }

  private get head(): DictionaryHead {
    return (this.loadedHead ??= readHead(this.readFile('head', this.info.headBytes)));
  }

  private readFile(name: FileName, bytes: number): ByteReader {
    return new FileReader(this.store, this.number, name).read(0, bytes);
  }
}

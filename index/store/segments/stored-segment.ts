import { type BitSet, countBits } from '../../encoding/bit-set.js';
import type { ByteReader } from '../../encoding/bytes.js';
import { EntryColumns } from '../postings/columns.js';
import type { PostingList } from '../postings/posting-list.js';
import { type IndexedPart, OWN_PART } from '../postings/posting.js';
import type { TextKey } from '../postings/text-key.js';
import { mayHold } from './bloom-filter.js';
import { DictionaryCursor, type DictionaryHead, readHead } from './dictionary.js';
import type { IndexStore } from './index-store.js';
import type { FileName } from './keys.js';
import { FileReader } from './paged-file.js';
import { CacheTable, type ReadCache } from './read-cache.js';
import { Segment, type SegmentReader } from './segment.js';

export interface SegmentInfo {
  number: number;
  part: IndexedPart;
  entries: number;
  /** This is the size of all its files together. */
  bytes: number;
  entryBytes: number;
  headBytes: number;
}

/** Stored segments of one index have these in common. */
export interface SegmentStorage {
  store: IndexStore;
  cache: ReadCache;
  positional: boolean;
}

interface StoredReader extends SegmentReader {
  terms(from: TextKey): DictionaryCursor;
}

const NO_LISTS: PostingList[] = [];
/** A chunk's objects take about this many bytes beyond its contents. */
const CHUNK_OVERHEAD = 256;

export function readColumns(store: IndexStore, { number, part, entries, entryBytes }: SegmentInfo): EntryColumns {
  const columns = new EntryColumns(part, entries);
  columns.read(readFile(store, number, 'entries', entryBytes), entryBytes);
  return columns;
}

function readFile(store: IndexStore, segment: number, name: FileName, bytes: number): ByteReader {
  return new FileReader(store, segment, name).read(0, bytes);
}

/** A stored segment lies on disk, and only its deletions ever change. So no write invalidates what it has cached. */
export class StoredSegment extends Segment {
  partners: Int32Array;
  readonly reader: StoredReader;
  private readonly chunks: CacheTable<number, Uint8Array>[] = [];
  private loadedHead: DictionaryHead | undefined;
  private finder: DictionaryCursor | undefined;

  constructor(
    private readonly storage: SegmentStorage,
    readonly info: SegmentInfo,
    columns: EntryColumns,
    public live: BitSet,
  ) {
    super(info.number, columns, storage.cache);
    this.partners = new Int32Array(info.entries);
    this.dead = info.entries - countBits(live);
    this.reader = this.readerWith(storage.cache);
  }

  /** This is the number of entries whose deletion is on disk. */
  get deleted(): number {
    return this.dead - this.unstoredDeletions.length;
  }

  find(key: TextKey, hash: number): PostingList[] {
    if (!mayHold(this.head.filter, hash)) return NO_LISTS;
    const known = this.lists.get(key);
    if (known !== undefined) return known;
    const cursor = (this.finder ??= this.reader.terms(key));
    return this.lists.set(key, cursor.seek(key) ? cursor.lists : NO_LISTS);
  }

  sequentialReader(): SegmentReader {
    return this.readerWith(undefined);
  }

  protected override closeTables(): void {
    super.closeTables();
    for (const table of this.chunks) table.close();
  }

  private readerWith(cache: ReadCache | undefined): StoredReader {
    const { columns, storage } = this;
    const file = (name: FileName): FileReader => {
      const chunks = cache && new CacheTable<number, Uint8Array>(cache, (chunk) => chunk.length + CHUNK_OVERHEAD);
      if (chunks !== undefined) this.chunks.push(chunks);
      return new FileReader(storage.store, this.number, name, chunks);
    };
    const files = {
      terms: file('terms'),
      postings: file('postings'),
      positions: storage.positional && columns.part === OWN_PART ? file('positions') : undefined,
      columns,
      onKeep: (bytes: number) => cache?.charge(bytes),
    };
    const summaries = file('summaries');
    return {
      summary: (ordinal) => {
        const [start, end] = [columns.summaryStarts[ordinal], columns.summaryStarts[ordinal + 1]];
        return summaries.read(start, end).take(end - start);
      },
      terms: (from) => {
        const cursor = new DictionaryCursor(this.head, files);
        cursor.seek(from);
        return cursor;
      },
    };
  }

  private get head(): DictionaryHead {
    return (this.loadedHead ??= readHead(readFile(this.storage.store, this.number, 'head', this.info.headBytes)));
  }
}

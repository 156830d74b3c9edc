import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { ANCHORS, type PageId } from '../model/mod.js';
import { BufferSegment, type EntryTerms } from './buffer-segment.js';
import { readCommit, readDeletions, writeCommit } from './commit.js';
import { eraseAndCompact, eraseSegment, eraseSegmentsExcept } from './erase.js';
import type { IndexOptions, IndexStore } from './index-store.js';
import { chooseMerge } from './merge-policy.js';
import { NO_SEGMENT, NO_SLOT, PageTable } from './page-table.js';
import type { ChunkCache } from './paged-file.js';
import { writeSegment, type WrittenSegment } from './segment-writer.js';
import { ANCHOR_PART, type IndexedPart, OWN_PART, type Segment, type SegmentEntry } from './segment.js';
import { StoredSegment } from './stored-segment.js';
import { TermLists } from './term-lists.js';

const DEFAULT_BUFFER_BYTES = 16 * 2 ** 20;
const DEFAULT_CACHE_BYTES = 32 * 2 ** 20;
/** A merge of fewer bytes frees too little to be worth a compaction. A later, larger one reclaims its space. */
const RECLAIM_BYTES = 2 ** 20;
const CACHED_CHUNK_OVERHEAD = 256;
/** Everything that happened before the index was opened belongs to this generation. */
const FIRST_GENERATION = 1;
const NO_SUMMARY = new Uint8Array(0);

/**
 * Both kinds of index extend this class. Changes take effect at once, in memory. After a crash the index opens as of
 * its last `flush`, and its owner replays what came after that checkpoint. Replaying a change twice is harmless.
 */
export abstract class SegmentSet {
  checkpoint: Uint8Array | undefined;
  protected readonly table: PageTable = new PageTable();
  /** This maps numbers to all segments: those on disk, buffers that await their flush, and the current buffer. */
  protected readonly segments: Map<number, Segment> = new Map();
  protected readonly lists: TermLists;
  protected abstract readonly positional: boolean;
  /** This decides whether flushes and merges keep a text's postings. */
  protected keeps: (text: string) => boolean = () => true;
  private readonly chunks: ChunkCache;
  private readonly bufferBytes: number;
  private buffer: BufferSegment | undefined;
  private lastNumber = 0;
  private generation = FIRST_GENERATION + 1;
  private storedGeneration = FIRST_GENERATION;
  /** Flushes, and the commits of merges, run one at a time. */
  private readonly commits = new Mutex();
  /** Callers share the running merge rather than queue behind it, so that each of them learns if it fails. */
  private merging: Promise<void> | undefined;
  private readonly closing = new AbortController();

  constructor(
    private readonly store: IndexStore,
    { bufferBytes = DEFAULT_BUFFER_BYTES, cacheBytes = DEFAULT_CACHE_BYTES }: IndexOptions,
  ) {
    // Lists get most of the cache, because decoding a list again costs far more than reading a chunk again.
    const quarter = Math.max(1, Math.floor(cacheBytes / 4));
    this.bufferBytes = bufferBytes;
    this.chunks = new LRUCache({ maxSize: quarter, sizeCalculation: (chunk) => chunk.length + CACHED_CHUNK_OVERHEAD });
    this.lists = new TermLists(this.table, this.segments, 3 * quarter);
  }

  /** Tells whether the memory buffer has reached its limit. The owner must flush before it adds more. */
  get full(): boolean {
    return this.buffer !== undefined && this.buffer.bytes >= this.bufferBytes;
  }

  async load(): Promise<this> {
    await this.store.open({ passive: true });
    const commit = await readCommit(this.store);
    this.checkpoint = commit?.checkpoint;
    for (const info of commit?.segments ?? []) {
      this.loadSegment(new StoredSegment(this.store, info, this.chunks), await readDeletions(this.store, info.number));
    }
    await eraseSegmentsExcept(this.store, [...this.segments.keys()]);
    return this;
  }

  /** Removes a page and its anchors. */
  remove(id: PageId): void {
    this.removePart(id, OWN_PART);
    this.removePart(id, ANCHOR_PART);
  }

  /** Stores the changes made before this call and the checkpoint, all or nothing. Merges follow in the background. */
  async flush(checkpoint: Uint8Array): Promise<void> {
    if (this.closing.signal.aborted) throw Object.assign(new Error('the index is closed'), { code: 'INDEX_CLOSED' });
    const generation = this.generation++;
    const lastNumber = this.lastNumber;
    const copy = Uint8Array.from(checkpoint);
    this.buffer = undefined;
    await this.commits.runExclusive(async () => {
      // The sources include any earlier buffer whose own flush failed.
      const sources = [...this.segments.values()].filter((s) => s instanceof BufferSegment && s.number <= lastNumber);
      await this.commit(sources, await this.rewrite(sources, generation), generation, copy);
    });
    // A merge that fails loses nothing: the next flush tries it again, and `merged` reports the cause.
    this.mergeWhileDue().catch(() => undefined);
  }

  /** Resolves when no merge is running or due. */
  async merged(): Promise<void> {
    await this.commits.waitForUnlock();
    await this.mergeWhileDue();
  }

  /** Waits for a running flush and abandons a merge. It does not flush, and leaves the store open. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled([this.merging, this.commits.waitForUnlock()]);
  }

  protected putPart(entry: SegmentEntry, content: EntryTerms, summary: Uint8Array = NO_SUMMARY): void {
    if (this.buffer === undefined) {
      this.buffer = new BufferSegment(++this.lastNumber);
      this.segments.set(this.buffer.number, this.buffer);
    }
    const slot = this.table.allocate(entry.id);
    this.deleteEntry(slot, entry.part);
    this.table.setPart(slot, entry, this.buffer.number, this.buffer.add(entry, slot, content, summary));
  }

  protected putAnchorPart(id: PageId, { terms, counts, lengths }: EntryTerms): void {
    if (terms.length === 0 && lengths[ANCHORS] === 0) this.removePart(id, ANCHOR_PART);
    else this.putPart({ id, part: ANCHOR_PART, stemmer: 0, day: 0, lengths: [...lengths] }, { terms, counts, lengths });
  }

  private removePart(id: PageId, part: IndexedPart): void {
    const slot = this.table.slotOf(id);
    if (slot !== NO_SLOT && this.deleteEntry(slot, part)) this.table.clearPart(slot, part);
  }

  /** Marks the entry of one part of a page as deleted, and returns whether there was one. */
  private deleteEntry(slot: number, part: IndexedPart): boolean {
    const segment = this.table.segmentOf(slot, part);
    if (segment === NO_SEGMENT) return false;
    this.segments.get(segment)!.markDeleted(this.table.ordinalOf(slot, part), this.generation);
    return true;
  }

  private loadSegment(segment: StoredSegment, deletions: Uint8Array): void {
    let ordinal = 0;
    for (const entry of segment.reader.entries()) {
      if (deletions[ordinal >> 3] & (1 << (ordinal & 7))) {
        segment.markDeleted(ordinal, FIRST_GENERATION);
        segment.deleted++;
      } else {
        segment.slots[ordinal] = this.table.allocate(entry.id);
        this.table.setPart(segment.slots[ordinal], entry, segment.number, ordinal);
      }
      ordinal++;
    }
    this.segments.set(segment.number, segment);
    this.lastNumber = Math.max(this.lastNumber, segment.number);
  }

  private get stored(): StoredSegment[] {
    return [...this.segments.values()].filter((segment) => segment instanceof StoredSegment);
  }

  private mergeWhileDue(): Promise<void> {
    if (this.merging !== undefined) return this.merging;
    const sources = this.closing.signal.aborted ? [] : chooseMerge(this.stored);
    if (sources.length === 0) return Promise.resolve();
    this.merging = this.merge(sources).then(
      () => {
        this.merging = undefined;
        return this.mergeWhileDue();
      },
      (error: unknown) => {
        this.merging = undefined;
        if (error !== this.closing.signal.reason) throw error;
      },
    );
    return this.merging;
  }

  private async merge(sources: StoredSegment[]): Promise<void> {
    const rewritten = await this.rewrite(sources, this.storedGeneration, this.closing.signal);
    await this.commits.runExclusive(() => this.commit(sources, rewritten, this.storedGeneration, this.checkpoint!));
    const numbers = sources.map(({ number }) => number);
    if (sources.reduce((bytes, { info }) => bytes + info.bytes, 0) < RECLAIM_BYTES) {
      for (const number of numbers) await eraseSegment(this.store, number);
    } else {
      const earlier = [...this.segments.keys()].filter((number) => number < Math.min(...numbers));
      await eraseAndCompact(this.store, numbers, Math.max(0, ...earlier) + 1);
    }
  }

  private async rewrite(sources: Segment[], generation: number, signal?: AbortSignal): Promise<WrittenSegment> {
    const number = ++this.lastNumber;
    const keeps = (text: string): boolean => this.keeps(text);
    try {
      return await writeSegment(this.store, {
        number,
        sources,
        generation,
        positional: this.positional,
        keeps,
        signal,
      });
    } catch (error) {
      // If the store cannot erase either, the next start does it.
      await eraseSegment(this.store, number).catch(() => undefined);
      throw error;
    }
  }

  /** Replaces `sources` with the new segment: first on disk, as of `generation`, and then in memory. */
  private async commit(
    sources: Segment[],
    rewritten: WrittenSegment,
    generation: number,
    checkpoint: Uint8Array,
  ): Promise<void> {
    const target = new StoredSegment(this.store, rewritten.info, this.chunks);
    copySlots(sources, rewritten, target);
    const kept = this.stored.filter((segment) => !sources.includes(segment));
    if (target.size > 0) kept.push(target);
    const stored = this.storedGeneration;
    const hasNewDeletions = ({ lastDeletion }: Segment): boolean => Math.min(generation, lastDeletion) > stored;
    const changed = kept
      .filter((segment) => segment === target || hasNewDeletions(segment))
      .map((segment) => ({ segment, ...deletionsOf(segment, generation) }));
    const deletions = new Map(changed.map(({ segment, bits }) => [segment.number, bits]));
    const gone = sources.map(({ number }) => number);
    await writeCommit(this.store, { checkpoint, segments: kept.map(({ info }) => info) }, deletions, gone);

    for (const { segment, count } of changed) segment.deleted = count;
    this.storedGeneration = generation;
    this.checkpoint = checkpoint;
    // More entries may have been deleted during the write.
    copySlots(sources, rewritten, target);
    this.moveParts(sources, rewritten, target);
    for (const number of gone) this.segments.delete(number);
    if (target.size > 0) this.segments.set(target.number, target);
  }

  private moveParts(sources: Segment[], { ordinals }: WrittenSegment, target: Segment): void {
    const { table } = this;
    sources.forEach((source, i) => {
      for (let ordinal = 0; ordinal < source.size; ordinal++) {
        const slot = source.slots[ordinal];
        if (slot < 0) continue;
        const isOwn = table.segmentOf(slot, OWN_PART) === source.number && table.ordinalOf(slot, OWN_PART) === ordinal;
        table.movePart(slot, isOwn ? OWN_PART : ANCHOR_PART, target.number, ordinals[i][ordinal]);
      }
    });
  }
}

function copySlots(sources: Segment[], { ordinals }: WrittenSegment, target: Segment): void {
  sources.forEach((source, i) => {
    ordinals[i].forEach((renumbered, ordinal) => {
      if (renumbered >= 0) target.slots[renumbered] = source.slots[ordinal];
    });
    target.lastDeletion = Math.max(target.lastDeletion, source.lastDeletion);
  });
}

function deletionsOf(segment: Segment, generation: number): { bits: Uint8Array; count: number } {
  const bits = new Uint8Array(Math.ceil(segment.size / 8));
  let count = 0;
  for (let ordinal = 0; ordinal < segment.size; ordinal++) {
    if (!segment.deletedBy(ordinal, generation)) continue;
    bits[ordinal >> 3] |= 1 << (ordinal & 7);
    count++;
  }
  return { bits, count };
}

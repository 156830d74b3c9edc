import { Mutex } from 'async-mutex';
import { addBit, type BitSet, emptyBitSet, forEachBit } from '../../encoding/bit-set.js';
import { ANCHORS, type PageId, type TermCounts } from '../../model/mod.js';
import { DROPPED } from '../postings/list-writer.js';
import { packEntry } from '../postings/packed-entry.js';
import { ANCHOR_PART, type IndexedPart, OWN_PART } from '../postings/posting.js';
import { BufferSegment } from './buffer-segment.js';
import { readCommit, readLiveEntries, writeCommit } from './commit.js';
import { eraseAndCompact, eraseSegment, eraseSegmentsExcept } from './erase.js';
import type { IndexOptions, IndexStore } from './index-store.js';
import { bytesOf, chooseMerge } from './merge-policy.js';
import { ReadCache } from './read-cache.js';
import { SegmentTable } from './segment-table.js';
import { type SegmentSpec, writeSegment, type WrittenSegment } from './segment-writer.js';
import type { Segment } from './segment.js';
import { readColumns, type SegmentStorage, StoredSegment } from './stored-segment.js';

const DEFAULT_BUFFER_BYTES = 32 * 2 ** 20;
const DEFAULT_CACHE_BYTES = 32 * 2 ** 20;
/** A merge of fewer bytes frees too little to be worth a compaction. A later, larger one reclaims its space. */
const RECLAIM_BYTES = 2 ** 20;
const PARTS: readonly IndexedPart[] = [OWN_PART, ANCHOR_PART];

/**
 * Both kinds of index extend this class. Changes take effect at once, in memory. After a crash the index opens as of
 * its last `flush`, and its owner replays what came after that checkpoint. Replaying a change twice is harmless.
 */
export abstract class SegmentSet {
  checkpoint: Uint8Array | undefined;
  protected readonly table: SegmentTable = new SegmentTable();
  protected readonly storage: SegmentStorage;
  /** If it is set, flushes and merges keep the postings of only those texts that it accepts. */
  protected keeps: ((text: string) => boolean) | undefined;
  private readonly bufferBytes: number;
  /** This has the current buffer of each part. */
  private buffers: (BufferSegment | undefined)[] = [];
  /** Failed flushes and merges have left these segments in the store. The next flush that succeeds erases them. */
  private readonly leftovers = new Set<number>();
  private lastNumber = 0;
  private generation = 1;
  private storedGeneration = 0;
  /** Flushes, and the commits of merges, run one at a time. */
  private readonly commits = new Mutex();
  /** These are the running merges, by their sources. Callers share them, so that each caller learns if one fails. */
  private readonly merges = new Map<StoredSegment[], Promise<void>>();
  protected readonly giveWay: IndexOptions['giveWay'];
  private readonly closing = new AbortController();

  constructor(
    private readonly store: IndexStore,
    positional: boolean,
    { bufferBytes = DEFAULT_BUFFER_BYTES, cacheBytes = DEFAULT_CACHE_BYTES, giveWay }: IndexOptions,
  ) {
    this.bufferBytes = bufferBytes;
    this.giveWay = giveWay;
    this.storage = { store, positional, cache: new ReadCache(cacheBytes) };
  }

  /** Tells whether the memory buffers have reached their limit. The owner must flush before it adds more. */
  get full(): boolean {
    return this.buffers.reduce((bytes, buffer) => bytes + (buffer?.bytes ?? 0), 0) >= this.bufferBytes;
  }

  async load(): Promise<this> {
    const { store } = this;
    await store.open({ passive: true });
    const commit = await readCommit(store);
    this.checkpoint = commit?.checkpoint;
    for (const info of commit?.segments.toSorted((a, b) => a.part - b.part) ?? []) {
      const live = await readLiveEntries(store, info);
      this.table.add(new StoredSegment(this.storage, info, readColumns(store, info), live));
      this.lastNumber = Math.max(this.lastNumber, info.number);
    }
    await eraseSegmentsExcept(store, numbersOf(this.table.segments));
    return this;
  }

  /** Removes a page and its anchors. */
  remove(id: PageId): void {
    for (const part of PARTS) this.table.remove(id, part, this.generation);
  }

  /** Stores the changes made before this call and the checkpoint, all or nothing. Merges follow in the background. */
  async flush(checkpoint: Uint8Array): Promise<void> {
    this.requireOpen();
    const generation = this.generation++;
    const lastNumber = this.lastNumber;
    const copy = Uint8Array.from(checkpoint);
    this.buffers = [];
    await this.commits.runExclusive(async () => {
      // The sources include any earlier buffer whose own flush failed.
      const buffers = this.table.segments.filter((s) => s instanceof BufferSegment && s.number <= lastNumber);
      const written: WrittenSegment[] = [];
      try {
        for (const part of PARTS) {
          const sources = buffers.filter((buffer) => buffer.part === part);
          if (sources.length > 0) written.push(await this.rewrite(sources, generation));
        }
        await this.commit(written, generation, copy);
      } catch (error) {
        // A commit that failed may still have reached the disk, so these must stay until another has replaced it.
        for (const { info } of written) this.leftovers.add(info.number);
        throw error;
      }
      for (const buffer of buffers) void buffer.retire();
      for (const number of this.leftovers) await this.discard(number);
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
    await Promise.allSettled([...this.merges.values(), this.commits.waitForUnlock()]);
  }

  protected requireOpen(): void {
    if (this.closing.signal.aborted) throw Object.assign(new Error('the index is closed'), { code: 'INDEX_CLOSED' });
  }

  /** Takes what `packEntry` made. */
  protected putPart(id: PageId, part: IndexedPart, entry: Uint8Array): void {
    let buffer = this.buffers[part];
    if (buffer === undefined) {
      buffer = new BufferSegment(this.storage, ++this.lastNumber, part);
      this.table.add(buffer);
      this.buffers[part] = buffer;
    }
    this.table.put(buffer, id, this.generation, () => buffer.add(id, entry));
  }

  protected putAnchorPart(id: PageId, { terms, counts, lengths }: TermCounts): void {
    if (terms.length === 0 && lengths[ANCHORS] === 0) this.table.remove(id, ANCHOR_PART, this.generation);
    else this.putPart(id, ANCHOR_PART, packEntry({ terms, counts, lengths }));
  }

  /** These are the segments on disk, the oldest first. */
  private get stored(): StoredSegment[] {
    return this.table.segments.filter((s) => s instanceof StoredSegment).sort((a, b) => a.number - b.number);
  }

  private async mergeWhileDue(): Promise<void> {
    for (const part of this.closing.signal.aborted ? [] : PARTS) {
      const segments = this.stored.filter((segment) => segment.part === part);
      const sources = chooseMerge(segments, [...this.merges.keys()]);
      if (sources.length === 0) continue;
      const merging = this.merge(sources).finally(() => this.merges.delete(sources));
      this.merges.set(
        sources,
        merging.then(
          () => this.mergeWhileDue(),
          (error: unknown) => {
            if (error !== this.closing.signal.reason) throw error;
          },
        ),
      );
    }
    await Promise.all(this.merges.values());
  }

  private async merge(sources: StoredSegment[]): Promise<void> {
    await this.giveWay?.();
    const written = await this.rewrite(sources, this.storedGeneration, {
      signal: this.closing.signal,
      giveWay: this.giveWay,
    });
    await this.commits.runExclusive(async () => {
      this.leftovers.add(written.info.number);
      await this.commit([written], this.storedGeneration, this.checkpoint!);
      this.leftovers.delete(written.info.number);
    });
    await Promise.all(sources.map((source) => source.retire()));
    try {
      await this.erase(sources);
    } catch (error) {
      for (const { number } of sources) this.leftovers.add(number);
      throw error;
    }
  }

  private async erase(sources: StoredSegment[]): Promise<void> {
    const numbers = numbersOf(sources);
    if (bytesOf(sources) < RECLAIM_BYTES) {
      for (const number of numbers) await eraseSegment(this.store, number);
    } else {
      const earlier = numbersOf(this.table.segments).filter((number) => number < Math.min(...numbers));
      await eraseAndCompact(this.store, numbers, Math.max(0, ...earlier) + 1);
    }
  }

  private async rewrite(
    sources: Segment[],
    generation: number,
    pacing?: Pick<SegmentSpec, 'signal' | 'giveWay'>,
  ): Promise<WrittenSegment> {
    const number = ++this.lastNumber;
    const keeps = this.keeps && ((text: string): boolean => this.keeps!(text));
    try {
      return await writeSegment(this.storage, { number, part: sources[0].part, sources, generation, keeps, ...pacing });
    } catch (error) {
      await this.discard(number);
      throw error;
    }
  }

  /** Erases a segment that no commit names. If the store cannot, a later flush or the next start does it. */
  private async discard(number: number): Promise<void> {
    try {
      await eraseSegment(this.store, number);
      this.leftovers.delete(number);
    } catch {
      this.leftovers.add(number);
    }
  }

  /** Replaces sources with the segments written from them: first on disk, as of `generation`, and then in memory. */
  private async commit(written: WrittenSegment[], generation: number, checkpoint: Uint8Array): Promise<void> {
    const sources = written.flatMap((each) => each.sources);
    const kept = this.stored.filter((segment) => !sources.includes(segment));
    const added = written.filter(({ info }) => info.entries > 0);
    const changed = kept.filter(({ unstoredDeletions }) => unstoredDeletions.some((d) => d.generation <= generation));
    const live = new Map([
      ...changed.map((segment): [number, BitSet] => [segment.number, segment.liveAfter(generation)]),
      ...added.map((each): [number, BitSet] => [each.info.number, liveOf(each, (s) => s.liveAfter(generation))]),
    ]);
    const segments = [...kept, ...added].map(({ info }) => info);
    await writeCommit(this.store, { checkpoint, segments }, live, numbersOf(sources));

    this.storedGeneration = generation;
    this.checkpoint = checkpoint;
    // More entries may have been deleted during the write.
    for (const each of written) this.table.replace(each, each.info.entries > 0 ? this.open(each) : undefined);
    for (const segment of this.stored) {
      segment.unstoredDeletions = segment.unstoredDeletions.filter((deletion) => deletion.generation > generation);
    }
  }

  private open(written: WrittenSegment): StoredSegment {
    const { info, columns, sources, ordinals } = written;
    const segment = new StoredSegment(
      this.storage,
      info,
      columns,
      liveOf(written, ({ live }) => live),
    );
    segment.unstoredDeletions = sources
      .flatMap(({ unstoredDeletions }, i) => unstoredDeletions.map((d) => ({ ...d, ordinal: ordinals[i][d.ordinal] })))
      .filter(({ ordinal }) => ordinal !== DROPPED);
    return segment;
  }
}

function numbersOf(segments: Segment[]): number[] {
  return segments.map(({ number }) => number);
}

/** Returns the entries of a written segment that `liveIn` gives for its sources. */
function liveOf({ info, sources, ordinals }: WrittenSegment, liveIn: (source: Segment) => BitSet): BitSet {
  const live = emptyBitSet(info.entries);
  sources.forEach((source, i) => forEachBit(liveIn(source), (ordinal) => addBit(live, ordinals[i][ordinal])));
  return live;
}

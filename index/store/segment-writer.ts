import { setImmediate } from 'node:timers/promises';
import { BODY } from '../model/mod.js';
import { DictionaryWriter } from './dictionary.js';
import type { IndexStore } from './index-store.js';
import type { FileName } from './keys.js';
import { FileWriter } from './paged-file.js';
import { PostingBlockWriter } from './posting-blocks.js';
import type { PostingCursor } from './posting.js';
import type { Segment, SegmentReader } from './segment.js';
import { type SegmentInfo, writeEntry } from './stored-segment.js';
import { unionOfTerms } from './term-union.js';

/** The writer yields to the event loop after this much work, counted in postings. It takes a few milliseconds. */
const WORK_PER_TURN = 30_000;
const TEXT_WORK = 12;
const ENTRY_WORK = 40;
const DROPPED = -1;

export interface SegmentSpec {
  number: number;
  sources: Segment[];
  /** Entries that were deleted in this generation or before are left out. */
  generation: number;
  positional: boolean;
  keeps: (text: string) => boolean;
  signal?: AbortSignal;
}

export interface WrittenSegment {
  info: SegmentInfo;
  /** For each source, this gives its entries' new ordinals. An entry that was left out has a negative one. */
  ordinals: Int32Array[];
}

/** Streams segments into one new segment, for a flush or a merge. It joins the index only when a commit names it. */
export async function writeSegment(store: IndexStore, spec: SegmentSpec): Promise<WrittenSegment> {
  const writer = new SegmentWriter(store, spec);
  const readers = spec.sources.map((source) => source.sequentialReader());
  const ordinals = await writer.copyEntries(readers);
  await writer.copyLists(readers, ordinals);
  return { info: await writer.finish(), ordinals };
}

class SegmentWriter {
  private readonly files: FileWriter[] = [];
  private readonly entries: FileWriter;
  private readonly head: FileWriter;
  /** This holds the body length of each entry written so far. */
  private readonly bodyLengths: number[] = [];
  private work = 0;

  constructor(
    private readonly store: IndexStore,
    private readonly spec: SegmentSpec,
  ) {
    this.entries = this.file('entries');
    this.head = this.file('head');
  }

  async copyEntries(readers: SegmentReader[]): Promise<Int32Array[]> {
    const { sources, generation } = this.spec;
    const summaries = this.file('summaries');
    const ordinals = sources.map((source) => new Int32Array(source.size).fill(DROPPED));
    for (const [i, reader] of readers.entries()) {
      let ordinal = -1;
      for (const entry of reader.entries()) {
        if (sources[i].deletedBy(++ordinal, generation)) continue;
        const summary = reader.summary(ordinal);
        writeEntry(this.entries, entry, summary.length);
        summaries.append(summary);
        ordinals[i][ordinal] = this.bodyLengths.push(entry.lengths[BODY]) - 1;
        if ((this.work += ENTRY_WORK) > WORK_PER_TURN) await this.pause();
      }
    }
    return ordinals;
  }

  async copyLists(readers: SegmentReader[], ordinals: Int32Array[]): Promise<void> {
    const postings = this.file('postings');
    const positions = this.file('positions');
    const dictionary = new DictionaryWriter(this.file('terms'));
    const list = new PostingBlockWriter(postings, this.spec.positional ? positions : undefined, this.bodyLengths);
    const cursors = readers.map((reader) => reader.terms(''));
    for (const [text, holders] of unionOfTerms(cursors)) {
      for (const holder of this.spec.keeps(text) ? holders : []) {
        this.copyList(cursors[holder].postings(), ordinals[holder], list);
      }
      if (list.endList()) dictionary.add(text, postings.size, positions.size);
      if ((this.work += TEXT_WORK * holders.length) > WORK_PER_TURN) await this.pause();
    }
    dictionary.writeHead(this.head);
  }

  async finish(): Promise<SegmentInfo> {
    const info = {
      number: this.spec.number,
      entries: this.bodyLengths.length,
      bytes: this.files.reduce((sum, file) => sum + file.size, 0),
      entryBytes: this.entries.size,
      headBytes: this.head.size,
    };
    if (info.entries > 0) await this.store.batch(this.files.flatMap((file) => file.drain(true)));
    return info;
  }

  private copyList(source: PostingCursor, renumbered: Int32Array, list: PostingBlockWriter): void {
    for (let more = source.next(); more; this.work++) {
      if (renumbered[source.ordinal] === DROPPED) {
        // Unlike `next`, this steps over the posting's positions.
        const dropped = source.ordinal;
        source.advance(dropped + 1);
        more = source.ordinal > dropped;
      } else {
        list.add(renumbered[source.ordinal], source);
        this.work += source.positionCount >> 3;
        more = source.next();
      }
    }
  }

  private file(name: FileName): FileWriter {
    const file = new FileWriter(this.spec.number, name);
    this.files.push(file);
    return file;
  }

  private async pause(): Promise<void> {
    this.work = 0;
    await this.store.batch(this.files.flatMap((file) => file.drain(false)));
    // A memory store, or an empty batch, answers without a turn of the event loop.
    await setImmediate();
    this.spec.signal?.throwIfAborted();
  }
}

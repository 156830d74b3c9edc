import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import type { PageId } from '../model/mod.js';
import { IdNumbering } from './id-numbering.js';
import type { LinkKey } from './link-rows.js';
import { BASE_RANK, hostVote, MAX_RANK } from './pagerank.js';

/** A message lists at most this many sources, or their shares. */
export const SOURCES_PER_LIST = 16_384;

/** An edge is a 32-bit word: the number of its source times 4, plus one of these. */
const SAME_HOST = 0;
const OTHER_HOST = 1;
const OWN_HOST = 2;
/** This word is no edge. It follows the edges of each page. */
const END_OF_PAGE = 3;

/** Names some sources to the worker that ranks them. Their shares come back under the same sequence number. */
export interface SourceList {
  worker: number;
  sequence: number;
  /** These are pairs of varints: a page's id, and the number of this worker's pages that it links to. */
  sources: Uint8Array<ArrayBuffer>;
}

/**
 * Sums the shares of rank that reach one worker's pages. It holds a few numbers for each page and each source, and no
 * link: it hands the edges out in blocks, which the caller keeps and brings back in each round.
 */
export class InGraph {
  /** This numbers the pages that have in-links, in the order in which they were added. */
  readonly pages: IdNumbering;
  ranks: Float64Array = new Float64Array();
  /** It is true if a share rose in the round before this one. If none did, this round would change no rank. */
  stale = false;
  private rising = false;
  private round = 0;
  private sources: IdNumbering;
  /** A round sums the shares of the round before, while its own arrive in `nextShares`. */
  private shares = new Float64Array();
  private nextShares = new Float64Array();
  /** Each worker has its lists of sources, as their numbers. */
  private readonly lists = new Map<number, number[][]>();
  private readonly block: Uint32Array;
  private length = 0;
  private last = { target: NaN, host: NaN, source: NaN };
  /** A page's edges may lie in several blocks, so this is how far a round has got. */
  private progress = { page: 0, rank: BASE_RANK, sum: 0, own: false };

  constructor(
    expectedPages: number,
    blockBytes: number,
    private readonly keep: (block: Uint8Array) => void,
  ) {
    this.pages = new IdNumbering(expectedPages);
    this.sources = new IdNumbering(expectedPages);
    this.block = new Uint32Array(Math.ceil(blockBytes / 4));
  }

  /** Links must be added in the order of their keys. Several from one page to another count as one. */
  add({ target, host, source }: LinkKey, ownHost: number): void {
    const { last } = this;
    if (target !== last.target) {
      if (this.pages.size > 0) this.push(END_OF_PAGE);
      this.pages.add(target, 0);
      last.target = target;
      last.host = last.source = NaN;
    }
    if (source === last.source) return;
    const kind = host === last.host ? SAME_HOST : host === ownHost ? OWN_HOST : OTHER_HOST;
    this.push(4 * this.sources.add(source, 1) + kind);
    last.host = host;
    last.source = source;
  }

  /** Call this after the last link. It hands out the last block. */
  close(): void {
    if (this.pages.size > 0) this.push(END_OF_PAGE);
    if (this.length > 0) this.handOut();
    this.ranks = new Float64Array(this.pages.size).fill(BASE_RANK);
    this.shares = new Float64Array(this.sources.size);
    this.nextShares = new Float64Array(this.sources.size);
  }

  /** Lists every source for its worker, and then forgets their ids. It yields undefined where other work may run. */
  *listSources(workerOf: (id: PageId) => number): Generator<SourceList | undefined> {
    const { ids, counts, size } = this.sources;
    this.sources = new IdNumbering(0);
    for (let source = 0; source < size; source++) {
      const worker = workerOf(ids[source]);
      const lists = this.lists.get(worker);
      const list = lists?.at(-1);
      if (lists === undefined) this.lists.set(worker, [[source]]);
      else if (list !== undefined && list.length < SOURCES_PER_LIST) list.push(source);
      else lists.push([source]);
      if ((source + 1) % SOURCES_PER_LIST === 0) yield undefined;
    }
    for (const [worker, lists] of this.lists) {
      for (const [sequence, list] of lists.entries()) {
        const writer = new ByteWriter();
        for (const source of list) {
          writer.varint(ids[source]);
          writer.varint(counts[source]);
        }
        yield { worker, sequence, sources: writer.copy() };
      }
    }
  }

  /** Applies a message from `OutGraph.risenShares`. The highest share counts, so a late or repeated message is harmless. */
  receiveShares(worker: number, sequence: number, message: Uint8Array): void {
    const list = this.lists.get(worker)?.at(sequence) ?? [];
    const reader = new ByteReader(message);
    for (let slot = 0; !reader.done;) {
      slot += reader.varint();
      const share = reader.varint();
      if (slot >= list.length || share > MAX_RANK) throw new RangeError('malformed shares');
      this.nextShares[list[slot]] = Math.max(this.nextShares[list[slot]], share);
    }
    this.rising = true;
  }

  /** Call this before a round's first block, and before its first shares, which may come earlier. Rounds count from 1. */
  enter(round: number): void {
    if (round <= this.round) return;
    this.round = round;
    this.shares.set(this.nextShares);
    [this.stale, this.rising] = [this.rising, false];
    this.progress.page = 0;
  }

  /** Recomputes the ranks. A round must be given every block, in order. */
  sum(bytes: Uint8Array): void {
    const { block, shares, ranks } = this;
    new Uint8Array(block.buffer).set(bytes);
    let { page, rank, sum, own } = this.progress;
    for (let at = 0, end = bytes.length / 4; at < end; at++) {
      const kind = block[at] & 3;
      if (kind !== SAME_HOST) {
        rank += hostVote(sum, own);
        sum = 0;
        own = kind === OWN_HOST;
      }
      if (kind === END_OF_PAGE) {
        ranks[page++] = Math.min(rank, MAX_RANK);
        rank = BASE_RANK;
      } else sum += shares[block[at] >>> 2];
    }
    this.progress = { page, rank, sum, own };
  }

  private push(word: number): void {
    this.block[this.length++] = word;
    if (this.length === this.block.length) this.handOut();
  }

  private handOut(): void {
    this.keep(new Uint8Array(this.block.buffer.slice(0, 4 * this.length)));
    this.length = 0;
  }
}

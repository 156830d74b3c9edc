import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import { Numbering } from '../encoding/numbering.js';
import type { Anchor, PageId } from '../model/mod.js';
import { anchorTextOf, chooseAnchors, type HostAnchors } from './anchors.js';
import { type EdgeBatch, EdgeBatchReader } from './edge-batch.js';
import { BASE_RANK, hostVote, MAX_RANK } from './pagerank.js';

/** One worker accepts at most this many links. Each costs it about 13 bytes. */
const MAX_WORKER_LINKS = 2 ** 26;
/** `sort` and `updateRanks` yield after about this many links. */
const LINKS_PER_TURN = 500_000;
const NO_LINKS = new Uint8Array();

/** These are the links of one source page from one batch. They are held until they are sorted. */
interface SourceLinks {
  id: PageId;
  host: number;
  /** For each link, this holds the numbers of its target page and its anchor text, as varints. */
  links: Uint8Array;
  /** This is the source page's number, which `sort` assigns. */
  source: number;
}

/** Holds the links that lead to one worker's pages. The graph is filled, sorted once, and then only read. */
export class InGraph {
  readonly ranks: Float64Array;
  /** This holds each sending worker's source pages, in the order in which it sent them. */
  private readonly slots = new Map<number, SourceLinks[]>();
  private readonly anchorTexts = new Numbering<string>();
  private size = 0;
  /** The links to page p are at `starts[p]` up to `starts[p + 1]`, ordered by the host and id of their source. */
  private readonly starts: Uint32Array;
  private sources = new Uint32Array();
  private texts = new Uint32Array();
  /** These three arrays are indexed by the source page's number. */
  private readonly sourceIds: PageId[] = [];
  private readonly sourceHosts: number[] = [];
  private shares = new Float64Array();
  private stale = false;

  /** `pages` numbers this worker's pages, and `hosts` has the host of each. */
  constructor(
    private readonly pages: ReadonlyMap<PageId, number>,
    private readonly hosts: readonly number[],
  ) {
    this.ranks = new Float64Array(pages.size).fill(BASE_RANK);
    this.starts = new Uint32Array(pages.size + 1);
  }

  /** Throws a RangeError if the batch is malformed or exceeds the limit. The graph cannot be used after that. */
  add(worker: number, batch: EdgeBatch): void {
    const reader = new EdgeBatchReader(batch);
    const pages = reader.targets.map((id) => this.pages.get(id));
    const texts = reader.texts.map((text) => this.anchorTexts.of(anchorTextOf(text)));
    const slots = this.slots.get(worker) ?? [];
    this.slots.set(worker, slots);
    const writer = new ByteWriter();
    while (reader.nextPage()) {
      writer.length = 0;
      while (reader.nextLink()) {
        const page = pages[reader.target];
        if (page === undefined) throw new RangeError('a link leads to no page here');
        writer.varint(page);
        writer.varint(texts[reader.text]);
        this.starts[page + 1]++;
        this.size++;
      }
      if (writer.length === 0) throw new RangeError('a batch names a page with no links');
      slots.push({ id: reader.source, host: reader.host, links: writer.copy(), source: 0 });
    }
    if (this.size > MAX_WORKER_LINKS) throw new RangeError(`one node ranks at most ${MAX_WORKER_LINKS} links`);
  }

  /** Orders the links by target. It yields now and then, so that the caller can let other work in. */
  *sort(): Generator<void> {
    const { starts, sourceIds, sourceHosts } = this;
    for (let page = 1; page < starts.length; page++) starts[page] += starts[page - 1];
    const next = starts.slice();
    const sources = (this.sources = new Uint32Array(this.size));
    const texts = (this.texts = new Uint32Array(this.size));
    let done = 0;
    for (const slot of [...this.slots.values()].flat().sort((a, b) => a.host - b.host || a.id - b.id)) {
      if (sourceIds.at(-1) !== slot.id) {
        sourceIds.push(slot.id);
        sourceHosts.push(slot.host);
      }
      slot.source = sourceIds.length - 1;
      for (const reader = new ByteReader(slot.links); !reader.done; done++) {
        const at = next[reader.varint()]++;
        sources[at] = slot.source;
        texts[at] = reader.varint();
      }
      slot.links = NO_LINKS;
      if (done < LINKS_PER_TURN) continue;
      done = 0;
      yield;
    }
    this.shares = new Float64Array(sourceIds.length);
  }

  /** Applies a message from `OutGraph.risenShares`. The highest share counts, so a late or repeated message is harmless. */
  receiveShares(worker: number, message: Uint8Array): void {
    const slots = this.slots.get(worker) ?? [];
    const reader = new ByteReader(message);
    for (let slot = 0; !reader.done;) {
      slot += reader.varint();
      const share = reader.varint();
      if (slot >= slots.length || share > MAX_RANK) throw new RangeError('malformed shares');
      const { source } = slots[slot];
      this.shares[source] = Math.max(this.shares[source], share);
    }
    this.stale = true;
  }

  /** Recomputes the ranks from the shares received so far. It yields now and then, as `sort` does. */
  *updateRanks(): Generator<void> {
    if (!this.stale) return;
    this.stale = false;
    const { ranks, starts } = this;
    for (let page = 0, pause = LINKS_PER_TURN; page < ranks.length; page++) {
      ranks[page] = this.rankOf(page);
      if (starts[page] < pause) continue;
      pause = starts[page] + LINKS_PER_TURN;
      yield;
    }
  }

  /** Returns the distinct pages that link to a page, in ascending order. */
  inLinks(page: number): Float64Array {
    const { sources, starts } = this;
    const ids: PageId[] = [];
    for (let at = starts[page]; at < starts[page + 1]; at++) {
      if (at === starts[page] || sources[at] !== sources[at - 1]) ids.push(this.sourceIds[sources[at]]);
    }
    return Float64Array.from(ids).sort();
  }

  /** Chooses a page's anchors. A linking page counts once for each distinct anchor text that it uses. */
  anchors(page: number): Anchor[] {
    const { sources, sourceHosts, starts } = this;
    const hosts: HostAnchors[] = [];
    for (let at = starts[page]; at < starts[page + 1];) {
      const host = sourceHosts[sources[at]];
      const used = new Map<number, Anchor & { lastSource: number }>();
      for (; at < starts[page + 1] && sourceHosts[sources[at]] === host; at++) {
        const anchor = used.get(this.texts[at]);
        const text = this.anchorTexts.values[this.texts[at]];
        if (anchor === undefined) {
          if (text !== '') used.set(this.texts[at], { text, count: 1, lastSource: sources[at] });
        } else if (anchor.lastSource !== sources[at]) {
          anchor.lastSource = sources[at];
          anchor.count++;
        }
      }
      hosts.push({ own: host === this.hosts[page], anchors: [...used.values()] });
    }
    return chooseAnchors(hosts);
  }

  private rankOf(page: number): number {
    const { sources, sourceHosts, shares } = this;
    const end = this.starts[page + 1];
    let rank = BASE_RANK;
    for (let at = this.starts[page], last = -1; at < end;) {
      const host = sourceHosts[sources[at]];
      let sum = 0;
      for (; at < end && sourceHosts[sources[at]] === host; last = sources[at++]) {
        if (sources[at] !== last) sum += shares[sources[at]];
      }
      rank += hostVote(sum, host === this.hosts[page]);
    }
    return Math.min(rank, MAX_RANK);
  }
}

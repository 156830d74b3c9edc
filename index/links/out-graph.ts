import { ByteWriter } from '../encoding/bytes.js';
import type { PageId } from '../model/mod.js';
import { type EdgeBatch, EdgeBatchReader, EdgeBatchWriter } from './edge-batch.js';
import { shareOf } from './pagerank.js';

/** These limits keep every message well under the transport's size limit, whatever it holds. */
const BATCH_LINKS = 8192;
const MESSAGE_SHARES = 131_072;

/** Holds the links bound for one worker. Each source page takes the next slot, which later names its rank share. */
interface OutgoingEdges {
  writer: EdgeBatchWriter;
  slots: number[];
}

/** Groups the links that leave one worker's pages by the worker of their target. It keeps none of them. */
export class OutGraph {
  private readonly outgoing = new Map<number, OutgoingEdges>();
  private readonly degrees: Uint32Array;
  private readonly shares: Float64Array;

  /** `pages` numbers this worker's pages. */
  constructor(
    private readonly pages: ReadonlyMap<PageId, number>,
    private readonly workerOf: (id: PageId) => number,
  ) {
    this.degrees = new Uint32Array(pages.size);
    this.shares = new Float64Array(pages.size);
  }

  /** Yields each full batch with its worker. `resolve` gives the page that a link leads to, if there is one. */
  *route(outLinks: EdgeBatch, resolve: (target: PageId) => PageId | undefined): Generator<[number, EdgeBatch]> {
    const reader = new EdgeBatchReader(outLinks);
    const targets = reader.targets.map(resolve);
    while (reader.nextPage()) {
      const { source, host } = reader;
      const page = this.pages.get(source);
      const linked = new Set<PageId>();
      while (reader.nextLink()) {
        const target = targets[reader.target];
        if (page === undefined || target === undefined || target === source) continue;
        linked.add(target);
        const worker = this.workerOf(target);
        let edges = this.outgoing.get(worker);
        if (edges === undefined) this.outgoing.set(worker, (edges = { writer: new EdgeBatchWriter(), slots: [] }));
        if (edges.writer.add(source, host, target, reader.texts[reader.text])) edges.slots.push(page);
        if (edges.writer.size === BATCH_LINKS) yield [worker, edges.writer.take()];
      }
      if (page !== undefined) this.degrees[page] = linked.size;
    }
  }

  /** Returns the batches that are not full, each with its worker. */
  partialBatches(): [number, EdgeBatch][] {
    return [...this.outgoing].flatMap(([worker, { writer }]) => (writer.size > 0 ? [[worker, writer.take()]] : []));
  }

  /** Encodes the rank shares that rose since the last call, as pairs of slot gap and share, for each worker. */
  risenShares(ranks: Float64Array): [number, Uint8Array<ArrayBuffer>][] {
    const { degrees, shares } = this;
    const rose = new Uint8Array(ranks.length);
    for (let page = 0; page < ranks.length; page++) {
      const share = degrees[page] === 0 ? 0 : shareOf(ranks[page], degrees[page]);
      rose[page] = Number(share > shares[page]);
      shares[page] = share;
    }
    const messages: [number, Uint8Array<ArrayBuffer>][] = [];
    for (const [worker, { slots }] of this.outgoing) {
      for (let start = 0; start < slots.length; start += MESSAGE_SHARES) {
        const writer = new ByteWriter();
        const end = Math.min(slots.length, start + MESSAGE_SHARES);
        for (let slot = start, last = 0; slot < end; slot++) {
          if (rose[slots[slot]] === 0) continue;
          writer.varint(slot - last);
          writer.varint(shares[slots[slot]]);
          last = slot;
        }
        if (writer.length > 0) messages.push([worker, writer.copy()]);
      }
    }
    return messages;
  }
}

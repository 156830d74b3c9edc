import { ByteReader, ByteWriter } from '../encoding/bytes.js';
import type { IdNumbering } from './id-numbering.js';
import { type SourceList, SOURCES_PER_LIST } from './in-graph.js';
import { BASE_RANK, shareOf } from './pagerank.js';

export interface ShareList {
  worker: number;
  sequence: number;
  /** These are pairs of varints: the gap to the next place in the list of sources, and that source's share. */
  shares: Uint8Array<ArrayBuffer>;
}

/** Works out what one worker's pages pass along their links. It learns their out-degrees from the targets' workers. */
export class OutGraph {
  /** Each list has the numbers of the pages that a worker asked about, and the shares that it was last sent. */
  private readonly lists = new Map<
    string,
    { worker: number; sequence: number; pages: Uint32Array; sent: Float64Array }
  >();

  /** `pages` numbers the pages that have in-links. Those without are numbered after them, up to `maxPages` in all. */
  constructor(
    private readonly pages: IdNumbering,
    private readonly maxPages: number,
  ) {}

  /** `worker` is the sender. A repeated list is ignored, and a malformed one is a RangeError. */
  addSources({ worker, sequence, sources }: SourceList): void {
    const name = `${worker} ${sequence}`;
    if (this.lists.has(name)) return;
    const pages: number[] = [];
    for (const reader = new ByteReader(sources); !reader.done;) {
      const [id, links] = [reader.varint(), reader.varint()];
      if (links === 0 || pages.push(this.pages.add(id, links)) > SOURCES_PER_LIST) {
        throw new RangeError('malformed sources');
      }
    }
    if (Math.max(this.pages.size, sequence * SOURCES_PER_LIST) > this.maxPages) {
      throw new RangeError('there are more sources than pages');
    }
    this.lists.set(name, { worker, sequence, pages: Uint32Array.from(pages), sent: new Float64Array(pages.length) });
  }

  /** Yields the shares that rose since the last call, for each list. There may be none. */
  *risenShares(ranks: Float64Array): Generator<ShareList> {
    const writer = new ByteWriter();
    for (const { worker, sequence, pages, sent } of this.lists.values()) {
      writer.length = 0;
      this.writeShares(writer, ranks, pages, sent);
      yield { worker, sequence, shares: writer.copy() };
    }
  }

  private writeShares(writer: ByteWriter, ranks: Float64Array, pages: Uint32Array, sent: Float64Array): void {
    const degrees = this.pages.counts;
    for (let slot = 0, last = 0; slot < pages.length; slot++) {
      const page = pages[slot];
      const share = shareOf(page < ranks.length ? ranks[page] : BASE_RANK, degrees[page]);
      if (share <= sent[slot]) continue;
      writer.varint(slot - last);
      writer.varint((sent[slot] = share));
      last = slot;
    }
  }
}

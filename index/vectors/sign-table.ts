import type { PageId } from '../model/mod.js';
import type { TopKHeap } from '../store/search/top-k-heap.js';
import type { QueryVector } from './codes.js';

/** A full table grows by this share, which is small because the tables are most of the memory that vectors take. */
const GROWTH = 1 / 16;
const LEAST_GROWTH = 16;

/** Holds in memory the signs of one vector for each page of a partition, by ascending id. A search scans them all. */
export class SignTable {
  size = 0;
  private ids = new Float64Array(0);
  private signs = new Uint8Array(0);
  /** This is the number of bytes for each page. */
  private readonly width: number;

  constructor(dimensions: number) {
    this.width = dimensions / 8;
  }

  /** Reads what `encode` gave. */
  static decode(dimensions: number, bytes: Uint8Array): SignTable {
    const table = new SignTable(dimensions);
    table.size = bytes.length / (8 + table.width);
    table.ids = new Float64Array(new Uint8Array(bytes.subarray(0, table.size * 8)).buffer);
    table.signs = new Uint8Array(bytes.subarray(table.size * 8));
    return table;
  }

  encode(): Buffer {
    const { ids, signs, size, width } = this;
    return Buffer.concat([new Uint8Array(ids.buffer, 0, size * 8), signs.subarray(0, size * width)]);
  }

  has(id: PageId): boolean {
    const row = this.rowFor(id);
    return row < this.size && this.ids[row] === id;
  }

  /** Keeps the signs of the first of these codes. */
  set(id: PageId, codes: Uint8Array): void {
    const { width } = this;
    const row = this.rowFor(id);
    if (!this.has(id)) {
      if (this.size === this.ids.length) this.reserve(this.size + Math.ceil(this.size * GROWTH) + LEAST_GROWTH);
      this.move(row, row + 1);
      this.ids[row] = id;
    }
    this.signs.set(codes.subarray(0, width), row * width);
  }

  delete(id: PageId): void {
    const row = this.rowFor(id);
    if (this.has(id)) this.move(row + 1, row);
  }

  reserve(rows: number): void {
    if (rows <= this.ids.length) return;
    const { ids, signs } = this;
    (this.ids = new Float64Array(rows)).set(ids);
    (this.signs = new Uint8Array(rows * this.width)).set(signs);
  }

  /** Offers every page to the heap. Its score is the sum of the query's values where its own are positive. */
  scan({ sums }: QueryVector, best: TopKHeap): void {
    const { ids, size } = this;
    const words = new Int32Array(this.signs.buffer);
    const perRow = this.width / 4;
    let { score: least, id: lastId } = best.worst ?? { score: -Infinity, id: 0 };
    for (let row = 0, at = 0; row < size; row++) {
      let score = 0;
      for (let table = 0, end = at + perRow; at < end; at++, table += 1024) {
        const word = words[at];
        score +=
          sums[table | (word & 255)] +
          sums[table | 256 | ((word >>> 8) & 255)] +
          sums[table | 512 | ((word >>> 16) & 255)] +
          sums[table | 768 | (word >>> 24)];
      }
      if (score < least || (score === least && ids[row] > lastId)) continue;
      best.add({ id: ids[row], score, day: 0 });
      if (best.worst !== undefined) ({ score: least, id: lastId } = best.worst);
    }
  }

  /** Moves the rows from `from` on so that they start at `to`. */
  private move(from: number, to: number): void {
    this.ids.copyWithin(to, from, this.size);
    this.signs.copyWithin(to * this.width, from * this.width, this.size * this.width);
    this.size += to - from;
  }

  private rowFor(id: PageId): number {
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.ids[middle] < id) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

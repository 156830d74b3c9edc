import { LinkReader, type LinkRow } from './link-rows.js';

/** `sort` yields after reading or moving this many rows. */
const ROWS_PER_TURN = 32_768;
/** Each row takes this many numbers: the four of its key, and the bounds of its texts. A removal has an end of -1. */
const WIDTH = 6;

/** Is each row of some blocks in turn, in the order of their keys. Of the rows with one key, only the last counts. */
export class SortedLinks implements LinkRow {
  target = NaN;
  host = NaN;
  source = NaN;
  path = NaN;
  removed = false;
  start = 0;
  end = 0;
  readonly bytes: Buffer;
  private rows = new Float64Array();
  /** These are the rows' offsets in `rows`. */
  private order = new Uint32Array();
  private at = 0;

  constructor(blocks: readonly Uint8Array[]) {
    this.bytes = Buffer.concat(blocks);
  }

  get size(): number {
    return this.order.length;
  }

  /** Call this before `next`. It is a stable merge sort that yields now and then, so that other work can run. */
  *sort(): Generator<void> {
    let size = 0;
    for (const row = new LinkReader(this.bytes); row.next();) if (++size % ROWS_PER_TURN === 0) yield;
    this.rows = new Float64Array(size * WIDTH);
    this.order = new Uint32Array(size);
    const reader = new LinkReader(this.bytes);
    for (let first = 0; first < size; first += ROWS_PER_TURN) {
      if (first > 0) yield;
      this.load(reader, first, Math.min(size, first + ROWS_PER_TURN));
    }
    let spare = new Uint32Array(size);
    for (let run = 1, moved = 0; run < size; run *= 2) {
      for (let first = 0; first < size; first += 2 * run) {
        this.merge(spare, first, Math.min(size, first + run), Math.min(size, first + 2 * run));
        if ((moved += 2 * run) < ROWS_PER_TURN) continue;
        moved = 0;
        yield;
      }
      [this.order, spare] = [spare, this.order];
    }
  }

  next(): boolean {
    const { rows, order } = this;
    if (this.at === order.length) return false;
    let row = order[this.at++];
    while (this.at < order.length && compare(rows, row, order[this.at]) === 0) row = order[this.at++];
    this.target = rows[row];
    this.host = rows[row + 1];
    this.source = rows[row + 2];
    this.path = rows[row + 3];
    this.removed = rows[row + 5] < 0;
    this.start = rows[row + 4] | 0;
    this.end = this.removed ? this.start : rows[row + 5] | 0;
    return true;
  }

  rewind(): void {
    this.at = 0;
  }

  private load(reader: LinkReader, from: number, to: number): void {
    const { rows, order } = this;
    for (let i = from; i < to && reader.next(); i++) {
      const row = (order[i] = i * WIDTH);
      rows[row] = reader.target;
      rows[row + 1] = reader.host;
      rows[row + 2] = reader.source;
      rows[row + 3] = reader.path;
      rows[row + 4] = reader.start;
      rows[row + 5] = reader.removed ? -1 : reader.end;
    }
  }

  private merge(merged: Uint32Array, first: number, middle: number, end: number): void {
    const { rows, order } = this;
    for (let to = first, left = first, right = middle; to < end; to++) {
      const takesLeft = right === end || (left < middle && compare(rows, order[left], order[right]) <= 0);
      merged[to] = takesLeft ? order[left++] : order[right++];
    }
  }
}

function compare(rows: Float64Array, a: number, b: number): number {
  return rows[a] - rows[b] || rows[a + 1] - rows[b + 1] || rows[a + 2] - rows[b + 2] || rows[a + 3] - rows[b + 3];
}

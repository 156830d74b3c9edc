import type { TextKey } from '../postings/text-key.js';
import type { TermCursor } from '../segments/term-cursor.js';
import type { Steps, WorkMeter } from './work.js';

/** No character of UTF-8 starts with this byte or a greater one. */
const PAST_ALL_CHARACTERS = 0xff000000;
const KEY_WORK = 60;

/**
 * Finds the cursor's keys within `distance` edits of `word`: insertions, deletions, substitutions and swaps of
 * neighbours, counted in code points. Keys with a common prefix share that prefix's rows of the edit-distance table,
 * and a prefix that is already too far is skipped with all its keys.
 */
export function* fuzzyMatches(cursor: TermCursor, word: string, distance: number, meter: WorkMeter): Steps<TextKey[]> {
  const table = new DistanceTable(word, distance);
  const found: TextKey[] = [];
  /** `depths[n]` is the number of characters in the first n bytes of the current key. */
  const depths = [0];
  while (!cursor.done) {
    if (isNear(cursor, table, depths)) {
      found.push(cursor.key);
      cursor.next();
    }
    meter.done += KEY_WORK;
    if (meter.isSliceOver) yield;
  }
  return found;
}

/** If the cursor's key is not near enough, this moves the cursor on. */
function isNear(cursor: TermCursor, table: DistanceTable, depths: number[]): boolean {
  const { bytes, length } = cursor;
  let at = cursor.shared;
  while (at > 0 && at < length && bytes[at] >> 6 === 2) at--;
  for (; at < length; at += widthAt(bytes, at)) {
    const depth = depths[at] + 1;
    const point = characterAt(bytes, at);
    if (!table.extend(depth, point)) {
      // Only one of the word's own characters can do better in this place.
      const next = table.nextInBand(depth, point);
      const same = Math.clz32(next ^ point) >> 3;
      cursor.skipTo(at + same, (next >>> (24 - 8 * same)) & 0xff);
      return false;
    }
    depths[at + widthAt(bytes, at)] = depth;
  }
  if (table.accepts(depths[length])) return true;
  cursor.next();
  return false;
}

function widthAt(bytes: Uint8Array, at: number): number {
  return bytes[at] < 0x80 ? 1 : Math.clz32(~bytes[at] << 24);
}

/** Returns a character's bytes as one number, with the first in its highest byte. Such numbers sort as keys do. */
function characterAt(bytes: Uint8Array, at: number): number {
  let point = bytes[at] << 24;
  for (let i = widthAt(bytes, at) - 1; i > 0; i--) point |= bytes[at + i] << (24 - 8 * i);
  return point >>> 0;
}

/** Row `depth` holds the distances from a prefix of that length to the word's prefixes, near the diagonal only. */
class DistanceTable {
  private readonly word: Uint32Array;
  private readonly prefix: Uint32Array;
  private readonly width: number;
  private readonly cells: Uint8Array;

  constructor(
    word: string,
    private readonly distance: number,
  ) {
    this.word = Uint32Array.from(word, (character) => characterAt(Buffer.from(character), 0));
    // A cell on either side of the band stays "too far".
    this.width = 2 * distance + 3;
    this.prefix = new Uint32Array(this.word.length + distance + 2);
    this.cells = new Uint8Array(this.prefix.length * this.width).fill(distance + 1);
    for (let column = 0; column <= distance; column++) this.cells[this.cell(0, column)] = column;
  }

  /** Sets the prefix's last character, and tells whether some text that starts so can be near enough. */
  extend(depth: number, point: number): boolean {
    const { word, prefix, cells, width, distance } = this;
    prefix[depth] = point;
    let least = distance + 1;
    const last = Math.min(word.length, depth + distance);
    for (let column = Math.max(0, depth - distance); column <= last; column++) {
      const at = this.cell(depth, column);
      let cost = depth;
      if (column > 0) {
        const substitution = cells[at - width] + (word[column - 1] === point ? 0 : 1);
        cost = Math.min(substitution, cells[at - 1] + 1, cells[at - width + 1] + 1);
        if (column > 1 && depth > 1 && word[column - 2] === point && word[column - 1] === prefix[depth - 1]) {
          cost = Math.min(cost, cells[at - 2 * width] + 1);
        }
      }
      cells[at] = cost;
      if (cost < least) least = cost;
    }
    return least <= distance;
  }

  /** Returns the least character above `point` among those of the word that row `depth` is compared with. */
  nextInBand(depth: number, point: number): number {
    const { word, distance } = this;
    let next = PAST_ALL_CHARACTERS;
    for (let i = Math.max(0, depth - distance - 1); i < Math.min(word.length, depth + distance); i++) {
      if (word[i] > point) next = Math.min(next, word[i]);
    }
    return next;
  }

  accepts(depth: number): boolean {
    const { word, distance } = this;
    return Math.abs(depth - word.length) <= distance && this.cells[this.cell(depth, word.length)] <= distance;
  }

  private cell(depth: number, column: number): number {
    return depth * this.width + column - depth + this.distance + 1;
  }
}

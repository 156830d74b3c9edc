import type { TermCursor } from './segment.js';
import { unitRank } from './text-order.js';

const FIRST_SURROGATE = 0xd800;
const FIRST_LOW_SURROGATE = 0xdc00;
const PAST_ALL_UNITS = 0x10000;

/**
 * Finds the cursor's texts within `distance` edits of `word`: insertions, deletions, substitutions and swaps of
 * neighbours, counted in code points. Texts with a common prefix share that prefix's rows of the edit-distance table,
 * and a prefix that is already too far is skipped with all its texts.
 */
export function fuzzyMatches(cursor: TermCursor, word: string, distance: number): string[] {
  const table = new DistanceTable(word, distance);
  const found: string[] = [];
  /** `depths[n]` is the number of whole code points in the first n UTF-16 units of the current text. */
  const depths = [0];
  while (!cursor.done) {
    const { units, length } = cursor;
    let at = cursor.shared;
    let reachable = true;
    for (; reachable && at < length; at++) {
      const unit = units[at];
      const opensPair = unit >> 10 === FIRST_SURROGATE >> 10;
      depths[at + 1] = depths[at] + (opensPair ? 0 : 1);
      if (opensPair) continue;
      const closesPair = unit >> 10 === FIRST_LOW_SURROGATE >> 10 && at > 0;
      const point = closesPair ? PAST_ALL_UNITS + ((units[at - 1] & 0x3ff) << 10) + (unit & 0x3ff) : unit;
      reachable = table.extend(depths[at + 1], point);
    }
    if (reachable && table.accepts(depths[length])) found.push(cursor.text);
    if (reachable) cursor.next();
    else cursor.skipTo(at - 1, nextViableRank(table, depths[at], units[at - 1]));
  }
  return found;
}

/** Returns the rank to skip to after `unit` exceeded the distance. Only the word's own characters can do better. */
function nextViableRank(table: DistanceTable, depth: number, unit: number): number {
  // From the surrogates on, units and code points are ordered differently.
  return unit >= FIRST_SURROGATE ? unitRank(unit) + 1 : table.nextInBand(depth, unit);
}

/** Row `depth` holds the distances from a prefix of that length to the word's prefixes, near the diagonal only. */
class DistanceTable {
  private readonly word: Int32Array;
  private readonly prefix: Int32Array;
  private readonly width: number;
  private readonly cells: Uint8Array;

  constructor(
    word: string,
    private readonly distance: number,
  ) {
    this.word = Int32Array.from(word, (character) => character.codePointAt(0)!);
    // A cell on either side of the band stays "too far".
    this.width = 2 * distance + 3;
    this.prefix = new Int32Array(this.word.length + distance + 2);
    this.cells = new Uint8Array(this.prefix.length * this.width).fill(distance + 1);
    for (let column = 0; column <= distance; column++) this.cells[this.cell(0, column)] = column;
  }

  /** Sets the prefix's last code point, and tells whether some text that starts so can be near enough. */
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

  /** Returns the least rank above `unit` among the word's characters that row `depth` is compared with. */
  nextInBand(depth: number, unit: number): number {
    const { word, distance } = this;
    let next = PAST_ALL_UNITS;
    for (let i = Math.max(0, depth - distance - 1); i < Math.min(word.length, depth + distance); i++) {
      if (word[i] > unit) next = Math.min(next, word[i], FIRST_SURROGATE);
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

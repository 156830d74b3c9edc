import { compareHits, type Hit, type Ranking, type WeightedQuery } from '../model/mod.js';
import type { ClauseMatcher } from './matcher.js';
import type { PageTable } from './page-table.js';
import { BITS, BLOCK, MAX, type ScoredList, START, WINDOW } from './scored-list.js';
import { bitCount, countSlots, deleteSlot, hasSlot, lowestBit, type SlotSet, slotsOf } from './slot-set.js';
import { TopKHeap } from './top-k-heap.js';

/** A count of matches below this is always exact, however many positions must be read to confirm it. */
const EXACT_BELOW = 10;

export interface BoundQuery {
  query: WeightedQuery;
  lists: ScoredList[];
  matcher: ClauseMatcher;
}

/** Finds the top k, skipping windows by their maximum score. Positions are read only for a page that would enter it. */
export function topK(table: PageTable, scope: SlotSet, bound: BoundQuery, k: number, after: Hit | undefined): Ranking {
  const { query, matcher } = bound;
  const { possible, unconfirmed } = matcher.candidates(query.clause, scope);
  let unconfirmedCount = unconfirmed === undefined ? 0 : countSlots(unconfirmed);
  let matches = countSlots(possible) - unconfirmedCount;
  const confirm = (slot: number): boolean => {
    if (unconfirmed === undefined || !hasSlot(unconfirmed, slot)) return true;
    deleteSlot(unconfirmed, slot);
    unconfirmedCount--;
    const matched = matcher.matches(query.clause, slot);
    if (matched) matches++;
    return matched;
  };
  const hits = k > 0 && matches + unconfirmedCount > 0 ? bestOf(table, possible, bound, k, after, confirm) : [];
  for (const slot of unconfirmed === undefined ? [] : slotsOf(unconfirmed)) {
    if (matches >= EXACT_BELOW) break;
    confirm(slot);
  }
  return { hits, matches, exact: unconfirmedCount === 0 };
}

function bestOf(
  { ids, days }: PageTable,
  possible: SlotSet,
  bound: BoundQuery,
  k: number,
  after: Hit | undefined,
  confirm: (slot: number) => boolean,
): Hit[] {
  const byDate = bound.query.order === 'date';
  const scorer = new WindowScorer(bound, possible.length);
  const best = new TopKHeap(k);
  let worst: Hit | undefined;
  for (let window = 0; window < possible.length; window++) {
    let bits = possible[window];
    if (bits !== 0 && worst !== undefined) {
      // A page that only equals the worst hit may still beat it by id.
      const outscored = scorer.ceilings[window] < worst.score;
      if (byDate) bits = fromDay(bits, window, days, outscored ? worst.day + 1 : worst.day);
      else if (outscored) continue;
    }
    if (bits === 0) continue;
    const scores = scorer.score(window, bits);
    for (; bits !== 0; bits &= bits - 1) {
      const score = scores[lowestBit(bits)];
      if (!byDate && worst !== undefined && score < worst.score) continue;
      const slot = 32 * window + lowestBit(bits);
      const hit = { id: ids[slot], score, day: byDate ? days[slot] : 0 };
      if (worst !== undefined && compareHits(hit, worst) > 0) continue;
      if ((after !== undefined && compareHits(hit, after) <= 0) || !confirm(slot)) continue;
      best.add(hit);
      worst = best.worst;
    }
  }
  return best.sorted();
}

/** Keeps those of a window's pages whose day is at least `day`. */
function fromDay(bits: number, window: number, days: Int32Array, day: number): number {
  for (let rest = bits; rest !== 0; rest &= rest - 1)
    if (days[32 * window + lowestBit(rest)] < day) bits ^= rest & -rest;
  return bits;
}

/** Scores windows of slots in rising order. */
class WindowScorer {
  /** For each window, this has a score that none of its pages exceeds. */
  readonly ceilings: Float64Array;
  private readonly scores = new Float64Array(32);
  private readonly words: { list: ScoredList; multiplier: number; at: number }[];

  constructor({ query, lists }: BoundQuery, windows: number) {
    this.words = lists
      .map((list, word) => ({ list, multiplier: query.words[word].multiplier, at: 0 }))
      .filter(({ list, multiplier }) => list.size > 0 && multiplier > 0);
    const ceilings = (this.ceilings = new Float64Array(windows));
    for (const { list, multiplier } of this.words) {
      const { blocks } = list;
      for (let at = 0; at < blocks.length; at += BLOCK) ceilings[blocks[at + WINDOW]] += multiplier * blocks[at + MAX];
    }
  }

  /** Returns the scores of the window's `wanted` pages, indexed by bit. They are valid until the next call. */
  score(window: number, wanted: number): Float64Array {
    const { scores } = this;
    for (let bits = wanted; bits !== 0; bits &= bits - 1) scores[lowestBit(bits)] = 0;
    for (const word of this.words) {
      const { blocks, impacts } = word.list;
      let { at } = word;
      while (at < blocks.length && blocks[at + WINDOW] < window) at += BLOCK;
      word.at = at;
      if (at === blocks.length || blocks[at + WINDOW] !== window) continue;
      const present = blocks[at + BITS];
      for (let bits = present & wanted; bits !== 0; bits &= bits - 1) {
        const index = blocks[at + START] + bitCount(present & ~(bits | -bits));
        scores[lowestBit(bits)] += word.multiplier * impacts[index];
      }
    }
    return scores;
  }
}

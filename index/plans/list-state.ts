import { MAX_IMPACT, type Term } from '../model/mod.js';
import { outlineRank } from './term-shard.js';

/** A sorted access reads up to `count` more postings of one list, while their impact is over `floor`. */
export interface SortedAccess {
  list: ListState;
  count: number;
  floor: number;
  outline: boolean;
}

/** A list may have grown since it was counted. Asking for more than there is costs nothing. */
const GROWTH_ALLOWANCE = 16;

/** Holds what the coordinator knows of one term's posting list. */
export class ListState {
  /** This is the number of postings read so far. */
  depth = 0;
  /** No unread posting has a higher impact than this. It is 0 once the list has been read to its end. */
  next: number = MAX_IMPACT;
  outline: Uint16Array = new Uint16Array(0);

  constructor(
    /** This is the list's index among all the query's lists. */
    readonly index: number,
    readonly term: Term,
    private readonly length: number,
  ) {}

  get unread(): number {
    return this.next === 0 ? 0 : Math.max(1, this.length - this.depth);
  }

  /** Estimates how many unread postings have an impact over `level`. */
  estimateAbove(level: number): number {
    if (level >= this.next) return 0;
    const [before, after] = this.bracket(level);
    const fraction = (before.impact - level) / (before.impact - after.impact);
    return before.rank - this.depth + Math.max(1, fraction * (after.rank - before.rank));
  }

  /** Plans the sorted access that leaves no unread posting with an impact over `level`. */
  readDownTo(level: number): SortedAccess {
    const count = this.bracket(level)[1].rank - this.depth + GROWTH_ALLOWANCE;
    return { list: this, count, floor: level, outline: false };
  }

  /** Returns the known points of the unread part that lie on either side of `level`, which must be under `next`. */
  private bracket(level: number): [OutlinePoint, OutlinePoint] {
    let before = { rank: this.depth, impact: this.next };
    for (let point = 0; point < this.outline.length; point++) {
      const here = { rank: outlineRank(point), impact: this.outline[point] };
      if (here.rank <= this.depth) continue;
      if (here.impact <= level) return [before, here];
      before = here;
    }
    return [before, { rank: Math.max(before.rank, this.depth + this.unread), impact: 0 }];
  }
}

interface OutlinePoint {
  rank: number;
  impact: number;
}

/** Holds a query word's posting lists. A page is in at most one of them. */
export class WordLists {
  constructor(
    readonly lists: ListState[],
    readonly multiplier: number,
  ) {}

  get next(): number {
    return this.lists.reduce((most, list) => Math.max(most, list.next), 0);
  }

  get unread(): number {
    return this.lists.reduce((sum, list) => sum + list.unread, 0);
  }

  estimateAbove(level: number): number {
    return this.lists.reduce((sum, list) => sum + list.estimateAbove(level), 0);
  }
}

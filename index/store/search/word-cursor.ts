import { type BitSet, lowestBit } from '../../encoding/bit-set.js';
import { impact, MAX_IMPACT } from '../../model/mod.js';
import { FIRST_RANK, type PostingList, ROW } from '../postings/posting-list.js';
import { REST_TIER, TOP_TIER } from '../postings/posting.js';
import { BITS, PAST_ALL_WINDOWS, RANK, rankOf, seekWindow, STRIDE, type WindowList } from '../postings/window-list.js';
import type { AnchorList } from './anchor-lists.js';
import type { KeyedTerm, SegmentView } from './snapshot.js';
import type { WorkMeter } from './work.js';

/** A segment is searched in stripes of this many windows. */
export const STRIPE = 64;
export const WORD_SETS = 3;
export const STRIPE_PAGES: number = 32 * STRIPE;

/** This has a weighted frequency for each page of a stripe. It is all zeros between two words. */
const frequencies = new Float64Array(STRIPE_PAGES);

/** Walks a window list. In the current stripe, the list's windows lie from the offset `at` up to `end`. */
class ListRun {
  at = 0;
  end = 0;
  /** This is the row of the first block that may reach the stripe. */
  row = 0;
  boundRow = -1;
  rowBound = 0;

  constructor(
    readonly windows: WindowList,
    /** The list numbers the segment's first window so. */
    readonly first: number,
    /** Only these entries count, as the others have another stemmer. */
    readonly allowed: BitSet,
    readonly list: PostingList | undefined,
    readonly anchors: AnchorList | undefined,
    /** The runs of the top tier and of anchors are strong, and the others weak. */
    readonly isStrong: boolean,
  ) {}
}

/** Reads one word's postings in one segment after another, a stripe at a time. */
export class WordCursor {
  /** These have the stripe's pages that have the word, and those of them that lie in a strong run. */
  readonly any: BitSet;
  readonly strong: BitSet;
  /** After `findBounds`, these are the most that the word adds to any page's score, and to one that is not strong. */
  maxScore = 0;
  weakScore = 0;
  /** This is the size of the decoded lists that the cursor holds. */
  bytes = 0;
  private runs: ListRun[] = [];
  private view!: SegmentView;
  private stripe = -1;
  private isEmpty = false;
  /** This has the stripe's pages that lie in the top tier. */
  private readonly top: BitSet;
  /** These bound the weighted frequency in the own fields of a page outside that tier, and of any page. */
  private weakBound = 0;
  private topBound = 0;

  /** `anchors` has a list for each term. `room` is space for `WORD_SETS` stripes. */
  constructor(
    private readonly terms: KeyedTerm[],
    private readonly anchors: AnchorList[],
    readonly multiplier: number,
    private readonly averages: number[],
    room: Int32Array,
    private readonly meter: WorkMeter,
  ) {
    this.any = room.subarray(0, STRIPE);
    this.strong = room.subarray(STRIPE, 2 * STRIPE);
    this.top = room.subarray(2 * STRIPE, 3 * STRIPE);
  }

  open(view: SegmentView): void {
    const { meter } = this;
    this.view = view;
    this.runs = [];
    this.stripe = -1;
    this.bytes = 0;
    this.terms.forEach((term, i) => {
      if (!view.usesAny(term.stemmers)) return;
      const [lists, anchors] = [view.termLists(term, meter), this.anchors[i]];
      const at = seekWindow(anchors.windows, 0, view.firstWindow);
      const hasAnchors = anchors.windows[at] < view.firstWindow + view.windows;
      if (lists.length === 0 && !hasAnchors) return;
      const allowed = view.ofStemmers(term.stemmers) ?? view.live;
      for (const list of lists) {
        this.runs.push(new ListRun(list.windows, 0, allowed, list, undefined, list.tier === TOP_TIER));
        this.bytes += list.windows.byteLength;
        meter.done += Math.min(list.size, 4 * view.windows);
      }
      // A page's anchors are summed last, so their run follows those of the same term.
      if (hasAnchors) this.runs.push(new ListRun(anchors.windows, view.firstWindow, allowed, undefined, anchors, true));
    });
  }

  /** Returns a window from `from` on, before which no page has the word. `from` must not lie before the current stripe. */
  nextWindow(from: number): number {
    let next = PAST_ALL_WINDOWS;
    for (const run of this.runs) {
      const at = seekWindow(run.windows, run.windows[run.end] <= from + run.first ? run.end : run.at, from + run.first);
      next = Math.min(next, run.windows[at] - run.first);
    }
    return next;
  }

  /** Moves to the stripe that starts at this window, and returns whether the word may be in it. */
  load(stripe: number): boolean {
    if (stripe === this.stripe) return !this.isEmpty;
    const { any, strong, top } = this;
    const limit = Math.min(stripe + STRIPE, this.view.windows);
    if (!this.isEmpty) for (let i = 0; i < STRIPE; i++) any[i] = strong[i] = top[i] = 0;
    this.stripe = stripe;
    let work = 0;
    for (const run of this.runs) {
      const { windows, first, allowed, isStrong, list } = run;
      let at = (run.at = seekWindow(windows, run.end, stripe + first));
      for (let window; (window = windows[at] - first) < limit; at += STRIDE) {
        const bits = windows[at + BITS] & allowed[window];
        any[window - stripe] |= bits;
        if (!isStrong) continue;
        strong[window - stripe] |= bits;
        if (list !== undefined) top[window - stripe] |= bits;
      }
      run.end = at;
      work += at - run.at;
    }
    this.isEmpty = work === 0;
    this.meter.done += 2 * this.runs.length + (work >> 3);
    return work > 0;
  }

  /** Sets `pages` to those of the stripe that have the word in the title or the URL. They all lie in the top tier. */
  inField(field: number, pages: BitSet): void {
    pages.fill(0);
    for (const run of this.runs) {
      const { list, windows, allowed } = run;
      if (list?.tier !== TOP_TIER) continue;
      while (list.skips[run.row + ROW + FIRST_RANK] <= windows[run.at + RANK] && run.at < run.end) run.row += ROW;
      for (let at = run.at, { row } = run; at < run.end; at += STRIDE) {
        for (let bits = windows[at + BITS] & allowed[windows[at]]; bits !== 0; bits &= bits - 1) {
          const rank = rankOf(windows, at, bits & -bits);
          while (list.skips[row + ROW + FIRST_RANK] <= rank) row += ROW;
          if (list.withCounts(row).count(field, rank - list.skips[row + FIRST_RANK]) > 0)
            pages[windows[at] - this.stripe] |= bits & -bits;
          this.meter.done += 3;
        }
      }
    }
  }

  /** Works out the stripe's score bounds from the bounds of the blocks that reach into it. */
  findBounds(): void {
    let weak = -1;
    let top = 0;
    let hasAnchors = false;
    for (const run of this.runs) {
      if (run.at === run.end) continue;
      if (run.list === undefined) hasAnchors = true;
      else if (run.isStrong) top = Math.max(top, this.boundOf(run, run.list));
      else weak = Math.max(weak, this.boundOf(run, run.list));
    }
    this.weakBound = Math.max(0, weak);
    this.topBound = Math.max(top, weak);
    this.weakScore = weak < 0 ? 0 : this.scoreBound(weak);
    this.maxScore = hasAnchors ? this.multiplier * (MAX_IMPACT + 1) : this.scoreBound(this.topBound);
  }

  /** Adds to `bounds` a bound of the word's score in each of `pages`, or takes it off. It decodes no counts. */
  addBounds(pages: BitSet, bounds: Float64Array, sign: 1 | -1): void {
    const { any, top, weakScore, weakBound, topBound, stripe, averages } = this;
    const topScore = this.scoreBound(topBound);
    for (let window = 0; window < STRIPE; window++) {
      for (let bits = pages[window] & any[window]; bits !== 0; bits &= bits - 1) {
        const bit = lowestBit(bits);
        bounds[32 * window + bit] += sign * ((top[window] >>> bit) & 1 ? topScore : weakScore);
      }
    }
    for (const { anchors, windows, first, allowed, at: start, end } of this.runs) {
      for (let at = start; anchors !== undefined && at < end; at += STRIDE) {
        const window = windows[at] - first - stripe;
        for (let bits = windows[at + BITS] & allowed[window + stripe] & pages[window]; bits !== 0; bits &= bits - 1) {
          const bit = lowestBit(bits);
          const isTop = ((top[window] >>> bit) & 1) === 1;
          const frequency = (isTop ? topBound : weakBound) + anchors.frequency(rankOf(windows, at, 1 << bit), averages);
          bounds[32 * window + bit] += sign * (this.scoreBound(frequency) - (isTop ? topScore : weakScore));
        }
      }
    }
  }

  /** Adds to `scores` the word's score in each of `pages`. */
  addScores(pages: BitSet, scores: Float64Array): void {
    const { any, multiplier } = this;
    try {
      for (const run of this.runs) this.addFrequencies(run, pages);
    } catch (error) {
      frequencies.fill(0);
      throw error;
    }
    let work = STRIPE >> 2;
    for (let window = 0; window < STRIPE; window++) {
      for (let bits = pages[window] & any[window]; bits !== 0; bits &= bits - 1, work += 6) {
        const page = 32 * window + lowestBit(bits);
        scores[page] += multiplier * impact(frequencies[page]);
        frequencies[page] = 0;
      }
    }
    this.meter.done += work;
  }

  /** Sets `pages` to those of the stripe that have the word in their rest and in no other field. */
  inRestAlone(pages: BitSet): void {
    pages.fill(0);
    for (const { list, windows, first, at: start, end } of this.runs) {
      for (let at = start; at < end; at += STRIDE) {
        if (list === undefined) pages[windows[at] - first - this.stripe] &= ~windows[at + BITS];
        else if (list.tier === REST_TIER) pages[windows[at] - this.stripe] |= windows[at + BITS];
      }
    }
  }

  private addFrequencies(run: ListRun, pages: BitSet): void {
    const { list, anchors, windows, first, allowed } = run;
    const { stripe, averages } = this;
    const { columns } = this.view;
    for (let at = run.at; at < run.end; at += STRIDE) {
      const window = windows[at] - first;
      for (let bits = windows[at + BITS] & allowed[window] & pages[window - stripe]; bits !== 0; bits &= bits - 1) {
        const rank = rankOf(windows, at, bits & -bits);
        const ordinal = 32 * window + lowestBit(bits);
        if (list === undefined) {
          frequencies[ordinal - 32 * stripe] += anchors!.frequency(rank, averages);
          continue;
        }
        const { skips } = list;
        while (skips[run.row + ROW + FIRST_RANK] <= rank) run.row += ROW;
        const index = rank - skips[run.row + FIRST_RANK];
        frequencies[ordinal - 32 * stripe] = list.withCounts(run.row).frequency(index, ordinal, columns, averages);
      }
    }
  }

  private boundOf(run: ListRun, list: PostingList): number {
    const { skips } = list;
    const [from, to] = [run.windows[run.at + RANK], run.windows[run.end + RANK]];
    while (skips[run.row + ROW + FIRST_RANK] <= from) run.row += ROW;
    let bound = 0;
    for (let { row } = run; skips[row + FIRST_RANK] < to; row += ROW) {
      if (row !== run.boundRow) run.rowBound = list.bound(row, this.averages);
      run.boundRow = row;
      bound = Math.max(bound, run.rowBound);
    }
    return bound;
  }

  /** One is added to the impact, since rounding could make that of a greater frequency the lower one. */
  private scoreBound(frequency: number): number {
    return this.multiplier * (impact(frequency) + 1);
  }
}

import { type BitSet, countBits, deleteBit, forEachBit, hasBit, lowestBit } from '../../encoding/bit-set.js';
import { compareHits, type Hit, type Ranking, someLeaf, type WeightedQuery } from '../../model/mod.js';
import { AnchorList, type AnchorLists } from './anchor-lists.js';
import { PageMatcher } from './page-matcher.js';
import { keyed, type SegmentView, type Snapshot, type ViewScope } from './snapshot.js';
import { copy, intersect, StripeMatcher } from './stripe-matcher.js';
import { scoreStripe } from './stripe-scorer.js';
import { TopKHeap } from './top-k-heap.js';
import { STRIPE, WORD_SETS, WordCursor } from './word-cursor.js';
import type { Steps, WorkMeter } from './work.js';

/** A count of matches below this is always exact, however many positions must be read to confirm it. */
const EXACT_BELOW = 10;
/** After this many of a stripe's best pages have lacked the phrase, the others are read in their order, which decodes each block once. */
const MAX_MISSES = 8;

/** Opens a cursor for each of a query's words. */
export function* openWords(
  snapshot: Snapshot,
  anchorLists: AnchorLists,
  { words, averages }: Pick<WeightedQuery, 'words' | 'averages'>,
  meter: WorkMeter,
): Steps<WordCursor[]> {
  const room = new Int32Array(WORD_SETS * STRIPE * words.length);
  const cursors: WordCursor[] = [];
  for (const [word, { terms, multiplier }] of words.entries()) {
    const keyedTerms = terms.map(keyed);
    const anchors: AnchorList[] = [];
    for (const term of keyedTerms) {
      const isUsed = snapshot.pages.some((view) => view.usesAny(term.stemmers));
      anchors.push(isUsed ? yield* anchorLists.of(snapshot, term, meter) : AnchorList.EMPTY);
      meter.hold(anchors[anchors.length - 1].bytes);
    }
    cursors.push(
      new WordCursor(keyedTerms, anchors, multiplier, averages, room.subarray(WORD_SETS * STRIPE * word), meter),
    );
    if (meter.isSliceOver) yield;
  }
  return cursors;
}

/** Sets `pages` to those of a scope's stripe, and returns whether there are any. */
export function scopeOfStripe({ view, pages: all }: ViewScope, stripe: number, pages: BitSet): boolean {
  const windows = Math.min(STRIPE, view.windows - stripe);
  let any = 0;
  for (let window = 0; window < STRIPE; window++) any |= pages[window] = window < windows ? all[stripe + window] : 0;
  return any !== 0;
}

/**
 * Finds the top k, a stripe at a time. Matches are counted from the ordinals alone. Counts are decoded only for pages
 * whose bounds reach the k-th score, and positions only for a page that would enter the top k.
 */
export class TopKSearch {
  private readonly best: TopKHeap;
  private readonly matcher: PageMatcher;
  private readonly scoring: WordCursor[];
  private readonly hasPhrase: boolean;
  /** These are the stripe's pages that may match, and those of them that only positions can decide. */
  private readonly pages = new Int32Array(STRIPE);
  private readonly unconfirmed = new Int32Array(STRIPE);
  private matches = 0;
  private isExact = true;

  constructor(
    snapshot: Snapshot,
    private readonly words: WordCursor[],
    private readonly query: WeightedQuery,
    private readonly k: number,
    private readonly after: Hit | undefined,
    private readonly meter: WorkMeter,
  ) {
    this.best = new TopKHeap(k);
    this.matcher = new PageMatcher(snapshot, query, meter);
    this.scoring = words.filter(({ multiplier }) => multiplier > 0).sort((a, b) => a.multiplier - b.multiplier);
    this.hasPhrase = someLeaf(query.clause, ({ kind }) => kind === 'phrase');
  }

  *run(scopes: ViewScope[]): Steps<Ranking> {
    const { words, meter } = this;
    for (const scope of scopes) {
      const { view } = scope;
      for (const word of words) {
        meter.hold(-word.bytes);
        word.open(view);
        meter.hold(word.bytes);
        if (meter.isSliceOver) yield;
      }
      const stripes = new StripeMatcher(view, words, meter);
      for (let stripe = 0; (stripe = stripes.nextWindow(this.query.clause, stripe)) < view.windows; stripe += STRIPE) {
        if (this.matchStripe(scope, stripes, stripe)) {
          if (this.hasPhrase) yield* this.confirmStripe(view, stripes, stripe);
          else this.collect(view, stripe, undefined);
        }
        if (meter.isSliceOver) yield;
      }
    }
    return { hits: this.best.sorted(), matches: this.matches, exact: this.isExact };
  }

  private matchStripe(scope: ViewScope, stripes: StripeMatcher, stripe: number): boolean {
    const { pages } = this;
    this.meter.done += STRIPE;
    if (!scopeOfStripe(scope, stripe, pages) || !stripes.match(this.query.clause, stripe, pages, true)) return false;
    this.matches += countBits(pages);
    return true;
  }

  private *confirmStripe(view: SegmentView, stripes: StripeMatcher, stripe: number): Steps<void> {
    const { pages, unconfirmed, best, meter } = this;
    const certain = pages.slice();
    stripes.match(this.query.clause, stripe, certain, false);
    intersect(copy(pages, unconfirmed), certain, 0, -1);
    this.matches -= countBits(unconfirmed);
    const confirm = (page: number): boolean => {
      if (!hasBit(unconfirmed, page)) return true;
      deleteBit(unconfirmed, page);
      const matched = this.matcher.matches(view, 32 * stripe + page);
      if (matched) this.matches++;
      else deleteBit(pages, page);
      return matched;
    };
    const candidates: { page: number; hit: Hit }[] = [];
    this.collect(view, stripe, candidates);
    // The best are taken first, from the end, so that the k-th score rises early.
    candidates.sort((a, b) => compareHits(b.hit, a.hit));
    meter.done += 20 * candidates.length;
    for (let misses = 0; candidates.length > 0;) {
      const { page, hit } = candidates.pop()!;
      if (best.worst !== undefined && compareHits(hit, best.worst) > 0) continue;
      if (confirm(page)) best.add(hit);
      else if (++misses === MAX_MISSES) candidates.sort((a, b) => b.page - a.page);
      if (meter.isSliceOver) yield;
    }
    const left: number[] = [];
    if (this.matches < EXACT_BELOW) forEachBit(unconfirmed, (page) => left.push(page));
    for (let i = 0; i < left.length && this.matches < EXACT_BELOW; i++) {
      confirm(left[i]);
      if (meter.isSliceOver) yield;
    }
    if (countBits(unconfirmed) > 0) this.isExact = false;
  }

  /** Adds the stripe's pages that beat the k-th hit to the top k, or to `candidates` if they must be confirmed first. */
  private collect(view: SegmentView, stripe: number, candidates: { page: number; hit: Hit }[] | undefined): void {
    const { pages, best, after } = this;
    const { ids, days } = view.columns;
    const byDate = this.query.order === 'date';
    let { worst } = best;
    if (this.k === 0) return;
    const hasLaterDay = byDate && worst !== undefined && keepFromDay(pages, 32 * stripe, days, worst.day) > worst.day;
    const scores = scoreStripe(this.scoring, stripe, pages, hasLaterDay ? 0 : (worst?.score ?? 0), this.meter);
    for (let window = 0; scores !== undefined && window < STRIPE; window++) {
      for (let bits = pages[window]; bits !== 0; bits &= bits - 1) {
        const page = 32 * window + lowestBit(bits);
        const [score, day, id] = [scores[page], byDate ? days[32 * stripe + page] : 0, ids[32 * stripe + page]];
        if (worst !== undefined && (worst.day - day || worst.score - score || id - worst.id) > 0) continue;
        const hit = { id, score, day };
        if (after !== undefined && compareHits(hit, after) <= 0) continue;
        if (candidates !== undefined) candidates.push({ page, hit });
        else best.add(hit);
        ({ worst } = best);
      }
    }
  }
}

/** Keeps the pages whose day is at least `day`, and returns the latest day among them. */
function keepFromDay(pages: BitSet, first: number, days: Uint16Array, day: number): number {
  let latest = 0;
  for (let window = 0; window < STRIPE; window++) {
    for (let bits = pages[window]; bits !== 0; bits &= bits - 1) {
      const own = days[first + 32 * window + lowestBit(bits)];
      if (own < day) pages[window] ^= bits & -bits;
      latest = Math.max(latest, own);
    }
  }
  return latest;
}

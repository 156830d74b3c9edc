import { countBits, hasBit, lowestBit } from '../../encoding/bit-set.js';
import { homeOf, type ImpactList, MAX_IMPACT, PARTITIONS, type Term } from '../../model/mod.js';
import type { AnchorLists } from './anchor-lists.js';
import type { SegmentView, Snapshot, ViewScope } from './snapshot.js';
import { intersect } from './stripe-matcher.js';
import { openWords, scopeOfStripe } from './top-k.js';
import { STRIPE, STRIPE_PAGES } from './word-cursor.js';
import type { Steps, WorkMeter } from './work.js';

export type PostingVisitor = (view: SegmentView, ordinal: number, impact: number, isRestOnly: boolean) => void;

const VISIT_WORK = 5;
const SORT_WORK = 8;
const RANGE_BITS = 8;
const MAX_SORTED_AT_ONCE = 10_000;

const [pages, restOnly] = [new Int32Array(STRIPE), new Int32Array(STRIPE)];
const impacts = new Float64Array(STRIPE_PAGES);

export interface PostingSource {
  snapshot: Snapshot;
  scopes: ViewScope[];
  anchorLists: AnchorLists;
}

/** Visits every page in scope that has a term. A visitor must not visit postings itself. */
export function* visitPostings(
  { snapshot, scopes, anchorLists }: PostingSource,
  term: Term,
  averages: number[],
  meter: WorkMeter,
  visit: PostingVisitor,
): Steps<void> {
  const [word] = yield* openWords(
    snapshot,
    anchorLists,
    { words: [{ terms: [term], multiplier: 1 }], averages },
    meter,
  );
  for (const scope of scopes) {
    const { view } = scope;
    word.open(view);
    for (let stripe = 0; (stripe = word.nextWindow(stripe)) < view.windows; stripe += STRIPE) {
      if (!word.load(stripe) || !scopeOfStripe(scope, stripe, pages) || !intersect(pages, word.any, 0, 0)) continue;
      word.inRestAlone(restOnly);
      forEachPage((page) => (impacts[page] = 0));
      word.addScores(pages, impacts);
      forEachPage((page) => visit(view, 32 * stripe + page, impacts[page], hasBit(restOnly, page)));
      meter.done += VISIT_WORK * countBits(pages);
      if (meter.isSliceOver) yield;
    }
  }
}

function forEachPage(visit: (page: number) => void): void {
  for (let window = 0; window < STRIPE; window++) {
    for (let bits = pages[window]; bits !== 0; bits &= bits - 1) visit(32 * window + lowestBit(bits));
  }
}

/** Lists a term's postings by falling impact, and then by id. */
export function* sortByImpact(
  source: PostingSource,
  term: Term,
  averages: number[],
  meter: WorkMeter,
): Steps<ImpactList> {
  // Impacts are dealt into ranges, and ties again by their homes, so that no one sort holds up other work.
  const ranges: { ids: number[]; impacts: number[] }[] = [];
  let size = 0;
  yield* visitPostings(source, term, averages, meter, ({ columns }, ordinal, impact) => {
    const range = (ranges[impact >> RANGE_BITS] ??= { ids: [], impacts: [] });
    range.ids.push(columns.ids[ordinal]);
    range.impacts.push(impact);
    size++;
  });
  const list = { ids: new Float64Array(size), impacts: new Uint16Array(size) };
  let at = 0;
  for (const range of ranges.filter(Boolean).reverse()) {
    const groups = new Map<number, number[]>();
    const isLarge = range.ids.length > MAX_SORTED_AT_ONCE;
    for (let i = 0; i < range.ids.length; i++) {
      const key = (MAX_IMPACT - range.impacts[i]) * PARTITIONS + (isLarge ? homeOf(range.ids[i]) : 0);
      const group = groups.get(key) ?? [];
      if (group.push(range.ids[i]) === 1) groups.set(key, group);
      meter.done += SORT_WORK;
      if (meter.isSliceOver) yield;
    }
    for (const key of Int32Array.from(groups.keys()).sort()) {
      const ids = groups.get(key)!;
      list.ids.set(ids, at);
      if (ids.length > 1) list.ids.subarray(at, at + ids.length).sort();
      list.impacts.fill(MAX_IMPACT - Math.floor(key / PARTITIONS), at, (at += ids.length));
      meter.done += SORT_WORK * (ids.length + 4);
      if (meter.isSliceOver) yield;
    }
  }
  return list;
}

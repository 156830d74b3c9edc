import { hasBit, lowestBit } from '../../encoding/bit-set.js';
import type { ImpactList, Term } from '../../model/mod.js';
import type { AnchorLists } from './anchor-lists.js';
import type { SegmentView, Snapshot, ViewScope } from './snapshot.js';
import { intersect } from './stripe-matcher.js';
import { openWords, scopeOfStripe } from './top-k.js';
import { STRIPE, STRIPE_PAGES } from './word-cursor.js';
import { runAtOnce, type WorkMeter } from './work.js';

export type PostingVisitor = (view: SegmentView, ordinal: number, impact: number, isRestOnly: boolean) => void;

const [pages, restOnly] = [new Int32Array(STRIPE), new Int32Array(STRIPE)];
const impacts = new Float64Array(STRIPE_PAGES);

/** Visits every page in scope that has a term. A visitor must not visit postings itself. */
export function visitPostings(
  { snapshot, scopes, anchorLists }: { snapshot: Snapshot; scopes: ViewScope[]; anchorLists: AnchorLists },
  term: Term,
  averages: number[],
  meter: WorkMeter,
  visit: PostingVisitor,
): void {
  const [word] = runAtOnce(
    openWords(snapshot, anchorLists, { words: [{ terms: [term], multiplier: 1 }], averages }, meter),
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
    }
  }
}

function forEachPage(visit: (page: number) => void): void {
  for (let window = 0; window < STRIPE; window++) {
    for (let bits = pages[window]; bits !== 0; bits &= bits - 1) visit(32 * window + lowestBit(bits));
  }
}

/** Sorts postings by falling impact, and then by id. */
export function sortByImpact(unsortedIds: number[], unsortedImpacts: number[]): ImpactList {
  // Typed arrays sort quickly only as plain numbers: first by impact with the index packed in, then each tie by id.
  const ids = Float64Array.from(unsortedImpacts, (impact, index) => impact * 2 ** 32 + index);
  ids.sort().reverse();
  const sorted = new Uint16Array(ids.length);
  for (let i = 0; i < ids.length; i++) {
    sorted[i] = ids[i] / 2 ** 32;
    ids[i] = unsortedIds[ids[i] >>> 0];
  }
  for (let start = 0, end = 1; start < ids.length; start = end++) {
    while (end < ids.length && sorted[end] === sorted[start]) end++;
    if (end - start > 1) ids.subarray(start, end).sort();
  }
  return { ids, impacts: sorted };
}

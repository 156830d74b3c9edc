import { bitCount, type BitSet } from '../../encoding/bit-set.js';
import type { Statistics, Term } from '../../model/mod.js';
import { REST_TIER } from '../postings/posting.js';
import { BITS, seekWindow, STRIDE, type WindowList } from '../postings/window-list.js';
import type { AnchorLists } from './anchor-lists.js';
import { keyed, type Snapshot, type ViewScope } from './snapshot.js';
import type { Steps, WorkMeter } from './work.js';

/**
 * Counts the pages in scope that have each term. A list's stored size serves where all of a segment counts. Otherwise
 * the list's ordinals are read, which the search for the top k needs next in any case.
 *
 * A count must be exact, so that deleted pages and other partitions change no score. At a million pages this is over
 * half of the first stage, where Lucene reads a stored count that includes deleted pages.
 */
export function* countTerms(
  snapshot: Snapshot,
  scopes: ViewScope[],
  anchorLists: AnchorLists,
  terms: Term[],
  meter: WorkMeter,
): Steps<Omit<Statistics, 'totals'>> {
  const [frequencies, restOnly]: number[][] = [terms.map(() => 0), terms.map(() => 0)];
  for (const [i, asked] of terms.entries()) {
    const users = scopes.filter(({ view }) => view.usesAny(asked.stemmers));
    if (users.length === 0) continue;
    const term = keyed(asked);
    const anchors = (yield* anchorLists.of(snapshot, term, meter)).windows;
    for (const { view, pages, isAll } of users) {
      const lists = view.termLists(term, meter);
      const from = seekWindow(anchors, 0, view.firstWindow);
      const to = seekWindow(anchors, from, view.firstWindow + view.windows);
      if (lists.length === 0 && from === to) continue;
      const stemmers = view.ofStemmers(term.stemmers);
      const filter = { pages, stemmers: stemmers ?? pages, windows: view.windows };
      frequencies[i] += countIn(anchors, from, view.firstWindow, filter);
      for (const list of lists) {
        const own = isAll && stemmers === undefined ? list.size : countIn(list.windows, 0, 0, filter);
        const shared = from === to ? 0 : countShared(anchors, from, to, view.firstWindow, list.windows, filter);
        frequencies[i] += own - shared;
        if (list.tier === REST_TIER) restOnly[i] += own - shared;
        meter.done += Math.min(list.size, 4 * view.windows);
        if (meter.isSliceOver) yield;
      }
    }
    if (meter.isSliceOver) yield;
  }
  return { frequencies, restOnly };
}

/** An entry counts if it is in both sets. */
interface EntryFilter {
  pages: BitSet;
  stemmers: BitSet;
  windows: number;
}

/** The list's windows are numbered from `first` where the filter's are from 0. */
function countIn(list: WindowList, from: number, first: number, { pages, stemmers, windows }: EntryFilter): number {
  let count = 0;
  for (let at = from, window; (window = list[at] - first) < windows; at += STRIDE) {
    count += bitCount(list[at + BITS] & pages[window] & stemmers[window]);
  }
  return count;
}

function countShared(
  anchors: WindowList,
  from: number,
  to: number,
  first: number,
  own: WindowList,
  { pages, stemmers }: EntryFilter,
): number {
  let count = 0;
  for (let at = from, ownAt = 0; at < to; at += STRIDE) {
    const window = anchors[at] - first;
    while (own[ownAt] < window) ownAt += STRIDE;
    if (own[ownAt] === window)
      count += bitCount(anchors[at + BITS] & own[ownAt + BITS] & pages[window] & stemmers[window]);
  }
  return count;
}

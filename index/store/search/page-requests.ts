import {
  ANCHORS,
  BODY,
  type Evidence,
  FIELDS,
  type Hit,
  type PageId,
  type Term,
  TITLE,
  type WeightedQuery,
} from '../../model/mod.js';
import { PageMatcher } from './page-matcher.js';
import type { SegmentView, Snapshot } from './snapshot.js';
import { anchorLength, WordReader } from './word-reader.js';
import type { Steps, WorkMeter } from './work.js';

export interface FoundPage {
  view: SegmentView;
  ordinal: number;
  /** This is the page's place among the ids that were asked for. */
  index: number;
}

/** Finds the live pages among `ids`, in the order of their entries, which is also the order on disk. */
export function findPages(snapshot: Snapshot, ids: ArrayLike<PageId>): FoundPage[] {
  const found: FoundPage[] = [];
  for (let index = 0; index < ids.length; index++) {
    const page = snapshot.locate(ids[index]);
    if (page !== undefined) found.push({ view: page.view, ordinal: page.ordinal, index });
  }
  return found.sort((a, b) => a.view.firstWindow - b.view.firstWindow || a.ordinal - b.ordinal);
}

export function* probePages(snapshot: Snapshot, ids: PageId[], query: WeightedQuery, meter: WorkMeter): Steps<Hit[]> {
  const matcher = new PageMatcher(snapshot, query, meter);
  const hits: (Hit | undefined)[] = ids.map(() => undefined);
  for (const { view, ordinal, index } of findPages(snapshot, ids)) {
    const day = query.order === 'date' ? view.columns.days[ordinal] : 0;
    if (matcher.matches(view, ordinal)) hits[index] = { id: ids[index], score: matcher.score(view, ordinal), day };
    if (meter.isSliceOver) yield;
  }
  return hits.filter((hit) => hit !== undefined);
}

/** Calls `read` for each word in each page. One word follows another, so that its blocks stay decoded. */
export function* readWords(
  snapshot: Snapshot,
  pages: FoundPage[],
  words: Term[][],
  meter: WorkMeter,
  read: (word: WordReader, index: number) => void,
): Steps<void> {
  for (const terms of words) {
    const reader = new WordReader(snapshot, terms, meter);
    for (const { view, ordinal, index } of pages) {
      read(reader.moveTo(view, ordinal), index);
      if (meter.isSliceOver) yield;
    }
  }
}

/** Adds a word's counts and positions to a page's evidence. */
export function addOccurrences(evidence: Evidence, word: WordReader): void {
  evidence.counts.push(FIELDS.map((_, field) => word.count(field)));
  evidence.titlePositions.push(word.positions(TITLE));
  evidence.bodyPositions.push(word.positions(BODY));
}

export function fieldLengths(snapshot: Snapshot, { view, ordinal }: FoundPage): number[] {
  return view.columns.lengths.map((column, field) =>
    field === ANCHORS ? anchorLength(snapshot, view, ordinal) : column[ordinal],
  );
}

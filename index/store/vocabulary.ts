import { hashString, type VocabularyEntry, type VocabularyQuery } from '../model/mod.js';
import { fuzzyMatches } from './fuzzy-search.js';
import { AS_WORD, type PostingCursor } from './posting.js';
import type { Segment } from './segment.js';
import { hasSlot, type SlotSet } from './slot-set.js';
import { unionOfTerms } from './term-union.js';
import { compareText } from './text-order.js';

/** Looks up words in the segments' dictionaries. Counts come from the postings, so they are exact for any scope. */
export function vocabulary(
  segments: Segment[],
  scope: SlotSet,
  lookup: VocabularyQuery,
  limit: number,
): VocabularyEntry[] {
  const candidates =
    'prefix' in lookup
      ? withPrefix(segments, scope, lookup.prefix)
      : near(segments, scope, lookup.near, lookup.distance);
  const entries: VocabularyEntry[] = [];
  for (const entry of candidates) {
    if (entries.length >= limit) break;
    if (entry.pages > 0) entries.push(entry);
  }
  return entries;
}

function* withPrefix(segments: Segment[], scope: SlotSet, prefix: string): Generator<VocabularyEntry> {
  const cursors = segments.map(({ reader }) => reader.terms(prefix));
  for (const [word, holders] of unionOfTerms(cursors)) {
    if (!word.startsWith(prefix)) return;
    yield { word, pages: holders.reduce((sum, i) => sum + countPages(cursors[i].postings(), segments[i], scope), 0) };
  }
}

function* near(segments: Segment[], scope: SlotSet, target: string, distance: number): Generator<VocabularyEntry> {
  const words = new Set(segments.flatMap(({ reader }) => fuzzyMatches(reader.terms(''), target, distance)));
  for (const word of [...words].sort(compareText)) {
    const hash = hashString(word);
    const counts = segments.map((segment) => countPages(segment.reader.find(word, hash), segment, scope));
    yield { word, pages: counts.reduce((sum, count) => sum + count, 0) };
  }
}

function countPages(postings: PostingCursor | undefined, { slots }: Segment, scope: SlotSet): number {
  let pages = 0;
  while (postings?.next()) {
    const slot = slots[postings.ordinal];
    if (slot >= 0 && postings.roles & AS_WORD && hasSlot(scope, slot)) pages++;
  }
  return pages;
}

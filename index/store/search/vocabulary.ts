import { hasBit } from '../../encoding/bit-set.js';
import { hashString, type VocabularyEntry, type VocabularyQuery } from '../../model/mod.js';
import { type PostingList, ROW, WORDS_BEFORE } from '../postings/posting-list.js';
import { keyOfText, type TextKey, textOfKey } from '../postings/text-key.js';
import { TermUnion } from '../segments/term-cursor.js';
import { fuzzyMatches } from './fuzzy-search.js';
import type { ViewScope } from './snapshot.js';
import { soundMatches } from './sound-search.js';
import type { Steps, WorkMeter } from './work.js';

const LIST_WORK = 100;

/** Looks up words in the segments' dictionaries. Counts come from the postings, so they are exact for any scope. */
export function* vocabulary(
  scopes: ViewScope[],
  lookup: VocabularyQuery,
  limit: number,
  meter: WorkMeter,
): Steps<VocabularyEntry[]> {
  const words =
    'prefix' in lookup
      ? withPrefix(scopes, keyOfText(lookup.prefix))
      : inAllSegments(scopes, yield* near(scopes, lookup.near, lookup.distance, meter));
  const entries: VocabularyEntry[] = [];
  for (const { key, holders } of words) {
    if (entries.length >= limit) break;
    let pages = 0;
    for (const { scope, lists } of holders) {
      for (const list of lists) pages += countWords(list, scope, meter);
      if (meter.isSliceOver) yield;
    }
    if (pages > 0) entries.push({ word: textOfKey(key), pages });
  }
  return entries;
}

interface FoundText {
  key: TextKey;
  holders: { scope: ViewScope; lists: PostingList[] }[];
}

function* withPrefix(scopes: ViewScope[], prefix: TextKey): Generator<FoundText> {
  const cursors = scopes.map(({ view }) => view.segment.reader.terms(prefix));
  for (const union = new TermUnion(cursors); union.next() && union.key.startsWith(prefix);) {
    yield { key: union.key, holders: union.holders.map((i) => ({ scope: scopes[i], lists: cursors[i].lists })) };
  }
}

function* inAllSegments(scopes: ViewScope[], keys: TextKey[]): Generator<FoundText> {
  for (const key of keys) {
    const hash = hashString(key);
    yield { key, holders: scopes.map((scope) => ({ scope, lists: scope.view.segment.find(key, hash) })) };
  }
}

function* near(scopes: ViewScope[], word: string, distance: number | 'sound', meter: WorkMeter): Steps<TextKey[]> {
  const keys = new Set<TextKey>();
  for (const { view } of scopes) {
    const cursor = view.segment.reader.terms('');
    const matches =
      distance === 'sound' ? soundMatches(cursor, word, meter) : fuzzyMatches(cursor, word, distance, meter);
    for (const key of yield* matches) keys.add(key);
  }
  return [...keys].sort();
}

function countWords(list: PostingList, { pages, isAll }: ViewScope, meter: WorkMeter): number {
  meter.done += LIST_WORK + (list.size >> 4);
  if (isAll) return list.words;
  const { skips } = list;
  let words = 0;
  for (let row = 0; row < list.endRow; row += ROW) {
    const known = list.hasSkipData ? skips[row + ROW + WORDS_BEFORE] - skips[row + WORDS_BEFORE] : undefined;
    if (known === 0) continue;
    const block = list.withOrdinals(row);
    const areAllWords = known === block.size;
    if (!areAllWords) list.withWords(row);
    for (let i = 0; i < block.size; i++)
      if ((areAllWords || block.isWord[i]) && hasBit(pages, block.ordinals[i])) words++;
    meter.done += 2 * block.size;
  }
  return words;
}

import { expect, test } from 'vitest';
import { termKey, weigh } from '../../../index/mod.js';
import { MAX_FRAMING_PAGES } from '../../../index/plans/statistics.js';
import { compile } from '../analysis/pages.js';

/** Returns whether the list of the first word is read, and whether it scores, if this many pages have every word. */
function useOfFirstWord(text: string, match: 'all' | 'any', frequency: number): boolean[] {
  const query = compile(text, { match });
  const terms = new Map(query.words.map((word) => [termKey(word.terms[0]), { frequency, restOnly: 0 }]));
  const fields = [1, 1, 1, 1, 1, 1];
  const totals = { pages: 1_000_000, lengths: fields, filled: fields, stemmers: 1 };
  const [first] = weigh(query, { totals, terms, frequencies: [] }).words;
  return [first.terms.length > 0, first.multiplier > 0];
}

test('the long list of a framing word is read only if the clause needs it', () => {
  const many = MAX_FRAMING_PAGES + 1;
  expect(useOfFirstWord('how to prune', 'any', MAX_FRAMING_PAGES)).toEqual([true, true]);
  expect(useOfFirstWord('how to prune', 'any', many)).toEqual([false, false]);
  expect(useOfFirstWord('how to prune', 'all', many)).toEqual([true, false]);
  expect(useOfFirstWord('"how to" prune', 'any', many)).toEqual([true, false]);
  expect(useOfFirstWord('prune how', 'any', many)).toEqual([true, true]);
});

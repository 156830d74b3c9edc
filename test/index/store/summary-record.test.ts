import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { analysePage, INDEX_FORMAT_VERSION } from '../../../index/mod.js';
import { decodeLayout, decodeSummary, encodeSummary } from '../../../index/store/summary-record.js';
import { page } from '../../support/corpus.js';

const prose = (words: number, kinds: number) =>
  Array.from({ length: words }, (_, i) => `w${Math.floor(kinds ** ((i * 0.618) % 1))}`).join(' ');

test.each([
  ['no text', 'http://a.test/', ''],
  ['one word', 'https://www.example.org/a.html?Q=%C3%A9&x=[~]', 'owl'],
  ['one word many times', 'http://a.test:8080/www.html', 'owl '.repeat(5000)],
  ['uneven text', `https://a.test/${'Zz'.repeat(900)}`, `${prose(300, 99)}${' '.repeat(70_000)}${prose(900, 9)} žluť`],
  ['a long text', 'https://a.test/', prose(50_000, 9000)],
])('the summary and offsets of a page with %s come back as they were', (_, url, text) => {
  const analysed = analysePage(page(url, text));
  const bytes = encodeSummary(analysed);
  expect(decodeSummary(bytes)).toEqual(analysed.summary);
  expect(decodeLayout(bytes).textOffsets).toEqual(analysed.textOffsets);
});

test('an ordinary page takes under 225 bytes, and 16 more for its sampled shingles and its sections', () => {
  const analysed = analysePage(page('https://docs.example.org/library/functions.html', prose(1000, 500)));
  expect(analysed.summary.keyTerms.length).toBeGreaterThan(60);
  expect(encodeSummary(analysed).length).toBeLessThan(225 + 16);
});

test("the record's bytes change only with the index's format, so that a node builds an older index again", () => {
  const bytes = encodeSummary(analysePage(page('https://a.test/owls.html', prose(200, 50))));
  expect([INDEX_FORMAT_VERSION, hash('sha256', bytes).slice(0, 16)]).toEqual([4, '95af8c6fc78c9de2']);
});

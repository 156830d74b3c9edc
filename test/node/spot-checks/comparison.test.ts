import { expect, test } from 'vitest';
import { EXTRACTOR_VERSION, type Page } from '../../../crawl/mod.js';
import { comparableText, isOfThisExtractor } from '../../../node/spot-checks/comparison.js';
import { packBody, type PageBody } from '../../../protocol/mod.js';
import { page } from '../../support/corpus.js';

const URL = 'http://marsh.test/herons';
const link = (url: string, text: string, endorsed = true) => ({ url, text, endorsed });
const OWN = link('http://marsh.test/eels', 'eat eels');

function record(fields: Partial<Page>) {
  const stored = page(URL, 'Grey herons eat eels.', { links: [OWN], rest: 'Home', ...fields });
  return { ...(packBody(stored) as PageBody), header: stored };
}

test.each<[string, Partial<Page>, boolean]>([
  ['a new comment', { rest: 'Home\nLovely bird!' }, false],
  ['another teaser', { rest: 'Grey eels', links: [OWN, link('http://marsh.test/new', 'Grey eels')] }, false],
  ['another advertisement', { rest: 'Waders', links: [OWN, link('http://shop.test/', 'Waders', false)] }, false],
  ['an endorsed link to another host', { links: [OWN, link('http://casino.test/', 'Home')] }, true],
  ['a link of the content that leads elsewhere', { links: [{ ...OWN, url: 'http://marsh.test/other' }] }, true],
  ['another text', { text: 'Grey herons eat eels and pills.' }, true],
])('whether a page with %s differs', (_, fields, differs) => {
  expect(comparableText(record(fields)) !== comparableText(record({}))).toBe(differs);
});

test('only pages that this extractor read are checked', () => {
  const versions = [undefined, EXTRACTOR_VERSION, EXTRACTOR_VERSION + 1];
  expect(versions.map((extractor) => isOfThisExtractor(record({ extractor })))).toEqual([false, true, false]);
});

import { expect, test } from 'vitest';
import { seededRandom } from '../../sim/random.js';
import { Corpus, LINKS } from './corpus.js';
import { drawQueries, queriesToLines } from './queries.js';
import { SourceText } from './source-text.js';

const source = new SourceText(4_000_000);
const random = seededRandom(1);
const letters = (n: number) => String(n).replace(/\d/g, (digit) => 'abcdefghij'[Number(digit)]);
const words = (count: number) => Array.from({ length: count }, () => `xy${letters(Math.floor(5000 ** random()))}`);
for (let n = 0; n < 500; n++)
  source.add({ url: `https://example.org/${n}`, title: words(5).join(' '), text: words(1000).join(' ') });

const corpus = new Corpus(source, 2000);
const pages = Array.from({ length: corpus.size }, (_, n) => corpus.page(n));

test('a small corpus is the start of a larger one', () => {
  const larger = new Corpus(source, 5000);
  for (const n of [0, 1, 1999]) expect({ ...larger.page(n), links: [] }).toEqual({ ...pages[n], links: [] });
});

test('pages have about 2 KB of text, and none shares a third of its runs of five words with another', () => {
  expect(pages.reduce((sum, { text }) => sum + text.length, 0) / pages.length / 2000).toBeCloseTo(1, 1);
  const firstWith = new Map<string, number>();
  for (const [n, { text }] of pages.entries()) {
    const runs = text.split(' ').map((_, i, all) => all.slice(i, i + 5).join(' '));
    const shared = new Map<number, number>();
    for (const run of runs) {
      const other = firstWith.get(run) ?? n;
      if (other === n) firstWith.set(run, n);
      else shared.set(other, (shared.get(other) ?? 0) + 1);
    }
    expect(Math.max(0, ...shared.values()) / runs.length).toBeLessThan(1 / 3);
  }
});

test('new words go on coming when those of the source are used up', () => {
  const invented = (count: number) =>
    new Set(pages.slice(0, count).flatMap(({ text }) => text.split(' ').filter((word) => !word.startsWith('xy')))).size;
  expect(invented(2000) / invented(1000)).toBeGreaterThan(2 ** 0.6);
});

test('each page links to 30 others, and a few pages get many of the links', () => {
  const inLinks = new Map(pages.map(({ url }) => [url, 0]));
  expect(inLinks.size).toBe(pages.length);
  for (const { url, links } of pages) {
    expect(new Set(links.map((link) => link.url).filter((to) => to !== url && inLinks.has(to))).size).toBe(LINKS);
    for (const link of links) inLinks.set(link.url, inLinks.get(link.url)! + 1);
  }
  expect(Math.max(...inLinks.values())).toBeGreaterThan(10 * LINKS);
});

test('no query is asked twice', () => {
  const queries = drawQueries((draw) => pages[Math.floor(draw() * pages.length)].text);
  const lines = queriesToLines(queries);
  expect(new Set(lines).size).toBe(lines.length);
});

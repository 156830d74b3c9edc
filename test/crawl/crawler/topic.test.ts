import { expect, test } from 'vitest';
import { topicTerms } from '../../../crawl/mod.js';
import { isStopWord } from '../../../index/mod.js';
import { relevanceOf } from '../../../crawl/topic/relevance.js';
import { serve, startCrawler } from './harness.js';
import { aboutBees, aboutTides, article, beeSite, tideSite } from './topic-sites.js';
import { link, PROSE, range, word } from './trap-sites.js';

const topicOf = (words: string) => ({
  name: words,
  terms: topicTerms({ words, examples: [], background: [], isStopWord }),
});
const BEES = { topic: topicOf('beekeeping'), scope: 'web' as const };

test.each([
  ['file systems', 'Filesystems in the kernel', true],
  ['how to keep bees', 'Keeping a bee', true],
  ['regular expressions', 'RegularExpression', true],
  ['Bienenzüchter', 'Von Bienenzuchtern', true],
  ['養蜂', '日本の養蜂の歴史', true],
  ['file systems', 'The solar system', false],
  ['form', 'Formats', false],
])('for the topic "%s", a page called "%s" is on it: %s', (words, title, isOn) => {
  const page = { url: 'https://example.org/1', title, description: '', headings: [], text: `${title}. ${PROSE}` };
  expect(relevanceOf(topicOf(words), page) >= 0.5).toBe(isOn);
});

test.each([
  ['its anchor', link('/x', 'Beekeeping'), '/x'],
  ['the words around it', `All about beekeeping is ${link('/x', 'here')}`, '/x'],
  ['its address', link('/beekeeping/x'), '/beekeeping/x'],
])('a link goes first by %s', async (_, markup, path) => {
  const site = await serve({ ...tideSite(10, markup), [path]: aboutBees(1) });
  const { crawl, pages } = await startCrawler();
  await crawl([site.url('/')], { ...BEES, maxPages: 2 });
  expect(pages()).toEqual([path]);
});

test('the budget counts fetches, and goes to the host that has the topic', async () => {
  const bees = await serve(beeSite(12));
  const others = await Promise.all([
    serve(tideSite(20, link(bees.url(`/b/${word(1)}`), 'Beekeeping'))),
    serve(tideSite(20)),
  ]);
  const { crawl, pages, why } = await startCrawler();
  const { reasons } = await crawl(
    others.map((site) => site.url('/')),
    { ...BEES, maxPages: 16 },
  );
  expect(pages()).toHaveLength(12);
  expect(reasons).toMatchObject([{ reason: 'off-topic', count: 4 }]);
  expect([bees, ...others].flatMap(({ log }) => log).filter(({ status }) => status === 200)).toHaveLength(16);
  expect(why(others[0].url('/'))).toMatchObject({ state: 'skipped', reason: "it is off the job's topic" });
});

test('it learns which folder has the topic, where no link says so', async () => {
  const paths = range(30).flatMap((n) => ['a', 'k', 'z'].map((folder) => `/${folder}/${word(n)}`));
  const routes = paths.map((path, n) => [path, path.startsWith('/z/') ? aboutBees(n) : aboutTides(n)]);
  const site = await serve({
    '/': article('Notes', PROSE, paths.map((path) => link(path)).join('')),
    ...Object.fromEntries(routes),
  });
  const { crawl, pages } = await startCrawler();
  await crawl([site.url('/')], { ...BEES, maxPages: 40 });
  expect(pages()).toHaveLength(30);
});

test.each([
  [4, ['/end']],
  [5, []],
])('a way through %i pages off the topic gives %j', async (length, kept) => {
  const way = range(length).map((n) => [`/${word(n)}`, aboutTides(n, link(n < length ? `/${word(n + 1)}` : '/end'))]);
  const site = await serve({ ...Object.fromEntries(way), '/end': aboutBees(1) });
  const { crawl, pages } = await startCrawler();
  await crawl([site.url(`/${word(1)}`)], { ...BEES, maxPages: 50 });
  expect(pages()).toEqual(kept);
});

test("a page off one job's topic is still stored for another job, before it or after it", async () => {
  const site = await serve({ '/': aboutTides(1, link('/bees')), '/bees': aboutBees(1) });
  const { crawler, begin, crawl, finish, pages } = await startCrawler();
  const seeds = [site.url('/')];
  const first = await begin(seeds, { ...BEES, id: 'first' });
  await finish(first);
  expect(pages()).toEqual(['/bees']);
  // Jobs that overlap would share their fetches.
  crawler.setJob(first);
  await crawl(seeds, { id: 'plain' });
  expect(await crawl(seeds, { ...BEES, id: 'last' })).toMatchObject({ pages: 1, skipped: 1 });
  expect(pages()).toEqual(['/', '/bees']);
  await crawler.withdraw({ job: 'plain' }, new Set(['plain']), () => {});
  expect(pages()).toEqual(['/bees']);
});

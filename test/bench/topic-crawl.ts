// How many of a topic's pages the crawler finds on a budget, against breadth-first. docs/topic-crawls.md has the figures.
// `--like` gives one example page in place of the words, and `--only TEXT` chooses topics by their words or their half.
//
// Each of ten topics is crawled over HTTP from the front pages of the sites of `large`. A topic's pages are known by
// their paths, and the budget is twice their number. Breadth-first starts at the same pages. Other pages that are kept
// may be on the subject too, as C++'s file system library is for "file systems".
import { parseArgs } from 'node:util';
import { createFetcher, hostOf, readResource } from '../../crawl/mod.js';
import { checkRequest } from '../../node/crawling/request.js';
import { topicOf } from '../../node/crawling/topic.js';
import { loneCrawl } from './crawl/lone-crawl.js';
import { leadsOf } from './crawl/survey.js';
import { printTable, sum, target } from './figures.js';
import { serveSites } from './processes.js';
import { allPlaces, type BenchTopic, placeOf, TOPICS } from './topic-crawl/topics.js';

const { values: flags } = parseArgs({ options: { like: { type: 'boolean' }, only: { type: 'string', default: '' } } });
const web = await serveSites('large');
const places = await allPlaces();
const sizeOf = (topic: BenchTopic) => places.filter((place) => topic.places.test(place)).length;
const countIn = (topic: BenchTopic, urls: string[]) =>
  new Set(urls.map(placeOf).filter((place) => topic.places.test(place))).size;

/** Fetches `budget` URLs with the crawler's own fetcher and reader. Hosts take turns, as politeness makes them. */
async function breadthFirst(seeds: string[], budget: number): Promise<string[]> {
  const fetcher = createFetcher({ version: '0.0.0', allowNet: ['127.0.0.0/8'] });
  const queues = new Map(seeds.map((seed): [string, string[]] => [hostOf(seed), []]));
  const [seen, fetched] = [new Set<string>(), [] as string[]];
  const offer = (url: string) => seen.has(url) || (seen.add(url), queues.get(hostOf(url))?.push(url));
  seeds.forEach(offer);
  while (fetched.length < budget) {
    for (const url of [...queues.values()].flatMap((queue) => queue.shift() ?? [])) {
      fetched.push(url);
      const answer = await fetcher.fetch({ url, trust: 'own', signal: AbortSignal.timeout(60_000) });
      if (answer.kind !== 'response') continue;
      (answer.location ? [answer.location] : leadsOf(await readResource({ url, ...answer }))).forEach(offer);
    }
  }
  await fetcher.close();
  return fetched.slice(0, budget);
}

function exampleOf({ example }: BenchTopic): string {
  const [site, ...path] = example.split('/');
  return `http://127.0.1.${site}:${new URL(web.seeds[0]).port}/${path.join('/')}`;
}

const topics = TOPICS.filter(({ words, half }) => `${words} ${half}`.includes(flags.only));
const plain = flags.like ? [] : await breadthFirst(web.seeds, 2 * Math.max(...topics.map(sizeOf)));
const rows = [];
for (const topic of topics) {
  const maxPages = 2 * sizeOf(topic);
  const subject = flags.like ? { like: [exampleOf(topic)] } : { topic: topic.words };
  const baseline = flags.like
    ? await breadthFirst([exampleOf(topic), ...web.seeds], maxPages)
    : plain.slice(0, maxPages);
  web.takeLog();
  const request = checkRequest({ seeds: web.seeds, maxPages, ...subject });
  const parts = { shared: { seeds: request.seeds, roots: [] }, private: { seeds: [], roots: [], typed: [] } };
  const kept = await loneCrawl(request.seeds, async (crawler, fetcher) => {
    return { scope: request.scope, maxPages, topic: await topicOf(crawler, fetcher, request, parts) };
  });
  const fetched = web.takeLog().flatMap(({ origin, path, status }) => (status === 200 ? origin + path : []));
  const found = {
    fetched: countIn(topic, fetched),
    kept: countIn(topic, kept),
    'breadth-first': countIn(topic, baseline),
  };
  rows.push({
    topic: topic.words,
    half: topic.half,
    pages: maxPages / 2,
    ...found,
    'other pages kept': kept.length - found.kept,
  });
  console.error(JSON.stringify(rows.at(-1)));
}
web.close();
printTable(rows);
for (const half of new Set(rows.map((row) => row.half))) {
  const own = rows.filter((row) => row.half === half);
  const [ours, theirs] = [sum(own.map(({ kept }) => kept)), sum(own.map((row) => row['breadth-first']))];
  const ahead = own.filter((row) => row.kept >= 3 * Math.max(1, row['breadth-first'])).length;
  const name = `${half}: ${ours} pages kept against ${theirs}, and three times as many on ${ahead} of ${own.length} topics`;
  target(name, ours >= 3 * Math.max(1, theirs));
}

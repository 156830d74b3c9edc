import { expect, onTestFinished, test } from 'vitest';
import type { World } from '../../../node/runtime/world.js';
import { serveApi } from '../../support/api.js';
import { redirect, startSite } from '../../support/site.js';
import { settle, startTestNode } from '../../support/swarm.js';
import { archive } from './support.js';

const SITE = JSON.parse(archive('site.json').toString()) as {
  origin: string;
  pages: Record<string, string>;
  redirects: Record<string, string>;
};
/** The last two are found only in the text of links, and one of those only through a redirect. */
const QUERIES = [
  'nest',
  'rooks fields',
  'grain winter',
  '"sea caves"',
  'Eichelhäher',
  'ants beetles turf',
  'crow of the coast',
  'bare-faced crow',
];

type Api = Awaited<ReturnType<typeof serveApi>>;

/** Crawls the pages of the archives from a loopback server, which stands in for their host. */
async function crawled(): Promise<Api> {
  const site = await startSite();
  onTestFinished(() => site.close());
  for (const [path, markup] of Object.entries(SITE.pages)) site.routes[`/${encodeURI(path)}`] = markup;
  for (const [path, target] of Object.entries(SITE.redirects))
    site.routes[`/${path}`] = redirect(`${SITE.origin}/${target}`);
  const local = (url: string) => site.url(new URL(url).pathname);
  const world = ({ fetcher, ...rest }: World): World => ({
    ...rest,
    fetcher: {
      fetch: (request) => fetcher.fetch({ ...request, url: local(request.url) }),
      resolve: (url) => fetcher.resolve(local(url)),
      close: () => fetcher.close(),
    },
  });
  const node = await startTestNode({ world });
  const api = await serveApi(node);
  await api.client.crawl({ seeds: [`${SITE.origin}/start`], scope: 'host', private: true });
  await settle(node);
  return api;
}

async function imported(name: string): Promise<Api> {
  const api = await serveApi(await startTestNode());
  expect(await api.load(archive(name))).toMatchObject({ private: 7, shared: 0, refused: 0 });
  return api;
}

async function answersOf({ client }: Api, queries: string[]) {
  const answers = await Promise.all(queries.map((query) => client.search({ query })));
  return answers.map(({ total, results }) => ({ total, results }));
}

const copiesOf = ({ client }: Api) =>
  Promise.all(Object.keys(SITE.pages).map((path) => client.get('/page', { url: `${SITE.origin}/${path}` })));

test('a ZIM or WACZ archive gives the results, scores, snippets and stored copies of a crawl', async () => {
  const crawl = await crawled();
  const [answers, copies] = [await answersOf(crawl, QUERIES), await copiesOf(crawl)];
  expect(answers.map(({ results }) => results.length)).not.toContain(0);
  for (const name of ['site-zstd.zim', 'site-xz.zim', 'site-uncompressed.zim', 'site-old.zim', 'site.wacz']) {
    const api = await imported(name);
    expect(await answersOf(api, QUERIES), name).toEqual(answers);
    expect(await copiesOf(api), name).toEqual(copies);
  }
});

test('a WET file, which has no links or headings, finds the same pages, with the same titles and text', async () => {
  const found = async (api: Api) => {
    const answers = await answersOf(api, QUERIES.slice(0, -2));
    return {
      best: answers.slice(1).map(({ results }) => results[0].url),
      all: answers.map(({ results }) => results.map(({ url, title }) => `${url} ${title}`).sort()),
      texts: (await copiesOf(api)).map(({ text }) => text.replace(/\s+/g, ' ')),
    };
  };
  const expected = await found(await crawled());
  for (const name of ['site.warc.wet', 'site.warc.wet.gz'])
    expect(await found(await imported(name)), name).toEqual(expected);
});

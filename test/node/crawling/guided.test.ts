import { expect, onTestFinished, test, vi } from 'vitest';
import { checkSelectors } from '../../../crawl/mod.js';
import type { CrawlRequest } from '../../../node/crawling/contract.js';
import { JobRegistry } from '../../../node/crawling/job-registry.js';
import { JobRecord, Refusal, Signed } from '../../../protocol/mod.js';
import { catalogue, itemsOf, select } from '../../crawl/crawler/catalogues.js';
import { aboutBees, beeSite, tideSite } from '../../crawl/crawler/topic-sites.js';
import { link, page, word } from '../../crawl/crawler/trap-sites.js';
import { urls } from '../../support/corpus.js';
import type { Route } from '../../support/site.js';
import { settle, startSwarm, startTestNode, type TestNode } from '../../support/swarm.js';
import { crawl, finished, ownerOf, serve, shared, until } from './support.js';

const FIRST = `/b/${word(1)}`;
const ITEMS = itemsOf(30);
const CATALOGUE = catalogue(ITEMS, { inputs: select('genre'), pageSize: 10 });

/** Serves a site on a port whose host is placed on the given member. */
async function serveAt(nodes: TestNode[], member: number, routes: Record<string, Route>, latencyMs = 0) {
  for (;;) {
    const site = await serve(routes, { latencyMs });
    if (ownerOf(nodes, site.host) === nodes[member]) return site;
  }
}

test.each(['ifl', 'ifg'] as const)('a swarm with the layout %s crawls by topic, and behind forms', async (layout) => {
  const nodes = await startSwarm(2, { shape: { layout } });
  const bees = await serveAt(nodes, 1, beeSite(12));
  const tides = await serveAt(nodes, 0, tideSite(30, link(bees.url(FIRST), 'Beekeeping')), 20);
  const job = await crawl(nodes[0], { seeds: [tides.url('/')], topic: 'beekeeping', maxPages: 30 });
  expect(job).toMatchObject({ pages: 12, topic: { name: 'beekeeping', judged: 30, onTopic: 12, share: 0.4 } });
  expect(job.limit).toContain('30 fetches');
  expect((await nodes[1].crawling.job(job.id)).topic).toEqual(job.topic);
  expect(await urls(nodes[1], 'waders')).toEqual([]);

  const library = await serveAt(nodes, 1, CATALOGUE);
  const form = `<p>The town's library.<form action="${library.url('/find')}">${select('genre')}<button>Search</button></form>`;
  const town = await serveAt(nodes, 0, { '/': page('Town', form) });
  await crawl(nodes[0], { seeds: [town.url('/')], forms: true, scope: 'web' });
  const titles = Object.values(await shared(...nodes));
  expect(titles.filter((title) => title.startsWith('Record'))).toHaveLength(ITEMS.length);
  expect(titles).not.toContain('Results');
});

test('a member that cannot use the marker declines the job, and another takes its hosts', async () => {
  const nodes = await startSwarm(2);
  // oxlint-disable-next-line typescript/unbound-method
  const { learn } = JobRegistry.prototype;
  const spy = vi.spyOn(JobRegistry.prototype, 'learn').mockImplementation(function (this: JobRegistry, bytes) {
    // Release 0.1.0 checks a job's selectors as they were signed.
    const fault = checkSelectors(JobRecord.decode(Signed.decode(bytes).payload));
    if (fault !== undefined && this['swarm'] === nodes[1].swarm) throw new Refusal('over-limit', fault);
    return learn.call(this, bytes);
  });
  onTestFinished(() => spy.mockRestore());
  const bees = await serveAt(nodes, 1, beeSite(3));
  expect(await crawl(nodes[0], { seeds: [bees.url(FIRST)], topic: 'beekeeping' })).toMatchObject({ pages: 3 });
  expect(nodes[1].crawling.status().hostCount).toBe(0);
  expect(nodes[0].crawling.selectors()).toEqual([]);
});

test('a form goes on after a restart, and when its host passes to a new member', async () => {
  let node = await startTestNode();
  const joiner = await startTestNode({ bootstrap: [node.address] });
  await settle(node);
  const site = await serveAt([node, joiner], 1, CATALOGUE, 20);
  const { id } = await node.crawling.crawl({ seeds: [site.url('/')], forms: true });
  const lists = () => site.log.filter(({ path }) => path.startsWith('/find')).length;
  await until(() => lists() >= 2);
  node = await node.restart();
  await until(async () => (await joiner.departure.handOver()).outcome === 'done');
  await finished(node, id);
  expect(Object.values(await shared(node)).filter((title) => title.startsWith('Record'))).toHaveLength(ITEMS.length);
  expect(lists()).toBeLessThanOrEqual(10);
});

test('examples give the topic, and are where the job starts', async () => {
  const node = await startTestNode();
  const site = await serve({ ...tideSite(5), ...beeSite(4), '/example': aboutBees(9, link('/') + link(FIRST)) });
  const job = await crawl(node, { seeds: [], like: [site.url('/example')] });
  expect(job).toMatchObject({ pages: 5, topic: { judged: 11 } });
  expect(job.topic?.name).toContain('beekeeping');
});

test('a request that cannot work is refused with its cause', async () => {
  const node = await startTestNode();
  const site = await serve({ '/example': aboutBees(1) });
  const seeds = [site.url('/')];
  const secret = (await serve({ '/': aboutBees(2) })).url('/').replace('//', '//ada:secret@');
  const cases: [CrawlRequest, RegExp][] = [
    [{ seeds: [], topic: 'bees' }, /needs a URL to start from/],
    [{ seeds, topic: ' ?! ' }, /at least one word/],
    [{ seeds, like: [site.url('/missing')] }, /cannot read the example .*status 404/],
    [{ seeds, like: [secret] }, /is not public.*--private/],
    [{ seeds, formBudget: 5 }, /needs --forms/],
  ];
  for (const [request, cause] of cases) await expect(node.crawling.crawl(request)).rejects.toThrow(cause);
  expect(await node.crawling.jobs()).toEqual([]);
});

import { expect, test } from 'vitest';
import { html, leastGap, plain, redirect, repeats } from '../../support/site.js';
import { settle, startSwarm, startTestNode } from '../../support/swarm.js';
import { crawl, finished, ownerOf, serve, shared, tree, until } from './support.js';

test('five nodes with overlapping jobs keep every host to one request at a time, and end as a lone node does', async () => {
  const DELAY = 40;
  const sites = await Promise.all(Array.from({ length: 6 }, (_, i) => serve(tree(`site${i}`, 5), { latencyMs: 5 })));
  sites.forEach((site, i) => {
    const next = sites[(i + 1) % sites.length];
    site.routes['/p3'] = html(`bridge ${i}`, next.url('/hidden'), '/moved', '/copy-b', '/forbidden');
    site.routes['/p4'] = html(`other ${i}`, '/copy-b', '/a');
    site.routes['/moved'] = redirect(next.url('/p1'));
    site.routes['/hidden'] = html(`hidden ${i}`);
    site.routes['/a'] = site.routes['/copy-b'] = html(`copy ${i}`);
    site.routes['/rules'] = plain('User-agent: *\nDisallow: /forbidden');
    site.routes['/robots.txt'] = redirect(next.url('/rules'));
  });
  const seeds = sites.map((site) => site.url('/'));
  const nodes = await startSwarm(5, { crawlDelayMs: DELAY });
  const jobs = await Promise.all([
    nodes[0].crawling.crawl({ seeds, scope: 'host' }),
    nodes[2].crawling.crawl({ seeds: seeds.slice(2), scope: 'host' }),
    nodes[4].crawling.crawl({ seeds: seeds.slice(5), scope: 'web' }),
  ]);
  const [first] = await Promise.all(jobs.map(({ id }, i) => finished(nodes[2 * i], id)));
  expect(first).toMatchObject({ state: 'finished', pages: 42, queued: 0, failed: 0, sharing: 'shared' });

  for (const site of sites) {
    // Timers may fire a millisecond early by another clock.
    expect(leastGap(site)).toBeGreaterThanOrEqual(DELAY - 2);
    expect([repeats(site), site.hits('/forbidden')]).toEqual([[], 0]);
    const crawlers = nodes.filter(({ crawling }) => crawling.status().hosts.some(({ host }) => host === site.host));
    expect(crawlers.map(({ address }) => address)).toEqual([ownerOf(nodes, site.host).address]);
  }
  const lone = await startTestNode();
  await crawl(lone, { seeds, scope: 'host' });
  const held = await shared(...nodes);
  expect(held).toEqual(await shared(lone));
  expect(held[sites[0].url('/a')]).toBe(`-> ${sites[0].url('/copy-b')}`);

  for (const { crawling } of nodes) {
    const by = ownerOf(nodes, sites[1].host).swarm.self;
    expect(await crawling.why(sites[1].url('/p1'))).toMatchObject({ indexed: true, by });
    expect((await crawling.why(sites[1].url('/forbidden'))).reason).toMatch(/Disallow: \/forbidden/);
    expect(await crawling.why(sites[1].url('/a'))).toMatchObject({ indexed: false, aliasOf: sites[1].url('/copy-b') });
    expect((await crawling.job(first.id.slice(0, 8))).pages).toBe(42);
  }
});

test('the scope moves with a seed that redirects to another host, and other sites stay out', async () => {
  const [bare, www, stranger] = await Promise.all([serve({}), serve(tree('www', 7)), serve(tree('stranger', 3))]);
  bare.routes['*'] = ({ url = '' }) => redirect(www.url(url));
  www.routes['/p6'] = html('last', stranger.url('/'), '/out');
  www.routes['/out'] = redirect(stranger.url('/p1'));
  const nodes = await startSwarm(3);
  const job = await crawl(nodes[1], { seeds: [bare.url('/')], scope: 'host' });
  expect(job).toMatchObject({ pages: 7, seeds: [{ state: 'fetched' }] });
  expect(job.covers).toContain(`all of ${www.host}`);
  expect([stranger.log, repeats(www).filter((path) => path !== '/robots.txt')]).toEqual([[], []]);
});

test('--max-pages holds across the swarm', async () => {
  const sites = await Promise.all([1, 2, 30, 30, 30].map((size, i) => serve(tree(`site${i}`, size))));
  const nodes = await startSwarm(3);
  const job = await crawl(nodes[0], { seeds: sites.map((site) => site.url('/')), maxPages: 41 });
  expect(job.pages).toBe(41);
  expect(Object.keys(await shared(...nodes))).toHaveLength(41);
});

test('a member that refuses a host passes it on, and last to whoever asked', async () => {
  const sites = await Promise.all(Array.from({ length: 6 }, (_, i) => serve(tree(`site${i}`, 3))));
  const asker = await startTestNode();
  const bootstrap = [asker.address];
  const others = [
    await startTestNode({ bootstrap, crawlFor: 'self' }),
    await startTestNode({ bootstrap, fetcher: { allowNet: [] } }),
    await startTestNode({ bootstrap, peerPagesPerDay: 0 }),
  ];
  await settle(asker);
  expect((await crawl(asker, { seeds: sites.map((site) => site.url('/')) })).pages).toBe(18);
  expect(others.map(({ crawling }) => crawling.status().hostCount)).toEqual([0, 0, 0]);
  expect(sites.flatMap(repeats)).toEqual([]);
  expect((await asker.crawling.workReport()).fetched).toMatchObject(
    sites.map(() => ({ owner: asker.swarm.self, pages: 3 })),
  );
});

test('a joiner takes over hosts in the middle of a crawl, with their frontier, copies and pace', async () => {
  const sites = await Promise.all(Array.from({ length: 12 }, (_, i) => serve(tree(`site${i}`, 12))));
  for (const site of sites) {
    site.routes['/p1'] = html('early', '/p3', '/p4', '/a');
    site.routes['/p11'] = html('late', '/bb');
    site.routes['/p10'] = html('later', '/bb');
    site.routes['/a'] = site.routes['/bb'] = html('copy');
  }
  const options = { crawlDelayMs: 30 };
  const first = await startTestNode(options);
  const seeds = sites.map((site) => site.url('/'));
  // The last page of each site is held back until the second node is in.
  let release = () => {};
  const joined = new Promise<void>((resolve) => (release = resolve));
  for (const site of sites) site.routes['/p5'] = async () => joined.then(() => html('gate', '/p11'));
  const { id } = await first.crawling.crawl({ seeds });
  await until(() => sites.some((site) => site.hits('/p5') > 0));
  const second = await startTestNode({ ...options, bootstrap: [first.address] });
  release();
  expect((await finished(first, id)).pages).toBe(12 * 13);

  const held = await shared(first, second);
  for (const site of sites) {
    expect(repeats(site).filter((path) => !/robots|404/.test(path))).toEqual([]);
    expect(leastGap(site)).toBeGreaterThanOrEqual(28);
    expect([held[site.url('/a')], held[site.url('/bb')]]).toEqual([`-> ${site.url('/bb')}`, 'copy']);
  }
  expect(second.crawling.status().hostCount).toBe(
    sites.filter(({ host }) => ownerOf([first, second], host) === second).length,
  );
});

test('the hosts of a member that is gone are crawled by the others', async () => {
  const nodes = await startSwarm(3, { graceMs: 1500 });
  const site = await serve(tree('site', 15));
  const victim = ownerOf(nodes, site.host);
  const survivors = nodes.filter((node) => node !== victim);
  const page = site.routes['/p2'];
  site.routes['/p2'] = () => {};
  const { id } = await survivors[0].crawling.crawl({ seeds: [site.url('/')] });
  await until(() => site.hits('/p2') > 0);
  await victim.stop();
  site.routes['/p2'] = page;
  expect((await finished(survivors[0], id)).pages).toBe(15);
  expect(Object.keys(await shared(...survivors))).toHaveLength(15);
});

test("remove deletes only what this node's jobs alone brought", async () => {
  const site = await serve(tree('site', 7));
  const [mine, theirs] = await startSwarm(2);
  await crawl(mine, { seeds: [site.url('/')] });
  await crawl(theirs, { seeds: [site.url('/p1')], depth: 0 });
  expect(await theirs.crawling.remove({ urls: [site.url('/p2')] })).toMatchObject({ deleted: 0, hidden: 1 });
  expect([mine, theirs].map(({ blocklist }) => blocklist.hides(site.url('/p2')))).toEqual([false, true]);
  expect(await mine.crawling.remove({ site: site.host })).toMatchObject({ deleted: 6, hidden: 1 });
  await settle(mine);
  expect(Object.keys(await shared(mine, theirs))).toEqual([site.url('/p1')]);
  const { id } = (await mine.crawling.jobs())[0];
  await expect(theirs.crawling.remove({ job: id })).rejects.toMatchObject({ code: 'not-your-job' });
});

test('a node that was away learns of jobs, and a private job is never told', async () => {
  const [open, secret] = await Promise.all([serve(tree('open', 3)), serve(tree('secret', 3))]);
  const first = await startTestNode();
  const { id } = await crawl(first, { seeds: [open.url('/')] });
  const second = await startTestNode({ bootstrap: [first.address] });
  expect(await crawl(first, { seeds: [secret.url('/')], private: true })).toMatchObject({
    sharing: 'private',
    pages: 3,
  });
  await until(async () => (await second.crawling.jobs()).length > 0);
  expect(await second.crawling.jobs()).toMatchObject([{ id, state: 'finished', pages: 3 }]);
  expect(Object.keys(await shared(first, second)).filter((url) => url.startsWith(secret.origin))).toEqual([]);
  expect((await second.crawling.why(secret.url('/'))).reason).toBe('No crawl job has reached it.');
  expect(await first.crawling.why(secret.url('/'))).toMatchObject({ indexed: true, private: true });
});

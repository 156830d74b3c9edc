import { expect, test } from 'vitest';
import { ranking } from '../../support/corpus.js';
import { html, redirect } from '../../support/site.js';
import { settle, startTestNode } from '../../support/swarm.js';
import { crawl, serve, shared, tapped, tree } from './support.js';

test.each(['ifl', 'ifg'] as const)('under %s, nothing of a private page reaches another member', async (layout) => {
  const [open, intranet] = await Promise.all([serve(tree('open', 3)), serve({})]);
  intranet.routes['/'] =
    `${html('open quokka', '/quokka-gone', '/quokka-moved')}<a href="${open.url('/p1')}">wombat</a>`;
  intranet.routes['/quokka-moved'] = redirect(open.url('/quokka-target'));
  open.routes['/quokka/'] = `${html('open quokka', 'lost')}<a href="/p2">wombat</a>`;
  const sent: string[] = [];
  const fetcher = { credentials: { [intranet.origin]: 'Bearer quokka' } };
  const mine = await startTestNode({ shape: { layout }, fetcher, world: tapped(sent) });
  const theirs = await startTestNode({ bootstrap: [mine.address] });
  await settle(mine);
  await crawl(mine, { seeds: [open.url('/')] });
  const view = async () => ({
    held: await shared(mine, theirs),
    found: await Promise.all(['open', 'wombat', 'quokka'].map((query) => ranking(theirs, { query }))),
    linkInfo: await theirs.searcher.linkInfo(open.url('/p1'), 'shared'),
    peers: (await theirs.observer.peers()).map(({ hosts, pages }) => ({ hosts, pages })),
    work: await mine.crawling.workReport(),
    jobs: (await theirs.crawling.jobs()).map(({ id }) => id),
  });
  const before = await view();
  expect(sent.some((message) => message.includes(open.host))).toBe(true);
  sent.length = 0;

  expect(await crawl(mine, { seeds: [intranet.url('/')], scope: 'web' })).toMatchObject({
    sharing: 'private',
    pages: 1,
  });
  expect(await crawl(mine, { seeds: [open.url('/quokka/')], private: true })).toMatchObject({ pages: 1 });
  expect(await view()).toEqual(before);
  const secrets = [intranet.url('/'), intranet.url('/quokka-gone'), intranet.url('/quokka-unseen')];
  secrets.push(open.url('/quokka/'), open.url('/quokka/lost'));
  const reasons = await Promise.all(secrets.map(async (url) => (await mine.crawling.why(url)).reason));
  expect(reasons.join(' ')).toMatch(/^Fetched .* 404\. No crawl job has reached it\. Fetched .* 404\.$/);
  await mine.crawling.remove({ urls: secrets });
  await mine.crawling.remove({ site: intranet.url('/quokka-folder/') });
  for (const url of secrets) await mine.crawling.why(url);
  await settle(mine);
  expect(sent.filter((message) => message.includes('/quokka') || message.includes(intranet.host))).toEqual([]);
});

test('a caller that passes on the URLs of others cannot reach a non-public address', async () => {
  const site = await serve(tree('intranet', 1));
  const { crawling } = await startTestNode({ fetcher: { allowNet: [] } });
  await expect(crawling.crawl({ seeds: [site.url('/')], publicOnly: true })).rejects.toMatchObject({
    code: 'not-public',
  });
  expect([await crawling.jobs(), site.log]).toEqual([[], []]);
});

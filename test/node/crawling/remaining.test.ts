import { expect, test } from 'vitest';
import { splitAddresses } from '../../../node/crawling/address.js';
import { startSwarm, startTestNode } from '../../support/swarm.js';
import { crawl, finished, serve, shared, tree } from './support.js';

test('a job tells what is left of it after removals and blocks, also after a restart', async () => {
  let node = await startTestNode();
  const [hazel, alder] = [await serve(tree('hazel', 5)), await serve(tree('alder', 3))];
  const { id } = await crawl(node, { seeds: [hazel.url('/'), alder.url('/')] });
  const remaining = async () => (await node.crawling.job(id)).remaining;
  expect(await remaining()).toBeUndefined();
  await node.crawling.block([alder.host]);
  expect(await remaining()).toEqual({ pages: 5, cause: 'blocked' });
  await node.crawling.unblock([alder.host]);
  expect(await remaining()).toBeUndefined();
  await node.crawling.remove({ site: hazel.host });
  node = await node.restart();
  expect(await remaining()).toEqual({ pages: 3, cause: 'removed' });
  await node.crawling.block([alder.host], { delete: true });
  await node.crawling.unblock([alder.host]);
  expect(await remaining()).toEqual({ pages: 0, cause: 'removed' });

  await node.crawling.control(id, 'restart');
  expect(await finished(node, id)).toMatchObject({ pages: 8, remaining: undefined });
  expect(Object.keys(await shared(node))).toHaveLength(8);
  await crawl(node, { seeds: [hazel.url('/')], private: true });
  expect(await remaining()).toEqual({ pages: 3, cause: 'removed' });
});

test("a block shows on another member's job, and only for the member that blocks", async () => {
  const [owner, other] = await startSwarm(2);
  const site = await serve(tree('hazel', 3));
  const { id } = await crawl(owner, { seeds: [site.url('/')] });
  expect(await other.crawling.countPages([`${site.host}/`])).toEqual({ pages: 3, isExact: true });
  await other.crawling.block([site.host]);
  expect((await other.crawling.job(id)).remaining).toEqual({ pages: 0, cause: 'blocked' });
  expect((await owner.crawling.job(id)).remaining).toBeUndefined();
  await owner.crawling.block([site.host]);
  expect((await owner.crawling.job(id)).remaining).toEqual({ pages: 0, cause: 'blocked' });
});

test('only an ended job without pages can be cleared, and it stays off the list until it is run again', async () => {
  let node = await startTestNode();
  const site = await serve({ ...tree('hazel', 2), '/slow/': () => {} });
  const whole = await crawl(node, { seeds: [site.url('/')] });
  const failed = await crawl(node, { seeds: [site.url('/missing/')] });
  await expect(node.crawling.control(whole.id, 'clear')).rejects.toThrow('has pages; remove them first');
  await node.crawling.remove({ job: whole.id });
  for (const { id } of [whole, failed]) await node.crawling.control(id, 'clear');
  node = await node.restart();
  expect(await node.crawling.jobs()).toEqual([]);
  await crawl(node, { seeds: [site.url('/missing/')] });
  expect(await node.crawling.jobs()).toMatchObject([{ id: failed.id }]);
  const { id } = await node.crawling.crawl({ seeds: [site.url('/slow/')] });
  await expect(node.crawling.control(id, 'clear')).rejects.toThrow('has not ended; cancel it first');
});

test("a page's address blocks nothing, and the error names its host", async () => {
  const { crawling, blocklist } = await startTestNode();
  for (const typed of ['https://example.org/a/page', 'example.org/docs/', 'example.org?id=3']) {
    await expect(crawling.block([typed], { delete: true })).rejects.toThrow('block example.org to block all of it');
  }
  expect(blocklist.blockedHosts()).toEqual([]);
});

test.each([
  ['https://a.org/my notes/b.html', ['https://a.org/my notes/b.html']],
  ['a.org/two  spaces.md', ['a.org/two  spaces.md']],
  ['a.org/find?q=two words', ['a.org/find?q=two words']],
  [' a.org b.org/docs/\tc.org ', ['a.org', 'b.org/docs/', 'c.org']],
  ['https://a.org/my notes http://b.org/x, c.org', ['https://a.org/my notes', 'http://b.org/x', 'c.org']],
])('the field %j holds %j', (field, addresses) => {
  expect(splitAddresses(field)).toEqual(addresses);
});

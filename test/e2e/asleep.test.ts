import { expect, test } from 'vitest';
import { PartitionSet } from '../../index/mod.js';
import type { SearchAnswer, Status } from '../../node/mod.js';
import { Placement } from '../../protocol/mod.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { html } from '../support/site.js';
import { daemon, pageLine, site } from './harness.js';

const PAGES = 48;
const CRAWLING = ['--allow-net', '127.0.0.0/8', '--crawl-delay', '0'];

test('with both other members asleep, a crawl and an import return, and no one disk loses their pages', async () => {
  const writer = await daemon(['--replicas', '2', ...CRAWLING]);
  const joining = ['--bootstrap', writer.addresses[0], ...CRAWLING];
  const others = await Promise.all([daemon(joining), daemon(joining)]);
  const here = ['--data', writer.data];
  await rookeryJson(['status', ...here, '--wait']);
  const paths = Array.from({ length: PAGES - 1 }, (_, i) => `/${i}`);
  const routes = Object.fromEntries(paths.map((path, i) => [path, html(`walnut number${i}`)]));
  const members = [writer, ...others].map(({ peerId }) => peerId);
  let web = await site({ '/': html('walnut', ...paths), ...routes });
  while (crawlerAmong(members, web.host) !== writer.peerId) web = await site(web.routes);

  for (const { process } of others) process.kill('SIGSTOP');
  const crawl = await rookery(['crawl', ...here, web.url('/')]);
  expect(crawl).toMatchObject({ code: 0, stdout: expect.stringContaining(`Indexed ${PAGES} pages`) });
  const imported = await rookery(['import', ...here, '-'], { input: pageLine('walnut') });
  expect(imported.code).toBe(0);
  for (const { peerId } of others) {
    for (const { stderr } of [crawl, imported]) expect(stderr).toMatch(new RegExp(`waiting for .*${peerId.slice(-8)}`));
  }
  const total = PAGES + 1;
  const ask = ['search', 'walnut', '--limit', '100'];
  expect(await rookeryJson([...ask, ...here])).toMatchObject({ total, stale: { since: expect.any(String) } });
  expect((await rookery([...ask, ...here])).stderr).toMatch(/may be stale: .* cut off from its swarm since 2\d{3}-/);
  expect(await (await fetch(`${writer.http}/?q=walnut`)).text()).toContain('This answer may be stale');
  const call = {
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'search', arguments: { query: 'walnut' } },
  };
  expect((await rookery(['mcp', ...here], { input: `${JSON.stringify(call)}\n` })).stdout).toMatch(
    /"staleSince":"2\d{3}-/,
  );
  expect((await rookery(['status', ...here])).stdout).toMatch(new RegExp(`Copies +${total} pages with a single copy`));

  for (const { process } of others) process.kill('SIGCONT');
  const status = await rookeryJson<Status>(['status', ...here, '--wait']);
  expect(status).toMatchObject({ pages: { swarm: total }, copies: { single: 0, waiting: 0 } });
  expect(status.stale).toBeUndefined();

  // One replica of most of these is away, and the writer's disk is lost as soon as they are acknowledged.
  await others[1].stop('SIGKILL');
  const words = Array.from({ length: 12 }, (_, i) => `hazel${i}`);
  await rookeryJson(['import', ...here, '-'], { input: words.map((word) => pageLine(word)).join('') });
  await writer.stop('SIGKILL');
  await daemon(CRAWLING, others[1].data);
  const there = ['--data', others[0].data];
  await rookeryJson(['give-up', ...there]);
  expect(await rookeryJson(['status', ...there, '--wait'])).toMatchObject({ pages: { swarm: total + words.length } });
  const answer = await rookeryJson<SearchAnswer>([...ask, ...there]);
  expect([answer.total, answer.stale]).toEqual([total, undefined]);
}, 300_000);

function crawlerAmong(members: string[], host: string): string | undefined {
  return new Placement(
    members.map((id) => ({ id, declined: PartitionSet.NONE })),
    2,
  ).crawlerOf(host);
}

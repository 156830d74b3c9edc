import { readdir } from 'node:fs/promises';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { rookery, rookeryJson } from '../support/cli.js';
import { html } from '../support/site.js';
import { ANY_PEER_PORT, daemon, expectFailure, found, pageLine, scratch, site } from './harness.js';

test('crawl and then search work with no daemon and no flags', async () => {
  const mine = await site({ '/': html('welcome', '/walnut'), '/walnut': html('walnut harvest') });
  const home = scratch();
  const env = { HOME: home, XDG_DATA_HOME: home, LOCALAPPDATA: home, ROOKERY_DATA: '' };
  const empty = await rookery(['search', 'walnut'], { env });
  expect(empty).toMatchObject({ code: 0, stdout: expect.stringMatching(/Nothing is indexed.*rookery crawl URL/) });
  expect(await readdir(home)).toEqual([]);
  expectFailure(await rookery(['crawl', '--detach', mine.url('/')], { env }), 1, /needs a running node/);

  const crawl = await rookery(['crawl', mine.url('/')], { env });
  expect(crawl).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/2 pages/),
    stderr: expect.stringMatching(/private/),
  });
  // The second waits for the folder.
  for (const { stdout } of await Promise.all([1, 2].map(() => rookery(['search', 'walnut'], { env })))) {
    expect(stdout).toContain(`1.  walnut harvest\n    ${mine.url('/walnut')}`);
  }
});

test('a one-shot node writes to a swarm and takes over nothing, and says so when no replica is left', async () => {
  const member = await daemon();
  const data = scratch();
  const joining = [...ANY_PEER_PORT, '--bootstrap', member.addresses[0]];
  await rookeryJson(['import', '--data', data, ...joining, '-'], { input: gzipSync(pageLine('birch')) });
  expect(await found(member.data, 'birch')).toEqual(['https://example.org/birch']);
  expect(await rookeryJson(['status', '--data', member.data, '--wait'])).toMatchObject({ members: 1 });

  await member.stop();
  const stranded = await rookery(['import', '--data', data, '-'], { input: pageLine('alder') });
  expect(stranded).toMatchObject({ code: 0, stdout: expect.stringContaining("Kept 1 more in this node's outbox") });
  expect(stranded.stderr).toContain(`waiting for …${member.peerId.slice(-8)} to answer, with a single copy of 1 page`);
  expect(await found(data, 'alder')).toEqual(['https://example.org/alder']);
  await daemon([], member.data);
  await daemon([], data);
  await rookeryJson(['status', '--data', data, '--wait']);
  expect(await found(member.data, 'alder')).toEqual(['https://example.org/alder']);
});

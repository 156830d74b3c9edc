import { execFileSync, spawnSync } from 'node:child_process';
import { readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { withStore } from '../../node/daemon/storage-tools.js';
import { type Client, findNode } from '../../node/mod.js';
import { killRepeatedly } from '../bench/kills/trial.js';
import { until } from '../crawl/crawler/harness.js';
import { rowsUnder } from '../node/storage/support.js';
import { seededRandom } from '../sim/random.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { html } from '../support/site.js';
import { ANY_PEER_PORT, daemon, expectFailure, file, pageLine, scratch, site } from './harness.js';

async function running(flags: string[] = [], data?: string) {
  const started = await daemon(flags, data);
  return { ...started, client: (await findNode(started.data))!.client };
}

async function put(client: Client, ...lines: string[]) {
  for await (const event of client.import(Readable.from(lines), { private: false })) {
    if (event.event === 'done') expect(event).toMatchObject({ queued: 0, refused: 0 });
  }
  await client.wait('searchable', 60_000);
}

const titles = async (client: Client) =>
  (await client.search({ query: 'about' })).results.map(({ title }) => title).sort();

/** Text that does not compress. */
function noise(seed: number, words: number) {
  const random = seededRandom(seed);
  return Array.from({ length: words }, () => random().toString(36).slice(2, 9)).join(' ');
}

test('a node that is killed while it imports and crawls starts again, whole', async () => {
  expect(await killRepeatedly(2, 'ifl', seededRandom(1))).toMatchObject({ kills: 2 });
});

test('a backup of a running node gives the same node back, and a damaged one changes nothing', async () => {
  const node = await running();
  await put(node.client, pageLine('walnut'), pageLine('diary', { private: true }));
  await writeFile(join(node.data, 'config.toml'), '# mine\n');
  const backup = join(scratch(), 'node.backup');
  const { bytes } = await rookeryJson<{ bytes: number }>(['backup', '--data', node.data, backup]);
  expect(await stat(backup)).toMatchObject({ size: bytes, mode: 0o100600 });
  const other = await file('notes');
  expectFailure(await rookery(['backup', '--data', node.data, other]), 1, /exists and is no backup/);
  expect(await readFile(other, 'utf8')).toBe('notes');

  const empty = scratch();
  const cut = await file((await readFile(backup)).subarray(0, -1));
  for (const data of [empty, node.data]) expectFailure(await rookery(['restore', '--data', data, cut]), 1, /cut off/);
  expect(await readdir(empty)).toEqual([]);
  const merged = await rookeryJson(['restore', '--data', node.data, backup]);
  expect(merged).toEqual({ mode: 'pages', restored: 0, private: 0, kept: 2, failed: 0 });
  await node.stop();

  expect(await rookeryJson(['restore', '--data', empty, backup])).toEqual({ mode: 'node' });
  expect(await readFile(join(empty, 'config.toml'), 'utf8')).toBe('# mine\n');
  const restored = await running([], empty);
  expect(restored.peerId).toBe(node.peerId);
  expect(await titles(restored.client)).toEqual(['diary', 'walnut']);
});

test('doctor finds a damaged index and rebuilds it, whether or not a node can run', async () => {
  const first = await running();
  const { data } = first;
  await put(first.client, pageLine('walnut'));
  await first.stop();
  const lose = (fileNumber: number) =>
    withStore(data, async (store) => {
      for (const [key] of await rowsUnder(store, '!s!!i!\0')) if (key.at(-5) === fileNumber) await store.del(key);
    });

  await lose(0);
  const unopened = await rookery(['doctor', '--data', data, ...ANY_PEER_PORT]);
  expect(unopened).toMatchObject({ code: 1, stdout: expect.stringMatching(/cannot be opened[^]*doctor --rebuild/) });
  const clean = { checked: { pages: 1, members: 0 }, findings: [], notes: [] };
  expect(await rookeryJson(['doctor', '--rebuild', '--data', data, ...ANY_PEER_PORT])).toEqual(clean);

  await lose(3);
  const node = await running([], data);
  expect(await rookery(['doctor', '--data', data])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/cannot be read/),
  });
  expect(await rookeryJson(['doctor', '--rebuild', '--data', data])).toEqual(clean);
  expect(await titles(node.client)).toEqual(['walnut']);
});

test('at the disk quota crawling pauses, search and remove work, and removing enough lets it go on', async () => {
  const served = await site({ '/': html('about cedar') });
  const { client } = await running(['--max-disk', '200KiB', '--allow-net', '127.0.0.0/8', '--crawl-delay', '0']);
  const bulk = { url: 'https://bulk.example/', text: 'ballast', images: [], description: '' };
  const ballast = Array.from({ length: 12 }, (_, i) =>
    pageLine('bulk', { ...bulk, url: `${bulk.url}${i}`, text: noise(i, 3000).replaceAll(' ', '') }),
  );
  await put(client, pageLine('walnut'), ...ballast);
  await until(async () => (await client.status()).crawler.waiting?.includes('disk quota') === true);
  const { id } = await client.crawl({ seeds: [served.url('/')] });
  await until(async () => (await client.job(id)).waiting?.includes('disk quota') === true);
  expect(await titles(client)).toEqual(['walnut']);
  expect(served.log).toEqual([]);

  expect(await client.remove({ site: 'bulk.example' })).toMatchObject({ deleted: 12 });
  await until(async () => (await titles(client)).includes('about cedar'));
});

// A limit on the size of files makes LevelDB's own writes fail, as a full disk does, and needs no privileges.
test.skipIf(spawnSync('prlimit', ['--version']).error)(
  'a write that LevelDB tears loses no later one (needs prlimit)',
  async () => {
    const node = await running();
    const limit = (size: string) => execFileSync('prlimit', ['--pid', String(node.process.pid), `--fsize=${size}:`]);
    await put(node.client, pageLine('walnut'));
    limit('50000');
    await expect(put(node.client, pageLine('large', { text: noise(1, 20_000) }))).rejects.toMatchObject({
      code: 'disk-failed',
    });
    expect(await titles(node.client)).toEqual(['walnut']);
    limit('unlimited');
    await until(() =>
      put(node.client, pageLine('pear')).then(
        () => true,
        () => false,
      ),
    );
    await node.stop('SIGKILL');
    expect(await titles((await running([], node.data)).client)).toEqual(['pear', 'walnut']);
  },
);

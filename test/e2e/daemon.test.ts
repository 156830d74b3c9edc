import { once } from 'node:events';
import { readdir, readFile, stat, writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { JobStatus, Status } from '../../node/mod.js';
import { bookmarkFile } from '../node/import/support.js';
import { FREE_PORTS, rookery, rookeryJson, whenReady } from '../support/cli.js';
import { html } from '../support/site.js';
import { background, daemon, expectFailure, file, found, pageLine, scratch, site } from './harness.js';

test('a start with no flags keeps the id, the peer port, the swarm and the pages', async () => {
  const first = await daemon(['--replicas', '1']);
  const second = await daemon(['--bootstrap', first.addresses[0], '--crawl-for', 'self']);
  const words = Array.from({ length: 8 }, (_, i) => `word${i}`);
  await rookeryJson(['import', '--data', second.data, '-'], { input: words.map((word) => pageLine(word)).join('') });
  await rookeryJson(['status', '--data', first.data, '--wait']);
  expect((await second.stop('SIGINT')).code).toBe(0);

  const again = await whenReady(second.data, background(['start', '--json', '--data', second.data]));
  expect([again.peerId, again.addresses]).toEqual([second.peerId, second.addresses]);
  await again.printed(/Remembered from before: .*--bootstrap, --crawl-for/, 'stderr');
  const status = await rookeryJson<Status>(['status', '--data', second.data, '--wait', '--timeout', '90']);
  expect(status).toMatchObject({ members: 2, settled: true, pages: { swarm: 8 } });
  expect(await found(second.data, 'about')).toHaveLength(8);
  expect((await rookery(['peers', '--data', first.data])).stdout.trim().split('\n')).toHaveLength(3);

  expect((await rookery(['stop', '--data', second.data])).code).toBe(0);
  const { code, stderr } = await again.exited;
  expect(code).toBe(0);
  for (const line of stderr.trim().split('\n')) expect(JSON.parse(line)).toHaveProperty('msg');
  const late = await rookery(['status', '--data', first.data, '--wait', '--timeout', '0.2']);
  expect(late).toMatchObject({ code: 1, stderr: expect.stringMatching(/not settled.*not answering/) });
});

test('the file of a killed node misleads nobody, even if its pid and port are in use again', async () => {
  const [killed, other] = [await daemon(), await daemon()];
  const path = join(killed.data, 'node.json');
  expect((await stat(path)).mode & 0o077).toBe(0);
  await rookeryJson(['import', '--data', killed.data, await file(pageLine('cedar'))]);
  await killed.stop('SIGKILL');
  expectFailure(await rookery(['status', '--data', killed.data]), 1, /no node is running/);

  const stale = JSON.parse(await readFile(path, 'utf8'));
  await writeFile(path, JSON.stringify({ ...stale, pid: other.process.pid, http: other.http }));
  expectFailure(await rookery(['stop', '--data', killed.data]), 1, /no node is running/);
  expect(await found(killed.data, 'cedar')).toEqual(['https://example.org/cedar']);
  expect((await other.stop('SIGTERM')).code).toBe(0);
  expect((await readdir(other.data)).sort()).toEqual(['.lock', 'identity.json', 'rookery.json', 'store', 'store.json']);
});

test('a signal ends a node that is still joining', async () => {
  const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  const address = `/ip4/127.0.0.1/tcp/${(silent.address() as AddressInfo).port}`;
  const joining = background(['start', '--data', scratch(), ...FREE_PORTS, '--bootstrap', address]);
  await once(silent, 'connection');
  expect(await joining.stop('SIGTERM')).toEqual({ code: 0, stdout: '', stderr: '' });
});

test('a crawl is paused by Ctrl-C, resumed, explained, removed from and blocked', async () => {
  let release = () => {};
  const held = new Promise<void>((resolve) => (release = resolve));
  const orchard = await site({
    '/': html('orchard fruit', '/pear'),
    '/pear': () => held.then(() => html('pear fruit')),
  });
  const { data } = await daemon(['--allow-net', '127.0.0.0/8', '--crawl-delay', '0']);
  const run = (command: string, ...args: string[]) => rookery([command, '--data', data, ...args]);

  const crawl = background(['crawl', '--data', data, orchard.url('/')]);
  await crawl.printed(/shared with the swarm/, 'stderr');
  expect((await crawl.stop('SIGINT')).stdout).toMatch(/^Paused/);
  release();
  expect(await run('crawl', orchard.url('/'))).toMatchObject({ code: 0, stdout: expect.stringMatching(/2 pages/) });
  expect((await rookeryJson<{ jobs: JobStatus[] }>(['jobs', '--data', data])).jobs).toMatchObject([
    { state: 'finished' },
  ]);
  expect((await run('why', orchard.url('/pear'))).stdout).toContain('is indexed');
  expect(await found(data, 'fruit', '-pear')).toEqual([orchard.url('/')]);
  expect((await run('search', 'fruit', '-pear')).stdout).toContain(
    'Excluded: pear. To search for it instead: fruit pear',
  );
  const { stdout: explained } = await run('search', '--explain', 'pear', 'quince');
  expect(explained).toMatch(/Lacks: quince[^]*title ×1[^]*Parsed as: [^]*No peer was asked/);
  expect(explained).not.toContain('PHASE');

  await run('remove', orchard.url('/pear'));
  expect(await found(data, 'fruit')).toEqual([orchard.url('/')]);
  await run('block', orchard.host);
  expect([await found(data, 'fruit'), (await run('block')).stdout]).toEqual([[], `${orchard.host}\n`]);
  expect(JSON.parse((await run('unblock', '--json', orchard.host)).stdout)).toEqual({ blocked: [] });
});

test('a crawl that finishes with URLs still queued says so', async () => {
  const limited = await site({ '/': html('home', '/a', '/b'), '/a': html('a'), '/b': html('b') });
  const busy = await site({ '/': html('home', '/a'), '/a': { status: 429, headers: { 'retry-after': '3600' } } });
  const { data } = await daemon(['--crawl-delay', '0']);
  const warnings = async (command: string, ...args: string[]) => {
    const { code, stderr } = await rookery([command, '--data', data, ...args]);
    expect(code).toBe(0);
    return stderr;
  };
  expect(await warnings('crawl', '--max-pages', '1', limited.url('/'))).toContain('ended with 2 URLs not fetched');
  expect(await warnings('crawl', limited.url('/'))).not.toContain('not fetched');
  const waits = /warning: 1 URL not fetched yet: .* waits until .*Retry-After.*"rookery start"/;
  expect(await warnings('crawl', busy.url('/'))).toMatch(waits);
  expect(await warnings('import', await file(bookmarkFile(limited.url('/a'), busy.url('/b'))))).toMatch(waits);
});

test('output is harmless on a terminal, and quiet in a closed pipe', async () => {
  const { data } = await daemon();
  const escapes = '\x1b]0;owned\x07\x9b31m\u202e\nfake';
  await rookeryJson(['import', '--data', data, '-'], {
    input: pageLine('fig', { title: escapes, text: `fig ${escapes}` }),
  });
  const search = async (env: NodeJS.ProcessEnv, ...flags: string[]) =>
    (await rookery(['search', '--data', data, ...flags, 'fig'], { env })).stdout;
  expect(await search({ FORCE_COLOR: '1', NO_COLOR: '' })).toContain('\x1b[33mfig\x1b[39m');
  for (const output of [await search({ FORCE_COLOR: '1', NO_COLOR: '1' }), await search({}, '--json')]) {
    expect(output).toContain('owned');
    expect(output).not.toMatch(/[^\P{Cc}\n]|\u202e|^fake/mu);
  }
  const piped = background(['search', '--data', data, 'fig']);
  piped.process.stdout.destroy();
  expect(await piped.exited).toMatchObject({ code: 0, stderr: '' });
});

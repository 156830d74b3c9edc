import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { withStore } from '../../node/daemon/storage-tools.js';
import { createNode } from '../../node/library.js';
import { type Diagnosis, findNode, type Status } from '../../node/mod.js';
import { until } from '../crawl/crawler/harness.js';
import { FREE_PORTS, rookery, rookeryJson, startDaemon } from '../support/cli.js';
import { daemon, expectFailure, pageLine, scratch } from './harness.js';

const lines = (from: number, to: number) =>
  Array.from({ length: to - from }, (_, i) => pageLine(`walnut${from + i}`)).join('');

const urlsIn = (jsonl: string) =>
  jsonl
    .trim()
    .split('\n')
    .map((line) => (JSON.parse(line) as { url: string }).url)
    .sort();

/** This stopped lone node has 100 pages in a table and 100 more in its log. */
const original = { data: mkdtempSync(join(tmpdir(), 'rookery-e2e-')), peerId: '' };
beforeAll(async () => {
  for (const from of [0, 100]) {
    const node = await startDaemon(original.data);
    original.peerId = node.peerId;
    await rookeryJson(['import', '--data', original.data, '-'], { input: lines(from, from + 100) });
    await node.stop();
  }
}, 120_000);
afterAll(() => rmSync(original.data, { recursive: true }));

function copy() {
  const data = scratch();
  cpSync(original.data, data, { recursive: true });
  return data;
}

function filesIn(folder: string) {
  return Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'latin1')]));
}

/** Changes the largest file of the store whose name matches, or deletes it. */
function alter(data: string, name: RegExp, change: (bytes: Buffer) => Buffer | undefined) {
  const paths = readdirSync(join(data, 'store')).flatMap((each) => (name.test(each) ? join(data, 'store', each) : []));
  const [path] = paths.sort((a, b) => statSync(b).size - statSync(a).size);
  const changed = change(readFileSync(path));
  if (changed === undefined) rmSync(path);
  else writeFileSync(path, changed, { flag: changed.length === statSync(path).size ? 'r+' : 'w' });
}

const lose = () => undefined;
const flipAt = (at: (bytes: Buffer) => number) => (bytes: Buffer) =>
  bytes.fill(bytes[at(bytes)] ^ 1, at(bytes), at(bytes) + 1);
const flipInPage = flipAt((bytes) => bytes.indexOf('example.org/walnut', bytes.indexOf('!s!!p!b')));
const cutBeforePages = (bytes: Buffer) => bytes.subarray(0, bytes.indexOf('!s!!p!b'));

async function doctor(data: string, ...flags: string[]) {
  const { code, stdout } = await rookery(['doctor', '--json', '--data', data, ...flags]);
  return { code, ...(JSON.parse(stdout) as Diagnosis) };
}

test.each([
  ['CURRENT is deleted', /CURRENT/, lose, /CURRENT is missing/, false],
  ['MANIFEST is cut', /MANIFEST/, (bytes: Buffer) => bytes.subarray(0, -5), /MANIFEST.* cut off/, false],
  ['a bit of the log flips', /\.log/, flipInPage, /\.log fails its checksum/, true],
  ['the log is cut', /\.log/, cutBeforePages, /older than it was/, true],
  ['a bit of a table flips', /\.ldb/, flipInPage, /\.ldb fails its checksums/, true],
  ['a table is cut in half', /\.ldb/, (bytes: Buffer) => bytes.subarray(0, bytes.length / 2), /bytes of/, true],
  ['a table is deleted', /\.ldb/, lose, /\.ldb is missing/, true],
])(
  'when %s, the store is refused untouched, and a repair says what was lost',
  async (_, name, change, cause, loses) => {
    const data = copy();
    alter(data, name, change);
    const damaged = filesIn(join(data, 'store'));
    expectFailure(await rookery(['start', '--data', data, ...FREE_PORTS]), 1, cause);
    const finding = { check: 'store', problem: expect.stringMatching(cause), mend: expect.stringMatching(/--repair/) };
    expect(await doctor(data, '--rebuild')).toMatchObject({ code: 1, findings: [finding] });

    const { code, checked, findings, notes } = await doctor(data, '--repair');
    expect(filesIn(join(data, 'damaged-1'))).toEqual(damaged);
    expect([code, checked.pages < 200, checked.pages >= 100]).toEqual([Number(loses), loses, true]);
    const outcome = loses ? `lost ${200 - checked.pages} shared page` : 'lost nothing';
    expect([...findings.map(({ problem }) => problem), ...notes][0]).toContain(outcome);
    expect(findings).toHaveLength(Number(loses));
    const node = await daemon([], data);
    const { client } = (await findNode(data))!;
    await client.wait('searchable', 60_000);
    const { total, coverage } = await client.search({ query: 'about' });
    expect([node.peerId, total, coverage.answered]).toEqual([original.peerId, checked.pages, 256]);
  },
);

test('a repair that may have lost writes revokes the open invitations', async () => {
  const node = await daemon([], copy());
  const { data } = node;
  await rookeryJson(['invite', '--data', data]);
  await node.stop();
  alter(data, /\.ldb/, flipInPage);
  expect((await doctor(data, '--repair')).findings[0].problem).toContain('revoked 1 open invitation');
  expect(await rookeryJson(['invite', '--data', data, '--list'])).toMatchObject({
    invitations: [{ state: 'revoked' }],
  });
});

test('a running node copies nothing out of a damaged table, and stops with the way back', async () => {
  const node = await daemon([], copy());
  const { data } = node;
  alter(data, /\.ldb/, flipInPage);
  expectFailure(await rookery(['export', '--data', data]), 1, /fails its checksums/);
  expect(await node.exited).toMatchObject({ code: 1, stderr: expect.stringContaining('doctor --repair') });
  const folder = scratch();
  expectFailure(await rookery(['backup', '--data', data, join(folder, 'node.backup')]), 1, /doctor --repair/);
  expect(readdirSync(folder)).toEqual([]);
});

test('a page that is damaged within intact files is neither exported nor backed up', async () => {
  const data = copy();
  await withStore(data, async (store) => {
    const [[key, value]] = await store.iterator({ gte: Buffer.from('!s!!p!b'), limit: 1 }).all();
    await store.put(key, flipAt((bytes) => bytes.indexOf('walnut'))(value));
  });
  const { code, stdout, stderr } = await rookery(['export', '--data', data]);
  expect([code, stdout.trim().split('\n').length, stderr]).toEqual([1, 199, expect.stringMatching(/damaged 1 stored/)]);
  expectFailure(await rookery(['backup', '--data', data, join(scratch(), 'node.backup')]), 1, /damaged 1 stored/);
});

test('a member fetches its pages again with no flag, after a flipped bit and after losing its whole store', async () => {
  const first = await daemon([], copy());
  let member = await daemon(['--bootstrap', first.addresses[0]]);
  const { data, peerId } = member;
  const settled = () => rookeryJson<Status>(['status', '--data', data, '--wait', '--timeout', '90']);
  const whole = { peerId, members: 2, pages: { local: 200 }, partitions: { held: 256 } };
  expect(await settled()).toMatchObject(whole);
  for (const damage of [
    () => alter(data, /\.log/, flipInPage),
    () => rmSync(join(data, 'store'), { recursive: true }),
  ]) {
    await member.stop();
    damage();
    member = await daemon([], data);
    await member.printed(/other replicas send the shared pages again/, 'stderr');
    expect(await settled()).toMatchObject(whole);
    const { code, stdout } = await rookery(['export', '--swarm', '--data', data]);
    expect([code, urlsIn(stdout)]).toEqual([0, urlsIn(lines(0, 200))]);
  }
  expect(statSync(join(data, 'identity.json')).mode & 0o077).toBe(0);

  await member.stop();
  const last = await daemon([], data);
  alter(data, /\.ldb/, flipInPage);
  expect(await doctor(data)).toMatchObject({ code: 1, findings: [{ check: 'store' }] });
  await until(() => readdirSync(data).includes('damaged-3'));
  await until(async () => (await rookery(['status', '--data', data])).code === 0);
  expect(await settled()).toMatchObject(whole);
  expect(await doctor(data)).toMatchObject({
    code: 0,
    checked: { pages: 200 },
    notes: [expect.stringContaining('damaged-3')],
  });

  await rookeryJson(['import', '--data', data, '--private', '-'], {
    input: pageLine('diary', { url: 'https://b.example/' }),
  });
  await rookery(['block', '--data', data, 'b.example']);
  await last.stop();
  rmSync(join(data, 'store'), { recursive: true });
  const problem = expect.stringMatching(/lost 1 hidden page.*other replicas send/);
  expect((await doctor(data, '--repair')).findings).toContainEqual(expect.objectContaining({ problem }));
}, 240_000);

test('blocks outlive the store, lost hidden pages and removals are findings, and a backup brings the pages back', async () => {
  const first = await daemon();
  const { data } = first;
  const run = async (...args: string[]) => (await rookery([...args, '--data', data])).stdout;
  const backup = join(scratch(), 'node.backup');
  const restore = () => rookeryJson(['restore', '--data', data, backup]);
  const pagesOf = (host: string, length: number) =>
    Array.from({ length }, (_, i) => pageLine(`${host}${i}`, { url: `https://${host}.example/${i}` })).join('');
  const input = pagesOf('a', 20) + pagesOf('b', 30) + pagesOf('c', 10);
  await rookeryJson(['import', '--data', data, '-'], { input: input + pagesOf('d', 1) });
  await run('block', 'b.example', 'c.example');
  await run('remove', 'https://d.example/0');
  await run('backup', backup);
  await first.stop();
  rmSync(join(data, 'store'), { recursive: true });
  const problem = expect.stringMatching(/lost 20 shared pages.*lost 40 hidden pages; lost 1 URL removal/);
  expect(await doctor(data, '--repair')).toMatchObject({ code: 1, findings: [{ problem }] });

  await daemon([], data);
  expect(await run('block')).toBe('b.example\nc.example\n');
  await run('unblock', 'b.example');
  expect(await restore()).toMatchObject({ restored: 60, kept: 0, failed: 0 });
  expect(urlsIn(await run('export'))).toEqual(urlsIn(pagesOf('a', 20) + pagesOf('b', 30)));
  expect(await restore()).toMatchObject({ restored: 0, kept: 60, failed: 0 });
  await run('unblock', 'c.example');
  await run('status', '--wait');
  expect(urlsIn(await run('export'))).toEqual(urlsIn(input));

  // These pages come back over the deletions that their block made.
  await run('block', '--delete', 'c.example');
  await run('unblock', 'c.example');
  await run('remove', 'https://c.example/9');
  expect(await restore()).toMatchObject({ restored: 9, kept: 51, failed: 0 });
}, 240_000);

test('a second createNode on a folder is refused, and the first keeps its lock', async () => {
  const options = { data: scratch(), http: '127.0.0.1:0', listen: ['/ip4/127.0.0.1/tcp/0'] };
  const node = await createNode(options);
  onTestFinished(() => node.stop());
  await expect(createNode(options)).rejects.toMatchObject({ code: 'folder-locked' });
  rmSync(join(options.data, 'node.json'));
  expectFailure(await rookery(['start', '--data', options.data, ...FREE_PORTS]), 1, /another rookery is using/);
});

import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { FREE_PORTS, rookery } from '../support/cli.js';
import { ANY_PEER_PORT, daemon, expectFailure, file, found, pageLine, scratch, site } from './harness.js';

test.each([
  [['start', '--bootstrp', 'x'], /unknown option '--bootstrp'; did you mean --bootstrap\?/],
  [['serch', 'x'], /unknown command 'serch'; did you mean search\?/],
  [['search', '--force'], /put -- before the query/],
  [['search', '--limit', '-1', 'x'], /'-1' is invalid.*whole number/],
  [['crawl'], /missing required argument/],
  [['status', '--timeout', '3'], /--wait/],
  [['start', '--bootstrap', '127.0.0.1:4747'], /--bootstrap cannot be "127.0.0.1:4747".*write it like/],
  [['start', '--replicas', '0'], /--replicas cannot be 0.*1 to 16/],
])('%j is wrong usage, and writes nothing', async (args, cause) => {
  const data = scratch();
  expectFailure(await rookery(args, { env: { ROOKERY_DATA: data } }), 2, cause);
  expect(await readdir(data)).toEqual([]);
});

test('a folder of a newer format, or of something else, is left as it is', async () => {
  const [newer, foreign] = [scratch(), scratch()];
  await writeFile(join(newer, 'rookery.json'), '{"format":999}');
  await writeFile(join(foreign, 'thesis.txt'), 'mine');
  expectFailure(await rookery(['start', '--data', newer, ...FREE_PORTS]), 1, /newer release.*upgrade rookery/);
  expectFailure(await rookery(['search', '--data', foreign, 'x']), 1, /no rookery data folder.*thesis.txt/);
  expectFailure(await rookery(['status', '--data', join(foreign, 'thesis.txt')]), 1, /it is a file/);
  expect([await readdir(newer), await readdir(foreign)]).toEqual([['rookery.json'], ['thesis.txt']]);
  expect(await readFile(join(newer, 'rookery.json'), 'utf8')).toBe('{"format":999}');
});

test('what clashes with a running node is refused, and that node goes on', async () => {
  const { data, http, addresses } = await daemon();
  const start = (...flags: string[]) => rookery(['start', '--data', scratch(), ...FREE_PORTS.slice(0, 2), ...flags]);
  expectFailure(await rookery(['start', '--data', data, ...FREE_PORTS]), 1, /another rookery is using.*rookery stop/);
  expectFailure(await start('--http', new URL(http).host), 1, /port is in use.*--http/);
  expectFailure(await start('--listen', addresses[0].replace(/\/p2p.*/, '')), 1, /port is in use/);
  expectFailure(await rookery(['crawl', '--data', data, 'http://[x']), 2, /not an http or https URL/);
  expectFailure(await rookery(['search', '--data', data, '--plan', 'fagin', 'x']), 2, /fagin plan needs/);
  expectFailure(await rookery(['search', '--data', data, 'word '.repeat(20_000)]), 2, /query/);
  expectFailure(await rookery(['import', '--data', data, 'absent.jsonl']), 1, /no such file/);
  expectFailure(await rookery(['jobs', '--data', data, 'pause', 'ffff']), 1, /no job/);
  const missing = await rookery(['crawl', '--data', data, (await site({})).url('/gone')]);
  expect(missing).toMatchObject({ code: 1, stderr: expect.stringMatching(/cannot crawl .*\/gone: .*404/) });
  expect((await rookery(['status', '--data', data])).code).toBe(0);
});

test('a folder of another swarm is refused, and keeps its pages and settings', async () => {
  const data = scratch();
  await rookery(['import', '--data', data, ...ANY_PEER_PORT, await file(pageLine('walnut'))]);
  const other = await daemon();
  const exit = await rookery(['start', '--data', data, ...FREE_PORTS, '--bootstrap', other.addresses[0]]);
  expectFailure(exit, 1, /another swarm/);
  expect(await found(data, 'walnut')).toEqual(['https://example.org/walnut']);
});

test('a bootstrap peer that is no rookery node is unreachable', async () => {
  const address = `/ip4/127.0.0.1/tcp/${new URL((await site({})).origin).port}`;
  const exit = await rookery(['start', '--data', scratch(), ...FREE_PORTS, '--bootstrap', address]);
  expectFailure(exit, 1, /cannot join the swarm: cannot reach/);
});

test('a bad line of an import is named, and the good ones come in', async () => {
  const data = scratch();
  const path = await file(`${pageLine('pear')}{"url":7}\n${pageLine('plum')}{"url":"https://exa`);
  const { code, stdout, stderr } = await rookery(['import', '--data', data, ...ANY_PEER_PORT, path]);
  expect(stderr).toContain(`${path}, line 2: "url" must be a string`);
  expect(stderr).toContain(`${path}, line 4: the file is cut off`);
  expect({ code, stdout }).toEqual({ code: 1, stdout: expect.stringMatching(/Imported 2 pages.*Refused 2 lines/) });
  expect(await found(data, 'about')).toHaveLength(2);
});

test('a malformed language gets a warning, and choices are taken in any case', async () => {
  const data = scratch();
  const page = (i: number) => `{"url":"https://example.org/${i}","text":"quince","language":"?","date":"5 May 2020"}\n`;
  const path = await file(Array.from({ length: 23 }, (_, i) => page(i)).join(''));
  const exit = await rookery(['import', '--data', data, ...ANY_PEER_PORT, '--log-level', 'ERROR', path]);
  expect(exit).toMatchObject({ code: 0, stdout: expect.stringContaining('Imported 23 pages') });
  expect(exit.stderr).toContain(`warning: ${path}, line 1: "language" is "?", which is no language tag`);
  expect(exit.stderr).toContain(`warning: ${path}: 3 more like these`);
  const search = await rookery(['search', '--data', data, '--match', 'ALL', 'quince before:2021']);
  expect(search).toMatchObject({ code: 0, stdout: expect.stringContaining('example.org') });
});

test('what would open the node to others needs saying so', async () => {
  const start = (...flags: string[]) => rookery(['start', '--data', scratch(), ...FREE_PORTS, ...flags]);
  expectFailure(await start('--http', '0.0.0.0:0'), 2, /--public-http/);
  expectFailure(
    await start('--open', '--listen', '/ip4/0.0.0.0/tcp/0', '--allow-net', '127.0.0.0/8'),
    2,
    /strangers.*--swarm-key/,
  );
});

test('under --json an error is one JSON line with a code', async () => {
  const { code, stdout, stderr } = await rookery(['status', '--json', '--data', scratch()]);
  expect([code, stdout, JSON.parse(stderr).error.code]).toEqual([1, '', 'not-running']);
});

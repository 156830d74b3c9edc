import { readFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { checkAllowNet } from '../../../node/daemon/network.js';
import {
  mergeSettings,
  nodeSettings,
  parseSettings,
  settingFlags,
  settingsNamed,
} from '../../../node/daemon/settings.js';
import { DEFAULT_SETTINGS } from '../../../node/runtime/settings.js';

test("no settings give the node's defaults", () => {
  expect(nodeSettings(parseSettings({}), false)).toEqual(DEFAULT_SETTINGS);
});

test('what is given replaces what is remembered, and the shape of the swarm is not remembered', () => {
  const first = mergeSettings({}, { crawlDelay: '5', relay: true, layout: 'ifg', caFile: 'ca.pem' }, []).kept;
  expect(first).toEqual({ crawlDelay: 5, relay: true, caFile: resolve('ca.pem') });
  const second = mergeSettings(first, { crawlDelay: 0, caFile: undefined }, settingsNamed(['relay']));
  expect(second.kept).toEqual({ crawlDelay: 0, caFile: resolve('ca.pem') });
  expect(second.settings.relay).toBe(false);
  expect(mergeSettings(first, {}, settingsNamed(['all'])).kept).toEqual({});
  expect(() => settingsNamed(['relais'])).toThrow(/--forget/);
});

test.each([
  ['12', 12],
  ['12 B', 12],
  ['2kB', 2000],
  ['2Ki', 2048],
  ['500MB', 5e8],
  ['500mib', 500 * 2 ** 20],
  ['1.5g', 1.5e9],
  ['1 TiB', 2 ** 40],
])('%s is %d bytes', (maxDisk, bytes) => {
  expect(nodeSettings(parseSettings({ maxDisk }), false).maxDiskBytes).toBe(bytes);
});

test('sizes are decimal or binary', () => {
  const settings = nodeSettings(parseSettings({ maxDisk: '1.5 GiB', maxBandwidth: '500k' }), false);
  expect(settings).toMatchObject({ maxDiskBytes: 1.5 * 2 ** 30, maxBandwidth: 500_000 });
});

test.each([
  [{ maxDisk: 'lots' }, /--max-disk cannot be "lots"/],
  [{ crawlDelay: '' }, /--crawl-delay/],
  [{ crawlDelay: '1e3' }, /whole number/],
  [{ http: '8090' }, /127.0.0.1:8090/],
  [{ allowNet: ['10.0.0.1'] }, /10.0.0.1\/32/],
  [{ proxy: 'socks5://127.0.0.1:1' }, /--proxy/],
  [{ crawlDelai: 1 }, /--crawl-delai is unknown/],
])('%j is refused', (given, message) => {
  expect(() => parseSettings(given)).toThrow(message);
});

test('--allow-net is refused wherever strangers could come in', () => {
  const outside = '/ip4/192.0.2.7/tcp/4747';
  const check = (given: object, address: string, key?: string) => () =>
    checkAllowNet(parseSettings({ allowNet: ['127.0.0.0/8'], open: true, ...given }), key, [address]);
  const inside = '/ip4/127.0.0.1/tcp/4747';
  for (const open of [check({}, outside), check({ bootstrap: [outside] }, inside), check({ lan: true }, inside)]) {
    expect(open).toThrow(/strangers/);
  }
  for (const safe of [
    check({}, inside),
    check({ open: false }, outside),
    check({}, outside, 'key'),
    check({ allowNetForStrangers: true }, outside),
  ]) {
    expect(safe).not.toThrow();
  }
});

test('a node is invite-only wherever it reaches beyond loopback, unless it is told to be open', () => {
  const access = (given: object) => nodeSettings(parseSettings(given), false).access;
  const [inside, outside] = ['/ip4/127.0.0.1/tcp/4747', '/dns4/node.example/tcp/4747'];
  expect([{}, { listen: [inside], announce: [inside], bootstrap: [inside] }].map(access)).toEqual([
    'loopback',
    'loopback',
  ]);
  const everywhere = { listen: ['/ip4/0.0.0.0/tcp/4747'], announce: [inside] };
  for (const given of [everywhere, { announce: [outside] }, { bootstrap: [outside] }, { lan: true }]) {
    expect([access(given), access({ ...given, open: true })]).toEqual(['invited', 'open']);
  }
  expect(() => access({ open: true, inviteOnly: true })).toThrow(/contradict/);
});

test('every setting has one row in the manual, and every row a setting', async () => {
  const manual = await readFile(new URL('../../../docs/commands.md', import.meta.url), 'utf8');
  const section = manual.split(/^## /m).find((text) => text.startsWith('Settings')) ?? '';
  const firstCells = section.match(/^\| `.*?(?<!\\)\|/gm) ?? [];
  const documented = firstCells.flatMap((cell) => cell.match(/(?<=`)--[\w-]+/g) ?? []);
  expect(documented.sort()).toEqual(
    settingFlags()
      .map(({ flag }) => flag)
      .sort(),
  );
});

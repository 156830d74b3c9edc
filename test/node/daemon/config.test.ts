import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { parseConfig, readConfig } from '../../../node/daemon/config.js';
import { scratch } from '../../e2e/harness.js';
import { openDaemon } from '../moving/daemons.js';

const TEXT = `# A node for the café
listen = "/ip4/127.0.0.1/tcp/4747"
allow-net = ["10.0.0.0/8", "192.168.0.0/16"]
relay = true
grace = 1_200
max-disk = 5000000000
contact = "zoë@example.org"
swarm-key = "keys/friends.key"
`;

test.each([
  ['UTF-8', Buffer.from(TEXT)],
  ['UTF-8 with a BOM and CRLF', Buffer.from(`\ufeff${TEXT.replaceAll('\n', '\r\n')}`)],
  ['UTF-16', Buffer.from(`\ufeff${TEXT}`, 'utf16le')],
  ['lines that end in CR', Buffer.from(TEXT.replaceAll('\n', '\r'))],
])('a file saved as %s gives the settings, with paths from its own folder', async (_, bytes) => {
  const folder = scratch();
  await writeFile(join(folder, 'config.toml'), bytes);
  expect((await readConfig(folder, undefined))?.settings).toEqual({
    listen: ['/ip4/127.0.0.1/tcp/4747'],
    allowNet: ['10.0.0.0/8', '192.168.0.0/16'],
    relay: true,
    grace: 1200,
    maxDisk: '5000000000',
    contact: 'zoë@example.org',
    swarmKey: resolve(folder, 'keys/friends.key'),
  });
});

test.each([
  ['max-disk = 20GiB', /line 2: .*like max-disk = "20GiB"/],
  ['lan =\u00a0true', /line 2: .*no-break space/],
  ['ca-file = "C:\\Users\\ca.pem"', /line 2: .*single quotes/],
  ['relay = false', /line 2: .*once/],
  ['grace = 0', /line 2: grace cannot be 0: it must be a whole number/],
  ['grace = 2024-01-01', /line 2: grace cannot be/],
  ['lan = "yes"', /line 2: lan cannot be "yes": it must be true or false/],
  ['listen = ["4747"]', /line 2: listen cannot be "4747".*multiaddr/],
  ['max_disk = "1GB"', /line 2: "max_disk" is no setting; write max-disk/],
  ['config = "other.toml"', /line 2: "config" is no setting/],
  ['[network]\nlan = true', /line 2: the file has no tables/],
  ['contact = "zo\ufffd"', /line 2: .*save the file as UTF-8/],
  ['proxy = "http://me:hunter2@127.0.0.1:1', /^(?!.*hunter2).*line 2: .*$/],
])('%j is refused with its line', (line, message) => {
  expect(() => parseConfig(`relay = true\n${line}\n`, 'c.toml')).toThrow(message);
});

test.each([
  ['log-level = "WARN"', { logLevel: 'warn' }],
  ['log-level = " Warning"', { logLevel: 'warn' }],
  ['layout = "IFG"', { layout: 'ifg' }],
  ['crawl-for = "Self"', { crawlFor: 'self' }],
  ['lan = "False"', { lan: false }],
  ['relay = "true"', { relay: true }],
])('%j has one meaning, and is taken', (line, settings) => {
  expect(parseConfig(line, 'c.toml')).toEqual(settings);
});

test('a named file must exist, and be a small file', async () => {
  const folder = scratch();
  expect(await readConfig(folder, undefined)).toBeUndefined();
  await expect(readConfig(folder, join(folder, 'none'))).rejects.toThrow(/no such file.*--forget config/);
  await mkdir(join(folder, 'config.toml'));
  await expect(readConfig(folder, undefined)).rejects.toThrow(/cannot be read/);
  await writeFile(join(folder, 'big'), '#'.repeat(2 ** 20 + 1));
  await expect(readConfig(folder, join(folder, 'big'))).rejects.toThrow(/over 1 MiB/);
});

test('a flag goes before the file, and the file before what is remembered, without being remembered itself', async () => {
  const folder = scratch();
  const start = async (settings: object, config: string) => {
    await writeFile(join(folder, 'config.toml'), config);
    const daemon = await openDaemon(settings, { folder });
    await daemon.stop();
    return [daemon.settings.grace, daemon.settings.peerQuota];
  };
  expect(await start({ grace: 1 }, 'grace = 2\npeer-quota = 3')).toEqual([1, 3]);
  expect(await start({}, 'grace = 2')).toEqual([2, 100_000]);
  expect(await start({}, '')).toEqual([1, 100_000]);

  const named = join(scratch(), 'other.toml');
  await writeFile(named, 'grace = 4');
  expect(await start({ config: named }, 'peer-quota = 3')).toEqual([4, 100_000]);
  expect(await start({}, 'peer-quota = 3')).toEqual([4, 100_000]);
});

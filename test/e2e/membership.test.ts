import { readdir, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeInvite } from '../../node/membership/invite.js';
import type { Status } from '../../node/mod.js';
import { rookery, rookeryJson } from '../support/cli.js';
import { ANY_PEER_PORT, daemon, expectFailure, found, pageLine, scratch } from './harness.js';

test('a friend joins an invite-only swarm with no daemon running, a client searches it, and the friend leaves', async () => {
  const key = join(scratch(), 'friends.key');
  await rookeryJson(['swarm-key', key]);
  expect((await stat(key)).mode & 0o077).toBe(0);
  expectFailure(await rookery(['swarm-key', key]), 1, /it exists/);
  const host = await daemon(['--swarm-key', key, '--relay']);
  const { stdout: invite, stderr: hint } = await rookery(['invite', '--data', host.data]);
  expect([invite, hint]).toEqual([expect.stringMatching(/^rookery2_[\w-]+\n$/), expect.stringMatching(/--listen/)]);

  const friend = scratch();
  const input = pageLine('elm') + pageLine('oak', { url: 'https://home.example/oak' });
  await rookeryJson(['import', '--data', friend, ...ANY_PEER_PORT, '-'], { input });
  expectFailure(await rookery(['join', '--data', friend, invite]), 2, /2 pages.*example.org.*--share/);
  const joined = await rookery(['join', '--data', friend, '--share', 'example.org', '-'], { input: invite });
  expect(joined.stdout).toMatch(/has 1 page. It keeps 1 private[^]*up to 100,000 pages a day[^]*20 GiB/);
  expect(await found(host.data, 'about')).toEqual(['https://example.org/elm']);

  const client = scratch();
  expect((await rookery(['join', '--data', client, ...ANY_PEER_PORT, '--client', invite])).stdout).toMatch(/a client/);
  expect(await found(client, 'about')).toEqual(['https://example.org/elm']);

  // The folder has the address and the key, and the daemon outlives the move.
  const announced = '/ip4/127.0.0.1/tcp/9';
  const member = await daemon(['--announce', announced], friend);
  expect(member.addresses).toEqual([`${announced}/p2p/${member.peerId}`]);
  expect(await rookeryJson<Status>(['status', '--data', host.data])).toMatchObject({ members: 2 });
  expect(await rookeryJson(['leave', '--data', friend])).toEqual({ left: true, privatePages: 1, pausedJobs: 0 });
  expect(await found(friend, 'about')).toEqual(['https://home.example/oak']);
  expect(await found(host.data, 'about')).toEqual(['https://example.org/elm']);
  expect((await member.stop()).code).toBe(0);
}, 360_000);

test('a bad invitation or config file is refused before anything is written', async () => {
  const [data, config] = [scratch(), join(scratch(), 'config.toml')];
  const invite = writeInvite({ swarm: '0'.repeat(24), addresses: ['/ip4/127.0.0.1/tcp/9'] });
  expectFailure(await rookery(['join', '--data', data, invite.slice(0, -3)]), 2, /cut short/);
  await writeFile(config, '\nrelay = "yes"');
  expectFailure(await rookery(['start', '--data', data, '--config', config]), 2, /config.toml, line 2: relay/);
  expect(await readdir(data)).toEqual([]);
});

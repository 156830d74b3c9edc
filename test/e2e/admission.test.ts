import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { readInvite, writeInvite } from '../../node/membership/invite.js';
import type { PeerStatus, SearchAnswer, Status } from '../../node/mod.js';
import {
  GET_HEADERS,
  GET_MANIFEST,
  LIST_JOBS,
  type Method,
  Rpc,
  systemClock,
  WRITE_RECORDS,
} from '../../protocol/mod.js';
import { patient, startNode } from '../protocol/libp2p/nodes.js';
import { FREE_PORTS, rookery, rookeryJson, type RunningDaemon } from '../support/cli.js';
import { ANY_PEER_PORT, daemon, expectFailure, found, pageLine, scratch } from './harness.js';
import { get, importPages, ranking, waitUntil } from './upgrade-api.js';

const PATIENCE = { timeout: 120_000, interval: 100 };

const invite = (node: RunningDaemon, ...flags: string[]) =>
  rookeryJson<{ invite: string; id: string }>(['invite', '--data', node.data, ...flags]);
const joinWith = (line: string, data = scratch(), ...flags: string[]) =>
  rookery(['join', '--data', data, ...ANY_PEER_PORT, ...flags, line]);
const peersOf = async (node: RunningDaemon) => (await get<{ peers: PeerStatus[] }>(node, '/peers')).peers;
const pagesOf = (name: string) =>
  Array.from({ length: 12 }, (_, i) => ({
    url: `https://${name}${i}.example/`,
    title: name,
    text: `${'rook '.repeat(i + 1)} of ${name}`,
  }));

async function member(name: string, line: string): Promise<RunningDaemon> {
  const data = scratch();
  expect(await joinWith(line, data, '--name', name)).toMatchObject({ code: 0 });
  return daemon([], data);
}

test('a stranger gets nothing with an address, or with a used, expired, revoked or old invitation', async () => {
  const host = await daemon(['--invite-only', '--relay']);
  await importPages(host, pagesOf('host'));
  const [once, brief, revoked] = [
    await invite(host),
    await invite(host, '--expires', '0.1s'),
    await invite(host, '--uses', '3'),
  ];
  await rookeryJson(['invite', '--data', host.data, '--revoke', revoked.id]);
  const client = scratch();
  expect(await joinWith(once.invite, client, '--client')).toMatchObject({ code: 0 });
  expect(await found(client, 'rook')).toHaveLength(10);

  const stranger = scratch();
  const bootstrapped = await rookery(['start', '--data', stranger, ...FREE_PORTS, '--bootstrap', host.addresses[0]]);
  expectFailure(bootstrapped, 1, /invite-only; ask a member for an invitation/);
  expectFailure(await joinWith(once.invite, stranger), 1, /has been used; ask for a new one/);
  expectFailure(await joinWith(brief.invite, stranger), 1, /has expired/);
  expectFailure(await joinWith(revoked.invite, stranger), 1, /was revoked/);
  const old = writeInvite({ ...readInvite(once.invite), ticket: undefined });
  expectFailure(await joinWith(old, stranger), 1, /older rookery; ask for a new one/);
  expect((await rookery(['invite', '--data', host.data, '--list'])).stdout).toMatch(
    /used +1 of 1[^]*expired[^]*revoked +0 of 3/,
  );
  expectFailure(await rookery(['invite', '--data', host.data, '--expires', 'soon']), 2, /like 30m/);

  // A program that knows the swarm's id from an invitation, and does not ask to join, fares no better.
  const transport = await startNode();
  const rpc = new Rpc(transport, systemClock, readInvite(once.invite).swarm, () => {});
  await transport.dial(host.addresses[0], patient());
  for (const method of [GET_MANIFEST, GET_HEADERS, WRITE_RECORDS, LIST_JOBS] as Method<object, unknown>[]) {
    await expect(rpc.call(host.peerId, method, {})).rejects.toMatchObject({ code: 'unreachable' });
  }
  expect(transport.addresses().join()).not.toContain('p2p-circuit');

  await rookeryJson(['leave', '--data', client]);
  expectFailure(await joinWith(once.invite, client), 1, /has been used/);

  await host.stop();
  const opened = await daemon(['--forget', 'invite-only', '--open'], host.data);
  expect(await joinWith(writeInvite({ ...readInvite(old), addresses: opened.addresses }), stranger)).toMatchObject({
    code: 0,
  });
}, 600_000);

test('neither a joiner nor a restore opens an invite-only swarm', async () => {
  const host = await daemon(['--invite-only']);
  const { invite: line } = await invite(host);
  const [file, restored] = [join(scratch(), 'backup'), scratch()];
  await rookeryJson(['backup', '--data', host.data, file]);
  const cy = await member('cy', line);
  expect(await get(cy, '/status')).toMatchObject({ inviteOnly: true });
  await host.stop();
  expect((await rookery(['restore', '--data', restored, file])).stderr).toContain('Revoked 1 open invitation');
  const { addresses } = await daemon([], restored);
  expectFailure(await joinWith(writeInvite({ ...readInvite(line), addresses })), 1, /was revoked/);
}, 600_000);

test('an expelled member is dropped by all of five, and its folder opens nothing', async () => {
  const founder = await daemon(['--invite-only', '--relay', '--name', 'founder']);
  const { invite: line } = await invite(founder, '--uses', '3');
  const [ann, sleeper, mallory] = [
    await member('ann', line),
    await member('sleeper', line),
    await member('mallory', line),
  ];
  const friend = await member('friend', (await invite(mallory)).invite);
  const unused = await invite(mallory);
  await importPages(ann, pagesOf('ann'));
  await importPages(mallory, pagesOf('spam'));
  await waitUntil(founder, 'settled');
  const label = `mallory (…${mallory.peerId.slice(-12)})`;
  expect((await rookery(['peers', '--data', ann.data])).stdout).toContain(label);
  expect((await rookery(['jobs', 'work', '--data', ann.data])).stdout).toContain(label);
  expect((await rookery(['why', '--data', ann.data, 'https://spam0.example/'])).stdout).toContain(
    `mallory (${mallory.peerId})`,
  );
  await sleeper.stop();

  expectFailure(
    await rookery(['expel', '--data', ann.data, 'mallory']),
    1,
    /only founder \(….{12}\) may expel mallory/,
  );
  expectFailure(await rookery(['expel', '--data', founder.data, 'mallory']), 2, /joined through it: friend \(.*--yes/);
  await rookeryJson(['expel', '--data', founder.data, 'mallory', '--drop-pages', '--yes']);
  const staying = [founder, ann, sleeper].map(({ peerId }) => peerId).sort();
  const listed = async (node: RunningDaemon) => (await peersOf(node)).map(({ peerId }) => peerId);
  // The command returns only when the members that answer have heard.
  for (const node of [founder, ann]) expect(await listed(node)).toEqual(staying);
  const returned = await daemon([], sleeper.data);
  expect(await listed(returned)).toEqual(staying);

  const lone = await daemon();
  await importPages(lone, pagesOf('ann'));
  await Promise.all([waitUntil(lone, 'settled'), waitUntil(founder, 'settled')]);
  const answer = async (node: RunningDaemon) => ranking(await get(node, '/search', { q: 'rook', limit: '50' }));
  for (const node of [founder, ann, returned]) expect(await answer(node)).toEqual(await answer(lone));
  expect(await get(founder, '/status')).toMatchObject({ members: 3, pages: { swarm: 12 }, partitions: { lacking: 0 } });

  await vi.waitFor(
    async () => expect((await get<Status>(friend, '/status')).expelled).toMatch(/expelled mallory.*new invitation/),
    PATIENCE,
  );
  const { stdout } = await rookery(['status', '--data', mallory.data]);
  expect(stdout).toMatch(/founder \(….{12}\) has expelled this node/);
  expect(stdout).not.toMatch(/give-up|silent member/);
  expectFailure(await rookery(['expel', '--data', mallory.data, 'friend']), 1, /has expelled this node/);
  expectFailure(await joinWith(unused.invite), 1, /cannot join the swarm/);
  await rookeryJson(['join', '--data', friend.data, (await invite(ann)).invite]);
  expect(await listed(ann)).toContain(friend.peerId);

  await mallory.stop();
  const copy = join(scratch(), 'copy');
  await cp(mallory.data, copy, { recursive: true });
  await rookeryJson(['import', '--data', ann.data, '-'], { input: pageLine('fresh') });
  const thief = await daemon([], copy);
  expect((await get<SearchAnswer>(thief, '/search', { q: 'fresh' })).results).toEqual([]);
  expect((await get<Status>(thief, '/status')).unreachable).toEqual(expect.arrayContaining(staying));
  expect(thief.addresses.join()).not.toContain('p2p-circuit');
  expectFailure(await rookery(['join', '--data', copy, (await invite(ann)).invite]), 1, /no invitation brings it back/);
  expect(await rookeryJson(['leave', '--data', copy])).toMatchObject({ left: true });
}, 900_000);

import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readInvite, writeInvite } from '../../../node/membership/invite.js';
import { ENTRY_TABLE } from '../../../node/pages/page-store.js';
import { openStore } from '../../../node/storage/level-store.js';
import { prefixOf } from '../../../node/storage/sections.js';
import { createManifest, generateSwarmKey, GET_MANIFEST, Rpc, systemClock } from '../../../protocol/mod.js';
import { scratch } from '../../e2e/harness.js';
import { startBareHost, startNode } from '../../protocol/libp2p/nodes.js';
import { html, startSite } from '../../support/site.js';
import { openDaemon, urlsOf } from './daemons.js';

const [theirs, shared, withheld, secret] = ['theirs', 'shared', 'withheld', 'secret'].map((name) =>
  urlsOf(`${name}.example`, 3),
);

async function keyFile(): Promise<string> {
  const path = join(scratch(), 'key');
  await writeFile(path, generateSwarmKey());
  return path;
}

test('a lone node shares what it is told to, and leaves the rest of the swarm whole', async () => {
  const host = await openDaemon({ replicas: 1, layout: 'ifg', swarmKey: await keyFile() });
  const guest = await openDaemon();
  await host.add(theirs);
  await guest.add([...shared, ...withheld]);
  await guest.add(secret, true);
  await guest.client.block(['blocked.example']);
  const invite = await host.invite();

  expect(await guest.join(invite)).toEqual({
    joined: false,
    pages: 6,
    hosts: ['shared.example', 'withheld.example'].map((name) => ({ host: name, pages: 3 })),
  });
  await expect(guest.join(invite, ['shraed.example'])).rejects.toThrow(/no pages of "shraed.example"/);
  expect(await guest.join(invite, ['shared.example'])).toMatchObject({ joined: true, terms: { peerQuota: 100_000 } });
  expect(await guest.settled()).toMatchObject({ members: 2, layout: 'ifg', pages: { swarm: 6, private: 6 } });
  expect(await host.found()).toEqual([...shared, ...theirs]);
  expect(await guest.found()).toEqual([...secret, ...shared, ...theirs, ...withheld]);
  expect(await guest.client.blocked()).toEqual({ blocked: ['blocked.example'] });

  const elsewhere = writeInvite({ ...readInvite(invite), swarm: '0'.repeat(24) });
  await expect(guest.join(elsewhere)).rejects.toThrow(/"rookery leave" first/);

  expect(await guest.leave()).toMatchObject({ privatePages: 6 });
  expect(await guest.settled()).toMatchObject({ members: 1, pages: { swarm: 0, private: 6 } });
  expect(await guest.found()).toEqual([...secret, ...withheld]);
  expect(await host.settled()).toMatchObject({ members: 1, unreachable: [] });
  expect(await host.found()).toEqual([...shared, ...theirs]);
  const { key } = readInvite(await guest.invite());
  expect(key).toBeDefined();
  expect(key).not.toBe(readInvite(invite).key);
  await expect(guest.leave()).rejects.toThrow(/lone node already/);

  await guest.join(invite);
  expect(await host.settled()).toMatchObject({ members: 2 });
  expect(await guest.found()).toHaveLength(12);
});

test('a member starts although its bootstrap peer has left, and the last one keeps the pages by force', async () => {
  const founder = await openDaemon();
  const member = await openDaemon({}, { invite: await founder.invite() });
  await founder.add(shared);
  await founder.leave();
  await member.stop();

  const again = await openDaemon({}, { folder: member.folder });
  await again.settled();
  await expect(again.leave()).rejects.toThrow(/no other member.*--force/);
  expect(await again.leave(true)).toMatchObject({ privatePages: 3 });
  expect(await again.found()).toEqual(shared);
});

test('a new invitation brings a member the new key, and moves no page', async () => {
  const founder = await openDaemon({ swarmKey: await keyFile() });
  const member = await openDaemon({}, { invite: await founder.invite() });
  await member.add(shared);
  await founder.settled();
  await founder.stop();
  const rekeyed = await openDaemon({ swarmKey: await keyFile() }, { folder: founder.folder });
  expect((await rekeyed.client.status()).unreachable).toEqual([member.peerId]);
  await member.join(await rekeyed.invite());
  expect(await rekeyed.settled()).toMatchObject({ members: 2, pages: { swarm: 3 } });
});

test.each([
  ['header', (value: Buffer) => Buffer.from(value.toString('latin1').replace('secret', 'sacred'), 'latin1')],
  ['body', (value: Buffer) => Buffer.from(value.with(-8, value.at(-8)! ^ 1))],
])('a page with a damaged %s stops a move before it begins', async (_, damage) => {
  const [host, lone] = [await openDaemon(), await openDaemon()];
  await lone.add(secret, true);
  await lone.settled();
  await lone.stop();
  const store = await openStore(lone.folder);
  const gte = Buffer.concat([prefixOf('privatePages'), Buffer.of(ENTRY_TABLE)]);
  const [[key, value]] = await store.iterator({ gte, limit: 1 }).all();
  await store.put(key, damage(value));
  await store.close();
  const again = await openDaemon({}, { folder: lone.folder });
  await expect(again.join(await host.invite())).rejects.toThrow(/damaged.*doctor --rebuild/);
});

test('a job of a host that is not shared is told to nobody, and stays private when it is resumed', async () => {
  const site = await startSite({ '/': html('rook home', '/more'), '/more': html('rook more') });
  onTestFinished(() => site.close());
  const settings = { allowNet: ['127.0.0.0/8'], crawlDelay: 0 };
  const [host, guest] = [await openDaemon(settings), await openDaemon(settings)];
  const { id } = await guest.client.crawl({ seeds: [site.url('/')] });
  await guest.settled();
  expect(await guest.join(await host.invite(), [])).toMatchObject({ pausedJobs: 1 });

  await guest.client.control(id, 'resume');
  await vi.waitFor(async () => expect(await guest.client.job(id)).toMatchObject({ state: 'finished' }), 60_000);
  expect(await guest.client.job(id)).toMatchObject({ sharing: 'private', pages: 2 });
  expect(await guest.settled()).toMatchObject({ pages: { swarm: 0, private: 2 } });
  expect(await host.client.jobs()).toEqual({ jobs: [] });
});

test('an invitation that does not fit is refused in one line, and changes nothing', async () => {
  const host = await openDaemon({ swarmKey: await keyFile() });
  const guest = await openDaemon();
  await guest.add(shared);
  const invite = readInvite(await host.invite());
  const before = await guest.invite();
  const refusal = (changes: object) => expect(guest.join(writeInvite({ ...invite, ...changes }), 'all')).rejects;

  await refusal({ key: generateSwarmKey() }).toThrow(/^cannot join.*swarm key.*$/);
  await refusal({ key: undefined }).toThrow(/^cannot join.*swarm key.*$/);
  await refusal({ swarm: '0'.repeat(24) }).toThrow(/^.*in another swarm now; ask for a new one$/);
  await expect(guest.join(before)).rejects.toThrow(/own invitation/);

  const foreign = (await startBareHost()).getMultiaddrs().map(String);
  await refusal({ key: undefined, addresses: foreign }).toThrow(/^cannot join.*another protocol version.*$/);

  const newer = await startNode();
  const manifest = {
    ...createManifest({ layout: 'ifl', replicas: 3, routing: false }, Math.random, newer.self),
    version: 99,
  };
  const rpc = new Rpc(newer, systemClock, manifest.id, () => {});
  rpc.handle(GET_MANIFEST, () => manifest);
  rpc.listen();
  await refusal({ key: undefined, addresses: newer.addresses(), swarm: manifest.id }).toThrow(
    /^.*its manifest version is 99 and this program's is \d+.*$/,
  );

  await writeFile(join(guest.folder, 'config.toml'), `swarm-key = ${JSON.stringify(await keyFile())}`);
  await refusal({}).toThrow(/config.toml sets swarm-key/);

  expect({ ...readInvite(await guest.invite()), ticket: undefined }).toEqual({
    ...readInvite(before),
    ticket: undefined,
  });
  expect((await host.client.get('/invitations')).invitations).toMatchObject([{ state: 'open' }]);
  expect(await guest.settled()).toMatchObject({ members: 1, pages: { swarm: 3, private: 0 } });
});

test("a dead address in an invitation does not hide its giver's others", async () => {
  const silent = createServer((socket) => socket.on('error', () => {}).resume()).listen(0, '127.0.0.1');
  onTestFinished(() => void silent.close());
  await once(silent, 'listening');
  const [host, guest] = [await openDaemon(), await openDaemon()];
  const invite = readInvite(await host.invite());
  invite.addresses.unshift(`/ip4/127.0.0.1/tcp/${(silent.address() as AddressInfo).port}/p2p/${host.peerId}`);
  await guest.join(writeInvite(invite));
  expect(await guest.settled()).toMatchObject({ members: 2 });
});

test('the pages of a blocked host stay hidden in a move, and are private once unblocked', async () => {
  const founder = await openDaemon();
  const member = await openDaemon({}, { invite: await founder.invite() });
  await founder.add([...shared, ...urlsOf('spam.example', 4)]);
  await member.settled();
  expect(await member.client.block(['spam.example'])).toMatchObject({ hidden: 4 });
  expect(await member.leave(true)).toMatchObject({ privatePages: shared.length });
  await member.client.unblock(['spam.example']);
  expect(await member.settled()).toMatchObject({ pages: { swarm: 0, private: shared.length + 4 } });
});

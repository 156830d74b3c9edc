import { expect, test } from 'vitest';
import { expel } from '../../../node/membership/expulsion.js';
import { MANIFEST_KEY } from '../../../node/membership/join.js';
import { section } from '../../../node/storage/sections.js';
import { FORWARD_URLS, Manifest, PROBE, Rpc, WRITE_RECORDS } from '../../../protocol/mod.js';
import { SimWeb } from '../../sim/faults/web.js';
import { SimSwarm } from '../../sim/swarm.js';

const order = (member: string, dropPages = false) => ({ member, dropPages, confirmed: true });

test("an expelled member's job stops at once, and --drop-pages withdraws what others fetched for it", async () => {
  const swarm: SimSwarm = new SimSwarm({
    settings: { access: 'invited' },
    world: (world) => ({ ...world, fetcher: web.fetcher }),
  });
  const web = new SimWeb(swarm.clock, swarm.random, 4);
  const founder = await swarm.add();
  const { settings } = await swarm.invitation(founder, 11);
  for (let i = 0; i < 11; i++) await swarm.add(settings);
  await swarm.settle();
  const mallory = swarm.nodes.at(-1)!;
  const { self } = mallory.swarm;
  const { id } = await swarm.run(mallory.crawling.crawl({ seeds: web.seeds, scope: 'host' }));
  await swarm.clock.advance(2500);

  await swarm.run(expel(founder.swarm, order(self)));
  await swarm.clock.advance(1000);
  for (const node of swarm.nodes.slice(0, -1)) {
    expect(node.swarm.roster.get(self)).toBeUndefined();
    expect(await swarm.run(node.crawling.job(id))).toMatchObject({ state: 'cancelled' });
  }
  await swarm.stop(mallory);
  const thief = new Rpc(swarm.network.join(self), swarm.clock, founder.swarm.manifest.id, () => {});
  const calls = [
    thief.call(founder.swarm.self, WRITE_RECORDS, { records: [], profiles: [], ranks: [] }),
    thief.call(founder.swarm.self, FORWARD_URLS, { job: new Uint8Array(), entries: [] }),
  ];
  expect(await swarm.run(Promise.allSettled(calls))).toMatchObject(
    calls.map(() => ({ reason: { code: 'unreachable' } })),
  );
  await swarm.settle();
  expect((await swarm.run(founder.observer.status())).pages.swarm).toBeGreaterThan(0);

  await swarm.run(expel(founder.swarm, order(self, true)));
  await swarm.clock.advance(1000);
  await swarm.settle();
  expect(await swarm.run(founder.observer.status())).toMatchObject({ members: 11, pages: { swarm: 0 } });
});

test('a member that was off accepts a newer one by its chain, with nobody else running', async () => {
  const swarm = new SimSwarm({ settings: { access: 'invited' } });
  const founder = await swarm.add();
  const sleeper = await swarm.stop(await swarm.add((await swarm.invitation(founder)).settings));
  const client = await swarm.add({ ...(await swarm.invitation(founder)).settings, role: 'client' });
  await swarm.stop(founder);
  const returned = await swarm.start(sleeper, { bootstrap: [] });
  expect(returned.swarm.admissions.admits(client.swarm.self)).toBe(false);
  await swarm.run(client.swarm.rpc.call(sleeper, PROBE, {}));
  expect(returned.swarm.admissions.admits(client.swarm.self)).toBe(true);
});

test('the members of a swarm without admissions close it one at a time, and agree on its founder', async () => {
  const swarm = await SimSwarm.of(4);
  const ids = swarm.nodes.map((node) => node.swarm.self);
  const stopped = [...swarm.nodes];
  for (const node of stopped) await swarm.stop(node);
  for (const {
    world,
    swarm: { manifest },
  } of stopped.toReversed()) {
    const store = await section(world.store, 'membership');
    await store.put(MANIFEST_KEY, Buffer.from(Manifest.encode({ ...manifest, founder: '' })));
    await store.del(Buffer.from('admissions'));
    await swarm.start(world.signer.id, { access: 'invited', bootstrap: [] });
  }
  await swarm.settle();
  expect(swarm.nodes.map((node) => node.swarm.manifest.founder)).toEqual(ids.map(() => ids[0]));
  await expect(swarm.add()).rejects.toMatchObject({ code: 'not-invited' });
  await expect(expel(swarm.nodes[0].swarm, order(ids[1]))).rejects.toMatchObject({ code: 'not-your-member' });
  await swarm.run(expel(swarm.nodes[3].swarm, order(ids[1])));
  expect(swarm.nodes[0].swarm.roster.all()).toHaveLength(3);
});

test('a member that is gone neither counts as a holder nor hears of an expulsion', async () => {
  const swarm = await SimSwarm.of(3, { settings: { shape: { replicas: 2 } } });
  await swarm.settle();
  const [founder, gone, target] = swarm.nodes;
  const { roster, membership, self } = founder.swarm;
  const lost = roster.get(target.swarm.self)!.pages.without(roster.get(self)!.pages).size;
  await swarm.stop(gone);
  membership.declareAbsent(roster.get(gone.swarm.self)!);
  expect(lost).toBeGreaterThan(0);
  expect(await swarm.run(expel(founder.swarm, order(target.swarm.self)))).toMatchObject({
    lostPartitions: lost,
    unheard: true,
  });
});

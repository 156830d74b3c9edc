import { describe, expect, test } from 'vitest';
import { PARTITIONS } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { giveUp } from '../../../node/replication/give-up.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, urls } from '../../support/corpus.js';

const GRACE_MS = 120_000;
const pages = Array.from({ length: 24 }, (_, i) => page(`http://host${i}.test/`, `walnut number${i}`));

const idOf = (node: Node) => node.swarm.self;
const swarmOf = (size: number, shape: object = {}) => SimSwarm.of(size, { settings: { shape, graceMs: GRACE_MS } });
const search = (swarm: SimSwarm, node: Node) => swarm.run(node.searcher.search({ query: 'walnut', limit: 50 }));
const status = (swarm: SimSwarm, node: Node) => swarm.run(node.observer.status());
const stopOthers = async (swarm: SimSwarm) => [await swarm.stop(swarm.nodes[1]), await swarm.stop(swarm.nodes[1])];

describe('a write', () => {
  test.each([
    [1, 3],
    [3, 1],
  ])('leaves the outbox at once among %i members with %i replicas', async (size, replicas) => {
    const swarm = await swarmOf(size, { replicas });
    await swarm.run(publish(swarm.nodes[0], pages));
    expect(swarm.nodes[0].publisher.unfinished).toBe(0);
    expect((await status(swarm, swarm.nodes[0])).copies).toEqual({ single: 24, waiting: 0, waitingFor: [] });
  });

  test('gets its second copy on another member while a replica is away', async () => {
    const swarm = await swarmOf(3, { replicas: 2 });
    const away = await swarm.stop(swarm.nodes[2]);
    await swarm.run(publish(swarm.nodes[0], pages));
    expect(swarm.nodes.map(({ shared }) => shared.pages.pages)).toEqual([24, 24]);
    expect(swarm.nodes[0].publisher.unfinished).toBe(0);
    await swarm.start(away);
    await swarm.settle(60_000);
    expect(swarm.nodes.reduce((sum, { shared }) => sum + shared.pages.pages, 0)).toBe(48);
  });

  test("stays in a client's outbox, across a restart, and outlives the only member that had it", async () => {
    const swarm = await swarmOf(2);
    const client = await swarm.add({ role: 'client' });
    const asleep = await swarm.stop(swarm.nodes[1]);
    await swarm.run(publish(client, pages));
    expect((await status(swarm, client)).copies).toEqual({ single: 24, waiting: 0, waitingFor: [asleep] });
    await swarm.stop(swarm.nodes[0]);
    const writer = await swarm.stop(client);
    const survivor = await swarm.start(asleep);
    await swarm.start(writer, { role: 'client' });
    await swarm.run(giveUp(survivor.swarm, survivor.holdings));
    await swarm.clock.advance(30_000);
    expect([survivor.shared.pages.pages, swarm.nodes[1].publisher.unfinished]).toEqual([24, 0]);
  });

  test('that waits for its second copy does not undo a later removal', async () => {
    const swarm = await swarmOf(2);
    const client = await swarm.add({ role: 'client' });
    const crawler = swarm.nodes.find((node) => idOf(node) === client.swarm.roster.placement.crawlerOf('host0.test'))!;
    const asleep = await swarm.stop(swarm.nodes.find((node) => node !== crawler)!);
    await swarm.run(publish(client, [pages[0]]));
    const writer = await swarm.stop(client);
    await swarm.run(
      (await swarm.run(crawler.publisher.publish([{ kind: 'removed', url: pages[0].url }], 'shared')))[0],
    );
    await swarm.start(asleep);
    await swarm.start(writer, { role: 'client' });
    await swarm.settle(60_000);
    expect(await swarm.run(urls(crawler, 'walnut'))).toEqual([]);
  });

  test('with a single copy takes no room from further ones', async () => {
    const swarm = await swarmOf(2);
    const [writer] = swarm.nodes;
    await swarm.stop(swarm.nodes[1]);
    const removals = Array.from({ length: 4200 }, (_, i) => ({ kind: 'removed' as const, url: `http://a.test/${i}` }));
    await swarm.run(writer.publisher.publish(removals, 'shared').then(() => {}));
    await swarm.run(publish(writer, pages), 30_000);
    expect(writer.publisher.unfinished).toBe(4224);
    await swarm.run(giveUp(writer.swarm, writer.holdings));
    await swarm.settle(60_000);
    expect(writer.publisher.unfinished).toBe(0);
  });

  test.each([
    ['ifl', 1],
    ['ifg', 1],
    ['ifg', 2],
    ['ifl', 3],
    ['ifg', 3],
  ])('is found once, before and after the others wake, under %s with %i replicas', async (layout, replicas) => {
    const swarm = await swarmOf(3, { layout, replicas });
    const asleep = await stopOthers(swarm);
    const writes = pages.map((one) => ({ kind: 'page' as const, page: one }));
    await swarm.run(swarm.nodes[0].publisher.publish(writes, 'shared').then(() => {}));
    const { reached, copies } = await swarm.run(swarm.nodes[0].observer.wait('searchable'), 30_000);
    expect([reached, copies.single, copies.waitingFor]).toEqual([true, 24, asleep.toSorted()]);
    expect((await search(swarm, swarm.nodes[0])).total).toBe(24);
    const writer = await swarm.start(await swarm.stop(swarm.nodes[0]));
    expect((await search(swarm, writer)).results).toHaveLength(24);
    for (const id of asleep) await swarm.start(id);
    await swarm.settle(GRACE_MS);
    for (const node of swarm.nodes) expect((await search(swarm, node)).total).toBe(24);
    expect(await status(swarm, writer)).toMatchObject({
      pages: { swarm: 24 },
      copies: { single: replicas > 1 ? 0 : 24 },
    });
  });
});

describe('an answer', () => {
  test.each(['ifl', 'ifg'])(
    'is partial until a replica that is back has the waiting writes, under %s',
    async (layout) => {
      const swarm = await swarmOf(3, { layout, replicas: 1 });
      const [node] = swarm.nodes;
      await swarm.run(publish(node, [...pages, page('http://other.test/', 'fig')]));
      await swarm.settle(60_000);
      const { results } = await search(swarm, node);
      swarm.network.split([idOf(node)]);
      const writes = pages.map((one) => ({ kind: 'page' as const, page: one }));
      await swarm.run(node.publisher.publish(writes, 'shared').then(() => {}));
      await swarm.clock.advance(20_000);
      swarm.network.heal();
      let complete = 0;
      for (let i = 0; i < 300 && complete < 5; i++) {
        const answer = await search(swarm, node);
        if (answer.coverage.answered === PARTITIONS && ++complete) expect(answer.results).toEqual(results);
        await swarm.clock.advance(100);
      }
      expect(complete).toBe(5);
    },
  );

  test('of a member that is cut off is stale from then on, until it has caught up', async () => {
    const swarm = await swarmOf(3);
    let [node] = swarm.nodes;
    const other = swarm.nodes[1];
    const cutAt = swarm.clock.now();
    swarm.network.split([idOf(node)]);
    await swarm.clock.advance(4000);
    const { stale, coverage } = await search(swarm, node);
    expect(coverage.answered).toBe(PARTITIONS);
    expect(Math.abs(Date.parse(stale!.since) - cutAt)).toBeLessThan(1000);
    await swarm.run(publish(other, pages));
    await swarm.clock.advance(2 * GRACE_MS);
    expect(node.swarm.roster.placement.members).toEqual([idOf(node)]);
    expect([(await search(swarm, node)).stale, (await search(swarm, other)).stale]).toEqual([stale, undefined]);
    node = await swarm.start(await swarm.stop(node));
    expect((await search(swarm, node)).stale).toEqual(stale);
    swarm.network.heal();
    let answer = await search(swarm, node);
    for (let i = 0; i < 600 && (answer.stale || answer.coverage.answered < PARTITIONS); i++) {
      await swarm.clock.advance(100);
      answer = await search(swarm, node);
    }
    expect([answer.stale, answer.total]).toEqual([undefined, 24]);
  });

  test('is stale on a node whose join was cut short, until it has met the members', async () => {
    const swarm: SimSwarm = await SimSwarm.of(2, {
      world: (world) => {
        const { transport } = world;
        // A node subscribes to the swarm's gossip after its admission, and before it asks for the roster.
        const subscribe: typeof transport.subscribe = (...args) => {
          if (transport.self === 'joiner') swarm.network.split(['joiner']);
          transport.subscribe(...args);
        };
        return { ...world, transport: { ...transport, subscribe } };
      },
    });
    await swarm.run(publish(swarm.nodes[0], pages));
    await expect(swarm.start('joiner')).rejects.toThrow('its member stopped answering; try again');
    swarm.network.crash('joiner');
    const joiner = await swarm.start('joiner');
    expect((await search(swarm, joiner)).stale).toBeDefined();
    swarm.network.heal();
    await swarm.clock.advance(GRACE_MS);
    const { stale, total } = await search(swarm, joiner);
    expect([stale, total]).toEqual([undefined, 24]);
  });

  test('is stale on the smaller side of a split, and on a client that reaches nobody', async () => {
    const swarm = await swarmOf(5);
    const client = await swarm.add({ role: 'client' });
    swarm.network.split(swarm.nodes.slice(0, 2).map(idOf), [idOf(client)]);
    for (const ms of [45_000, 2 * GRACE_MS]) {
      await swarm.clock.advance(ms);
      const answers = await Promise.all(swarm.nodes.map((node) => search(swarm, node)));
      expect(answers.map(({ stale }) => stale !== undefined)).toEqual([true, true, false, false, false, true]);
    }
  });

  test('is not stale once the others have left, or the operator of any member has given them up', async () => {
    const swarm = await swarmOf(4);
    const [first, second] = swarm.nodes;
    for (const node of swarm.nodes.slice(2)) await swarm.stop(node);
    await swarm.clock.advance(2 * GRACE_MS);
    expect((await search(swarm, second)).stale).toBeDefined();
    expect((await swarm.run(giveUp(first.swarm, first.holdings))).members).toHaveLength(2);
    await swarm.settle();
    expect((await search(swarm, second)).stale).toBeUndefined();
    await swarm.run(second.departure.handOver());
    await swarm.stop(second);
    await swarm.clock.advance(2 * GRACE_MS);
    expect((await search(swarm, await swarm.start(await swarm.stop(first)))).stale).toBeUndefined();
  });
});

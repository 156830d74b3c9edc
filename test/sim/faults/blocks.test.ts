import { expect, test } from 'vitest';
import { PARTITIONS } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { HiddenPages } from '../../../node/blocklist/hidden-pages.js';
import { sleep } from '../../../protocol/mod.js';
import { shared } from '../../node/crawling/support.js';
import { page } from '../../support/corpus.js';
import { SimSwarm } from '../swarm.js';

const HOSTS = ['a.test', 'b.test', 'c.test'];
const SHAPES = [{ layout: 'ifl' }, { layout: 'ifg' }, { layout: 'ifl', routing: true }] as const;
const STEPS = 24;

test.each([3, 4, 8])('blocks that come and go cost no page and no replica, with seed %i', async (seed) => {
  const replicas = 1 + (seed % 2);
  const swarm = await SimSwarm.of(4, { seed, settings: { shape: { ...SHAPES[seed % 3], replicas } } });
  const pick = <Item>(items: readonly Item[]): Item => items[Math.floor(swarm.random() * items.length)];
  const urls: string[] = [];
  const write = async (node: Node) => {
    const pages = Array.from({ length: 6 }, (_, i) => page(`http://${pick(HOSTS)}/${urls.length + i}`, 'walnut'));
    urls.push(...pages.map(({ url }) => url));
    // They are in the outbox now, and reach the replicas during the next steps.
    const _outcomes = await node.publisher.publish(
      pages.map((one) => ({ kind: 'page', page: one })),
      'shared',
    );
  };
  const withheld = async () => {
    const found = new Set<string>();
    for (const { world } of swarm.nodes) {
      for await (const batch of (await HiddenPages.open(world.store, 'shared')).where(() => true))
        for (const { header } of batch) found.add(header.url);
    }
    return found;
  };
  const checkReplicas = async (excused = new Set<string>()) => {
    for (let partition = 0; partition < PARTITIONS; partition++) {
      const holders = swarm.nodes.filter((member) => member.holdings.ready.has(partition));
      const digests = holders.map((member) => member.shared.pages.digest(partition));
      expect(digests, `partition ${partition}`).toEqual(Array.from({ length: replicas }, () => digests[0]));
    }
    const held = await swarm.run(Promise.all(swarm.nodes.map((node) => shared(node))));
    const stored = held.flatMap((each) => Object.keys(each)).sort();
    expect(stored).toEqual(
      urls
        .filter((url) => stored.includes(url) || !excused.has(url))
        .flatMap((url) => Array.from({ length: replicas }, () => url))
        .sort(),
    );
  };

  for (let step = 0; step < STEPS; step++) {
    const [node, luck] = [pick(swarm.nodes), swarm.random()];
    await swarm.run(write(pick(swarm.nodes)));
    if (luck < 0.45) await swarm.run(node.crawling.block([pick(HOSTS)]));
    else if (luck < 0.8) await swarm.run(node.crawling.unblock([pick(HOSTS)]));
    else await swarm.start(await swarm.stop(node));
    await swarm.run(sleep(swarm.clock, swarm.random() ** 2 * 2000));
  }
  await swarm.settle();
  // A page that was in the outbox when its writer blocked the host is kept by that writer alone.
  await checkReplicas(await swarm.run(withheld()));

  for (const { crawling } of swarm.nodes) await swarm.run(crawling.unblock(HOSTS));
  await swarm.settle();
  await checkReplicas();
  for (const member of swarm.nodes) {
    const { searcher } = member;
    const { total, coverage } = await swarm.run(searcher.search({ query: 'walnut' }));
    const declined = member.swarm.roster.get(member.swarm.self)?.declined.size;
    expect([total, coverage.answered, declined]).toEqual([urls.length, PARTITIONS, 0]);
  }
});

import { expect, test } from 'vitest';
import { pageId } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { idKey } from '../../../node/pages/counters.js';
import { GET_HEADERS, GET_IMAGES, GET_RECORD, GET_SNIPPETS, Part, Refusal } from '../../../protocol/mod.js';
import type { SimSwarm } from '../../sim/swarm.js';
import { page, publish } from '../../support/corpus.js';
import { problems, rowsUnder } from '../storage/support.js';
import { idOf, PAGES, swarmOfStrangers } from './strangers.js';

const URL = 'http://odd.test/';

const distrusted = ({ nodes }: SimSwarm) =>
  nodes.map(idOf).filter((peer) => nodes.some((node) => node.swarm.rpc.health.isDistrusted(peer)));

/** Flips a bit of a stored record, in its body or else where it first has `text`, as a bad disk would. */
async function damage(node: Node, url: string, text?: string) {
  const [[key, value]] = await rowsUnder(node.world.store, `!s!!p!b${idKey(pageId(url)).toString('latin1')}`);
  const at = text === undefined ? -8 : value.indexOf(text);
  await node.world.store.put(key, Buffer.from(value.with(at, value.at(at)! ^ 1)));
}

test.each(['ifl', 'ifg'] as const)(
  'under %s, a holder with a damaged page is not taken for a forger',
  async (layout) => {
    const { swarm, asker, members, search, health } = await swarmOfStrangers({ layout }, 2);
    await swarm.run(publish(members[0], [page(URL, 'walnut')]));
    await swarm.settle();
    await damage(members[0], URL);
    expect(await swarm.run(problems(members[0]))).toContain('shared pages that are damaged on disk: 1');
    const damagedFirst = (peer: string) => Number(peer !== idOf(members[0]));
    health.penalty = damagedFirst;
    expect((await search('walnut', { verify: true })).verification?.caught).toEqual([]);
    expect(await swarm.run(asker.searcher.page(URL))).toMatchObject({ text: 'walnut' });

    // The joiner turns to the damaged holder first, and has to get that page from the other.
    const joiner = await swarm.add();
    joiner.swarm.rpc.health.penalty = damagedFirst;
    await swarm.settle();
    expect(distrusted(swarm)).toEqual([]);
    expect([joiner.shared.pages.pages, await swarm.run(problems(joiner))]).toEqual([PAGES.length + 1, []]);
  },
);

test('a holder does not press a damaged page on a replica that lacks it', async () => {
  const { swarm, members } = await swarmOfStrangers({}, 2);
  const away = await swarm.stop(members[1]);
  await swarm.run(publish(members[0], [page(URL, 'walnut')]));
  await damage(members[0], URL);
  await swarm.start(away);
  await swarm.clock.advance(5000);
  expect(distrusted(swarm)).toEqual([]);
});

test('no method sends a damaged header, and the holder fetches the page again', async () => {
  const { swarm, asker, members } = await swarmOfStrangers({}, 2);
  await swarm.run(publish(members[0], [page(URL, 'walnut')]));
  await swarm.settle();
  const [id, holder, { rpc }] = [pageId(URL), idOf(members[0]), asker.swarm];
  const stored = members[0].shared.pages.bytes(id, Part.record);
  const calls = [
    () => rpc.call(holder, GET_HEADERS, { ids: [id] }),
    () => rpc.call(holder, GET_SNIPPETS, { ids: [id], words: [] }),
    () => rpc.call(holder, GET_IMAGES, { ids: [id], words: [] }),
    () => rpc.call(holder, GET_RECORD, { id }),
  ];
  for (const call of calls) {
    await damage(members[0], URL, 'odd.test');
    await expect(swarm.run<unknown>(call())).rejects.toBeInstanceOf(Refusal);
    await swarm.settle();
    expect(members[0].shared.pages.bytes(id, Part.record)).toEqual(stored);
  }
  expect([distrusted(swarm), await swarm.run(problems(members[0]))]).toEqual([[], []]);
});

test('the scrub heals a page that nobody reads', async () => {
  const { swarm, members } = await swarmOfStrangers({}, 2);
  await swarm.run(publish(members[0], [page(URL, 'walnut')]));
  await swarm.settle();
  const rows = () => rowsUnder(members[0].world.store, '!s!!p!b');
  const before = await rows();
  await damage(members[0], URL);
  await swarm.clock.advance(150_000);
  expect(await rows()).toEqual(before);
});

test('a leaver mends the damaged pages of the last member before it drops its own copies', async () => {
  const { swarm, members } = await swarmOfStrangers({}, 2);
  await swarm.run(publish(members[0], [page(URL, 'walnut')]));
  await swarm.settle();
  await damage(members[0], URL);
  expect(await swarm.run(members[1].departure.handOver())).toMatchObject({ outcome: 'done' });
  expect(members[0].shared.pages.bytes(pageId(URL), Part.record)).toBeDefined();
});

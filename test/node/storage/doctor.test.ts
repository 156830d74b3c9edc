import { expect, test } from 'vitest';
import { pageId } from '../../../index/mod.js';
import { requestRebuild } from '../../../node/admin/doctor/rebuild.js';
import type { Node } from '../../../node/assembly/node.js';
import type { NodeSettings } from '../../../node/runtime/settings.js';
import type { Store } from '../../../node/runtime/world.js';
import { Part, TransportError } from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomPages, randomQueries, ranking, urls } from '../../support/corpus.js';
import { settle, startTestNode } from '../../support/swarm.js';
import { finished, serve, tree } from '../crawling/support.js';
import { diagnose, problems, recordingStore, rowsUnder } from './support.js';

const PAGES = randomPages(seededRandom(3), 40).map((one, i, all) => ({
  ...one,
  links: [{ url: all[(i * 7) % 9].url, text: 'hazel grove', endorsed: true }],
}));
const QUERIES = [...randomQueries(seededRandom(4), 6), { query: 'hazel' }, { query: 'diary', private: true }];
const SECRET = page('http://notes.test/', 'a diary of the harvest');

async function filled(size: number, shape: NodeSettings['shape'] = {}) {
  const swarm = await SimSwarm.of(size, { settings: { shape } });
  const [node] = swarm.nodes;
  await swarm.run(publish(node, PAGES));
  await swarm.run(publish(node, [SECRET], 'private'));
  await swarm.settle();
  const answers = (of: Node) => swarm.run(Promise.all(QUERIES.map((query) => ranking(of, query))));
  return { swarm, node, answers, store: node.world.store, before: await answers(node) };
}

async function rebuilt(swarm: SimSwarm, id: string, store: Store) {
  await requestRebuild(store);
  const node = await swarm.start(id);
  await swarm.settle();
  return node;
}

/** Changes the first row under a prefix. */
function garble(prefix: string, change: (value: Buffer) => Buffer | undefined) {
  return async (store: Store) => {
    const [[key, value]] = await rowsUnder(store, prefix);
    const changed = change(Buffer.from(value));
    await (changed === undefined ? store.del(key) : store.put(key, changed));
  };
}
const flip = (at: number) => (value: Buffer) => Buffer.from(value.with(at, value.at(at)! ^ 0x55));
const lose = () => undefined;
const file = (index: string, number: number, change: (value: Buffer) => Buffer | undefined) => async (store: Store) => {
  const [key] = (await rowsUnder(store, index)).find(
    ([name]) => name.length === index.length + 9 && name.at(-5) === number,
  )!;
  await garble(key.toString('latin1'), change)(store);
};

test.each([
  ['a lost chunk of postings', {}, file('!s!!i!', 3, lose), /shared index cannot be read/],
  ['a changed summary', {}, file('!s!!i!', 1, flip(2)), /shared pages that the index .* wrong: 1/],
  ['a changed term', {}, file('!o!!i!', 2, flip(8)), /private (pages|index)/],
  ['a lost chunk of the term partitions', { layout: 'ifg' }, file('!t!', 3, lose), /term partitions/],
  ['a changed digest', {}, garble('!s!!p!c', flip(3)), /shared partitions whose digests .*: 1/],
  ['a lost version', {}, garble('!s!!p!v', lose), /shared partitions whose digests .*: 1/],
  ['a changed version', { routing: true }, garble('!s!!p!v', flip(10)), /shared pages that are damaged/],
  ['a lost log entry', {}, garble('!o!!p!l', lose), /private partitions whose digests or log/],
] as const)('%s is found, and a rebuild gives the same answers as before', async (_, shape, damage, problem) => {
  const { swarm, node, store, answers, before } = await filled(1, shape);
  expect(await swarm.run(diagnose(node))).toEqual({ checked: { pages: 41, members: 0 }, findings: [], notes: [] });
  const id = await swarm.stop(node);
  await damage(store);
  const damaged = await swarm.start(id);
  expect((await swarm.run(problems(damaged))).join('\n')).toMatch(problem);
  await swarm.stop(damaged);

  const repaired = await rebuilt(swarm, id, store);
  expect(await swarm.run(diagnose(repaired))).toEqual({ checked: { pages: 41, members: 0 }, findings: [], notes: [] });
  expect(await answers(repaired)).toEqual(before);
});

test('pages that the index lacks, or keeps after their removal, are named', async () => {
  const { swarm, node } = await filled(1, { layout: 'ifg' });
  const { shared, own, terms } = node;
  terms!.postings!.remove(pageId(PAGES[2].url));
  expect((await swarm.run(diagnose(node))).findings).toMatchObject([{ check: 'index', examples: [PAGES[2].url] }]);

  const id = pageId(SECRET.url);
  const analysed = await own.analyses.page(own.pages.version(id, Part.record)!);
  shared.index.remove(pageId(PAGES[1].url));
  shared.index.put(id, analysed!);
  const [finding] = (await swarm.run(diagnose(node))).findings;
  expect(finding.examples.toSorted()).toEqual([PAGES[1].url, `page ${id}`]);
});

test.each([
  ['ifl', garble('!s!!i!\xff\x01', () => Buffer.of(9))],
  ['ifl', file('!o!!i!', 0, lose)],
  ['ifg', garble('!t!\xff\x02', lose)],
] as const)('an %s index that cannot be opened says how to fix it, and is rebuilt', async (layout, damage) => {
  const { swarm, node, store, answers, before } = await filled(1, { layout });
  const id = await swarm.stop(node);
  await damage(store);
  await expect(swarm.start(id)).rejects.toMatchObject({
    code: 'damaged-index',
    message: expect.stringContaining('doctor --rebuild'),
  });
  swarm.network.crash(id);
  expect(await answers(await rebuilt(swarm, id, store))).toEqual(before);
});

test.each([
  ['body', 1, flip(-1)],
  ['signer', 2, flip(8)],
  ['whole record', 2, () => Buffer.from('\x07nonsense')],
])(
  'a page with a damaged %s is quarantined, and with %i nodes comes back from a replica if there is one',
  async (_, size, change) => {
    const { swarm, node, store } = await filled(size);
    const id = await swarm.stop(node);
    await garble('!s!!p!b', change)(store);
    const damaged = await swarm.start(id);
    expect(await swarm.run(problems(damaged))).toContain('shared pages that are damaged on disk: 1');
    await swarm.stop(damaged);

    const { checked, findings, notes } = await swarm.run(diagnose(await rebuilt(swarm, id, store)));
    expect(findings).toEqual([]);
    expect(checked.pages).toBe(size === 1 ? 40 : 41);
    expect(notes).toHaveLength(size === 1 ? 1 : 0);
  },
);

test('a crawled page that a rebuild has set aside is stored again by the next crawl', async () => {
  const site = await serve(tree('cedar', 3));
  let node = await startTestNode();
  const crawl = async () => finished(node, (await node.crawling.crawl({ seeds: [site.url('/')] })).id);
  await crawl();
  await settle(node);
  await garble('!s!!p!b', flip(-1))(node.world.store);
  await requestRebuild(node.world.store);
  node = await node.restart();
  expect(node.shared.pages.pages).toBe(2);
  await crawl();
  await settle(node);
  expect(node.shared.pages.pages).toBe(3);
});

test('a rebuild that a power cut ends starts over, and loses no page', async () => {
  const { swarm, node, store, before } = await filled(1);
  const id = await swarm.stop(node);
  await garble('!s!!p!c', flip(3))(store);
  await requestRebuild(store);
  let disks: (() => Promise<Store>)[] = [];
  const recorder = recordingStore(() => disks.push(recorder.cut(0.99)));
  await recorder.store.batch(
    (await store.iterator().all()).map(([key, value]) => ({ type: 'put', key, value })),
    { sync: true } as object,
  );
  disks = [];
  let disk = recorder.store;
  const again = new SimSwarm({ world: (world) => ({ ...world, store: disk }) });
  await again.stop(await again.start(id));
  for (const cut of disks.slice(0, 9)) {
    disk = await cut();
    const restarted = await again.start(id);
    await again.settle();
    expect(await again.run(ranking(restarted, QUERIES[0]))).toEqual(before[0]);
    expect(await again.run(diagnose(restarted))).toMatchObject({ checked: { pages: 41 }, findings: [] });
    await again.stop(restarted);
  }
});

test('pages that are written during the check are no findings', async () => {
  const node = await startTestNode({ shape: { layout: 'ifl' } });
  await publish(node, PAGES);
  let checking = true;
  const writing = (async () => {
    for (let round = 0; checking; round++) {
      const changed = PAGES.slice(0, 8).map((one) => ({ ...one, text: `walnut${round}` }));
      await publish(node, [...changed, page(`http://new.test/${round}`, 'pear')], round % 2 ? 'private' : 'shared');
    }
  })();
  for (let i = 0; i < 2; i++) expect(await problems(node)).toEqual([]);
  checking = false;
  await writing;
  expect(await urls(node, 'pear')).not.toEqual([]);
});

test('a member that is away, and one that cannot connect to this node, are found', async () => {
  let firewalled = false;
  const first = await startTestNode();
  const second = await startTestNode({
    bootstrap: [first.address],
    world(world) {
      const dialBack = world.transport.dialBack!.bind(world.transport);
      world.transport.dialBack = (peer, signal) =>
        firewalled ? Promise.reject(new TransportError('unreachable', 'no route')) : dialBack(peer, signal);
      return world;
    },
  });
  await settle(first);
  expect(await diagnose(first)).toMatchObject({ checked: { members: 1 }, findings: [] });
  firewalled = true;
  expect(await problems(first)).toEqual(['members that cannot connect to this node: 1']);
  await second.stop();
  expect((await diagnose(first)).findings).toMatchObject([{ check: 'reachability', examples: [second.address] }]);
});

test('each limit that is reached is found', async () => {
  const swarm = new SimSwarm({
    world: (world) => ({ ...world, disk: async () => ({ used: 2 ** 21, free: 2 ** 25 }) }),
  });
  const { findings } = await swarm.run(diagnose(await swarm.add({ maxDiskBytes: 2 ** 20 }), 256));
  expect(findings.map(({ mend }) => mend)).toEqual(
    [/--max-disk/, /free space/, /ulimit/].map((advice) => expect.stringMatching(advice)),
  );
});

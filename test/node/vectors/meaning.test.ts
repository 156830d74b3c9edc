import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { homeOf, pageId } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { modelFolder } from '../../../node/inference/model-files.js';
import type { Models } from '../../../node/inference/model-runner.js';
import type { SearchRequest } from '../../../node/search/coordinator/answer.js';
import { section } from '../../../node/storage/sections.js';
import { fetchFromMembers } from '../../../node/vectors/model-sharing.js';
import { PUSH_VECTORS, signVectors, sleep } from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomPages, randomQueries, randomWords, ranking, urls } from '../../support/corpus.js';
import { TINY_MODELS, tinyModel, tinyRunner } from '../../support/tiny-model.js';

const PAGES = [
  page('http://garage.test/a', 'repair car'),
  page('http://workshop.test/b', 'repair car storm', { date: Date.UTC(2020, 0, 1) }),
  page('http://clinic.test/c', 'doctor'),
  page('http://farm.test/d', 'barley meadow'),
];
const [GARAGE, WORKSHOP, CLINIC] = PAGES.map(({ url }) => url);

/** Starts one node for each of these, in one swarm. The models are warmed up, since files know no simulated time. */
async function swarmWith(runners: Models[], shape: object = {}) {
  const byId = new Map<string, Models>();
  const world: ConstructorParameters<typeof SimSwarm>[0] = {
    settings: { shape },
    world(given) {
      if (!byId.has(given.signer.id)) byId.set(given.signer.id, runners[byId.size]);
      return { ...given, models: byId.get(given.signer.id) };
    },
  };
  const swarm = await SimSwarm.of(runners.length, world);
  return { swarm, add: (models: Models) => (runners.push(models), swarm.add()) };
}

async function warm(...[roles, model]: Parameters<typeof tinyRunner>) {
  const runner = await tinyRunner(roles, model);
  await runner.models.embed({ text: '', tokens: 4 }, 'query');
  await runner.models.judge('', { text: '', tokens: 8 });
  runner.read.length = 0;
  return runner;
}

async function loneNode(pages = PAGES, roles: Parameters<typeof tinyRunner>[0] = ['embedder']) {
  const runner = await warm(roles);
  const { swarm } = await swarmWith([runner.models]);
  await swarm.run(publish(swarm.nodes[0], pages));
  await swarm.settle();
  const found = (query: string, more?: Partial<SearchRequest>) => swarm.run(urls(swarm.nodes[0], query, more));
  const search = (request: SearchRequest) => swarm.run(swarm.nodes[0].searcher.search(request));
  return { ...runner, swarm, node: swarm.nodes[0], found, search };
}

test('a page is found by its meaning, under every filter and the blocklist', async () => {
  const { swarm, node, found, search } = await loneNode();
  expect(await found('mend automobile')).toEqual([GARAGE, WORKSHOP]);
  expect((await search({ query: 'physician' })).meaning).toEqual({ used: true, embedded: { done: 4, total: 4 } });
  expect(await found('unheard')).toEqual([]);
  expect(await found('mend automobile', { meaning: false })).toEqual([]);
  expect(await found('mend automobile', { match: 'all' })).toEqual([]);
  expect(await found('"mend automobile"')).toEqual([]);
  expect(await found('mend +automobile')).toEqual([]);
  expect(await found('mend automobile -storm')).toEqual([GARAGE]);
  expect(await found('mend automobile +storm')).toEqual([WORKSHOP]);
  expect(await found('mend automobile site:workshop.test')).toEqual([WORKSHOP]);
  expect(await found('mend automobile before:2021')).toEqual([WORKSHOP]);
  expect(await found('mend automobile lang:de')).toEqual([]);
  await swarm.run(node.crawling.block(['garage.test']));
  expect(await found('mend automobile')).toEqual([WORKSHOP]);
});

test('a filter finds pages that many nearer ones would crowd out', async () => {
  const crowd = Array.from({ length: 230 }, (_, i) => page(`http://crowd${i}.test/`, 'car'));
  const { found } = await loneNode([...PAGES, ...crowd]);
  expect(await found('automobile site:workshop.test')).toEqual([WORKSHOP]);
});

test('the vectors of a page go when it changes or is removed, and none is made twice', async () => {
  const { swarm, node, found, read } = await loneNode();
  await swarm.run(publish(node, [page(GARAGE, 'doctor frost'), page('http://de.test/', 'car', { language: 'de' })]));
  await swarm.run(node.crawling.remove({ urls: [CLINIC] }));
  await swarm.settle();
  const restarted = await swarm.start(await swarm.stop(node));
  await swarm.settle();
  expect(read.toSorted()).toEqual([...PAGES.map(({ text }) => text), 'doctor frost'].sort());
  expect([await found('automobile'), await found('physician')]).toEqual([[WORKSHOP], [GARAGE]]);
  expect(await (await section(restarted.world.store, 'sharedVectors')).keys().all()).toHaveLength(4);
});

test('the newest pages are embedded first', async () => {
  const { swarm, node, read, install, models } = await loneNode([], []);
  const pages = randomPages(seededRandom(1), 30, 3).map((each, i) => ({ ...each, title: '', text: `number ${i}` }));
  for (const each of pages) await swarm.run(publish(node, [each]).then(() => sleep(swarm.clock, 2000)));
  await install('embedder');
  await models.embed({ text: 'warm', tokens: 4 }, 'query');
  await swarm.settle();
  expect(read.slice(1)).toEqual(pages.map(({ text }) => text).toReversed());
});

test('a large partition starts from its saved table, unless that is out of date, and a damaged record is made again', async () => {
  const urlsOfHost = Array.from({ length: 10_000 }, (_, i) => `http://big.test/${i}`);
  const together = urlsOfHost.filter((url) => homeOf(pageId(url)) === homeOf(pageId(urlsOfHost[0]))).slice(0, 520);
  const { swarm, node, found, read } = await loneNode(together.map((url, i) => page(url, i === 0 ? 'doctor' : 'elm')));
  const { store } = node.world;
  const id = await swarm.stop(node);
  expect(await (await section(store, 'sharedVectorTables')).keys().all()).toHaveLength(1);
  const records = await section(store, 'sharedVectors');
  for (const [key, value] of await records.iterator().all()) {
    if (key.readUIntBE(1, 6) === pageId(together[0]) % 2 ** 45) await records.put(key, value.fill(7, 80, 90));
  }
  const restarted = await swarm.start(id);
  await found('physician');
  await swarm.run(publish(restarted, [page(together[1], 'car')]));
  await swarm.settle();
  expect([await found('physician'), await found('automobile')]).toEqual([[together[0]], [together[1]]]);
  expect(read.filter((text) => text === 'elm')).toHaveLength(519);
});

test('a missing or damaged model gives search by words and a notice', async () => {
  const { folder, models, search } = await loneNode();
  const byWords = await search({ query: 'repair automobile', meaning: false });
  writeFileSync(
    join(modelFolder(folder, 'embedder'), 'model.safetensors'),
    tinyModel('embedder', 9).files['model.safetensors'],
  );
  for (const cause of ['is damaged or is not the pinned one', 'has no model']) {
    await models.reload();
    const { results, meaning } = await search({ query: 'repair automobile' });
    expect(results).toEqual(byWords.results);
    expect(meaning).toEqual({ used: false, notice: expect.stringContaining(cause) });
    rmSync(modelFolder(folder, 'embedder'), { recursive: true, force: true });
  }
});

test('a file that changes after the start is noticed before the model runs', async () => {
  const { folder, models } = await tinyRunner(['embedder']);
  writeFileSync(
    join(modelFolder(folder, 'embedder'), 'model.safetensors'),
    tinyModel('embedder', 9).files['model.safetensors'],
  );
  expect(await models.embed({ text: 'car', tokens: 8 }, 'query')).toBeUndefined();
  expect(models.states.embedder).toBe('damaged');
});

test('the vectors of two models are never compared', async () => {
  const runners = [await warm(['embedder']), await warm(['embedder'], tinyModel('embedder', 9))];
  const { swarm } = await swarmWith(
    runners.map(({ models }) => models),
    { replicas: 1 },
  );
  await swarm.run(publish(swarm.nodes[0], [...PAGES, ...randomPages(seededRandom(1), 20)]));
  await swarm.settle();
  for (const { searcher } of swarm.nodes) {
    const { results, meaning } = await swarm.run(searcher.search({ query: 'repair automobile' }));
    expect(results).toEqual((await swarm.run(searcher.search({ query: 'repair automobile', meaning: false }))).results);
    expect(meaning).toEqual({ used: false, notice: expect.stringContaining('another model') });
  }
});

test.each(['ifl', 'ifg'])(
  'an %s swarm in which one member has the model answers as a lone node does',
  async (layout) => {
    const random = seededRandom(2);
    const long = Array.from({ length: 4 }, (_, i) => page(`http://long.test/${i}`, randomWords(random, 400)));
    const pages = [...randomPages(random, 160), ...long];
    const queries = randomQueries(random, 6).flatMap((request, i): SearchRequest[] => [
      request,
      { query: `${request.query}ish -oak site:host3.test` },
      { query: `${request.query}ish`, verify: i === 0 },
    ]);
    const answers = async (from: SimSwarm, node: Node) => {
      const all = [];
      for (const request of queries) all.push(await from.run(ranking(node, request)));
      return all;
    };
    const lone = await loneNode(pages);
    const passages = lone.read.length;
    const expected = await answers(lone.swarm, lone.node);
    expect(expected[2].results.length).toBeGreaterThan(5);

    const runners = [await warm(['embedder']), await warm([]), await warm([]), await warm([])];
    const { swarm, add } = await swarmWith(
      runners.map(({ models }) => models),
      { layout, replicas: 2 },
    );
    await swarm.run(publish(swarm.nodes[1], pages));
    await swarm.settle();
    expect(runners[0].read).toHaveLength(passages);
    expect(await answers(swarm, swarm.nodes[0])).toEqual(expected);
    const { meaning } = await swarm.run(swarm.nodes[2].observer.status());
    expect(meaning).toMatchObject({ model: { state: 'missing' }, members: 1, shared: { done: 164, total: 164 } });

    // Vectors move with their pages, so a member that comes after the embedder has left has nothing to embed.
    const [embedder] = swarm.nodes;
    expect((await swarm.run(embedder.departure.handOver())).outcome).toBe('done');
    await swarm.stop(embedder);
    await swarm.settle();
    const late = await warm(['embedder']);
    const newcomer = await add(late.models);
    await swarm.settle();
    expect(late.read).toEqual([]);
    expect(await answers(swarm, newcomer)).toEqual(expected);
    const held = swarm.nodes.map(({ shared }) => [shared.vectors?.embedded, shared.pages.pages]);
    expect(held.filter(([embedded, stored]) => embedded !== stored)).toEqual([]);
  },
);

test('private pages get vectors from their own node alone, and no other asker finds them', async () => {
  const runners = [await warm(['embedder']), await warm([])];
  const { swarm } = await swarmWith(runners.map(({ models }) => models));
  const [first, second] = swarm.nodes;
  await swarm.run(publish(first, [PAGES[2]], 'private'));
  await swarm.run(publish(second, [PAGES[0]], 'private'));
  await swarm.run(publish(second, [PAGES[3]]));
  await swarm.settle();
  expect(runners[0].read.toSorted()).toEqual(['barley meadow', 'doctor']);
  expect(await swarm.run(urls(first, 'physician', { private: true }))).toEqual([CLINIC]);
  expect(await swarm.run(urls(first, 'physician'))).toEqual([]);
  expect((await swarm.run(first.searcher.search({ query: 'physician' }))).meaning?.embedded?.total).toBe(1);
  expect(swarm.nodes.map(({ shared, own }) => [shared.vectors?.embedded, own.vectors?.embedded])).toEqual([
    [1, 1],
    [1, 0],
  ]);
});

test('forged vectors, and those of another version of the page, are refused', async () => {
  const { swarm } = await swarmWith([(await warm(['embedder'])).models, (await warm([])).models]);
  const [first, second] = swarm.nodes;
  await swarm.run(publish(first, PAGES));
  await swarm.settle();
  const held = second.shared.vectors!.get(pageId(GARAGE))!;
  const push = (bytes: Uint8Array) =>
    swarm.run(first.swarm.rpc.call(second.swarm.self, PUSH_VECTORS, { records: [new Uint8Array(bytes)] }));
  await expect(push(signVectors(first.swarm.recordSigner, { ...held, page: 1 }).bytes)).rejects.toThrow('versions');
  await expect(push(held.bytes.with(90, held.bytes[90] ^ 1))).rejects.toThrow('signature');
  expect(second.shared.vectors!.get(pageId(GARAGE))).toEqual(held);
});

test('a member gets no file but those of a pinned model from another', async () => {
  const { swarm } = await swarmWith([(await warm(['embedder'])).models, (await warm([])).models]);
  const other = TINY_MODELS['cross-encoder'].pin.files['model.safetensors'];
  await expect(swarm.run(fetchFromMembers(swarm.nodes[1].swarm, other).next())).rejects.toThrow('no member');
});

test('the cross-encoder reorders the best ten of one list, and the answer says so', async () => {
  const { search } = await loneNode(randomPages(seededRandom(3), 80), ['cross-encoder']);
  const plain = await search({ query: 'rook crow', limit: 15, rerank: false });
  const judged = await search({ query: 'rook crow', limit: 15 });
  const order = ({ results }: typeof plain) => results.map(({ url }) => url);
  expect([plain.rerankedBy, judged.rerankedBy]).toEqual([undefined, 'tests/tiny-cross-encoder']);
  expect(order(judged)).not.toEqual(order(plain));
  expect(order(judged).slice(0, 10).sort()).toEqual(order(plain).slice(0, 10).sort());
  expect(judged.results.map(({ score }) => score)).toEqual(plain.results.map(({ score }) => score));
  const slices = await Promise.all([0, 3, 6, 9, 12].map((offset) => search({ query: 'rook crow', limit: 3, offset })));
  expect(slices.flatMap(order)).toEqual(order(judged));
});

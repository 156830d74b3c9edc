import { deflateRawSync } from 'node:zlib';
import { describe, expect, test, vi } from 'vitest';
import { pageId } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { fetchFromMembers } from '../../../node/vectors/model-sharing.js';
import {
  digestOf,
  GET_VECTORS,
  hashBody,
  JobRecord,
  LIST_VECTORS,
  MemberRecord,
  type Method,
  PageContent,
  PageExtras,
  PageLinks,
  RecordKind,
  RecordSigner,
  RosterRecords,
  Rpc,
  Signed,
  signRecord,
  sleep,
  WRITE_RECORDS,
} from '../../../protocol/mod.js';
import { SimWeb } from '../../sim/faults/web.js';
import { seededRandom } from '../../sim/random.js';
import { cheapSigner } from '../../sim/signer.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomPages, urls } from '../../support/corpus.js';
import { TINY_MODELS, tinyRunner } from '../../support/tiny-model.js';
import { mangle, pick } from './mangle.js';
import { idOf } from './strangers.js';

const SEED = Number(process.env.ROOKERY_TEST_SEED ?? 1);
const CASES_PER_METHOD = 40;
const SHAPES = [{ layout: 'ifg' }, { routing: true }] as const;

/** A swarm that has done a little of everything, with a sample of each message that it sent. */
async function busySwarm(shape: (typeof SHAPES)[number]) {
  const random = seededRandom(SEED);
  const handle = vi.spyOn(Rpc.prototype, 'handle');
  const methods = new Map<number, Method<unknown, unknown>>();
  const faults: string[] = [];
  const garbling = { peer: '', share: 0, count: 0 };
  // Only the first node has the model. It is warmed up, since files know no simulated time.
  const { models } = await tinyRunner(['embedder']);
  await models.embed({ text: '', tokens: 4 }, 'query');
  let first: string | undefined;
  const swarm: SimSwarm = new SimSwarm({
    settings: { shape: { ...shape, replicas: 2 }, crawlDelayMs: 0 },
    world: (world) => {
      const { transport } = world;
      const serve: typeof transport.serve = (handler) =>
        transport.serve(async (from, request) => {
          const answer = await handler(from, request);
          if (transport.self !== garbling.peer || answer[0] !== 0 || random() > garbling.share) return answer;
          garbling.count++;
          return Buffer.concat([
            Uint8Array.of(0),
            mangle(random, methods.get(request[0])!.response, answer.subarray(1)),
          ]);
        });
      const error = ({ err }: { err?: Error }, message: string) => void faults.push(`${message}: ${err?.stack}`);
      return {
        ...world,
        fetcher: web.fetcher,
        models: (first ??= world.signer.id) === world.signer.id ? models : undefined,
        log: { ...world.log, error },
        transport: Object.create(transport, { serve: { value: serve } }),
      };
    },
  });
  const web = new SimWeb(swarm.clock, random, 4);
  const samples = new Map<number | string, Uint8Array[]>();
  swarm.network.tap = ({ kind, to, bytes }) => {
    const key = kind === 'gossip' ? to : bytes[0];
    if (kind !== 'response') samples.set(key, [...(samples.get(key) ?? []).slice(-20), bytes]);
  };
  await swarm.grow(3);
  for (const [method] of handle.mock.calls) methods.set(method.id, method);
  handle.mockRestore();

  const images = [{ url: 'http://img.test/rook.png', alt: 'rook', caption: '' }];
  const pages = randomPages(random, 30).map((one) => ({ ...one, title: `title of ${one.url}`, images }));
  await swarm.run(publish(swarm.nodes[0], pages));
  const job = await swarm.run(swarm.nodes[0].crawling.crawl({ seeds: web.seeds, scope: 'web', maxPages: 100 }));
  await swarm.settle();
  // The first node passes this joiner's ticket on to its inviter.
  const { settings: invited } = await swarm.invitation(swarm.nodes[1]);
  await swarm.add({ ...invited, bootstrap: swarm.nodes[0].world.transport.addresses() });
  await swarm.settle();
  const requests = [
    { query: 'rook raven', verify: true },
    { query: '"rook rook" OR ravn OR cro*' },
    { query: 'rook', plan: 'broadcast' as const, explain: true },
    { query: `related:${web.seeds[0]}` },
    { query: 'rook', view: 'hubs' as const },
    { query: 'rook', view: 'images' as const },
    { query: 'mend automobile rook' },
  ];
  const use = async (node: Node) => {
    const answers = await Promise.all(requests.map((request) => node.searcher.search(request)));
    await Promise.all([
      node.searcher.complete('ro'),
      node.searcher.linkInfo(web.seeds[1]),
      node.searcher.page(pages[0].url).catch((error) => expect(error.code).toBe('not-found')),
      node.crawling.why(web.seeds[1]),
      node.crawling.job(job.id),
      node.observer.status(),
    ]);
    return answers.flatMap(({ results }) => results);
  };
  for (const node of swarm.nodes.slice(0, 2)) await swarm.run(use(node));
  // Nothing here makes replicas' vectors differ, so repair's requests are sent by hand. A node that is no holder refuses them.
  const [{ rpc }, embedder, ids] = [swarm.nodes[1].swarm, idOf(swarm.nodes[0]), pages.map(({ url }) => pageId(url))];
  await swarm.run(
    Promise.allSettled([rpc.call(embedder, LIST_VECTORS, { from: ids[0] }), rpc.call(embedder, GET_VECTORS, { ids })]),
  );
  const uninstalled = TINY_MODELS['cross-encoder'].pin.files['model.safetensors'];
  await expect(swarm.run(fetchFromMembers(swarm.nodes[1].swarm, uninstalled).next())).rejects.toThrow('no member');
  await swarm.run(swarm.nodes[0].crawling.remove({ urls: ['http://site1.test/p4', 'http://site2.test/p4'] }));
  await swarm.settle();
  swarm.network.tap = undefined;
  return { swarm, random, methods, samples, faults, garbling, use, web, pages };
}

describe.each(SHAPES)('%o', (shape) => {
  test('no request, from a stranger or a member, and no gossip is a fault of the node', async () => {
    const { swarm, random, methods, samples, faults } = await busySwarm(shape);
    const [victim, member] = swarm.nodes;
    const { id } = victim.swarm.manifest;
    const shown = async () => (await swarm.run(urls(victim, 'rook', { limit: 100 }))).sort();
    const before = await shown();
    expect(before.length).toBeGreaterThan(10);
    // Nearly every method starts from real requests. The others start from an empty one.
    expect([...methods.keys()].filter((method) => !samples.has(method)).length).toBeLessThan(methods.size / 4);

    const stranger = swarm.network.join('stranger');
    const flood = async (from: typeof stranger) => {
      for (const method of methods.values()) {
        const head = Buffer.alloc(5, method.id);
        head.writeUInt32BE(digestOf(id) % 2 ** 32, 1);
        const sent = Array.from({ length: CASES_PER_METHOD }, () => {
          const body = mangle(random, method.request, pick(random, samples.get(method.id) ?? [head]).subarray(5));
          return from.request(idOf(victim), Buffer.concat([head, body]), new AbortController().signal);
        });
        await swarm.run(Promise.allSettled(sent));
      }
    };
    await flood(stranger);
    for (const [topic, codec] of [
      [`rookery/${id}/members`, RosterRecords],
      [`rookery/${id}/jobs`, Signed],
    ] as const) {
      for (let i = 0; i < 100; i++)
        stranger.publish(topic, mangle<object>(random, codec, pick(random, samples.get(topic)!)));
    }
    await swarm.settle();
    expect(await shown()).toEqual(before);

    await flood(member.world.transport);
    await swarm.run(sleep(swarm.clock, 20_000));
    expect(faults).toEqual([]);
  });

  test('no answer is a fault of the node, or puts a false URL or title in its results', async () => {
    const { swarm, random, faults, garbling, use, web, pages } = await busySwarm(shape);
    const [honest, , liar] = swarm.nodes;
    const titles = new Map(pages.map(({ url, title }) => [url, title]));
    for (const url of web.pages.keys()) titles.set(url, '');
    Object.assign(garbling, { peer: idOf(liar), share: 0.3 });
    const joiner = await swarm.add();
    for (let round = 0; round < 8; round++) {
      for (const member of swarm.nodes) member.swarm.rpc.health.clearDistrust(idOf(liar));
      const node = round % 2 === 0 ? honest : joiner;
      node.swarm.rpc.health.penalty = (peer) => Number(peer !== idOf(liar));
      const links = [{ url: pick(random, pages).url, text: 'rook', endorsed: true }];
      void publish(honest, [{ ...pick(random, pages), links }]);
      const results = await swarm.run(use(node));
      expect(results.length).toBeGreaterThan(0);
      expect(results.filter(({ url, title }) => titles.get(url) !== title)).toEqual([]);
    }
    expect(garbling.count).toBeGreaterThan(50);
    expect(faults).toEqual([]);
  });
});

test('nonsense under a good signature is no fault of the node', async () => {
  const { swarm, random, samples, faults, use } = await busySwarm({ layout: 'ifg' });
  const { id } = swarm.nodes[0].swarm.manifest;
  const stranger = swarm.network.join('stranger');
  const rpc = new Rpc(stranger, swarm.clock, id, () => {});
  const recordSigner = new RecordSigner(cheapSigner('stranger'), id);

  const model = page('', 'rook raven', {
    date: 1e12,
    headings: ['rook'],
    images: [{ url: 'http://img.test/a.png', alt: 'rook', caption: 'rook' }],
    links: [{ url: 'http://site0.test/', text: 'rook', endorsed: true }],
  });
  const records = Array.from({ length: 150 }, (_, i) => {
    const text = Buffer.from(model.text);
    const extras = i % 2 === 0 ? mangle(random, PageExtras, PageExtras.encode(model)) : PageExtras.encode(model);
    const chunks = [deflateRawSync(Buffer.concat([text, extras]))];
    const content = PageContent.encode({
      ...model,
      blocks: undefined,
      unquotable: undefined,
      rest: undefined,
      textBytes: text.length,
      chunks,
    });
    const body = {
      content: Uint8Array.from(i % 2 === 0 ? content : mangle(random, PageContent, content)),
      links: deflateRawSync(mangle(random, PageLinks, PageLinks.encode(model))),
    };
    const header = { url: `http://odd${i}.test/`, counter: 1, kind: RecordKind.page, title: 'rook', target: '' };
    return signRecord(recordSigner, { ...header, hash: hashBody(body), time: 2 ** 52, imported: false }, body);
  });
  for (const node of swarm.nodes)
    await swarm.run(rpc.call(idOf(node), WRITE_RECORDS, { records, profiles: [], ranks: [] }));

  const job = JobRecord.decode(Signed.decode(samples.get(`rookery/${id}/jobs`)![0]).payload);
  const client = MemberRecord.encode({ sequence: 1, boot: 1, addresses: ['/sim/p2p/nobody'] });
  for (let i = 0; i < 100; i++) {
    const record = JobRecord.encode({ ...job, key: `${i}`, depth: 2, include: ['a*'], keep: ['p'] });
    stranger.publish(`rookery/${id}/jobs`, Signed.encode(recordSigner.sign('job', mangle(random, JobRecord, record))));
    const member = new RecordSigner(cheapSigner(`stranger${i % 5}`), id).sign(
      'member',
      mangle(random, MemberRecord, client),
    );
    stranger.publish(`rookery/${id}/members`, RosterRecords.encode({ members: [member], absences: [] }));
  }
  await swarm.run(sleep(swarm.clock, 30_000));
  for (const node of swarm.nodes.slice(0, 2)) {
    expect((await swarm.run(use(node))).length).toBeGreaterThan(10);
    await swarm.run(node.crawling.jobs());
    await swarm.run(node.observer.peers());
    const { results } = await swarm.run(node.searcher.search({ query: 'rook sort:date', limit: 100, verify: true }));
    expect(results.length).toBeGreaterThan(30);
  }
  expect(swarm.nodes.filter((node) => swarm.nodes[0].swarm.rpc.health.isDistrusted(idOf(node))).length).toBe(0);
  expect(faults).toEqual([]);
});

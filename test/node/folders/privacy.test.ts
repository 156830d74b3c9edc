import { join } from 'node:path';
import { expect, test } from 'vitest';
import { pageId } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { checkRecord } from '../../../node/pages/entry.js';
import { fileUrlOf } from '../../../node/runtime/file-url.js';
import type { World } from '../../../node/runtime/world.js';
import { VIEWS } from '../../../node/search/coordinator/answer.js';
import { Part, type Transport } from '../../../protocol/mod.js';
import { serveApi } from '../../support/api.js';
import { page, publish } from '../../support/corpus.js';
import { settle, startTestNode } from '../../support/swarm.js';
import { tinyRunner } from '../../support/tiny-model.js';
import { serveEngine } from '../sources/support.js';
import { expectFound, folderOf, follow, following, write } from './support.js';

/** Every word and name of the files holds this, so one pattern finds any of them, stemmed or not. */
const SECRET = /qzvxk|rookery-files|shelf/i;
const TEXT = 'walnut car qzvxklantern qzvxklantern walnutqzvxk walnuts walnutty --qzvxkforce json.qzvxkdumps';
const FILES = {
  'qzvxkdiary/qzvxkmonday.md': `# Qzvxktitle\n\n${TEXT} [qzvxkanchor](https://site0.example/0) [b](https://qzvxkhost.example/qzvxkpath)`,
  'qzvxksaved.html': `<title>qzvxkhead</title><p>${TEXT} <img src="https://qzvxkhost.example/a.png" alt="walnut qzvxkpicture">`,
  ...Object.fromEntries(Array.from({ length: 60 }, (_, i) => [`qzvxk${i}.txt`, `${TEXT} qzvxkword${i}`])),
};
const PAGES = Array.from({ length: 60 }, (_, i) =>
  page(`https://site${i % 6}.example/${i}`, `walnut car json tree ${i} n${i}`),
);
const QUERIES = [
  'walnut',
  'automobile',
  'wal*',
  'walnutz',
  '~car walnut',
  'walnut -tree',
  '"walnut car" sort:date',
  'walnut filetype:md',
  'related:site0.example/0',
  'link:site0.example/0',
];

/** Records all that a node hands to its transport: requests, answers, gossip and the admission protocol. */
function recording(transport: Transport, sent: Uint8Array[]): Transport {
  const record = (bytes: Uint8Array) => (sent.push(bytes.slice()), bytes);
  const overriding = <T extends object>(target: T, changes: Partial<T>): T =>
    new Proxy(target, {
      get(_, name) {
        const value: unknown = Reflect.get(name in changes ? changes : target, name);
        return typeof value === 'function' ? value.bind(target) : value;
      },
    });
  const calls = (real: Pick<Transport, 'request' | 'serve'>): Pick<Transport, 'request' | 'serve'> => ({
    request: (peer, bytes, signal) => real.request(peer, record(bytes), signal),
    serve: (handler) => real.serve(async (from, bytes) => record(await handler(from, bytes))),
  });
  return overriding(transport, {
    ...calls(transport),
    gate: overriding(transport.gate, calls(transport.gate)),
    publish: (topic, bytes) => transport.publish(topic, record(bytes)),
  });
}

/** A request names a page by its id, as a varint or a double. */
function spellingsOf(id: number): Buffer[] {
  const varint: number[] = [];
  for (let rest = id; rest > 0; rest = Math.floor(rest / 128)) varint.push((rest % 128) + (rest >= 128 ? 128 : 0));
  return [
    Buffer.from(varint),
    Buffer.from(Float64Array.of(id).buffer),
    Buffer.from(BigUint64Array.of(BigInt(id)).buffer),
  ];
}

async function searchAllWays(node: Node, operator: boolean): Promise<unknown[]> {
  const answers: unknown[] = [];
  for (const query of QUERIES) answers.push(await node.metasearch.search({ query, private: operator, explain: true }));
  for (const view of VIEWS)
    answers.push(await node.metasearch.search({ query: 'walnut', private: operator, view, verify: true }));
  answers.push(await node.metasearch.search({ query: 'walnut', private: operator, view: 'topics', topic: 1 }));
  answers.push(await node.metasearch.search({ query: 'car wal', private: operator, typing: true, sections: 3 }));
  for (const text of ['wal', 'json.q', 'qz']) answers.push(await node.searcher.complete(text, { private: operator }));
  return answers;
}

test.each(['ifl', 'ifg'] as const)(
  'in a swarm of three (%s), no byte that leaves holds a word or path of a file',
  async (layout) => {
    const sent: Uint8Array[] = [];
    const withModel = async () => {
      const { models } = await tinyRunner(['embedder']);
      return (world: World): World => ({ ...world, models });
    };
    const model = await withModel();
    const shape = { layout, replicas: 2, routing: layout === 'ifl' };
    const node = await startTestNode({
      shape,
      world: (world) => ({ ...model(world), transport: recording(world.transport, sent) }),
    });
    const folder = folderOf(FILES);
    await follow(node, folder);
    const peers = [
      await startTestNode({ bootstrap: [node.address], world: await withModel() }),
      await startTestNode({ bootstrap: [node.address] }),
    ];
    await settle(node);
    await publish(node, PAGES);
    write(folder, { 'qzvxknew.txt': 'hazel qzvxkfresh' });
    await expectFound(node, folder, ['qzvxknew.txt'], '+hazel filetype:txt');
    await settle(node);
    await expect.poll(async () => (await node.observer.status()).meaning.private.done, { timeout: 60_000 }).toBe(63);

    await node.clicks.history.setLearning(true);
    await node.clicks.record({ query: 'walnut', url: PAGES[0].url, position: 2 });
    expect(JSON.stringify(await searchAllWays(node, true))).toMatch(SECRET);
    // Only the files have the corrected word, and the node offers it without searching for it.
    expect((await node.metasearch.search({ query: 'wallnutty', private: true })).suggestion).toBe('walnutty');
    const { client } = await serveApi(node);
    const file = join(folder, 'qzvxkdiary/qzvxkmonday.md');
    for (const query of [`qzvxklantern site:${folder}`, `related:${fileUrlOf(file)}`, file, fileUrlOf(file)]) {
      const { results, coverage } = await client.search({ query, verify: true });
      expect([results.length > 0, coverage.answered]).toEqual([true, 256]);
    }
    for (const query of [`walnut -site:${folder}/qzvxkdiary`, `cannot open "${folder}"`])
      await client.search({ query });
    expect(await client.why(file)).toMatchObject({ indexed: true, private: true });
    expect(await client.get('/page', { url: fileUrlOf(file) })).toMatchObject({ title: 'Qzvxktitle' });
    await expect(client.get('/page', { url: fileUrlOf(`${file}.txt`) })).rejects.toThrow('no stored copy');
    expect((await client.post('/doctor', {})).findings).toEqual([]);
    for (const asker of [node, ...peers]) expect(JSON.stringify(await searchAllWays(asker, false))).not.toMatch(SECRET);
    // Even a caller that asks to share a file's page cannot, and a peer would refuse its record.
    await publish(node, [page(fileUrlOf(file), 'qzvxkforced')]);
    expect(
      checkRecord(node.swarm.recordSigner, node.own.pages.bytes(pageId(fileUrlOf(file)), Part.record)!),
    ).toBeUndefined();
    await node.folders.remove(folder);
    await settle(node);

    const bytes = Buffer.concat(sent);
    const holds = (url: string) => spellingsOf(pageId(url)).some((id) => bytes.includes(id));
    // The capture does see the words, addresses and ids of shared pages.
    expect([bytes.includes('walnut'), bytes.includes('site0.example'), holds(PAGES[0].url)]).toEqual([
      true,
      true,
      true,
    ]);
    expect(SECRET.exec(bytes.toString('latin1'))?.[0]).toBeUndefined();
    expect(bytes.toString('latin1')).not.toMatch(/walnutq|walnutty|file:\/\//);
    expect(Object.keys(FILES).filter((name) => holds(fileUrlOf(join(folder, name))))).toEqual([]);
    // A record's text is compressed, but never travels without its address, and no peer has stored one.
    for (const peer of peers)
      for await (const { header } of peer.shared.pages.records()) expect(header.url).toMatch(/^https:\/\/site/);
  },
);

test('a visitor and a source get nothing of a file', async () => {
  const { node, folder } = await following(FILES);
  await publish(node, PAGES);
  await settle(node);
  const { url, client } = await serveApi(node);
  const file = encodeURIComponent(fileUrlOf(join(folder, 'qzvxksaved.html')));
  const paths = [
    ...QUERIES.flatMap((query) =>
      ['/?q=', '/api/v1/search?explain=1&q=', '/yacysearch.json?query='].map(
        (path) => path + encodeURIComponent(query),
      ),
    ),
    '/complete?q=qz',
    '/api/v1/suggest?q=walnut',
    '/suggest.json?query=qz',
    '/api/v1/status',
    '/metrics',
    '/operator',
    '/api/v1/folders',
    '/api/v1/search?q=site:file:///',
    '/api/v1/search?q=walnut&view=images',
    ...['/copy', '/api/v1/page', '/api/v1/why', '/operator/file'].map((path) => `${path}?url=${file}`),
  ];
  for (const path of paths) expect(await (await fetch(url + path)).text(), path).not.toMatch(SECRET);
  expect(await (await fetch(`${url}/api/v1/status`)).json()).not.toHaveProperty('folders');
  for (const path of ['/folders', '/folders/remove']) {
    expect(
      (await fetch(`${url}/api/v1${path}`, { method: 'POST', body: JSON.stringify({ path: folder }) })).status,
    ).toBe(401);
  }
  expect((await client.status()).folders).toMatchObject([{ path: folder, pages: 62 }]);

  const engine = await serveEngine();
  await client.post('/sources', { url: engine.origin });
  for (const query of ['hazel', 'walnutz', `walnut site:${folder}`, `open ${folder}/qzvxk1.txt`])
    await client.search({ query, sources: true });
  const asked = JSON.stringify(engine.log);
  expect(asked).toContain('hazel');
  expect(asked).not.toMatch(SECRET);
});

import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import type { Node } from '../../../node/assembly/node.js';
import { ClickHistory } from '../../../node/clicks/click-history.js';
import { openStore } from '../../../node/storage/level-store.js';
import { systemClock } from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { AS_OPERATOR, serveApi } from '../../support/api.js';
import { page, publish, randomWords } from '../../support/corpus.js';
import { settle, startSwarm, startTestNode } from '../../support/swarm.js';

async function fill(node: Node): Promise<void> {
  const random = seededRandom(7);
  const text = () => `walnut trees ${randomWords(random, 20 + Math.floor(random() * 20))}`;
  await publish(
    node,
    Array.from({ length: 70 }, (_, i) => page(`http://host${i}.test/`, text())),
  );
  await settle(node);
}

async function order(node: Node, query: string, more: object = {}): Promise<string[]> {
  return (await node.metasearch.search({ query, private: true, ...more })).results.map(({ url }) => url);
}

test.each(['ifl', 'ifg'] as const)(
  "in an %s swarm, clicks change the operator's like queries alone",
  async (layout) => {
    const [node, peer] = await startSwarm(2, { shape: { layout } });
    await fill(node);
    const { client, url } = await serveApi(node);
    const query = 'walnut tree';
    const before = await order(node, query, { limit: 70 });
    const others = ['walnut', 'walnut rook', 'walnut -tree', 'walnut tree sort:date'];
    const unchanged = () => Promise.all(others.map((other) => order(node, other)));
    const othersBefore = await unchanged();
    const click = { query, url: before[7] };
    await expect(client.post('/clicks', click)).rejects.toMatchObject({ code: 'not-learning' });
    await client.post('/clicks/learning', { learning: true });
    await expect(client.withoutToken().post('/clicks', click)).rejects.toMatchObject({ code: 'unauthorized' });
    await expect(client.withoutToken().get('/clicks')).rejects.toMatchObject({ code: 'unauthorized' });

    // One click far down says more than two on the first result.
    for (let i = 0; i < 2; i++) await client.post('/clicks', { query, url: before[0] });
    expect(await client.post('/clicks', click)).toEqual({ position: 8 });
    const [first] = (await client.search({ query: 'the Trees walnut', explain: true })).results;
    expect(first).toMatchObject({ url: before[7], chosen: true });
    const parts = [...first.explain!.words, ...first.explain!.adjustments];
    expect(parts.at(-1)).toMatchObject({ name: 'your clicks' });
    expect(parts.reduce((sum, { score }) => sum + score, 0)).toBeCloseTo(first.score, 2);

    const after = await order(node, query, { limit: 70 });
    expect(after).toEqual([before[7], ...before.toSpliced(7, 1)]);
    expect(await order(node, query, { offset: 45 })).toEqual(after.slice(45, 55));
    expect(await unchanged()).toEqual(othersBefore);
    expect(await order(peer, query, { limit: 70 })).toEqual(before);
    expect(await order(node, query, { limit: 70, private: false })).toEqual(before);
    expect(await (await fetch(`${url}/?q=${query}`)).text()).not.toMatch(/data-click|operator\/open|chosen/);

    await client.post('/clicks/learning', { learning: false });
    expect(await order(node, query, { limit: 70 })).toEqual(before);
    expect(await client.post('/clicks/erase', { url: before[0] })).toEqual({ erased: 2 });
    expect(await client.get('/clicks')).toMatchObject({ learning: false, clicks: [{ ...click, position: 8 }] });
  },
);

test('the history outlives a restart, is in no backup, and no link adds to it', async () => {
  const node = await startTestNode();
  const { client, url } = await serveApi(node);
  await client.post('/clicks/learning', { learning: true });
  await client.post('/clicks', { query: 'zymurgy', url: 'http://a.test/', position: 3 });
  expect((await buffer(client.download('/backup'))).includes('zymurgy')).toBe(false);
  const fields = 'query=planted&url=http://b.test/&position=9';
  for (const init of [{}, AS_OPERATOR]) {
    expect((await fetch(`${url}/operator/open?${fields}`, { ...init, redirect: 'manual' })).status).not.toBe(303);
    expect((await fetch(`${url}/operator/click`, { ...init, method: 'POST', body: fields })).status).toBe(401);
  }
  const { history } = (await node.restart()).clicks;
  expect([history.learning, history.all()]).toMatchObject([true, [{ query: 'zymurgy' }]]);
});

test("erased clicks leave the store's files", async () => {
  const folder = await mkdtemp(join(tmpdir(), 'rookery-'));
  const store = await openStore(folder);
  onTestFinished(() => store.close().then(() => rm(folder, { recursive: true })));
  const isOnDisk = async () => {
    const entries = await readdir(folder, { recursive: true, withFileTypes: true });
    const files = entries
      .filter((entry) => entry.isFile())
      .map(({ parentPath, name }) => readFile(join(parentPath, name)));
    return Buffer.concat(await Promise.all(files)).includes('zymurgy');
  };
  const history = await ClickHistory.open({ clock: systemClock, store });
  await history.setLearning(true);
  await history.record({ query: 'zymurgy', url: 'http://a.test/', position: 1 });
  expect(await isOnDisk()).toBe(true);
  expect(await history.erase({})).toBe(1);
  expect(await isOnDisk()).toBe(false);
});

import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { readBackup, type Row, writeBackup } from '../../../node/admin/backup/backup-format.js';
import { mergeBackup } from '../../../node/admin/backup/merge-backup.js';
import type { Node } from '../../../node/assembly/node.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, urls } from '../../support/corpus.js';
import { contents, shared } from '../crawling/support.js';
import { memoryStore, problems } from './support.js';

const titled = (name: string, title = name) => page(`http://a.test/${name}`, `about ${title}`, { title });
const backupOf = (node: Node) => buffer(writeBackup(node.world.store.iterator()));
const rowsOf = (...chunks: Buffer[]) => readBackup(Readable.from(chunks));

async function read(...chunks: Buffer[]) {
  const rows: Row[] = [];
  for await (const row of rowsOf(...chunks)) rows.push(row);
  return rows;
}

async function merge(swarm: SimSwarm, node: Node, backup: Buffer) {
  const rows = await read(backup);
  const counts = await swarm.run(
    mergeBackup(
      node,
      (async function* () {
        yield* rows;
      })(),
    ),
  );
  await swarm.settle();
  return counts;
}

test('a backup is read back however it is split, and refused if any byte is changed, missing or added', async () => {
  const rows = [
    ['a', 'first'],
    ['bb', ''],
  ].map((row) => row.map((text) => Buffer.from(text)));
  const whole = await buffer(writeBackup(Readable.from(rows)));
  for (let at = 0; at < whole.length; at++) {
    expect(await read(whole.subarray(0, at), whole.subarray(at))).toEqual(rows);
    for (const bad of [
      whole.subarray(0, at),
      Buffer.from(whole.with(at, whole[at] ^ 0x81)),
      Buffer.concat([whole, Buffer.of(at)]),
    ]) {
      await expect(read(bad)).rejects.toMatchObject({ code: 'bad-backup' });
    }
  }
  await expect(read(Buffer.from('rookery backup 9\n'))).rejects.toMatchObject({ code: 'newer-format' });
});

test('an earlier backup undoes no later write, and a later one brings a swarm up to date', async () => {
  const swarm = await SimSwarm.of(1);
  const [node] = swarm.nodes;
  await swarm.run(
    publish(
      node,
      ['same', 'changed', 'removed'].map((name) => titled(name)),
    ),
  );
  await swarm.run(publish(node, [titled('diary')], 'private'));
  const early = await backupOf(node);
  await swarm.run(publish(node, [titled('changed', 'anew'), titled('added')]));
  await swarm.run(publish(node, [titled('diary', 'more'), titled('note')], 'private'));
  await swarm.run(node.publisher.publish([{ kind: 'removed', url: 'http://a.test/removed' }], 'shared').then(() => {}));
  await swarm.settle();
  const latest = await contents(node.shared, node.own);
  expect(await merge(swarm, node, early)).toEqual({ restored: 0, private: 0, kept: 4, failed: 0 });
  expect(await contents(node.shared, node.own)).toEqual(latest);

  const late = await backupOf(node);
  const store = memoryStore();
  await store.batch((await read(early)).map(([key, value]) => ({ type: 'put', key, value })));
  const { self } = node.swarm;
  const past = new SimSwarm({ world: (world) => (world.signer.id === self ? { ...world, store } : world) });
  const [old, other] = [await past.start(self), await past.add()];
  await past.settle();
  expect(await merge(past, old, late)).toEqual({ restored: 4, private: 2, kept: 1, failed: 0 });
  expect(await contents(old.shared, old.own)).toEqual(latest);
  expect(await shared(other)).toEqual(await shared(node));
  expect(await past.run(problems(old))).toEqual([]);
});

test.each([
  [1, ['http://a.test/walnut']],
  [2, []],
])("another swarm's pages come to a swarm of %i, shared only if nobody else is there", async (size, visible) => {
  const origin = await SimSwarm.of(1);
  await origin.run(publish(origin.nodes[0], [titled('walnut'), titled('mine', 'theirs')]));
  await origin.run(publish(origin.nodes[0], [titled('diary')], 'private'));
  const swarm = await SimSwarm.of(size, { seed: 2 });
  const [node] = swarm.nodes;
  await swarm.run(publish(node, [titled('mine')]));

  const counts = await merge(swarm, node, await backupOf(origin.nodes[0]));
  expect(counts).toEqual({ restored: 2, private: size, kept: 1, failed: 0 });
  expect(Object.values(await contents(node.shared, node.own)).sort()).toEqual(['diary', 'mine', 'walnut']);
  expect(await swarm.run(urls(node, 'walnut OR diary'))).toEqual(visible);
  expect(await swarm.run(problems(node))).toEqual([]);
});

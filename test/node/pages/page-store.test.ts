import { MemoryLevel } from 'memory-level';
import { expect, test } from 'vitest';
import { firstId } from '../../../index/mod.js';
import { derivedEntry } from '../../../node/pages/entry.js';
import { PageStore } from '../../../node/pages/page-store.js';
import type { Store } from '../../../node/runtime/world.js';
import { LinkRank, Part } from '../../../protocol/mod.js';

const PARTITION = 3;
const id = firstId(PARTITION) + 1;
const rankEntry = (counter: number, rank: number) =>
  derivedEntry(Part.rank, { id, counter }, LinkRank.encode({ id, counter, rank }));

test('a rank that was read before follows a write and a drop', async () => {
  const store = new MemoryLevel({ keyEncoding: 'buffer', valueEncoding: 'buffer' });
  const pages = await PageStore.open(store as unknown as Store);
  expect(pages.rank(id)).toBe(0);
  await pages.write([rankEntry(1, 500)]);
  expect(pages.rank(id)).toBe(500);
  await pages.write([rankEntry(2, 70)]);
  expect(pages.rank(id)).toBe(70);
  await pages.drop(PARTITION, () => true);
  expect(pages.rank(id)).toBe(0);
});

import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { MemoryLevel } from 'memory-level';
import { expect, test } from 'vitest';
import { INDEX_FORMAT_VERSION, readCommit } from '../../../index/store/segments/commit.js';
import { PartitionSet } from '../../../index/model/partition.js';
import { ANY_STEMMER } from '../../../index/model/query.js';
import { chunkKey, COMMIT_KEY } from '../../../index/store/segments/keys.js';
import { openPageIndex, packPage, type IndexStore, type PageIndex } from '../../../index/store/mod.js';
import * as random from './arbitraries.js';
import { expectPageAnswers } from './expectations.js';
import { analyse, countAnchors, type Page, pageOf, Reference } from './reference.js';
import { failing, levelStores, storedBytes } from './stores.js';

const newStore = levelStores();
const { ALL } = PartitionSet;
const { idOf } = random;
const CHECKPOINT = Uint8Array.of(1);
const packed = (page: Page) => packPage(analyse(page));
const oak = pageOf({ body: ['oak'] });
const frequency = (index: PageIndex, text: string) =>
  index.statistics(ALL, [{ text, stemmers: ANY_STEMMER }]).frequencies[0];

/** Pages with so many terms that a merge takes several turns of the event loop. */
const PAGES = 36;
const large = fc.sample(random.page, PAGES).map((page, n) => ({
  ...page,
  filters: Array.from({ length: 200 }, (_, i) => `filter:${n}:${i}`),
}));
const analysed = large.map(packed);
const questions = fc.sample(random.question(PAGES), 4);

/** Ends with the flush that makes a merge due. */
async function fill(index: PageIndex) {
  const reference = new Reference();
  for (let n = 0; n < PAGES; n++) {
    index.put(idOf(n), analysed[n]);
    reference.pages.set(idOf(n), large[n]);
    if (n % 6 === 5) await index.flush(CHECKPOINT);
  }
  return reference;
}

const segmentsIn = async (store: IndexStore) =>
  new Set((await store.keys({ lt: COMMIT_KEY }).all()).map((key) => key.readUInt32BE())).size;

test('a crash at any write of a merge loses nothing and leaves nothing behind', async () => {
  let crashes = 0;
  for (let finished = false; !finished; crashes++) {
    const store = newStore();
    const { view, power } = failing(store);
    const index = await openPageIndex(view);
    const reference = await fill(index);
    power.writesLeft = crashes;
    index.removePartitions(ALL);
    finished = await index.merged().then(
      () => true,
      () => false,
    );
    await index.close();

    const reopened = await openPageIndex(store);
    expect([1, 6]).toContain(await segmentsIn(store));
    await reopened.merged();
    expect(await segmentsIn(store)).toBe(1);
    for (const question of questions) expectPageAnswers(reopened, reference, question);
  }
  expect(crashes).toBeGreaterThan(8);
});

test('changes and flushes go on during a merge, even in a store that never yields', async () => {
  const store = new MemoryLevel<Buffer, Buffer>({ keyEncoding: 'buffer', valueEncoding: 'buffer' });
  const index = await openPageIndex(store);
  const reference = await fill(index);
  const merge = { running: true };
  const merged = index.merged().then(() => (merge.running = false));
  let turns = 0;
  for (; merge.running; turns++) {
    index.remove(idOf(turns));
    reference.remove(idOf(turns));
    index.putAnchors(idOf(20 + turns), countAnchors(['a', 'b']));
    reference.anchors.set(idOf(20 + turns), ['a', 'b']);
    await index.flush(CHECKPOINT);
    expectPageAnswers(index, reference, questions[turns % questions.length]);
    await setImmediate();
  }
  await merged;
  expect(turns).toBeGreaterThan(1);
  await index.close();
  const reopened = await openPageIndex(store);
  for (const question of questions) expectPageAnswers(reopened, reference, question);
});

test('a merge waits while it is told to give way, and a flush does not', async () => {
  let resume = () => {};
  const paused = new Promise<void>((resolve) => (resume = resolve));
  const store = newStore();
  const index = await openPageIndex(store, { giveWay: () => paused });
  await fill(index);
  for (let turn = 0; turn < 200; turn++) await setImmediate();
  expect(await Promise.race([index.merged(), setImmediate('waiting')])).toBe('waiting');
  resume();
  await index.merged();
  expect(await segmentsIn(store)).toBeLessThan(6);
});

test('small segments are merged beside a large merge that has not ended', async () => {
  let resume = () => {};
  const paused = new Promise<void>((resolve) => (resume = resolve));
  const store = newStore();
  let steps = 0;
  const index = await openPageIndex(store, { giveWay: () => (steps++ === 0 ? paused : undefined) });
  const reference = await fill(index);
  const added = 6;
  for (let n = PAGES; n < PAGES + added; n++) {
    index.put(idOf(n), packed(oak));
    reference.pages.set(idOf(n), oak);
    await index.flush(CHECKPOINT);
  }
  // The six large segments stay, with one made of the small ones.
  await expect.poll(async () => (await readCommit(store))!.segments.length).toBe(7);
  resume();
  await index.merged();
  expect((await readCommit(store))!.segments).toHaveLength(2);
  await index.close();
  expect((await openPageIndex(store)).ids(ALL)).toEqual([...reference.pages.keys()].sort((a, b) => a - b));
});

test('closing abandons a merge, and refuses later flushes', async () => {
  const store = newStore();
  const index = await openPageIndex(store);
  await fill(index);
  await index.close();
  expect(await segmentsIn(store)).toBe(6);
  await expect(index.flush(CHECKPOINT)).rejects.toMatchObject({ code: 'INDEX_CLOSED' });
});

test('a scan visits each posting once, though a merge replaces the segments meanwhile', async () => {
  const index = await openPageIndex(newStore());
  const reference = await fill(index);
  const visited: string[] = [];
  const averages = [4, 4, 4, 4, 4, 4];
  await Promise.all([index.merged(), index.scan(ALL, averages, (...posting) => visited.push(posting.join(' ')))]);
  expect(visited.sort()).toEqual(reference.postings(ALL, averages).sort());
});

test('the changes of a flush that failed are stored by the next', async () => {
  const store = newStore();
  const { view, power } = failing(store);
  const index = await openPageIndex(view);
  index.put(1, packed(oak));
  power.writesLeft = 1;
  await expect(index.flush(CHECKPOINT)).rejects.toThrow('the disk has gone');
  power.writesLeft = Infinity;
  index.put(2, packed(oak));
  await index.flush(Uint8Array.of(2));
  const reopened = await openPageIndex(store);
  expect(reopened.checkpoint).toEqual(Uint8Array.of(2));
  expect(frequency(reopened, 'oak')).toBe(2);
});

test('what a failed flush or merge wrote is erased by the next flush', async () => {
  const store = newStore();
  const { view, power } = failing(store);
  const index = await openPageIndex(view);
  for (let writes = 1; writes <= 2; writes++) {
    index.put(1, packed(oak));
    index.putAnchors(1, countAnchors(['oak']));
    power.writesLeft = writes;
    await expect(index.flush(CHECKPOINT)).rejects.toThrow('the disk has gone');
  }
  power.writesLeft = Infinity;
  await index.flush(CHECKPOINT);
  expect(await segmentsIn(store)).toBe(2);

  for (let writes = 0, finished = false; !finished; writes++) {
    const other = newStore();
    const disk = failing(other);
    const merging = await openPageIndex(disk.view);
    for (let n = 0; n < 6; n++) {
      merging.put(n, packed(oak));
      // The last flush takes two writes, and makes a merge due.
      if (n === 5) disk.power.writesLeft = 2 + writes;
      await merging.flush(CHECKPOINT);
    }
    finished = await merging.merged().then(
      () => true,
      () => false,
    );
    disk.power.writesLeft = Infinity;
    await merging.flush(CHECKPOINT);
    await merging.merged();
    expect(await segmentsIn(other)).toBe(1);
    expect(frequency(await openPageIndex(other), 'oak')).toBe(6);
  }
});

test('an index that has reached the most segments refuses pages, and merges its way back', async () => {
  let resume = () => {};
  const paused = new Promise<void>((resolve) => (resume = resolve));
  const store = new MemoryLevel<Buffer, Buffer>({ keyEncoding: 'buffer', valueEncoding: 'buffer' });
  const index = await openPageIndex(store, { giveWay: () => paused });
  await fill(index);
  const added = 1023 - 6;
  for (let n = 0; n < added; n++) {
    index.put(idOf(PAGES + n), packed(oak));
    await index.flush(CHECKPOINT);
  }
  expect(() => index.put(idOf(PAGES + added), packed(oak))).toThrow('at most 1023 segments');
  resume();
  await index.merged();
  index.put(idOf(PAGES + added), packed(oak));
  await index.flush(CHECKPOINT);
  await index.close();
  expect((await openPageIndex(store)).ids(ALL)).toHaveLength(PAGES + added + 1);
});

test('paused statistics and vocabulary do not count pages that join the buffer meanwhile', async () => {
  const index = await openPageIndex(newStore());
  const pages = Array.from({ length: 80 }, (_, n) =>
    analyse(pageOf({ body: Array.from({ length: 50 }, (_word, i) => `w${n}x${i}`) })),
  );
  const putAll = (first: number) => pages.forEach((page, n) => index.put(first + n, packPage(page)));
  const terms = pages.flatMap((page) => page.terms.map((text) => ({ text, stemmers: ANY_STEMMER })));
  putAll(0);
  const statistics = index.shard.statistics(ALL, terms);
  const vocabulary = index.shard.vocabulary(ALL, { prefix: 'w' }, terms.length);
  putAll(pages.length);
  expect(new Set((await statistics).frequencies)).toEqual(new Set([1]));
  expect(new Set((await vocabulary).map((entry) => entry.pages))).toEqual(new Set([1]));
});

test('many small flushes leave few segments, and removed pages give their space back', async () => {
  const store = newStore();
  const index = await openPageIndex(store);
  for (let n = 0; n < 60; n++) {
    index.put(n, packed(oak));
    await index.flush(CHECKPOINT);
  }
  await index.merged();
  expect(await segmentsIn(store)).toBeLessThan(6);
  expect(frequency(index, 'oak')).toBe(60);
  index.removePartitions(ALL);
  await index.flush(CHECKPOINT);
  await index.merged();
  expect(await storedBytes(store)).toBeLessThan(10);
});

test('the index is full at its bound, and no longer once a flush has begun', async () => {
  const index = await openPageIndex(newStore(), { bufferBytes: 5000 });
  index.put(1, packed(oak));
  expect(index.full).toBe(false);
  index.put(2, analysed[0]);
  expect(index.full).toBe(true);
  const flushed = index.flush(CHECKPOINT);
  expect(index.full).toBe(false);
  await flushed;
});

test('long pages keep their positions across blocks and chunks', async () => {
  const index = await openPageIndex(newStore(), { cacheBytes: 0 });
  const reference = new Reference();
  for (const [n, body] of fc.sample(fc.array(random.word, { maxLength: 4000, size: 'max' }), PAGES).entries()) {
    index.put(idOf(n), packed(pageOf({ body })));
    reference.pages.set(idOf(n), pageOf({ body }));
    if (n % 6 === 5) await index.flush(CHECKPOINT);
  }
  await index.merged();
  const ids = reference.ids(ALL).filter((_, i) => i % 3 > 0);
  const words = random.WORDS.map((text) => [{ text, stemmers: ANY_STEMMER }]);
  expect(index.evidence(ids, words)).toEqual(ids.map((id) => reference.evidence(id, words)));
});

test('a newer format and a missing chunk are reported by name', async () => {
  const store = newStore();
  const index = await openPageIndex(store);
  index.put(1, packed(oak));
  await index.flush(CHECKPOINT);
  const [first] = await store.keys({ limit: 1 }).all();
  await store.del(chunkKey(first.readUInt32BE(), 'postings', 0));
  expect(() => frequency(index, 'oak')).toThrow(expect.objectContaining({ code: 'INDEX_DAMAGED' }));
  await store.put(COMMIT_KEY, Buffer.of(INDEX_FORMAT_VERSION + 1));
  await expect(openPageIndex(store)).rejects.toMatchObject({ code: 'INDEX_FORMAT' });
});

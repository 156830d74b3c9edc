import fc from 'fast-check';
import { expect, test } from 'vitest';
import { homeOf, PartitionSet } from '../../../index/model/partition.js';
import {
  openPageIndex,
  openTermIndex,
  packPage,
  sliceAnchors,
  slicePage,
  type IndexOptions,
  type IndexStore,
  type PageIndex,
  type TermIndex,
} from '../../../index/store/mod.js';
import * as random from './arbitraries.js';
import { expectPageAnswers, expectScan, expectTermAnswers } from './expectations.js';
import { analyse, countAnchors, Reference, type Page } from './reference.js';
import { failing, levelStores } from './stores.js';

const newStore = levelStores();

interface Subject<Index> {
  open(store: IndexStore, options: IndexOptions): Promise<Index>;
  put(index: Index, id: number, page: Page): void;
  putAnchors(index: Index, id: number, words: string[]): void;
  removePartitions(index: Index, partitions: PartitionSet, ids: number[]): void;
  check(index: Index, reference: Reference, question: random.Question): Promise<void> | void;
}

const pageIndex: Subject<PageIndex> = {
  open: openPageIndex,
  put: (index, id, page) => index.put(id, packPage(analyse(page))),
  putAnchors: (index, id, words) => index.putAnchors(id, countAnchors(words)),
  removePartitions: (index, partitions) => index.removePartitions(partitions),
  check: (index, reference, question) => {
    expectPageAnswers(index, reference, question);
    return expectScan(index, reference, question);
  },
};

const termIndex: Subject<TermIndex> = {
  open: openTermIndex,
  put: (index, id, page) => index.put(id, slicePage(analyse(page), PartitionSet.ALL)),
  putAnchors: (index, id, words) => index.putAnchors(id, sliceAnchors(countAnchors(words), PartitionSet.ALL)),
  removePartitions: (index, _, ids) => ids.forEach((id) => index.remove(id)),
  check: expectTermAnswers,
};

function history(pages: number, batch: number, steps: number) {
  const some = <Value>(value: fc.Arbitrary<Value>) => fc.array(value, { minLength: 1, maxLength: batch, size: 'max' });
  const id = random.ids(pages);
  const step = fc.oneof(
    { weight: 12, arbitrary: fc.record({ kind: fc.constant('put' as const), pages: some(fc.tuple(id, random.page)) }) },
    {
      weight: 6,
      arbitrary: fc.record({ kind: fc.constant('anchors' as const), anchors: some(fc.tuple(id, random.words(3))) }),
    },
    { weight: 3, arbitrary: fc.record({ kind: fc.constant('remove' as const), ids: some(id) }) },
    { weight: 1, arbitrary: fc.record({ kind: fc.constant('leave' as const), partitions: random.partitions }) },
    { weight: 10, arbitrary: fc.record({ kind: fc.constant('flush' as const), wait: fc.boolean() }) },
    { weight: 1, arbitrary: fc.record({ kind: fc.constant('merged' as const) }) },
    {
      weight: 2,
      arbitrary: fc.record({ kind: fc.constant('crash' as const), afterWrites: fc.nat(8), flush: fc.boolean() }),
    },
    { weight: 6, arbitrary: fc.record({ kind: fc.constant('ask' as const), question: random.question(pages) }) },
  );
  return fc.record({
    options: fc.record({ bufferBytes: fc.constantFrom(1, 4000, 1e6), cacheBytes: fc.constantFrom(0, 8000, 1e6) }),
    steps: fc.array(step, { minLength: steps / 2, maxLength: steps, size: 'max' }),
    questions: fc.array(random.question(pages), { minLength: 6, maxLength: 6 }),
  });
}

type History = ReturnType<typeof history> extends fc.Arbitrary<infer Value> ? Value : never;

async function play<Index extends PageIndex | TermIndex>(
  subject: Subject<Index>,
  { options, steps, questions }: History,
) {
  const store = newStore();
  let disk = failing(store);
  let index = await subject.open(disk.view, options);
  let reference = new Reference();
  /** What the index held at each flush. A checkpoint is a place in this list. */
  const flushed = [new Reference()];
  let acknowledged = 0;
  let flushes: Promise<unknown>[] = [];

  const flush = () => {
    const checkpoint = flushed.push(reference.copy()) - 1;
    const done = index.flush(Uint8Array.of(checkpoint)).then(
      () => (acknowledged = checkpoint),
      (error) => expect(error.message).toBe('the disk has gone'),
    );
    flushes.push(done);
    return done;
  };
  const reopen = async () => {
    await Promise.all(flushes);
    await index.close();
    flushes = [];
    disk = failing(store);
    index = await subject.open(disk.view, options);
    expect(index.checkpoint?.[0] ?? 0).toBe(acknowledged);
    reference = flushed[acknowledged].copy();
  };

  for (const step of steps) {
    if (step.kind === 'put') {
      for (const [id, page] of step.pages) {
        subject.put(index, id, page);
        reference.pages.set(id, page);
      }
    } else if (step.kind === 'anchors') {
      for (const [id, words] of step.anchors) {
        subject.putAnchors(index, id, words);
        reference.anchors.set(id, words);
      }
    } else if (step.kind === 'remove') {
      for (const id of step.ids) {
        index.remove(id);
        reference.remove(id);
      }
    } else if (step.kind === 'leave') {
      const ids = [...reference.pages.keys(), ...reference.anchors.keys()].filter((id) =>
        step.partitions.has(homeOf(id)),
      );
      subject.removePartitions(index, step.partitions, ids);
      for (const id of ids) reference.remove(id);
    } else if (step.kind === 'flush') {
      const done = flush();
      if (step.wait) await done;
    } else if (step.kind === 'merged') await index.merged();
    else if (step.kind === 'crash') {
      disk.power.writesLeft = step.afterWrites;
      if (step.flush) void flush();
      await index.merged().catch((error) => expect(error.message).toBe('the disk has gone'));
      await reopen();
    } else await subject.check(index, reference, step.question);
    if (index.full) await flush();
  }
  for (const question of questions.slice(0, 3)) await subject.check(index, reference, question);
  await flush();
  await index.merged();
  await reopen();
  for (const question of questions.slice(3)) await subject.check(index, reference, question);
  await index.close();
}

const SIZES = [
  { name: 'a few pages that change often', pages: 12, batch: 2, steps: 80, numRuns: 30 },
  { name: 'lists of many blocks', pages: 500, batch: 90, steps: 40, numRuns: 8 },
];

test.each(SIZES)(
  'a page index equals exhaustive scoring after any history: $name',
  async ({ pages, batch, steps, numRuns }) => {
    await fc.assert(
      fc.asyncProperty(history(pages, batch, steps), (each) => play(pageIndex, each)),
      { numRuns, endOnFailure: true },
    );
  },
);

test.each(SIZES)(
  'a term index equals exhaustive scoring after any history: $name',
  async ({ pages, batch, steps, numRuns }) => {
    await fc.assert(
      fc.asyncProperty(history(pages, batch, steps), (each) => play(termIndex, each)),
      { numRuns, endOnFailure: true },
    );
  },
);

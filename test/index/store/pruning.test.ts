import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { PartitionSet } from '../../../index/model/partition.js';
import { ANY_STEMMER, type Clause, type WeightedQuery } from '../../../index/model/query.js';
import { type IndexStore, openPageIndex, packPage, type PageIndex } from '../../../index/store/mod.js';
import * as random from './arbitraries.js';
import { analyse, countAnchors, pageOf, Reference } from './reference.js';
import { levelStores } from './stores.js';

const newStore = levelStores();
const { ALL } = PartitionSet;
const { idOf, WORDS } = random;
/** The largest segment then has several stripes, and its common words have many blocks. */
const PAGES = 6000;
const CHECKPOINT = Uint8Array.of(1);
const AVERAGES = [4, 2, 4, 14, 8, 6];
const reference = new Reference();
let store: IndexStore;
let index: PageIndex;

const draws = fc.sample(fc.noBias(fc.nat(9999)), 10_007);
let drawn = 0;
const draw = () => draws[(drawn++ + Math.floor(drawn / draws.length) ** 2) % draws.length] / 10_000;
/** Each word is about half as common as the one before, and most pages have no title and no anchors. */
const some = (most: number, chance = 1) =>
  Array.from(
    { length: draw() < chance ? Math.ceil(most * draw() ** 2) : 0 },
    () => WORDS[Math.min(WORDS.length - 1, Math.floor(-Math.log2(1 - draw()) * 0.8))],
  );

function put(n: number, into: PageIndex, pages: Reference) {
  const fields = { title: some(3, 0.05), headings: some(2, 0.02), url: some(2, 0.02), rest: some(6, 0.3) };
  const page = pageOf({ ...fields, body: some(30), stemmer: n % 7 === 0 ? 31 : 0, day: n % 4 });
  into.put(idOf(n), packPage(analyse(page)));
  pages.pages.set(idOf(n), page);
}

beforeAll(async () => {
  index = await openPageIndex((store = newStore()));
  for (let n = 0; n < PAGES; n++) {
    put(n, index, reference);
    if (n % 800 === 799) await index.flush(CHECKPOINT);
    if (n === 2000)
      for (let gone = 0; gone < 300; gone += 7) for (const from of [index, reference]) from.remove(idOf(gone));
  }
  await index.merged();
  for (let step = 0; step < 500; step++) {
    const [n, words] = [Math.floor(PAGES * draw()), some(8)];
    index.putAnchors(idOf(n), countAnchors(words));
    reference.anchors.set(idOf(n), words);
    if (step % 5 === 0) put(Math.floor(PAGES * draw()), index, reference);
    if (step % 200 === 0) await index.flush(CHECKPOINT);
  }
});

const wordOf = (text: string, multiplier: number) => ({ terms: [{ text, stemmers: ANY_STEMMER }], multiplier });
const leaves = (count: number) => Array.from({ length: count }, (_, word): Clause => ({ kind: 'word', word }));
const plainQuery: fc.Arbitrary<WeightedQuery> = fc
  .tuple(
    fc.uniqueArray(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 5 }),
    fc.constantFrom('and' as const, 'or' as const),
    fc.oneof(fc.constant(AVERAGES), random.averages),
  )
  .map(([words, kind, averages]) => ({
    words: words.map((text) => wordOf(text, 100 + 900 * WORDS.indexOf(text))),
    clause: { kind, clauses: leaves(words.length) },
    order: 'score',
    averages,
  }));

test('pruned results equal exhaustive scoring', () => {
  const queries = fc.oneof({ arbitrary: plainQuery, weight: 2 }, random.query(PAGES));
  const property = fc.property(queries, random.partitions, (query, partitions) => {
    const all = reference.ranking(partitions, query);
    for (const [from, k] of [
      [0, 1],
      [0, 10],
      [0, 50],
      [20, 10],
      [0, 300],
    ]) {
      const { hits, matches, exact } = index.top(partitions, query, k, all[Math.min(from, all.length) - 1]);
      expect(hits).toEqual(all.slice(from, from + k));
      if (exact) expect(matches).toBe(all.length);
    }
  });
  fc.assert(property, { numRuns: 40, endOnFailure: true });
});

test('statistics equal a count of every page', () => {
  const terms = WORDS.slice(0, 5).flatMap((text) => [ANY_STEMMER, 1].map((stemmers) => ({ text, stemmers })));
  for (const partitions of [ALL, PartitionSet.of([7])]) {
    expect(index.statistics(partitions, terms)).toEqual(reference.statistics(partitions, terms));
  }
});

/** A phrase that many pages may have and few do, many times over. */
const costly: WeightedQuery = {
  words: [wordOf('a', 100), wordOf('as', 900)],
  clause: {
    kind: 'or',
    clauses: Array.from({ length: 12 }, (_, gap) => ({
      kind: 'phrase',
      words: [0, 1, 1],
      offsets: [0, 15 + gap, 16 + gap],
    })),
  },
  order: 'score',
  averages: AVERAGES,
};

test('a query past the budget of work is refused, and an ordinary one is not', async () => {
  await index.flush(CHECKPOINT);
  await index.merged();
  const limited = await openPageIndex(store, { maxWork: 300_000 });
  await expect(limited.shard.top(ALL, costly, 1000)).rejects.toMatchObject({ code: 'QUERY_TOO_COSTLY' });
  const ordinary = { ...costly, clause: { kind: 'or' as const, clauses: leaves(2) } };
  expect(await limited.shard.top(ALL, ordinary, 10)).toEqual(index.top(ALL, ordinary, 10));
});

test('a rare phrase of the commonest words costs little more than reading their positions once', async () => {
  await index.flush(CHECKPOINT);
  await index.merged();
  const limited = await openPageIndex(store, { maxWork: 700 * PAGES });
  const clause: Clause = { kind: 'phrase', words: [0, 1], offsets: [0, 29] };
  const query: WeightedQuery = {
    words: [wordOf(WORDS[0], 1), wordOf(WORDS[1], 1)],
    clause,
    order: 'score',
    averages: AVERAGES,
  };
  const { hits } = await limited.shard.top(ALL, query, 50);
  expect(hits.length).toBeGreaterThan(0);
  expect(hits).toEqual(reference.ranking(ALL, query).slice(0, 50));
});

test('a query says that it is searching at each pause', async () => {
  let notes = 0;
  const noting = await openPageIndex(newStore(), { noteSearch: () => notes++ });
  for (let n = 0; n < 600; n++) put(n, noting, new Reference());
  const words = Array.from({ length: 200 }, (_, word) => wordOf(WORDS[word % 4], 1));
  const clause: Clause = { kind: 'or', clauses: leaves(words.length) };
  let turns = 0;
  const top = noting.shard.top(ALL, { words, clause, order: 'score', averages: AVERAGES }, 10);
  while ((await Promise.race([top, setImmediate('turn')])) === 'turn') turns++;
  expect(notes).toBeGreaterThan(0);
  expect(notes).toBeGreaterThanOrEqual(turns);
});

test('a long query lets others run, and sees none of the changes and merges meanwhile', async () => {
  const expected = reference.ranking(ALL, costly).slice(0, 1000);
  const search = { running: true };
  const answer = index.shard.top(ALL, costly, 1000).finally(() => (search.running = false));
  const changed = reference.copy();
  let turns = 0;
  for (; search.running; turns++) {
    for (let n = turns % 3; n < PAGES; n += turns < 2 ? 3 : 500) {
      for (const from of [index, changed]) from.remove(idOf(n));
      if (n % 50 === 0) put(n, index, changed);
    }
    void index.flush(CHECKPOINT);
    await setImmediate();
  }
  expect(turns).toBeGreaterThan(3);
  expect(expected.length).toBeGreaterThan(10);
  expect((await answer).hits).toEqual(expected);
  await index.merged();
  expect(index.top(ALL, costly, 1000).hits).toEqual(changed.ranking(ALL, costly).slice(0, 1000));
});

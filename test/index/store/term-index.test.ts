import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PartitionSet, termPartition } from '../../../index/model/partition.js';
import { ANY_STEMMER } from '../../../index/model/query.js';
import { openTermIndex, sliceAnchors, slicePage } from '../../../index/store/mod.js';
import * as random from './arbitraries.js';
import { analyse, countAnchors, pageOf } from './reference.js';
import { levelStores } from './stores.js';

const newStore = levelStores();
const { ALL } = PartitionSet;
const terms = (...texts: string[]) => texts.map((text) => ({ text, stemmers: ANY_STEMMER }));
const page = analyse(pageOf({ title: ['oak'], body: ['oak', 'elm', 'elm'], stemmer: 3 }));
const OAK = PartitionSet.of([termPartition('oak')]);

test('a slice holds the terms of its partitions, and the lengths of the whole page', async () => {
  const index = await openTermIndex(newStore());
  index.put(1, slicePage(page, OAK));
  index.put(2, slicePage(page, PartitionSet.NONE));
  index.putAnchors(2, sliceAnchors(countAnchors(['elm', 'elm']), OAK));
  expect(index.statistics(terms('oak', 'elm'))).toEqual({
    totals: { pages: 2, lengths: [2, 0, 0, 6, 0, 2], filled: [2, 0, 0, 2, 0, 1], stemmers: 8 },
    frequencies: [1, 0],
    restOnly: [0, 0],
  });
});

test('terms of partitions that are not retained are left out of new segments', async () => {
  const index = await openTermIndex(newStore());
  index.put(1, slicePage(page, ALL));
  expect(index.statistics(terms('oak', 'elm')).frequencies).toEqual([1, 1]);
  index.retain(OAK);
  await index.flush(Uint8Array.of(1));
  index.put(2, slicePage(page, OAK));
  expect(index.statistics(terms('oak', 'elm')).frequencies).toEqual([2, 0]);
});

const LENGTHS = [0, 0, 0, 1, 0];
const ONCE_IN_BODY = 9;
const TWO_TO_THE_35 = [128, 128, 128, 128, 128, 1];

test.each([
  ['ends too early', []],
  ['ends too early', [0, ...LENGTHS, 255, 255, 255, 255, 15]],
  ['ends too early', [0, ...LENGTHS, 1, 100, 97, ONCE_IN_BODY]],
  ['holds anchors', [...sliceAnchors(countAnchors(['oak']), ALL)]],
  ['stemmer is unknown', [64, ...LENGTHS, 0]],
  ['number is too long', Array(20).fill(255)],
  ['field is too long', [0, 0, 0, 0, ...TWO_TO_THE_35, 0, 0]],
  ['count is too large', [0, ...LENGTHS, 1, 1, 97, 5, 1, ...TWO_TO_THE_35]],
  ['field that is not its own', [0, ...LENGTHS, 1, 1, 97, 5, 32, 1]],
  ['field that is not its own', [0, ...LENGTHS, 1, 1, 97, 5, 8, 1]],
  ['field that is not its own', [0, ...LENGTHS, 1, 1, 97, 5, ...TWO_TO_THE_35]],
  ['not text', [0, ...LENGTHS, 1, 1, 128, 128, 4, ONCE_IN_BODY]],
  ['bytes follow', [0, ...LENGTHS, 0, 0]],
  ['term is repeated', [0, ...LENGTHS, 2, 1, 97, ONCE_IN_BODY, 1, 97, ONCE_IN_BODY]],
  // These two lone surrogates have one key, and stand in the body and in the title.
  ['term is repeated', [0, ...LENGTHS, 2, 1, 128, 176, 3, ONCE_IN_BODY, 1, 129, 176, 3, 5, 1, 1]],
])('a slice is refused, and changes nothing: %s (%#)', async (fault, bytes) => {
  const index = await openTermIndex(newStore());
  index.put(1, slicePage(page, ALL));
  const before = index.statistics(terms('oak', 'a'));
  expect(() => index.put(1, Uint8Array.from(bytes))).toThrow(RangeError);
  expect(() => index.put(1, Uint8Array.from(bytes))).toThrow(fault);
  expect(index.statistics(terms('oak', 'a'))).toEqual(before);
});

test('a damaged slice is either refused or stored so that it reads back alike', async () => {
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 1, maxLength: 2 });
  const slices = fc.sample(fc.tuple(random.page, damage), 3000).map(([each, changes]) => {
    const slice = slicePage(analyse(each), ALL);
    for (const [at, byte] of changes) slice[at % slice.length] = byte;
    return slice;
  });
  const store = newStore();
  const index = await openTermIndex(store);
  const errors = slices.flatMap((slice, id) => {
    try {
      index.put(id, slice);
      return [];
    } catch (error) {
      return [error];
    }
  });
  expect(errors.filter((error) => !(error instanceof RangeError))).toEqual([]);
  expect(index.statistics([]).totals.pages).toBe(slices.length - errors.length);
  const lists = (from: typeof index) => terms(...random.WORDS).map((term) => from.sorted(term, [4, 4, 4, 4, 4, 4]));
  const before = lists(index);
  expect(before[0].ids.length).toBeGreaterThan(50);
  await index.flush(Uint8Array.of(1));
  expect(lists(await openTermIndex(store))).toEqual(before);
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { PartitionSet } from '../../../index/model/partition.js';
import { openPageIndex, packPage } from '../../../index/store/mod.js';
import { idOf } from './arbitraries.js';
import { analyse, editDistance, pageOf, Reference } from './reference.js';
import { levelStores } from './stores.js';

const newStore = levelStores();
const letter = fc.constantFrom('a', 'a', 'b', 'c', 'd', 's', 'я', '\ufa0e', '\u{20000}', '\u{20001}', '\u{21000}');
const word = fc.string({ unit: letter, minLength: 1, maxLength: 6 });
const bodies = fc.array(fc.array(word, { minLength: 150, maxLength: 150 }), { minLength: 12, maxLength: 12 });

test('prefixes and near words equal a search of every word, in dictionaries of many blocks', async () => {
  const property = fc.asyncProperty(
    bodies,
    fc.array(word, { minLength: 20, maxLength: 20 }),
    async (texts, targets) => {
      const index = await openPageIndex(newStore());
      const reference = new Reference();
      for (const [n, body] of texts.entries()) {
        const page = pageOf({ body, stemmer: n % 2 });
        index.put(idOf(n), packPage(analyse(page)));
        reference.pages.set(idOf(n), page);
        if (n === 7) await index.flush(Uint8Array.of(1));
      }
      const all = reference.vocabulary(PartitionSet.ALL, () => true);
      for (const target of targets) {
        const prefix = Array.from(target).slice(0, 2).join('');
        expect(index.vocabulary(PartitionSet.ALL, { prefix }, 1e6)).toEqual(
          all.filter((e) => e.word.startsWith(prefix)),
        );
        const distances = all.map((entry) => editDistance(entry.word, target));
        for (const distance of [1, 2] as const) {
          const expected = all.filter((_, i) => distances[i] <= distance);
          expect(index.vocabulary(PartitionSet.ALL, { near: target, distance }, 1e6)).toEqual(expected);
        }
      }
      await index.close();
    },
  );
  await fc.assert(property, { numRuns: 6, endOnFailure: true });
});

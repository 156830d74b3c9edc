import fc from 'fast-check';
import { firstId, PartitionSet } from '../../../index/model/partition.js';
import { ANY_STEMMER, type Clause, type Term, type WeightedQuery } from '../../../index/model/query.js';
import type { Page } from './reference.js';

const HOMES = [0, 7, 255];
const FILTERS = ['site:a', 'site:b'];
/** The last two sort one way in UTF-16 and the other way in UTF-8. */
export const WORDS = ['a', 'as', 'ass', 'b', 'bs', 'ab', 'ba', 'ёж', '\u{20000}', '\ufa0e'];
const QUERY_WORDS = 4;

export const idOf = (n: number) => firstId(HOMES[n % HOMES.length]) + ((n * 2654435761) % 2 ** 40);
export const word = fc.oneof(fc.constantFrom(...WORDS.slice(0, 4)), fc.constantFrom(...WORDS));
export const words = (maxLength: number) => fc.array(word, { maxLength, size: 'max' });
export const ids = (pages: number) => fc.nat(pages - 1).map(idOf);
export const partitions = fc.oneof(
  fc.constant(PartitionSet.ALL),
  fc.subarray(HOMES).map((homes) => PartitionSet.of(homes)),
);
export const averages = fc.array(fc.nat(16), { minLength: 6, maxLength: 6 });

export const page: fc.Arbitrary<Page> = fc.record({
  title: words(2),
  headings: words(1),
  url: words(2),
  body: fc.oneof(words(2), words(24)),
  rest: fc.oneof(words(0), words(10)),
  filters: fc.subarray(FILTERS),
  stemmer: fc.constantFrom(0, 1, 31),
  day: fc.nat(3),
});

const text = fc.oneof({ arbitrary: word, weight: 6 }, fc.constantFrom(...FILTERS, 'absent'));
const terms: fc.Arbitrary<Term[]> = fc.oneof(
  text.map((one) => [{ text: one, stemmers: ANY_STEMMER }]),
  fc.tuple(text, text).map(([first, second]) => [
    { text: first, stemmers: 1 },
    { text: second, stemmers: 2 ** 31 },
  ]),
);

function clause(pages: number): fc.Arbitrary<Clause> {
  const field = fc.constantFrom(undefined, undefined, undefined, 'title' as const, 'url' as const);
  const index = fc.nat(QUERY_WORDS - 1);
  const phrase = fc.tuple(fc.array(index, { minLength: 1, maxLength: 3 }), fc.constantFrom(1, 1, 2), field);
  return fc.letrec<{ clause: Clause }>((tie) => ({
    clause: fc.oneof(
      { maxDepth: 3 },
      fc.record({ kind: fc.constant('word' as const), word: index, field }),
      phrase.map(([own, step, within]): Clause => ({
        kind: 'phrase',
        words: own,
        offsets: own.map((_, i) => i * step),
        field: within,
      })),
      fc.record({ kind: fc.constant('and' as const), clauses: fc.array(tie('clause'), { maxLength: 3 }) }),
      fc.record({ kind: fc.constant('or' as const), clauses: fc.array(tie('clause'), { maxLength: 3 }) }),
      fc.record({ kind: fc.constant('not' as const), clause: tie('clause') }),
      fc.record({ kind: fc.constant('dated' as const), from: fc.nat(2), to: fc.nat(4) }),
      fc.record({ kind: fc.constant('among' as const), ids: fc.array(ids(pages)) }),
    ),
  })).clause;
}

export const query = (pages: number): fc.Arbitrary<WeightedQuery> =>
  fc.record({
    words: fc.array(fc.record({ terms, multiplier: fc.constantFrom(0, 1, 1, 40_000) }), {
      minLength: QUERY_WORDS,
      maxLength: QUERY_WORDS,
    }),
    clause: clause(pages),
    order: fc.constantFrom('score' as const, 'score' as const, 'date' as const),
    averages,
  });

export const question = (pages: number) =>
  fc.record({
    query: query(pages),
    partitions,
    k: fc.constantFrom(0, 1, 2, 5, 1000),
    skip: fc.nat(12),
    ids: fc.array(ids(pages)),
    word,
    distance: fc.constantFrom(1 as const, 2 as const),
  });

export type Question = ReturnType<typeof question> extends fc.Arbitrary<infer Value> ? Value : never;

import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Document } from '../../../index/model/document.js';
import { type Candidate, rerank, SCORE_UNIT, type Signal, SIGNALS } from '../../../index/mod.js';
import { similarities } from '../../../index/signals/similarity.js';
import { seededRandom } from '../../sim/random.js';
import { randomWords } from '../../support/corpus.js';
import { compile, page, positionsOf, termIn } from '../analysis/pages.js';

type Draft = Partial<Document> & { score?: number; rank?: number; tier?: number };

/** Ids are places in `drafts`. Unless a draft says otherwise, the first stage has found all alike. */
function windowOf(text: string, drafts: Draft[]) {
  const words = compile(text).words.map((word) => ({ ...word, multiplier: Math.ceil(4096 * word.weight) }));
  const window = drafts.map(({ score = 1, rank = 1, tier = 0, ...document }, id): Candidate => {
    const analysed = page('', document);
    const terms = words.map((word) => termIn(analysed, word));
    const positions = positionsOf(analysed);
    const evidence = {
      summary: analysed.summary,
      lengths: analysed.lengths,
      counts: terms.map((term) => (term < 0 ? [0, 0, 0, 0, 0] : [...analysed.counts.subarray(5 * term, 5 * term + 5)])),
      titlePositions: terms.map((term) => positions[term]?.title ?? []),
      bodyPositions: terms.map((term) => positions[term]?.body ?? []),
      rank,
    };
    return { id, score: Math.round(score * SCORE_UNIT), day: 0, tier, host: 'a.test', evidence, adjustments: [] };
  });
  return { window, query: { words } };
}

function order(text: string, drafts: Draft[], signals: readonly Signal[]): number[] {
  const { window, query } = windowOf(text, drafts);
  return rerank(window, { ...query, signals: new Set(signals) }).map(({ id }) => id);
}

const filler = (count: number) => Array.from({ length: count }, (_, i) => `w${i}`).join(' ');
const TOPIC = 'owls hunt voles across open farmland';

describe('a signal reverses what the first stage left in a tie', () => {
  test.each<[Signal, string, Draft, Draft]>([
    ['proximity', 'barn owl', { text: `barn ${filler(9)} owl` }, { text: `barn owl ${filler(9)}` }],
    ['proximity', 'the who', { text: `the ${filler(9)} who` }, { text: 'the who' }],
    ['title', 'barn owl', { title: 'Barn owl boxes for sale' }, { title: 'Barn owls' }],
    ['headings', 'max_files', { text: 'max_files', headings: ['max files'] }, { headings: ['max_files'] }],
    ['prior', 'owl', { rank: 0.15 }, { rank: 3 }],
    ['stuffing', 'owl', { text: 'owl nest owl owl egg owl buy an owl owl' }, { text: 'owl' }],
    ['stuffing', 'owl', { text: `${filler(900)} ${'buy your owl from us today '.repeat(20)}` }, { text: 'owl' }],
    ['stuffing', 'owl', { title: 'Owl owls owl shop' }, { title: 'Owl' }],
  ])('%s: %s', (signal, query, worse, better) => {
    expect(order(query, [worse, better], [])).toEqual([0, 1]);
    expect(order(query, [worse, better], [signal])).toEqual([1, 0]);
  });
});

test('a page that often names its subject is not stuffed', () => {
  const text = [3, 9, 4, 12, 6, 2, 14, 7, 5, 11].map((gap) => `owl ${filler(gap)}`).join(' ');
  expect(
    order('owl', [{ text, title: 'Owl boxes - Owl care - The Owl Trust of Wales' }, { text: 'owl' }], ['stuffing']),
  ).toEqual([0, 1]);
});

test('no rank makes up for a clearly worse match', () => {
  expect(order('owl', [{ score: 0.9, rank: 1e9 }, { rank: 0.15 }], SIGNALS)).toEqual([1, 0]);
});

describe('pages that resemble the best', () => {
  const drafts = [
    { score: 1, text: 'talons pellets dusk meadow' },
    { score: 0.61, text: 'invoice parcel refund' },
    { score: 0.6, text: 'talons pellets barley' },
  ];

  test.each<Signal>(['feedback', 'neighbours'])('rise by %s when the query describes a topic', (signal) => {
    expect(order(TOPIC, drafts, [signal])).toEqual([0, 2, 1]);
    expect(order('owls', drafts, [signal])).toEqual([0, 1, 2]);
  });

  test('never pass the best match, however many they are', () => {
    const crowd = Array.from({ length: 20 }, (_, i) => ({ score: 0.99, text: `invoice parcel refund x${i}` }));
    const { window, query } = windowOf(TOPIC, [{ text: 'talons' }, ...crowd]);
    const [first] = rerank(window, query);
    expect([first.id, first.adjustments.at(-1)?.name]).toEqual([0, 'best match']);
  });

  test('leave a copy below its better linked original', () => {
    const copy = { score: 0.8, text: 'talons pellets barley' };
    expect(order(TOPIC, [drafts[0], { ...copy, rank: 0.15 }, { ...copy, rank: 2 }], SIGNALS)).toEqual([0, 2, 1]);
  });
});

test('similarities are cosines under the idf of the window', () => {
  const pages = ['elm oak oak', 'oak ash', 'yew', ''].map((text) => page(text).summary);
  const [rare, shared] = [Math.log(5), Math.log(5 / 2)];
  const cosine = (Math.SQRT2 * shared) / Math.sqrt((rare + 2 * shared) * (rare + shared));
  const [first, second, ...others] = similarities(pages).map((row) => [...row]);
  expect([first, second]).toEqual([
    [0, expect.closeTo(cosine, 12), 0, 0],
    [first[1], 0, 0, 0],
  ]);
  expect(others.flat()).toEqual(Array.from({ length: 8 }, () => 0));
});

test('any window: the same in any order, tiers kept, and positive integer scores that their parts sum to', () => {
  fc.assert(
    fc.property(fc.nat(), fc.nat(60), fc.integer({ min: 0, max: 9 }), (seed, size, length) => {
      const random = seededRandom(seed);
      const drafts = Array.from({ length: size }, () => ({
        title: randomWords(random, Math.floor(random() * 4)),
        text: randomWords(random, Math.floor(random() * 40)),
        score: Math.ceil(random() * 5),
        rank: 0.15 / random(),
        tier: Math.floor(random() * 3),
      }));
      const { window, query } = windowOf(randomWords(random, length), drafts);
      const reranked = rerank(window, query);
      const shuffled = window.map((item) => ({ item, key: random() })).sort((a, b) => a.key - b.key);
      expect(
        rerank(
          shuffled.map(({ item }) => item),
          query,
        ),
      ).toEqual(reranked);
      expect(reranked.map(({ tier }) => tier)).toEqual(drafts.map(({ tier }) => tier).sort((a, b) => a - b));
      for (const { id, score, adjustments } of reranked) {
        expect(Number.isInteger(score) && score > 0).toBe(true);
        expect(adjustments.reduce((sum, part) => sum + part.score, window[id].score)).toBe(score);
      }
    }),
    { numRuns: 40 },
  );
});

test('a query of filters alone leaves its scores at 0', () => {
  const { window, query } = windowOf('site:a.test', [
    { score: 0, text: 'owl' },
    { score: 0, text: 'owl', rank: 9 },
  ]);
  expect(rerank(window, query)).toEqual(window);
});

import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import type { Document } from '../../../index/model/document.js';
import { adjustmentReason, RANKING_SIGNALS, type Candidate, rerank, SCORE_UNIT } from '../../../index/mod.js';
import { similarities } from '../../../index/signals/similarity.js';
import { seededRandom } from '../../sim/random.js';
import { randomWords } from '../../support/corpus.js';
import { structured } from '../../support/structured.js';
import { compile, page, positionsOf, termIn } from '../analysis/pages.js';

type SignalName = (typeof RANKING_SIGNALS)[number]['name'];
const SIGNAL_NAMES = RANKING_SIGNALS.map(({ name }) => name);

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
      counts: terms.map((term) =>
        term < 0 ? [0, 0, 0, 0, 0, 0] : [...analysed.counts.subarray(6 * term, 6 * term + 6)],
      ),
      titlePositions: terms.map((term) => positions[term]?.title ?? []),
      bodyPositions: terms.map((term) => positions[term]?.body ?? []),
      rank,
    };
    return { id, score: Math.round(score * SCORE_UNIT), day: 0, tier, host: 'a.test', evidence, adjustments: [] };
  });
  return { window, query: { words } };
}

function order(text: string, drafts: Draft[], signals: readonly SignalName[]): number[] {
  const { window, query } = windowOf(text, drafts);
  return rerank(window, { ...query, signals: RANKING_SIGNALS.filter(({ name }) => signals.includes(name)) }).map(
    ({ id }) => id,
  );
}

const filler = (count: number) => Array.from({ length: count }, (_, i) => `w${i}`).join(' ');
const TOPIC = 'owls hunt voles across open farmland';

describe('a signal reverses what the first stage left in a tie', () => {
  test.each<[SignalName, string, Draft, Draft]>([
    ['proximity', 'barn owl', { text: `barn ${filler(9)} owl` }, { text: `barn owl ${filler(9)}` }],
    ['proximity', 'the who', { text: `the ${filler(9)} who` }, { text: 'the who' }],
    ['title', 'barn owl', { title: 'Barn owl boxes for sale' }, { title: 'Barn owls' }],
    ['title', 'barn owl', { title: 'Barn owl boxes' }, { title: 'Barn owls — The Trust for Birds of Prey' }],
    ['headings', 'max_files', structured('# max files', 'max_files'), structured('# max_files')],
    ['headings', 'barn owl', structured('# Barn', '# Owl'), structured('# Nests', '# Barn owl')],
    ['headings', 'hoot', structured(': hoot(a, b)'), structured(': hoot(a, b) {hoot}')],
    ['definition', 'hoot', structured(': call(hoot, b) {call}'), structured(': hoot {hoot}')],
    ['definition', 'barn owl', structured('# Barn owl'), structured(': barn owl')],
    ['length', 'where do barn owls nest', { text: filler(30_000) }, { text: filler(3000) }],
    ['passage', 'barn owl', structured('# A', 'barn', '# B', 'owl'), structured('# A', 'barn owl', '# B')],
    ['passage', 'barn owl', structured('## Barn', '## B', 'owl'), structured('## Barn', '### B', 'owl')],
    ['passage', 'barn owl', { text: `barn ${filler(900)} owl` }, { text: `${filler(900)} barn owl` }],
    [
      'coverage',
      'barn owl',
      { text: `owl owl ${filler(30)} barn` },
      { text: `owl ${filler(30)} owl ${filler(15)} barn` },
    ],
    ['density', 'owl', { text: `owl ${filler(900)} owl` }, { text: `owl ${filler(90)} owl` }],
    ['wording', 'is the owl out', { text: 'out owl the is' }, { text: 'the owl is out' }],
    ['release notes', 'owl', { url: 'http://a.test/news/2.1.html' }, { url: 'http://a.test/2023-01-05.html' }],
    ['release notes', 'owl', { url: 'http://a.test/release-15-4/' }, { url: 'http://a.test/2.1/owls.html' }],
    ['release notes', 'owl', { url: 'http://a.test/v3_7_0' }, { url: 'http://10.0.0.1/' }],
    ['release notes', 'owl', { url: 'http://a.test/3.11' }, { url: 'http://a.test/docs/3.11/' }],
    ['release notes', 'owl', { url: 'http://a.test/3.11' }, { url: 'http://a.test/x86-64.html' }],
    ['release notes', 'owl', { url: 'http://a.test/3.11' }, { url: 'http://a.test/wiki/Web_2.0' }],
    ['release notes', 'news', { url: 'http://a.test/2.1' }, { url: 'http://a.test/2.2', title: 'News in 2.2' }],
    ['prior', 'owl', { rank: 0.15 }, { rank: 3 }],
    ['stuffing', 'owl', { text: 'owl nest owl owl egg owl buy an owl owl' }, { text: 'owl' }],
    ['stuffing', 'owl', { text: `${filler(900)} ${'buy your owl from us today '.repeat(20)}` }, { text: 'owl' }],
    ['stuffing', 'owl', { title: 'Owl owls owl shop' }, { title: 'Owl' }],
  ])('%s: %s', (signal, query, worse, better) => {
    expect(order(query, [worse, better], [])).toEqual([0, 1]);
    expect(order(query, [worse, better], [signal])).toEqual([1, 0]);
  });
});

test('a very long page loses nothing for one word, which may name one of its entries', () => {
  expect(order('owl', [{ text: `owl ${filler(30_000)}` }, { text: 'owl' }], ['length'])).toEqual([0, 1]);
});

test('a page of ordinary length loses nothing for its length', () => {
  expect(order(TOPIC, [{ text: filler(5000) }, { text: 'owls' }], ['length'])).toEqual([0, 1]);
});

test('links count by the share of them that has the words, and not by their number', () => {
  const { window, query } = windowOf('owl', [{ text: 'owl' }, { text: 'owl' }, { text: 'crow' }]);
  [
    [50, 5000],
    [2, 4],
    [2, 2],
  ].forEach(([count, length], id) => {
    window[id].evidence.counts[0][5] = count;
    window[id].evidence.lengths[5] = length;
  });
  expect(
    rerank(window, { ...query, signals: RANKING_SIGNALS.filter(({ name }) => name === 'link text') }).map(
      ({ id }) => id,
    ),
  ).toEqual([1, 0, 2]);
});

test('links that call a page by a compound count for the words of that compound', () => {
  const text = 'A barnowl is an owl that nests in a barn.';
  const { window, query } = windowOf('owl', [
    { text, title: 'Birds' },
    { text, title: 'Barnowl' },
  ]);
  for (const { evidence } of window) evidence.lengths[5] = 4;
  const signals = RANKING_SIGNALS.filter(({ name }) => name === 'link text');
  expect(rerank(window, { ...query, signals }).map(({ id }) => id)).toEqual([1, 0]);
});

test('a page that often names its subject is not stuffed', () => {
  const text = [3, 9, 4, 12, 6, 2, 14, 7, 5, 11].map((gap) => `owl ${filler(gap)}`).join(' ');
  expect(
    order('owl', [{ text, title: 'Owl boxes - Owl care - The Owl Trust of Wales' }, { text: 'owl' }], ['stuffing']),
  ).toEqual([0, 1]);
});

test('no rank makes up for a clearly worse match', () => {
  expect(order('owl', [{ score: 0.9, rank: 1e9 }, { rank: 0.15 }], SIGNAL_NAMES)).toEqual([1, 0]);
});

describe('pages that resemble the best', () => {
  const drafts = [
    { score: 1, text: 'talons pellets dusk meadow' },
    { score: 0.61, text: 'invoice parcel refund' },
    { score: 0.6, text: 'talons pellets barley' },
  ];

  test.each<SignalName>(['feedback', 'neighbours'])('rise by %s when the query describes a topic', (signal) => {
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
    expect(order(TOPIC, [drafts[0], { ...copy, rank: 0.15 }, { ...copy, rank: 2 }], SIGNAL_NAMES)).toEqual([0, 2, 1]);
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

describe('the table of signals', () => {
  const TEXT = `${TOPIC} ${filler(9)} talons pellets`;

  /** Every signal has something to say about some page here. Links name the first page, and the last has its words only in links to it. */
  function variedWindow() {
    const { window, query } = windowOf(TOPIC, [
      { score: 4, title: 'Owls hunt', text: TEXT, rank: 2 },
      { score: 2, ...structured('# farmland', ': voles', 'barley talons pellets') },
      { score: 1.5, url: 'http://a.test/1.2.html', text: `barley ${'owls '.repeat(9)}`, rank: 0.15 },
      { score: 1, text: 'invoice parcel barley' },
    ]);
    for (const id of [0, 3]) window[id].evidence.counts[0][5] = 2;
    window[3].evidence.lengths[3] = 30_000;
    return { window, query };
  }

  test('has a row for the function of each file in its folder', async () => {
    const shared = ['heading-matches.ts', 'mod.ts', 'signal.ts', 'similarity.ts', 'table.ts'];
    const files = readdirSync(new URL('../../../index/signals/', import.meta.url)).filter(
      (file) => !shared.includes(file),
    );
    const measures: unknown[] = RANKING_SIGNALS.map((row) => ('ofPage' in row ? row.ofPage : row.ofWindow));
    expect(files).toHaveLength(new Set(measures).size);
    for (const file of files) {
      const exported = Object.values((await import(`../../../index/signals/${file.slice(0, -3)}.ts`)) as object);
      expect(
        exported.filter((value) => measures.includes(value)),
        file,
      ).toHaveLength(1);
    }
  });

  test.each(RANKING_SIGNALS)('$name alone changes scores under its own name, is explained and is documented', (row) => {
    const { window, query } = variedWindow();
    window[0].evidence.meaning = SCORE_UNIT;
    const before = structuredClone(window);
    const adjustments = rerank(window, { ...query, signals: [row] }).flatMap((item) => item.adjustments);
    expect(new Set(adjustments.map(({ name }) => name))).toEqual(new Set([row.name]));
    expect(window).toEqual(before);
    expect(adjustmentReason(row.name)).toBe(row.reason);
    expect(readFileSync(new URL('../../../docs/ranking.md', import.meta.url), 'utf8')).toContain(`| \`${row.name}\``);
  });

  test('gives the order in which signals apply', () => {
    const { window, query } = variedWindow();
    for (const { adjustments } of rerank(window, query)) {
      const names = adjustments.map(({ name }) => name).filter((name) => name !== 'best match');
      expect(names).toEqual(SIGNAL_NAMES.filter((name) => names.includes(name)));
    }
  });

  test('gives these scores, which may change only with SCORING_VERSION', () => {
    const { window, query } = variedWindow();
    expect(rerank(window, query).map(({ score }) => score)).toMatchInlineSnapshot(`
      [
        2644738714,
        2122410853,
        1653788162,
        797563972,
      ]
    `);
  });
});

import { expect, test } from 'vitest';
import {
  compareHits,
  embeddedPassages,
  embeddedQueryText,
  encodeVectors,
  MAX_PASSAGES,
  parseQuery,
  meaningScores,
  proseShare,
  QueryVector,
  roundQuery,
  SignTable,
  SIMILARITY_UNIT,
  TopKHeap,
} from '../../../index/mod.js';
import { seededRandom } from '../../sim/random.js';

const random = seededRandom(1);

function unit(values: number[]): Float32Array {
  const length = Math.hypot(...values);
  return Float32Array.from(values, (value) => value / length);
}

function randomVector(dimensions: number): Float32Array {
  const normal = () => Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
  return unit(Array.from({ length: dimensions }, normal));
}

test.each([0, 0.3, 0.7, 1])('codes give a whole number near the cosine %d', (cosine) => {
  const [query, other] = [randomVector(384), randomVector(384)];
  const passage = unit([...query].map((value, i) => cosine * value + Math.sqrt(1 - cosine ** 2) * other[i]));
  const exact = passage.reduce((sum, value, i) => sum + value * query[i], 0);
  const { page, bestPassage } = new QueryVector(roundQuery(query)).similarity(encodeVectors([passage]))!;
  expect([Number.isInteger(page), bestPassage]).toEqual([true, page]);
  expect(Math.abs(page / SIMILARITY_UNIT - exact)).toBeLessThan(0.05);
});

test('a page is as close as its best passage, and its own vector lies between its passages', () => {
  const passages = [randomVector(384), randomVector(384), randomVector(384)];
  const { page, bestPassage } = new QueryVector(roundQuery(passages[2])).similarity(encodeVectors(passages))!;
  expect(bestPassage).toBeGreaterThan(0.95 * SIMILARITY_UNIT);
  expect(page).toBeGreaterThan(0.15 * SIMILARITY_UNIT);
  expect(page).toBeLessThan(0.5 * SIMILARITY_UNIT);
});

test('a scan finds what sorting all pages does, with ties by id, after any order of writes', () => {
  const shapes = Array.from({ length: 9 }, () => randomVector(64));
  const held = new Map<number, Float32Array>();
  let table = new SignTable(64);
  for (let step = 0; step < 1500; step++) {
    const [id, shape] = [2 ** 50 + Math.floor(random() * 300), shapes[Math.floor(random() * 12)]];
    if (shape === undefined) [held, table].forEach((each) => each.delete(id));
    else table.set(id, encodeVectors([held.set(id, shape).get(id)!]));
    if (step % 100 !== 0) continue;
    table = SignTable.decode(64, table.encode());
    const query = roundQuery(randomVector(64));
    const score = (vector: Float32Array) => query.reduce((sum, value, i) => sum + (vector[i] > 0 ? value : 0), 0);
    const all = [...held].map(([page, vector]) => ({ id: page, score: score(vector), day: 0 }));
    const best = new TopKHeap(30);
    table.scan(new QueryVector(query), best);
    expect(best.sorted()).toEqual(all.sort(compareHits).slice(0, 30));
  }
});

test('a page is embedded by its opening and its longest sections, without their code', () => {
  const parts = [
    ['paragraph', 'Intro. '.repeat(70)],
    ['heading', 'Short'],
    ['paragraph', 'Brief.'],
    ['heading', 'Long'],
    ['code', 'x = 1'],
    ['paragraph', 'Waits a while. '.repeat(30)],
  ] as const;
  let at = 0;
  const blocks = parts.map(([kind, text]) => ({ kind, start: at, end: (at += text.length + 2) - 2 }));
  const text = parts.map(([, part]) => part).join('\n\n');
  const passages = embeddedPassages({ title: 'Clocks | Site', description: '', text, blocks });
  expect(passages.map((passage) => passage.text.slice(0, 28))).toEqual([
    'Clocks | Site: Intro. Intro.',
    'Clocks: Long: Waits a while.',
  ]);
});

test.each(['', 'x'.repeat(5_000_000), 'A sentence. '.repeat(400_000)])(
  'the work for a page is bounded (%#)',
  (text) => {
    const passages = embeddedPassages({ title: 'T', description: '', text });
    expect(passages).toHaveLength(text === '' ? 1 : MAX_PASSAGES);
    expect(Math.max(...passages.map((passage) => passage.text.length))).toBeLessThan(1000);
  },
);

test.each([
  ['Why is 0.1 + 0.2 not 0.3', 'Why is 0.1 + 0.2 not 0.3'],
  ['mend "a car" -bicycle site:example.org +quickly', 'mend a car quickly'],
  ['mend a car inurl:garage/tips', 'mend a car'],
  ['inurl:garage', undefined],
  ['site:example.org', undefined],
  ['car sort:date', undefined],
  ['auto*', undefined],
  ['https://example.org/a', undefined],
])('the model reads %s as %s', (query, read) => {
  expect(embeddedQueryText(parseQuery(query))?.text).toBe(read);
});

test('a name is judged by the closest passage alone, and prose by the whole page too', () => {
  const pages = [
    { page: 1000, bestPassage: 6000 },
    { page: 5000, bestPassage: 5000 },
  ];
  const [asName, asProse] = [0.1, 1].map((prose) => meaningScores(pages, 1, prose));
  expect([asName[0] > asName[1], asProse[0] < asProse[1]]).toEqual([true, true]);
});

test('meaning weighs most in prose, and least for an identifier', () => {
  const queries = [
    'how do I wait a few seconds',
    'why does os.wait hang for a long time',
    'wait for seconds',
    'os.wait',
  ];
  const shares = queries.map((text) => proseShare({ text, tokens: 96 }));
  expect(shares).toEqual([...new Set(shares)].sort((a, b) => b - a));
  expect([shares[0], shares[3] > 0]).toEqual([1, true]);
});

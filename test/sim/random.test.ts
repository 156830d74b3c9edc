import { expect, test } from 'vitest';
import { seededRandom } from './random.js';

const draw = (seed: number, length: number) => Array.from({ length }, seededRandom(seed));

test('a seed replays, and others differ', () => {
  expect(draw(7, 100)).toEqual(draw(7, 100));
  expect(new Set([0, 1, 2, -1, 2 ** 32].map((seed) => draw(seed, 1)[0])).size).toBe(5);
});

test('numbers spread evenly over [0, 1), within a seed and across seeds', () => {
  for (const numbers of [draw(1, 10_000), Array.from({ length: 10_000 }, (_, seed) => draw(seed, 1)[0])]) {
    const tenths = Array.from({ length: 10 }, (_, i) => numbers.filter((x) => Math.floor(x * 10) === i).length);
    expect(tenths.reduce((a, b) => a + b)).toBe(10_000);
    for (const count of tenths) expect(Math.abs(count - 1000)).toBeLessThan(120);
  }
});

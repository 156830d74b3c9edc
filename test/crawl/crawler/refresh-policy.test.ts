import { expect, test } from 'vitest';
import { addCheck, changeRate, intervalDays, multiplierFor } from '../../../crawl/crawler/refresh/refresh-policy.js';
import type { ChangeHistory } from '../../../crawl/crawler/state/url-record.js';

const demands = [1, 2, 3, 4, 5].map((rate) => ({ rate, weight: 1, maxDays: 1000, pages: 1 }));
const freshness = (checks: number[]) =>
  demands.reduce((sum, { rate }, i) => sum + (checks[i] / rate) * (1 - Math.exp(-rate / checks[i])), 0);

test('a budget is used up, beats uniform and proportional, and gives up on the fastest page', () => {
  const price = multiplierFor(demands, 5);
  const checks = demands.map((demand) => 1 / intervalDays(demand, price));
  expect(checks.reduce((a, b) => a + b)).toBeCloseTo(5, 1);
  expect(freshness(checks)).toBeGreaterThan(freshness([1, 1, 1, 1, 1]));
  expect(freshness(checks)).toBeGreaterThan(freshness(demands.map(({ rate }) => rate / 3)));
  expect(checks[4]).toBe(1 / 1000);
});

test('an important page is checked sooner', () => {
  expect(intervalDays({ ...demands[0], weight: 8 }, 0.3)).toBeLessThan(intervalDays(demands[0], 0.3));
});

test.each([2, 4, 10])('the rate allows for missed changes, if 1 daily check in %i finds none', (period) => {
  let history: ChangeHistory | undefined;
  for (let day = 1; day <= 100; day++) history = addCheck(history, 1, day % period !== 1);
  expect(changeRate(history)).toBeGreaterThan(1 - 1 / period);
  // The plan tells rates apart by powers of 2.
  expect(Math.log2(changeRate(history))).toBeCloseTo(Math.log2(Math.log(period)), 0);
});

test('one check moves the estimate, but not far', () => {
  const after = (changed: boolean) => changeRate(addCheck(undefined, 4, changed)) / changeRate(undefined);
  expect([after(false) < 1, after(true) > 1, after(false) > 1 / 2, after(true) < 4]).toEqual([true, true, true, true]);
});

import { expect, test } from 'vitest';
import { type CheckOutcome, type FinishedCheck, keepsDiffering } from '../../../node/spot-checks/verdict.js';
import { seededRandom } from '../../sim/random.js';

const checks = (count: number, outcome: CheckOutcome, hosts = count): FinishedCheck[] =>
  Array.from({ length: count }, (_, i) => ({
    stamp: i,
    host: `${outcome}${i % hosts}.test`,
    signedAt: 0,
    fresh: true,
    outcome,
  }));

test('twelve steady differences on separate hosts are reported, and eleven are not', () => {
  expect(keepsDiffering([...checks(12, 'differed'), ...checks(108, 'same')])).toBe(true);
  expect(keepsDiffering([...checks(11, 'differed'), ...checks(108, 'same')])).toBe(false);
});

test('new templates on a few sites, volatile pages and ordinary change report nobody', () => {
  expect(keepsDiffering(checks(200, 'differed', 4))).toBe(false);
  expect(keepsDiffering(checks(200, 'volatile'))).toBe(false);
  expect(keepsDiffering([...checks(60, 'differed'), ...checks(50, 'changed')])).toBe(false);
});

test.each([0.01, 0.2, 0.5])('few honest crawlers are ever reported when a page changes with probability %s', (rate) => {
  const random = seededRandom(7);
  const outcomes = ['same', 'differed', 'changed', 'volatile'] as const;
  const reported = Array.from({ length: 200 }, () =>
    checks(300, 'same').map((check) => ({
      ...check,
      outcome: outcomes[Number(random() < rate) + 2 * Number(random() < rate)],
    })),
  ).filter((history) => history.some((_, i) => i % 10 === 9 && keepsDiffering(history.slice(0, i + 1))));
  expect(reported.length).toBeLessThanOrEqual(1);
});

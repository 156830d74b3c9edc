import { afterEach, expect, test } from 'vitest';
import { rowsOf } from './table.js';

afterEach(() => {
  process.exitCode = undefined;
});

test('a row appears once both its figures are there, and sets the largest size against the smallest', () => {
  expect(rowsOf({ 1000000: { 'start-up ms': 300 } })).toEqual([]);
  const rows = rowsOf({ 1000000: { 'start-up ms': 300 }, 20000: { 'start-up ms': 200 }, 100000: { 'start-up ms': 1 } });
  expect(rows).toMatchObject([{ measure: '1000000: start-up ms, against 20000', ratio: '1.50', met: 'yes' }]);
  expect(process.exitCode).toBeUndefined();
});

test('a missed target fails the benchmark', () => {
  const rows = rowsOf({ crawl: { 'pages a CPU-second': 90, 'Scrapy, pages a CPU-second': 100 } });
  expect(rows).toMatchObject([{ ratio: '0.90', met: 'NO' }]);
  expect(process.exitCode).toBe(1);
});

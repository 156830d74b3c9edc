import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Level } from 'level';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { crc32c } from '../../../node/storage/crc32c.js';
import { checkLog, readLog, writesOfBatch } from '../../../node/storage/level-log.js';
import { isIntactTable, writesOfTable } from '../../../node/storage/level-table.js';
import { seededRandom } from '../../sim/random.js';

const ROWS = Array.from({ length: 60 }, (_, i) => [`key${100 + i}`, `${i} `.repeat(i === 30 ? 15_000 : 70)]);
let log: Buffer;
let table: Buffer;

beforeAll(async () => void ({ log, table } = await filesOf(ROWS)));

async function filesOf(rows: string[][]) {
  const folder = mkdtempSync(join(tmpdir(), 'rookery-level-'));
  const read = (ending: string) =>
    readFileSync(
      join(
        folder,
        readdirSync(folder).find((n) => n.endsWith(ending))!,
      ),
    );
  const level = new Level(folder, { compression: false });
  for (const [key, value] of rows) await level.put(key, value);
  await level.close();
  const log = read('.log');
  await level.open();
  await level.close();
  const table = read('.ldb');
  rmSync(folder, { recursive: true });
  return { log, table };
}

const asRows = (writes: Iterable<{ key: Buffer; value?: Buffer }>) =>
  [...writes].map(({ key, value }) => [String(key), String(value)]);
const rowsOfLog = (bytes: Buffer) => readLog(bytes).records.flatMap((batch) => asRows(writesOfBatch(batch)));

const scratch = mkdtempSync(join(tmpdir(), 'rookery-level-'));
afterAll(() => rmSync(scratch, { recursive: true }));

function isIntact(bytes: Buffer) {
  writeFileSync(join(scratch, 'table.ldb'), bytes);
  return isIntactTable(join(scratch, 'table.ldb'));
}

function flipped(bytes: Buffer, bit: number) {
  const copy = Buffer.from(bytes);
  copy[bit >> 3] ^= 1 << (bit & 7);
  return copy;
}

test('the checksum is the CRC32C of RFC 3720', () => {
  expect([crc32c(Buffer.alloc(32)), crc32c(Buffer.from('123456789'))]).toEqual([0x8a9136aa, 0xe3069283]);
});

test('a flipped bit in a log is noticed, also in its last record, and costs one record', () => {
  expect([readLog(log).damagedAt, rowsOfLog(log)]).toEqual([undefined, ROWS]);
  const random = seededRandom(1);
  const lastHeader = 8 * (log.length - readLog(log).records.at(-1)!.length - 7);
  const anywhere = Array.from({ length: 100 }, () => Math.floor(random() * 8 * log.length));
  for (const bit of [...anywhere, ...Array.from({ length: 64 }, (_, i) => lastHeader + i)]) {
    expect(readLog(flipped(log, bit)).damagedAt, `bit ${bit}`).toBeDefined();
    expect(readLog(flipped(log, bit)).records).toHaveLength(ROWS.length - 1);
  }
});

test('the check of a log gives the number of every write, also in a record that spans blocks', async () => {
  const batches = ROWS.map((_, i) => ({ first: i + 1, last: i + 1 }));
  expect(await checkLog(log)).toEqual({ batches });
  expect((await checkLog(flipped(log, 80))).damagedAt).toBe(0);
});

test('a log that a crash has cut short, or left with unwritten sectors at its end, is not damaged', () => {
  for (let length = 0; length < log.length; length += 509) {
    expect(readLog(log.subarray(0, length)).damagedAt).toBeUndefined();
    expect(readLog(Buffer.from(log).fill(0, length - (length % 512))).damagedAt).toBeUndefined();
  }
});

test('a flipped bit in a table is noticed, and what is read of the table is never altered', async () => {
  expect([await isIntact(table), asRows(writesOfTable(table))]).toEqual([true, ROWS]);
  const written = new Map(ROWS as [string, string][]);
  // The footer's padding is never read.
  for (let bit = 0; bit < 8 * (table.length - 40); bit += bit > 8 * (table.length - 400) ? 13 : 4099) {
    const rows = asRows(writesOfTable(flipped(table, bit)));
    expect(await isIntact(flipped(table, bit)), `bit ${bit}`).toBe(false);
    expect(rows.length).toBeGreaterThan(ROWS.length / 2);
    expect(rows.every(([key, value]) => written.get(key) === value)).toBe(true);
  }
});

test('a table of many pieces is checked to its end, also where one block is longer than a piece', async () => {
  const rows = Array.from({ length: 300 }, (_, i) => [`key${100 + i}`, 'x'.repeat(i === 150 ? 600_000 : 3000)]);
  const { table: large } = await filesOf(rows);
  expect(await isIntact(large)).toBe(true);
  for (let byte = 0; byte < large.length - 40; byte += 37_001)
    expect(await isIntact(flipped(large, 8 * byte)), `byte ${byte}`).toBe(false);
  for (const length of [0, 20, 48, large.length >> 1, large.length - 1]) {
    expect(await isIntact(large.subarray(0, length)), `the first ${length} bytes`).toBe(false);
    expect(await isIntact(large.subarray(large.length - length)), `the last ${length} bytes`).toBe(false);
  }
});

test('the rows before the cut are read from a table that has lost its end', () => {
  expect(asRows(writesOfTable(table.subarray(0, -1)))).toEqual(ROWS);
  // The cut runs through the block of the long row, which is the second.
  const saved = asRows(writesOfTable(table.subarray(0, table.length / 2)));
  expect(saved.length).toBeGreaterThan(15);
  expect(saved).toEqual(ROWS.slice(0, saved.length));
});

test('other work runs while a large table or log is checked', async () => {
  const large = await filesOf(Array.from({ length: 30 }, (_, i) => [`key${i}`, 'x'.repeat(100_000)]));
  const order: unknown[] = [];
  setImmediate(() => order.push('other'));
  order.push(await isIntact(large.table));
  setImmediate(() => order.push('other'));
  order.push((await checkLog(large.log)).batches.length);
  expect(order).toEqual(['other', true, 'other', 30]);
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  anchorTextOf,
  compareLinks,
  hostVote,
  IdNumbering,
  InLinkCounter,
  LinkReader,
  type LinkRow,
  LinkWriter,
  RANK_UNIT,
  SortedLinks,
} from '../../../index/mod.js';

function rowOf(target: number, host: number, source: number, text: string | undefined, path = 0): LinkRow {
  const bytes = Buffer.from(text ?? '');
  return { target, host, source, path, removed: text === undefined, bytes, start: 0, end: bytes.length };
}

function blockOf(rows: LinkRow[]): Buffer {
  const writer = new LinkWriter();
  for (const row of rows) writer.add(row);
  return writer.take();
}

const shown = ({ target, host, source, path, removed, bytes, start, end }: LinkRow) =>
  [target, host, source, path, removed, bytes.toString('utf8', start, end)].join();

test("a host's vote never falls as its sum rises, and stays below 2", () => {
  const sums = fc.oneof(fc.nat(4 * RANK_UNIT), fc.maxSafeNat(), fc.constant(RANK_UNIT));
  fc.assert(
    fc.property(sums, fc.boolean(), (sum, own) => {
      expect(hostVote(sum + 1, own)).toBeGreaterThanOrEqual(hostVote(sum, own));
      expect(hostVote(sum, own)).toBeLessThan((own ? 1 : 2) * RANK_UNIT);
    }),
  );
});

test("a page's own host crowds out no other, and the order of hosts decides nothing", () => {
  const anchorsWith = (otherHost: number) => {
    const texts = (source: number) =>
      Array.from({ length: 700 }, (_, i) => (source < 30 + (i % 7) ? `own ${i}` : [])).flat();
    const own = Array.from({ length: 36 }, (_, source) => rowOf(1, 5, 10 + source, texts(source).join('\n')));
    const counter = new InLinkCounter(5);
    for (const row of [...own, rowOf(1, otherHost, 2, 'walnut')].sort(compareLinks)) counter.add(row);
    return counter.finish().anchors;
  };
  const chosen = anchorsWith(4);
  expect([chosen.length, chosen[0].count, chosen.at(-1)]).toEqual([256, 32, { text: 'walnut', count: 1 }]);
  expect(anchorsWith(6)).toEqual(chosen);
});

test('a wording that is cut is still text, and cutting it again changes nothing', () => {
  const wording = anchorTextOf(`${'a'.repeat(99)}😀`);
  expect([wording.length, wording.isWellFormed(), anchorTextOf(wording)]).toEqual([100, true, wording]);
});

test('sorted links are the last row of each key, in order, however the rows were cut into blocks', () => {
  const field = fc.oneof(fc.nat(2), fc.maxSafeNat());
  const rows = fc.array(fc.tuple(field, field, field, fc.option(fc.string(), { nil: undefined }), field));
  fc.assert(
    fc.property(fc.array(rows), (lists) => {
      const blocks = lists.map((list) => list.map((fields) => rowOf(...fields)));
      const last = new Map(blocks.flat().map((row) => [[row.target, row.host, row.source, row.path].join(), row]));
      const sorted = new SortedLinks(blocks.map(blockOf));
      Array.from(sorted.sort());
      const found = [];
      while (sorted.next()) found.push(shown(sorted));
      expect(found).toEqual([...last.values()].sort(compareLinks).map(shown));
    }),
  );
});

test('a block that ends within a row is refused', () => {
  const block = blockOf([rowOf(1, 2, 3, 'walnut')]);
  for (let length = 1; length < block.length; length++) {
    expect(() => new LinkReader(block.subarray(0, length)).next()).toThrow(RangeError);
  }
});

test('ids keep their numbers and counts as their table grows', () => {
  const numbering = new IdNumbering(0);
  const ids = Array.from({ length: 1000 }, (_, i) => 2 ** 52 + i * 2 ** 40 + (i % 7));
  for (const count of [1, 2]) expect(ids.map((id) => numbering.add(id, count))).toEqual([...ids.keys()]);
  expect([...numbering.counts.subarray(0, numbering.size)]).toEqual(ids.map(() => 3));
});

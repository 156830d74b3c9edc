import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chooseAnchors, hostVote, InGraph, packNumbers, RANK_UNIT, anchorTextOf } from '../../../index/mod.js';

test("a host's vote never falls as its sum rises, and stays below 2", () => {
  const sums = fc.oneof(fc.nat(4 * RANK_UNIT), fc.maxSafeNat(), fc.constant(RANK_UNIT));
  fc.assert(
    fc.property(sums, fc.boolean(), (sum, own) => {
      expect(hostVote(sum + 1, own)).toBeGreaterThanOrEqual(hostVote(sum, own));
      expect(hostVote(sum, own)).toBeLessThan((own ? 1 : 2) * RANK_UNIT);
    }),
  );
});

test("a page's own host crowds out no other, and order of arrival decides nothing", () => {
  const own = Array.from({ length: 400 }, (_, i) => ({ text: `own ${i}`, count: 30 + (i % 7) }));
  const other = { own: false, anchors: [{ text: 'walnut', count: 1 }] };
  const chosen = chooseAnchors([{ own: true, anchors: own }, other]);
  expect([chosen.length, chosen[0].count, chosen.at(-1)]).toEqual([256, 32, { text: 'walnut', count: 1 }]);
  expect(chooseAnchors([other, { own: true, anchors: own.toReversed() }])).toEqual(chosen);
});

test('a wording that is cut is still text, and cutting it again changes nothing', () => {
  const wording = anchorTextOf(`${'a'.repeat(99)}😀`);
  expect([wording.length, wording.isWellFormed(), anchorTextOf(wording)]).toEqual([100, true, wording]);
});

test.each([
  ['cut short', [1], [9, 9, 1]],
  ['naming a text that it lacks', [1], [9, 9, 1, 5, 0]],
  ['naming a target that it lacks', [1], [9, 9, 2, 0, 0]],
  ["for another worker's page", [2], [9, 9, 1, 0, 0]],
  ['with a page that has no links', [1], [9, 9, 0]],
])('a parcel %s is refused', (_, targets, links) => {
  const parcel = { targets: packNumbers(targets), texts: Buffer.from('x'), links: packNumbers(links) };
  expect(() => new InGraph(new Map([[1, 0]]), [0]).add(0, parcel)).toThrow(RangeError);
});

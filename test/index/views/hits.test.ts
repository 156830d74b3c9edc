import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Edge, hubsAndAuthorities } from '../../../index/mod.js';

const hostsOf = (edges: Edge[], hostOf = (id: number) => `host${id}`) =>
  new Map(edges.flat().map((id) => [id, hostOf(id)]));

test('a graph worked out by hand', () => {
  // AᵀA is [[2, 1], [1, 1]], whose leading eigenvector is (φ, 1).
  const edges: Edge[] = [
    [1, 3],
    [1, 4],
    [2, 3],
  ];
  const golden = (1 + Math.sqrt(5)) / 2;
  const length = Math.hypot(golden, 1);
  const { hubs, authorities } = hubsAndAuthorities(edges, hostsOf(edges));
  const near = (value: number) => expect.closeTo(value, 10);
  expect([...authorities]).toEqual([
    [3, near(golden / length)],
    [4, near(1 / length)],
  ]);
  expect([...hubs]).toEqual([
    [1, near(golden / length)],
    [2, near(1 / length)],
  ]);
});

test('links within a host are left out only where enough others remain', () => {
  const navigation = Array.from({ length: 30 }, (_, i): Edge => [100 + i, 199]);
  const citations = (count: number) => Array.from({ length: count }, (_, i): Edge => [1 + i, 50]);
  const best = (edges: Edge[]) => {
    const { authorities } = hubsAndAuthorities(
      edges,
      hostsOf(edges, (id) => (id >= 100 ? 'big' : `host${id}`)),
    );
    return [...authorities].sort((a, b) => b[1] - a[1])[0][0];
  };
  expect(best([...navigation, ...citations(10)])).toBe(50);
  expect(best([...navigation, ...citations(2)])).toBe(199);
});

test('many links from one host count for less than a few from several', () => {
  const edges = [
    ...Array.from({ length: 40 }, (_, i): Edge => [100 + i, 60]),
    ...[1, 2, 3].map((from): Edge => [from, 50]),
  ];
  const { authorities } = hubsAndAuthorities(
    edges,
    hostsOf(edges, (id) => (id >= 100 ? 'farm' : `host${id}`)),
  );
  expect(authorities.get(50)).toBeGreaterThan(10 * (authorities.get(60) ?? 0));
});

test('the order and repeats of the edges change nothing', () => {
  fc.assert(
    fc.property(fc.array(fc.tuple(fc.nat(12), fc.nat(12)), { maxLength: 40 }), (edges) => {
      const hosts = hostsOf(edges, (id) => `host${id % 4}`);
      expect(hubsAndAuthorities([...edges.toReversed(), ...edges], hosts)).toEqual(hubsAndAuthorities(edges, hosts));
    }),
  );
});

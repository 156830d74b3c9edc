import { describe, expect, test } from 'vitest';
import { pageId } from '../../../index/mod.js';
import { Part } from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { page, urls } from '../../support/corpus.js';
import { alias, centralRanks, distance, linking, profileOf, put, randomWeb, ranked, write } from './web.js';

const [A, B, C, D] = ['a', 'b', 'c', 'd'].map((host) => `http://${host}.test/`);

describe('ranks worked out by hand', () => {
  test.each([
    ['a chain', { [A]: [B], [B]: [C], [C]: [] }, [0.15, 0.2775, 0.385875]],
    ['a ring', { [A]: [B], [B]: [C], [C]: [A] }, [1, 1, 1]],
    ['a ring on one host', { [A]: [`${A}x`], [`${A}x`]: [A] }, [0.15 / 0.575, 0.15 / 0.575]],
    // a = 0.15 + 0.85 b, and b = c = 0.15 + 0.425 a.
    [
      'a fork with a way back',
      { [A]: [B, C], [B]: [A], [C]: [] },
      [0.2775 / 0.63875, 0.21375 / 0.63875, 0.21375 / 0.63875],
    ],
    ['repeats, self links and dead ends', { [A]: [`${B} x`, `${B} y`, A, D], [B]: [] }, [0.15, 0.2775]],
  ])('%s', async (_, graph, expected) => {
    const swarm = await ranked(
      1,
      Object.entries(graph).map(([url, links]) => put(linking(url, links))),
    );
    Object.keys(graph).forEach((url, i) => expect(profileOf(swarm, url).rank).toBeCloseTo(expected[i], 4));
  });
});

test('ranks agree with a central power iteration', async () => {
  const web = randomWeb(seededRandom(5), 400);
  expect(distance(await ranked(1, web), centralRanks(web))).toBeLessThan(1e-4);
});

test('anchors go through redirects but not loops, and only endorsed links count', async () => {
  const swarm = await ranked(3, [
    put(linking(A, [`${B}old walnut`, `${B} walnut`, `${B}loop1 birch`, `${B} ${'x'.repeat(300)}`])),
    put(linking(C, [`${B}older walnut`, `${B} tall\ntree`])),
    put(page(D, 'plain', { links: [{ url: B, text: 'cedar', endorsed: false }] })),
    put(linking(B, [`${B}old myself`])),
    alias(`${B}older`, `${B}old`),
    alias(`${B}old`, B),
    alias(`${B}loop1`, `${B}loop2`),
    alias(`${B}loop2`, `${B}loop1`),
  ]);
  const { anchors, inLinks } = profileOf(swarm, B);
  expect(anchors).toEqual({ walnut: 2, 'tall tree': 1, ['x'.repeat(100)]: 1 });
  expect(inLinks).toEqual({ ids: [pageId(A), pageId(C)].sort((x, y) => x - y), count: 2 });
  expect(await swarm.run(urls(swarm.nodes[2], 'walnut'))).toEqual([B]);
});

test.each(['ifl', 'ifg'] as const)('under %s anchors follow every change of either page', async (layout) => {
  const swarm = await ranked(4, [put(linking(A, [`${B} walnut`]))], { settings: { shape: { layout } } });
  const after = async (change: Parameters<typeof write>[1][number], query: string) => {
    await write(swarm, [change]);
    await swarm.settle();
    return swarm.run(urls(swarm.nodes[3], query));
  };
  expect(await after(put(page(B, 'late')), 'walnut')).toEqual([B]);
  expect(await after(put(page(B, 'edited')), 'walnut')).toEqual([B]);
  expect(await after(put(linking(A, [`${B} cedar`])), 'walnut')).toEqual([]);
  expect(await after(put(page(C, 'new')), 'cedar')).toEqual([B]);
  expect(await after(alias(B, C), 'cedar')).toEqual([C]);
  expect(await after({ kind: 'removed', url: A }, 'cedar')).toEqual([]);
  for (const url of [B, C])
    expect(profileOf(swarm, url)).toEqual({ anchors: {}, rank: 0.15, inLinks: { ids: [], count: 0 } });
});

test('a change of text starts no epoch, and a change of rank rewrites no anchors', async () => {
  const swarm = await ranked(1, [put(linking(A, [`${B} walnut`])), put(linking(B, [`${C} cedar`])), put(page(C, 'c'))]);
  const [{ links, shared }] = swarm.nodes;
  const epoch = links.lastEpoch;
  await write(swarm, [put(linking(A, [`${B} walnut`], 'other words'))]);
  await swarm.settle();
  expect(links.lastEpoch).toBe(epoch);

  await write(swarm, [put(linking(D, [A]))]);
  await swarm.settle();
  const counters = [Part.profile, Part.rank].map((part) => shared.pages.version(pageId(C), part)?.counter);
  expect(counters).toEqual([1, 2]);
});

test('a page with more links than fit in one batch counts each once', async () => {
  const links = Array.from({ length: 20_000 }, (_, i) => `${i % 2 === 0 ? B : C} w${i}`);
  const swarm = await ranked(2, [put(linking(A, links)), put(page(B, 'b')), put(page(C, 'c'))]);
  const { rank, inLinks, anchors } = profileOf(swarm, B);
  expect(rank).toBeCloseTo(0.15 + (0.85 * 0.15) / 2, 4);
  expect([inLinks.count, Object.keys(anchors).length]).toEqual([1, 16]);
});

test('private pages rank each other, and neither give to shared pages nor take from them', async () => {
  const swarm = await ranked(2, [put(linking(A, [`${C} shared`])), put(page(B, 'b'))]);
  await write(swarm, [put(linking(D, [`${B} secret`, `${C} secret`])), put(page(C, 'c'))], 'private');
  await swarm.settle();
  expect(profileOf(swarm, C, 'own').anchors).toEqual({ secret: 1 });
  expect(profileOf(swarm, C, 'own').rank).toBeCloseTo(0.2775, 4);
  expect(profileOf(swarm, B)).toMatchObject({ anchors: {}, rank: 0.15 });
  expect(await swarm.run(swarm.nodes[0].links.ranks([C]))).toEqual([0.15]);
  expect(await swarm.run(urls(swarm.nodes[0], 'secret', { private: true }))).toEqual([C]);
  expect(await swarm.run(urls(swarm.nodes[1], 'secret', { private: true }))).toEqual([]);
});

test.each([1, 4])('a farm of 1,000 pages on %i hosts gains little rank and floods no anchors', async (hosts) => {
  const [honest, stuffed] = ['http://honest.test/', 'http://farm0.test/'];
  const farm = Array.from({ length: 1001 }, (_, i) =>
    linking(`http://farm${i % hosts}.test/${i}`, [`${stuffed} walnut oil`, `${honest} junk${i}`, `${honest} scam`]),
  );
  const sites = Array.from({ length: 12 }, (_, i) => `http://site${i}.test/`);
  const swarm = await ranked(1, [
    ...farm.map(put),
    put(page(stuffed, 'walnut oil '.repeat(200))),
    put(page(honest, 'Walnut oil is pressed from dried nuts.')),
    ...sites.map((url, i) => put(linking(url, [`${honest} walnut oil`, sites[(i + 1) % 12]]))),
  ]);
  // Plain PageRank would give it 64.
  expect(profileOf(swarm, stuffed).rank).toBeLessThan(0.15 + 2 * hosts - 1);
  const { anchors, inLinks } = profileOf(swarm, honest);
  expect(anchors).toMatchObject({ 'walnut oil': 12, scam: 4 * hosts });
  expect(Object.keys(anchors)).toHaveLength(2 + 15 * hosts);
  expect([inLinks.ids.length, inLinks.count]).toEqual([1000, 1013]);
  expect(await swarm.run(urls(swarm.nodes[0], 'walnut oil'))).toEqual([honest, stuffed]);
});

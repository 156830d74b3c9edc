import { expect, test, vi } from 'vitest';
import { startSwarm } from '../../support/swarm.js';
import { crawl, ownerOf, serve, tree, until } from '../crawling/support.js';

test("a host's crawler gets its pages' ranks from their homes", async () => {
  const site = await serve(tree('site', 5));
  const nodes = await startSwarm(3, { shape: { replicas: 1 } });
  const rank = vi.spyOn(ownerOf(nodes, new URL(site.url('/')).host).crawling, 'rank');
  await crawl(nodes[0], { seeds: [site.url('/')] });
  const given = () => Object.fromEntries(rank.mock.calls.flatMap(([ranks]) => [...ranks]));
  await until(() => Object.keys(given()).length === 5);
  // A child has 0.15 + 0.85 / 4 of its parent's rank.
  const expected = { '/': 0.15, '/p1': 0.18, '/p2': 0.18, '/p3': 0.19, '/p4': 0.19 };
  expect(given()).toEqual(Object.fromEntries(Object.entries(expected).map(([path, value]) => [site.url(path), value])));
});

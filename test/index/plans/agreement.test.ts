import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { PLAN_NAMES } from '../../../index/mod.js';
import { Reference } from '../../support/reference.js';
import { corpus, queryOf, queryText } from './corpus.js';
import { Swarm } from './swarm.js';

const seed = fc.readConfigureGlobal().seed ?? 1;

describe.each([
  { pages: 0, longest: 1, peers: 2, replicas: 1, runs: 15 },
  { pages: 12, longest: 6, peers: 1, replicas: 1, runs: 80 },
  { pages: 300, longest: 3, peers: 3, replicas: 2, runs: 120 },
  { pages: 400, longest: 40, peers: 12, replicas: 3, runs: 120 },
  { pages: 1200, longest: 12, peers: 5, replicas: 2, runs: 120 },
])('$pages pages on $peers peers', ({ pages, longest, peers, replicas, runs }) => {
  test('every plan gives the ids, order and scores of the reference', async () => {
    const documents = corpus(seed + pages, pages, longest);
    const reference = new Reference(documents);
    const swarm = await Swarm.of(documents, peers, replicas, seed);
    const served = { broadcast: 0, fagin: 0, threshold: 0, routed: 0 };

    const search = fc.record({
      text: queryText,
      match: fc.constantFrom('all', 'any'),
      k: fc.constantFrom(1, 2, 5, 10, 50, 1000),
    });
    const agrees = fc.asyncProperty(search, async ({ text, match, k }) => {
      const query = queryOf(text, match, documents);
      const expected = reference.search(query);
      for (const plan of PLAN_NAMES) {
        const { ranking, steps, plan: ran } = await swarm.search(plan, query, k);
        expect(ranking.hits, plan).toEqual(expected.slice(0, k));
        expect(ranking.matches, plan).toBeGreaterThanOrEqual(ranking.hits.length);
        expect(ranking.matches, plan).toBeLessThanOrEqual(expected.length);
        if (expected.length < k) expect(ranking.exact, plan).toBe(true);
        if (ranking.exact) expect(ranking.matches, plan).toBe(expected.length);
        expect(steps, plan).toHaveLength(swarm.cost.rounds);
        if (ran === 'threshold') expect(swarm.cost.rounds).toBeLessThanOrEqual(5);
        if (ran === plan) served[plan]++;
      }
    });
    await fc.assert(agrees, { numRuns: runs });
    // Agreement would say little if the plans handed everything over.
    for (const plan of PLAN_NAMES) expect(served[plan], plan).toBeGreaterThan(runs / 2);
  });
});

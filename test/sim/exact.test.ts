import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseQuery, SCORE_UNIT } from '../../index/mod.js';
import { Retrieval } from '../../node/search/coordinator/retrieval.js';
import { ScatterGather } from '../../node/search/coordinator/scatter-gather.js';
import { publish, ranking } from '../support/corpus.js';
import { asPage, asText, Cases } from './exact/cases.js';
import { Oracle } from './exact/oracle.js';
import { seededRandom } from './random.js';
import { SimSwarm } from './swarm.js';

const SEED = fc.readConfigureGlobal().seed ?? 1;
const LAYOUTS = [
  { name: 'IFL', shape: { layout: 'ifl' }, plans: ['broadcast'] },
  { name: 'IFG', shape: { layout: 'ifg' }, plans: ['threshold', 'fagin', 'broadcast'] },
  { name: 'routing', shape: { routing: true }, plans: ['routed', 'broadcast'] },
] as const;
/** Nodes and pages are drawn up to these. */
const SCALES = [
  { nodes: 2, pages: 12 },
  { nodes: 5, pages: 250 },
  { nodes: 14, pages: 100 },
];
const QUERIES = 20;

/** Two nodes publish, and some of the others join only afterwards. */
async function stocked(swarm: SimSwarm, size: number, cases: Cases): Promise<SimSwarm> {
  const pages = cases.pages.map(asPage);
  await swarm.add();
  await swarm.grow(Math.floor(size * 0.7) - 1);
  for (const half of [0, 1]) {
    const some = pages.filter((_, i) => i % 2 === half);
    expect(await swarm.run(publish(cases.pick(swarm.nodes), some))).toEqual([]);
  }
  await swarm.grow(size - swarm.nodes.length);
  await swarm.settle();
  return swarm;
}

test('the oracle imports nothing of the product', () => {
  const source = readFileSync(new URL('exact/oracle.ts', import.meta.url), 'utf8');
  expect(source.match(/(?<=from |\)\()'.*'/g)).toEqual(["'node:crypto'", "'node:module'", "'snowball-stemmers'"]);
});

test.each(
  LAYOUTS.flatMap((layout) => SCALES.map((scale) => ({ ...layout, ...scale }))).map((row, i) => ({
    ...row,
    seed: 100 * SEED + i,
  })),
)(
  '$name, up to $nodes nodes and $pages pages, gives what brute force does (seed $seed)',
  async ({ shape, plans, nodes, pages, seed }) => {
    const random = seededRandom(seed);
    const upTo = (most: number) => Math.ceil((most * (1 + 2 * random())) / 3);
    const cases = new Cases(random, upTo(pages));
    const oracle = new Oracle(cases.pages);
    const settings = { shape: { ...shape, replicas: cases.pick([1, 2, 3]) } };
    const swarm = await stocked(new SimSwarm({ seed, jitterMs: 60, settings }), upTo(nodes), cases);
    const lone = await stocked(new SimSwarm({ seed }), 1, cases);
    let [found, served] = [0, 0];

    for (let i = 0; i < QUERIES; i++) {
      const plain = cases.query();
      const request = { query: asText(plain), match: plain.match };
      const expected = oracle.search(plain);
      const alone = await lone.run(ranking(lone.nodes[0], request));
      for (const plan of plans) {
        const [node, k] = [cases.pick(swarm.nodes), cases.pick([1, 3, 10, 50, 1000])];
        const about = `${request.query} (${request.match}, ${plan}, k = ${k})`;
        const question = { parsed: parseQuery(request.query), pictures: false };
        const retrieval = await swarm.run(Retrieval.prepare(new ScatterGather(node, 'swarm'), plan, question));
        const top = await swarm.run(retrieval.top(plain.match, k));
        expect(top.ranking.hits, about).toEqual(expected.slice(0, k).map(({ id, score, day }) => ({ id, score, day })));
        if (top.ranking.exact) expect(top.ranking.matches, about).toBe(expected.length);
        if (top.plan === plan && plan === plans[0]) served++;

        // The second stage reorders those, the same on every node.
        expect(await swarm.run(ranking(node, { ...request, plan })), about).toEqual(alone);
      }
      const { results } = await swarm.run(cases.pick(swarm.nodes).searcher.search({ ...request, explain: true }));
      expect(results.length > 0, request.query).toBe(expected.length > 0);
      for (const { url, explain } of results) {
        const score = explain!.words.reduce((sum, word) => sum + word.score, 0);
        expect(score, request.query).toBeCloseTo(expected.find((hit) => hit.url === url)!.score / SCORE_UNIT, 2);
      }
      if (expected.length > 0) found++;
    }
    // Agreement would say little if nothing matched, or if the plan handed everything over.
    expect(found).toBeGreaterThan(QUERIES / 5);
    expect(served).toBeGreaterThan(QUERIES / 2);
  },
);

test.each(LAYOUTS)(
  'under $name a seed replays message for message, through loss, a split and a crash',
  async ({ shape }) => {
    async function trace(seed: number): Promise<string[]> {
      const swarm = new SimSwarm({ seed, jitterMs: 40, settings: { shape: { ...shape, replicas: 2 } } });
      const lines: string[] = [];
      swarm.network.tap = ({ kind, from, to, bytes }) => {
        lines.push([swarm.clock.now(), kind, from, to, createHash('sha1').update(bytes).digest('hex')].join(' '));
      };
      const cases = new Cases(seededRandom(SEED), 30);
      const search = () => swarm.run(swarm.nodes[0].searcher.search({ query: asText(cases.query()) }));
      await stocked(swarm, 4, cases);
      swarm.network.loss = 0.1;
      swarm.network.split([swarm.nodes[1].swarm.self]);
      await search();
      const crashed = await swarm.stop(swarm.nodes[2]);
      await swarm.clock.advance(20_000);
      swarm.network.heal();
      swarm.network.loss = 0;
      await swarm.start(crashed);
      await swarm.settle();
      await search();
      return lines;
    }
    const first = await trace(SEED);
    expect(first.length).toBeGreaterThan(200);
    expect(await trace(SEED)).toEqual(first);
    expect(await trace(SEED + 1)).not.toEqual(first);
  },
);

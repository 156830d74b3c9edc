// What each plan costs in simulated swarms of 4 to 256 nodes, and with ten times the pages. docs/scale.md has the
// figures.
// Usage: npm run bench:scale -- [--nodes 4,16,64,256] [--only routing,ifg,growth] [--every N]. A swarm of 256 takes 2.5
// GB.
//
// The real node code runs over the simulated network, with 3 replicas and 50 ms a round trip. One node publishes the
// pages of `small` as address, title and text, without links, so crawled pages cost more. The nodes then take turns to
// ask its 500 speed queries, with the default `match`, which takes any word. Each answer must equal a lone node's in
// order, scores, snippets and suggestion. The top-k phase is also measured alone, for all words and for any.
//
// The run is seeded and its time is virtual. Computing takes no time, and bandwidth has no limit. Bytes are encoded
// messages in both directions, without the transport's framing and encryption, and a KB is 1,000 of them. Publishing
// counts all that the swarm sends until it has settled. Idling counts gossip, probes, audits and the checks of term
// partitions, and leaves out libp2p's own heartbeats and DHT upkeep, which the simulator lacks. Plain IFL's rows come
// from the swarm with routing, without the traffic that fills its term partitions.
import { isDeepStrictEqual, parseArgs } from 'node:util';
import type { Page } from '../../crawl/mod.js';
import type { PlanName } from '../../index/mod.js';
import { mean, printTable, quantile, target } from './figures.js';
import { analysed, termSwarm } from './scale/growth.js';
import { furtherPages, pagesOf } from './scale/pages.js';
import { sharedWork } from './scale/shared-work.js';
import { agree, askInTurn, searchAll, stock } from './scale/swarms.js';
import { summarise, type TopCost, topPhase } from './scale/top-k.js';
import { trafficOf } from './scale/traffic.js';
import { speedQueries } from './web.js';

/** `broadcast` asks no term partition in a swarm with routing, so that swarm stands for plain IFL too. */
const SWARMS = [
  { name: 'routing', shape: { routing: true }, plans: ['broadcast', 'routed'] },
  { name: 'ifg', shape: { layout: 'ifg' }, plans: ['threshold', 'fagin'] },
] as const;
const MATCHES = ['all', 'any'] as const;
const LARGEST = 256;
/** In the largest swarm, about the time after which a node has asked all its feeds again. */
const IDLE_MINUTES = 11;

const { values: flags } = parseArgs({
  options: {
    nodes: { type: 'string', default: '4,16,64,256' },
    only: { type: 'string', default: 'routing,ifg,growth' },
    /** For a quick trial: every nth page and query. */
    every: { type: 'string', default: '1' },
  },
});
const parts = flags.only.split(',');
const sample = <Item>(items: Item[]) => items.filter((_, i) => i % Number(flags.every) === 0);
const queries = sample(speedQueries());
const longer = queries.filter((query) => query.includes(' '));
const small: Page[] = [];
for await (const page of pagesOf('small')) small.push(page);
const pages = sample(small);

type Row = Record<string, string | number>;
const tables: Record<'searches' | 'upkeep' | 'top' | 'growth', Row[]> = {
  searches: [],
  upkeep: [],
  top: [],
  growth: [],
};
/** Answers that are not what they should be. */
const faults: string[] = [];

function note(table: keyof typeof tables, row: Row): void {
  tables[table].push(row);
  console.error(`${Math.round(process.cpuUsage().user / 1e6)} CPU s: ${JSON.stringify(row)}`);
}

function demand(holds: boolean, fault: string): void {
  if (!holds) faults.push(fault);
}

async function measureSwarms(): Promise<void> {
  const work = sharedWork();
  const { swarm: lone } = await stock(1, {}, pages, work);
  const expected = await searchAll(lone, 'broadcast', queries);
  const expectedTops: TopCost[][] = [];
  for (const match of MATCHES) {
    expectedTops.push(await askInTurn(lone, longer, (node, query) => topPhase(node, 'broadcast', query, match)));
  }

  for (const nodes of flags.nodes.split(',').map(Number)) {
    for (const { name, shape, plans } of SWARMS.filter((swarm) => parts.includes(swarm.name))) {
      const { swarm, publishing } = await stock(nodes, shape, pages, work);
      // The first minute still holds the last flushes and audits of the publishing.
      await swarm.clock.advance(60_000);
      const idle = await trafficOf(swarm, () => swarm.clock.advance(IDLE_MINUTES * 60_000));
      for (const layout of name === 'routing' ? ['ifl', name] : [name]) {
        const [published, idled] = [publishing, idle].map(({ feed, rest }) => rest + (layout === 'ifl' ? 0 : feed));
        note('upkeep', {
          layout,
          nodes,
          'publishing, KB a page': published / pages.length / 1000,
          'idle, bytes a second a node': idled / nodes / (IDLE_MINUTES * 60),
        });
      }

      for (const plan of plans) {
        const answers = await searchAll(swarm, plan, queries);
        const differing = queries.filter((_, i) => !agree(answers[i], expected[i]));
        demand(differing.length === 0, `${plan} on ${nodes} nodes differs from a lone node, as for "${differing[0]}"`);
        const costs = answers.map(({ cost }) => cost);
        const times = costs.map(({ ms }) => ms);
        note('searches', {
          plan,
          nodes,
          KB: mean(costs.map(({ bytes }) => bytes)) / 1000,
          rounds: mean(costs.map(({ rounds }) => rounds)),
          peers: mean(costs.map(({ peers }) => peers)),
          'mean ms': Math.round(mean(times)),
          'p99 ms': quantile(times, 0.99),
          'handed over': costs.filter((cost) => cost.plan !== plan).length,
          agree: `${queries.length - differing.length} of ${queries.length}`,
        });
        if (nodes !== LARGEST) continue;
        for (const [m, match] of MATCHES.entries()) {
          const tops = await askInTurn(swarm, longer, (node, query) => topPhase(node, plan, query, match));
          demand(sameHits(tops, expectedTops[m]), `${plan}, ${match}: a top k differs from a lone node's`);
          note('top', { plan, match, ...summarise(tops) });
        }
      }
    }
  }
}

async function measureGrowth(): Promise<void> {
  const few = await analysed(pages, longer);
  const many = [...few, ...(await analysed(furtherPages(small, 9 * pages.length), longer))];
  const before = new Map<string, number>();
  for (const held of [few, many]) {
    const top = await termSwarm(held);
    for (const match of MATCHES) {
      const ofPlans: TopCost[][] = [];
      for (const plan of ['threshold', 'fagin'] as const) {
        const tops: TopCost[] = [];
        for (const query of longer) tops.push(await top(plan, query, match));
        ofPlans.push(tops);
        // These peers choose replicas by chance, so their number says nothing of a swarm's.
        const { peers: _, ...summary } = summarise(tops);
        if (held === few) before.set(plan + match, summary.KB);
        note('growth', { pages: held.length, plan, match, ...summary, growth: summary.KB / before.get(plan + match)! });
      }
      demand(sameHits(ofPlans[0], ofPlans[1]), `${held.length} pages, ${match}: threshold and fagin differ`);
    }
  }
}

function sameHits(a: TopCost[], b: TopCost[]): boolean {
  return a.every(({ hits }, i) => isDeepStrictEqual(hits, b[i].hits));
}

function checkTargets(): void {
  const rows = (plan: PlanName) => [...tables.top, ...tables.growth].filter((row) => row.plan === plan);
  rows('threshold').forEach((row, i) => {
    const which = `threshold, ${row.match}, ${row.pages ? `${row.pages} pages` : `${LARGEST} nodes`}`;
    const isCheap = Number(row['most rounds']) <= 5 && row.KB < rows('fagin')[i].KB;
    target(`${which}: at most 5 rounds, and fewer bytes than fagin`, isCheap);
    if (Number(row.pages) > pages.length) target(`${which}: at most 4.5 times the bytes`, Number(row.growth) <= 4.5);
  });
  for (const { peers, match } of rows('routed')) {
    target(`routed, ${match}: under a fifth of ${LARGEST} peers`, Number(peers) < LARGEST / 5);
  }
}

if (SWARMS.some(({ name }) => parts.includes(name))) await measureSwarms();
if (parts.includes('growth')) await measureGrowth();

console.log(`${pages.length} pages, ${queries.length} queries, ${longer.length} of two or more words\n`);
const TITLES = {
  searches: 'A whole search, at 50 ms a round trip',
  upkeep: 'Publishing and idling',
  top: `The top-k phase alone, on ${LARGEST} nodes`,
  growth: 'The top-k phase with ten times the pages',
};
for (const [name, rows] of Object.entries(tables).filter(([, { length }]) => length > 0)) {
  const by = name === 'upkeep' ? 'layout' : 'plan';
  console.log(`${TITLES[name as keyof typeof tables]}\n`);
  printTable(rows.toSorted((a, b) => String(a[by]).localeCompare(String(b[by]))));
}
for (const fault of faults) console.error(fault);
target('every answer is exact', faults.length === 0);
checkTargets();

// Link analysis on the real link graph of `small`: its error against a central power iteration, and what it costs.
// Usage: npm run bench:links [-- NODES[:LOSS] ...]
//
// It loads the pages and links into simulated nodes, and runs one epoch. The error is the L1 distance to a power
// iteration of the same formula in floating point, with both scaled to sum to 1. It fails if that is over `TOLERANCE`,
// or if two swarms give any page different ranks.
import { normaliseUrl, readResource } from '../../crawl/mod.js';
import { pageId } from '../../index/mod.js';
import { rankOf } from '../../node/links/profile.js';
import type { Write } from '../../node/replication/publisher.js';
import { alias, centralRanks, distance, holderOf, linking, put, write } from '../node/links/web.js';
import { SimSwarm } from '../sim/swarm.js';
import { printTable, target } from './figures.js';
import { isPage, originOf, selectSites, servedFiles } from './offline-web/lib/sites.mjs';
import { fetchSet, serve } from './offline-web/offline-web.mjs';

const RUNS = process.argv.length > 2 ? process.argv.slice(2) : ['1', '5', '5:0.2', '16'];
const BATCH = 500;
const TOLERANCE = 1e-4;

/** The pages with their links. Their text is left out, since link analysis never reads it. */
async function readSmall(): Promise<Write[]> {
  fetchSet('small');
  const { sites, close } = await serve('small', { port: 0 });
  const port = Number(new URL(sites[0].origin).port);
  // Ports are part of page ids, so a fixed one makes runs repeatable.
  const fixed = (url: string) => url.replace(`:${port}/`, '/');
  const writes = new Map<string, Write>();
  try {
    for (const site of selectSites('small')) {
      for (const { file, link } of servedFiles(site)) {
        if (link || !isPage(file)) continue;
        const url = normaliseUrl(originOf(site, port) + encodeURI(file))!;
        const body = new Uint8Array(await (await fetch(url)).arrayBuffer());
        const reading = await readResource({ url, headers: { 'content-type': 'text/html' }, body });
        const name = fixed(url);
        if (reading.kind === 'redirect') writes.set(name, alias(name, fixed(reading.to)));
        if (reading.kind !== 'page') continue;
        const links = reading.page.links.map((one) => ({ ...one, url: fixed(one.url) }));
        writes.set(name, put({ ...linking(name, []), links }));
        const folder = name.replace(/\/index\.html$/, '/');
        if (folder !== name) writes.set(folder, alias(folder, name));
      }
    }
  } finally {
    await close();
  }
  return [...writes.values()];
}

async function costOf(swarm: SimSwarm, task: () => Promise<void>) {
  swarm.network.resetCounters();
  const [cpu, start] = [process.cpuUsage(), swarm.clock.now()];
  await task();
  const { user, system } = process.cpuUsage(cpu);
  const { messages, bytes } = swarm.network.requests;
  return {
    messages,
    MB: round(bytes / 1e6),
    'CPU s': round((user + system) / 1e6),
    'virtual s': round((swarm.clock.now() - start) / 1000),
  };
}

const round = (value: number) => Number(value.toFixed(2));

async function measure(size: number, loss: number, writes: Write[]) {
  const swarm = await SimSwarm.of(size);
  const epochs = () => swarm.nodes.flatMap(({ links }) => links.lastEpoch ?? []);
  // The batches follow each other too closely for an epoch to start between them.
  for (let first = 0; first < writes.length; first += BATCH) await write(swarm, writes.slice(first, first + BATCH));
  await swarm.run(Promise.all(swarm.nodes.map((member) => member.shared.indexed())));
  if (epochs().length > 0) throw new Error('an epoch ran before the measurement');
  const whole = await costOf(swarm, async () => {
    swarm.network.loss = loss;
    while (epochs().length === 0) await swarm.clock.advance(500);
    swarm.network.loss = 0;
    await swarm.settle();
  });
  const [{ rounds }] = epochs();
  const ranks = [...central.keys()].map((url) => rankOf(holderOf(swarm, url).shared.pages, pageId(url)));
  const error = distance(swarm, central);
  const small = await costOf(swarm, async () => {
    await write(swarm, [put(linking('http://new.test/', [`${[...central.keys()][100]} new words`]))]);
    await swarm.settle();
  });
  for (const node of swarm.nodes.slice()) await swarm.stop(node);
  return { ranks, error, figures: { rounds, ...whole, 'CPU s, one more page': small['CPU s'] } };
}

const writes = await readSmall();
const central = centralRanks(writes);
const links = writes.reduce((sum, one) => sum + (one.kind === 'page' ? one.page.links.length : 0), 0);
const mean = [...central.values()].reduce((sum, rank) => sum + rank, 0) / central.size;
console.log(
  `${central.size} pages, ${links} links; mean rank ${mean.toFixed(3)}, highest ${Math.max(...central.values()).toFixed(2)}`,
);
const rows = [];
let met = true;
let first: number[] | undefined;
for (const run of RUNS) {
  const [nodes, loss = 0] = run.split(':').map(Number);
  const { ranks, error, figures } = await measure(nodes, loss, writes);
  const same = (first ??= ranks).every((rank, i) => rank === ranks[i]);
  rows.push({ nodes, loss, 'L1 error': error.toExponential(1), 'as the first': String(same), ...figures });
  met &&= same && error <= TOLERANCE;
}
printTable(rows);
target(`every run is within ${TOLERANCE} of the central ranks, and all are equal`, met);

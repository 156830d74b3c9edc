import { deepStrictEqual, ok } from 'node:assert';
import type { Page } from '../../../crawl/mod.js';
import { parseQuery, PARTITIONS, type PlanName } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { Retrieval } from '../../../node/search/coordinator/retrieval.js';
import { ScatterGather } from '../../../node/search/coordinator/scatter-gather.js';
import { Reference } from '../../support/reference.js';
import type { Machines } from './machines.js';

/** Every text has the word `edit`, so this scores every page. */
const EVERYTHING = 'edit rook elm';

export function checkReplicas({ up }: Machines, replicas: number): void {
  for (let partition = 0; partition < PARTITIONS; partition++) {
    const holders = up.filter(({ node }) => node.holdings.ready.has(partition));
    ok(holders.length === Math.min(replicas, up.length), `partition ${partition} has ${holders.length} replicas`);
    const digest = holders[0].node.shared.pages.digest(partition);
    for (const machine of up) {
      const held = machine.node.shared.pages.digest(partition);
      ok(held === (holders.includes(machine) ? digest : 0), `${machine.id} differs in partition ${partition}`);
    }
  }
}

export function checkCrawl(machines: Machines): void {
  const held = new Map(machines.history.pagesOn(machines.disks(machines.up)).map(({ url, text }) => [url, text]));
  for (const [url, { text, gone }] of machines.web.pages) {
    const first = held.get(url)?.split('\n')[0];
    ok(first === (gone ? undefined : text), `${url} is "${first}" here, and "${gone ? 'gone' : text}" on the web`);
  }
}

/** Each node's first stage, anchors included, against brute force. */
export async function checkReference(machines: Machines, plan: PlanName): Promise<void> {
  const pages = machines.history.pagesOn(machines.disks(machines.up));
  const reference = new Reference(pages.map((page) => ({ ...page, anchors: anchorsOf(page, pages) })));
  const check = async (member: Node) => {
    const question = { parsed: parseQuery(EVERYTHING), pictures: false };
    const retrieval = await Retrieval.prepare(new ScatterGather(member, 'swarm'), plan, question);
    const expected = reference.search(retrieval.query('any'));
    const { hits } = (await retrieval.top('any', pages.length + 1)).ranking;
    const scores = (list: typeof expected) => list.map(({ id, score }) => `${reference.urlOf(id) ?? id} ${score}`);
    ok(expected.length === pages.length, 'the query misses some pages');
    deepStrictEqual(scores(hits), scores(expected));
  };
  await machines.swarm.run(Promise.all(machines.up.map(({ node }) => check(node))));
}

function anchorsOf({ url }: Page, pages: Page[]) {
  return pages.flatMap(({ links }) => links.filter((link) => link.url === url).map(({ text }) => ({ text, count: 1 })));
}

import { setTimeout as delay } from 'node:timers/promises';
import { PARTITIONS } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import type { CrawlRequest } from '../../../node/crawling/contract.js';
import type { PageRepository } from '../../../node/pages/repository.js';
import type { World } from '../../../node/runtime/world.js';
import { Part, RecordKind } from '../../../protocol/mod.js';
import { html, type Route } from '../../support/site.js';
import { settle, type TestNode } from '../../support/swarm.js';

export { serve, until } from '../../crawl/crawler/harness.js';

export async function finished(node: TestNode, id: string) {
  while ((await node.crawling.job(id)).state === 'running') await delay(10);
  await settle(node);
  return node.crawling.job(id);
}

export async function crawl(node: TestNode, request: CrawlRequest) {
  return finished(node, (await node.crawling.crawl(request)).id);
}

/** Lists what the nodes' page stores hold: each URL's title, or `-> target` for an alias. */
export async function contents(...shelves: PageRepository[]) {
  const found: Record<string, string> = {};
  for (const { pages } of shelves) {
    for (let partition = 0; partition < PARTITIONS; partition++) {
      if (!pages.occupied.has(partition)) continue;
      for (const { id, part } of await pages.versions(partition)) {
        const header = part === Part.record ? pages.record(id)?.header : undefined;
        if (header && header.kind !== RecordKind.removed) {
          found[header.url] = header.kind === RecordKind.page ? header.title : `-> ${header.target}`;
        }
      }
    }
  }
  return found;
}

export const shared = (...nodes: Node[]) => contents(...nodes.map((member) => member.shared));

/** Builds a site of a front page and `size - 1` more, linked as a binary tree. */
export function tree(name: string, size: number): Record<string, Route> {
  const path = (i: number) => (i === 0 ? '/' : `/p${i}`);
  const page = (i: number) => html(`${name} ${i}`, ...[2 * i + 1, 2 * i + 2].filter((n) => n < size).map(path));
  return Object.fromEntries(Array.from({ length: size }, (_, i) => [path(i), page(i)]));
}

export function ownerOf(nodes: TestNode[], host: string) {
  const id = nodes[0].swarm.roster.placement.crawlerOf(host);
  return nodes.find((member) => member.swarm.self === id)!;
}

/** Keeps every request, answer and gossip that the node sends. */
export function tapped(sent: string[]) {
  const note = (bytes: Uint8Array) => (sent.push(Buffer.from(bytes).toString('latin1')), bytes);
  return (world: World): World => {
    const { transport } = world;
    const [request, serving, publish] = [
      transport.request.bind(transport),
      transport.serve.bind(transport),
      transport.publish.bind(transport),
    ];
    transport.request = (peer, bytes, signal) => request(peer, note(bytes), signal);
    transport.serve = (handler) => serving(async (from, bytes) => note(await handler(from, bytes)));
    transport.publish = (topic, bytes) => publish(topic, note(bytes));
    return world;
  };
}

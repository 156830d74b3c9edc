import { setTimeout } from 'node:timers/promises';
import type { Node } from '../../../node/assembly/node.js';
import { fetchSet, serve } from '../offline-web/offline-web.mjs';
import { settled } from './node.js';

/** Ports are part of page ids, which break ties, so a fixed one makes runs repeatable. */
export const PORT = 8475;

/** Crawls the sites of `small` from their seeds. */
export async function crawlSmall(node: Node): Promise<void> {
  fetchSet('small');
  const { sites, close } = await serve('small', { port: PORT });
  try {
    const { id } = await node.crawling.crawl({ seeds: sites.map(({ seed }) => seed) });
    while ((await node.crawling.job(id)).state !== 'finished') await setTimeout(1000);
    await settled(node);
  } finally {
    await close();
  }
}

import type { Chore } from './chore.js';
import { type Core, openCore, startCore, stopCore } from './core.js';
import type { Crawling } from './crawling/contract.js';
import { openCrawling } from './crawling/mod.js';
import { NodeError } from './errors.js';
import { feedRanks } from './links/crawl-ranks.js';
import { Links } from './links/links.js';
import { Searcher } from './search/searcher.js';
import type { NodeSettings } from './settings.js';
import { Observer } from './status.js';
import { serveKnocks } from './storage/check-reach.js';
import { blameIndex, rebuildIfAsked } from './storage/rebuild.js';
import { reclaimSpace } from './storage/reclaim.js';
import type { Worker } from './swarm/settling.js';
import type { World } from './world.js';

/** A running node. A daemon, a test and the simulator differ only in the world that they hand it. */
export interface Node {
  core: Core;
  crawling: Crawling;
  links: Links;
  searcher: Searcher;
  observer: Observer;
  /** Leaves the world open. */
  stop(): Promise<void>;
}

/** Resolves once the node has joined its swarm and answers. Expected failures are `NodeError`s. */
export async function startNode(world: World, settings: NodeSettings): Promise<Node> {
  await rebuildIfAsked(world);
  const { core, contact } = await openCore(world, settings).catch(async (error: unknown) => {
    throw error instanceof NodeError ? error : ((await blameIndex(world.store)) ?? error);
  });
  const reclaiming = reclaimSpace(core);
  let crawling: Crawling | undefined;
  let links: Links | undefined;
  let crawlRanks: Chore | undefined;
  let stopped: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    core.publisher.interrupt();
    core.swarm.rpc.close();
    try {
      await Promise.all([links?.stop(), crawlRanks?.stop(), reclaiming.stop()]).finally(() => crawling?.stop());
    } finally {
      await stopCore(core);
    }
  };
  try {
    links = await Links.open(core);
    const opened = (crawling = await openCrawling(core));
    const searcher = await Searcher.open(core, (url) => opened.hides(url));
    const observer = new Observer(core, opened, links, {
      crawling: opened,
      ranking: links,
      ...workersOf(core, opened),
    });
    crawlRanks = await feedRanks(world, links, opened);
    serveKnocks(core);
    await startCore(core, contact);
    opened.start();
    links.start(() => opened.busy);
    crawlRanks.wake();
    return { core, crawling: opened, links, searcher, observer, stop: () => (stopped ??= stop()) };
  } catch (error) {
    await stop();
    throw error;
  }
}

function workersOf({ publisher, repair, shared, own, terms }: Core, { declines }: Crawling): Record<string, Worker> {
  return {
    publishing: publisher,
    repair: together(repair, declines),
    indexing: together(shared, own),
    ...(terms && { postings: together(terms.follower, terms.source) }),
  };
}

function together(...parts: (Pick<Worker, 'busy'> & Partial<Worker>)[]): Worker {
  return {
    get busy() {
      return parts.some(({ busy }) => busy);
    },
    get changes() {
      return parts.reduce((sum, { changes }) => sum + (changes ?? 0), 0);
    },
  };
}

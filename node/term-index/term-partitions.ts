import { openRouteIndex, openTermIndex, PartitionSet, type RouteIndex, type TermIndex } from '../../index/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { Holdings } from '../pages/holdings.js';
import type { PageRepository } from '../pages/repository.js';
import type { World } from '../runtime/world.js';
import { section, subsection } from '../storage/sections.js';
import { FeedFollower } from './follower.js';
import { postingLists, postingsReader } from './postings.js';
import { routeLists, RouteReader } from './routes.js';
import { FeedSource } from './source.js';

/** This node's term partitions, and both ends of the feed that fills them. They hold postings, or else routes. */
export interface TermPartitions {
  source: FeedSource;
  follower: FeedFollower;
  postings?: TermIndex;
  routes?: RouteIndex;
}

/** Undefined in a swarm that has none: IFL without routing. */
export async function openTermPartitions(
  world: World,
  swarm: Swarm,
  repository: PageRepository,
  holdings: Holdings,
): Promise<TermPartitions | undefined> {
  const { layout, routing } = swarm.manifest;
  if (layout === 'ifl' && !routing) return undefined;
  const store = await section(world.store, 'termPartitions');
  const partitions = layout === 'ifg' ? await withPostings() : await withRoutes();
  repository.pages.onChange((homes) => partitions.source.announce(homes));
  return partitions;

  async function withPostings(): Promise<TermPartitions> {
    const postings = await openTermIndex(store);
    return {
      postings,
      source: new FeedSource(world, swarm, holdings, postingsReader(repository)),
      follower: new FeedFollower(world, swarm, holdings, postingLists(postings)),
    };
  }

  async function withRoutes(): Promise<TermPartitions> {
    const routes = await openRouteIndex(await subsection(store, 'r'));
    const reader = new RouteReader(repository, routes, () => holdings.whole);
    const source = new FeedSource(world, swarm, holdings, reader);
    let averages = reader.averages().join();
    const lists = await routeLists(routes, await subsection(store, 'c'), () => {
      const before = averages;
      averages = reader.averages().join();
      if (averages !== before) source.announce(PartitionSet.ALL);
    });
    return { routes, source, follower: new FeedFollower(world, swarm, holdings, lists) };
  }
}

import { openRouteIndex, openTermIndex, PartitionSet, type RouteIndex, type TermIndex } from '../../index/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { Holdings } from '../pages/holdings.js';
import type { PageRepository } from '../pages/repository.js';
import type { World } from '../runtime/world.js';
import { section, subsection } from '../storage/sections.js';
import { FeedFollower } from './follower.js';
import { postingsSink, postingsReader } from './postings.js';
import { routesSink, RouteReader } from './routes.js';
import { FeedSource } from './source.js';

/** Groups this node's term partitions, which hold postings or routes, with both ends of the feed that fills them. */
export interface TermPartitions {
  source: FeedSource;
  follower: FeedFollower;
  postings?: TermIndex;
  routes?: RouteIndex;
}

/** Returns undefined under IFL without routing, which has no term partitions. */
export async function openTermPartitions(
  world: World,
  swarm: Swarm,
  repository: PageRepository,
  holdings: Holdings,
): Promise<TermPartitions | undefined> {
  const { layout, routing } = swarm.manifest;
  if (layout === 'ifl' && !routing) return undefined;
  const store = await section(world.store, 'termPartitions');
  if (layout === 'ifg') {
    const postings = await openTermIndex(store, { giveWay: world.giveWay, noteSearch: world.noteSearch });
    const source = new FeedSource(world, swarm, holdings, postingsReader(repository));
    repository.pages.onChange((homes) => source.announce(homes));
    return { postings, source, follower: new FeedFollower(world, swarm, holdings, postingsSink(postings)) };
  }
  const routes = await openRouteIndex(await subsection(store, 'r'));
  const reader = new RouteReader(repository, routes, () => holdings.whole);
  const source = new FeedSource(world, swarm, holdings, reader);
  let averages = reader.averages().join();
  const sink = await routesSink(routes, await subsection(store, 'c'), () => {
    const before = averages;
    averages = reader.averages().join();
    if (averages !== before) source.announce(PartitionSet.ALL);
  });
  repository.pages.onChange((homes) => source.announce(homes));
  return { routes, source, follower: new FeedFollower(world, swarm, holdings, sink) };
}

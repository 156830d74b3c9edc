import type { PageSource, PartitionSet, RouteShard, TermSource } from '../index/mod.js';
import type { Server } from './method.js';
import { servePages } from './shards/pages.js';
import { serveRoutes } from './shards/routes.js';
import { serveTerms } from './shards/terms.js';

export { remotePageShard } from './shards/pages.js';
export { remoteRouteShard } from './shards/routes.js';
export { remoteTermShard } from './shards/terms.js';

/** Each hands out this node's index if it holds all these partitions whole, and else throws a `not-ready` refusal. */
export interface ShardSources {
  pages(homes: PartitionSet): PageSource;
  terms(termPartitions: PartitionSet): TermSource;
  routes(termPartitions: PartitionSet): RouteShard;
}

export function serveShards(server: Server, sources: ShardSources): void {
  servePages(server, (homes) => sources.pages(homes));
  serveTerms(server, (partitions) => sources.terms(partitions));
  serveRoutes(server, (partitions) => sources.routes(partitions));
}

import type { PageShard, PageSource, PartitionSet, RouteShard, AnyTermSource } from '../../index/mod.js';
import type { Server } from '../model/method.js';
import { servePages } from './pages.js';
import { serveRoutes } from './routes.js';
import { serveTerms } from './terms.js';

export { remotePageShard } from './pages.js';
export { remoteRouteShard } from './routes.js';
export { remoteTermShard } from './terms.js';
export * from './vectors.js';

/** Each method returns this node's index if it holds all the partitions whole, or throws a `not-ready` refusal. */
export interface ShardSources {
  pages(homes: PartitionSet): PageShard | PageSource;
  terms(termPartitions: PartitionSet): AnyTermSource;
  routes(termPartitions: PartitionSet): RouteShard;
}

export function serveShards(server: Server, sources: ShardSources): void {
  servePages(server, (homes) => sources.pages(homes));
  serveTerms(server, (partitions) => sources.terms(partitions));
  serveRoutes(server, (partitions) => sources.routes(partitions));
}

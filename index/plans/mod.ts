export {
  counted,
  MAX_HITS,
  PLAN_NAMES,
  type PlanName,
  type PlanResult,
  type Shards,
  type SwarmStatistics,
} from './plan.js';
export type { TermHomes, TermRoutes, RouteShard } from './route-shard.js';
export { runPlan } from './run.js';
export { gatherStatistics, idfFrequency, weigh, wordFrequency } from './statistics.js';
export {
  MAX_ACCESSES,
  type AnyTermSource,
  termShard,
  type PostingListAnswer,
  type PostingListRequest,
  type TermShard,
} from './term-shard.js';
export { openRouteIndex, type RouteIndex } from './route-index.js';
export { summariseRoutes, type RouteSummary } from './route-summary.js';

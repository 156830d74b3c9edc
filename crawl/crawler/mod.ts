export { Crawler } from './crawler.js';
export { MAX_JAR_LENGTH } from './cookies.js';
export type { Explanation, Wait } from './explain.js';
export { type Bounds, type Job, type Lead, type Scope, seedLead } from './job.js';
export type { Peers, Policy, Result } from './ports.js';
export { rootFor, rootOf } from './scope.js';
export type { RobotsAnswer } from './site-rules.js';
export { type Selection, siteHolds } from './withdrawal.js';

export { MAX_JAR_LENGTH } from './crawler/download/cookies.js';
export { Crawler } from './crawler/crawler.js';
export type { CrawlExplanation, HostWait } from './crawler/explain.js';
export { type UrlObservation, interpretResponse } from './crawler/download/observation.js';
export { type CrawlBounds, type Job, type FrontierEntry, type CrawlScope, seedEntry } from './crawler/model/job.js';
export type { CrawlPeers, FetchPolicy, CrawlResult, RobotsAnswer } from './crawler/model/ports.js';
export { rootFor, rootOf } from './crawler/scope/scope.js';
export { type UrlSelection, siteContains } from './crawler/jobs/withdrawal.js';
export * from './fetch/mod.js';
export * from './read/mod.js';
export { domainOf, hasCredentials, hostOf, MAX_URL_LENGTH, normaliseUrl } from './url.js';

// These are earlier names of the exports above.
export { type UrlObservation as Finding, interpretResponse as findingOf } from './crawler/download/observation.js';
export type { CrawlExplanation as Explanation, HostWait as Wait } from './crawler/explain.js';
export { siteContains as siteHolds, type UrlSelection as Selection } from './crawler/jobs/withdrawal.js';
export type { CrawlBounds as Bounds, CrawlScope as Scope, FrontierEntry as Lead } from './crawler/model/job.js';
export { seedEntry as seedLead } from './crawler/model/job.js';
export type { CrawlPeers as Peers, CrawlResult as Result, FetchPolicy as Policy } from './crawler/model/ports.js';
export type { FetchedResource as Resource, ReadResult as Reading, ResourceReader as Reader } from './read/resource.js';

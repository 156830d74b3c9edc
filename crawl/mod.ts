export { Crawler } from './crawler/crawler.js';
export { interpretResponse, type UrlObservation } from './crawler/download/observation.js';
export type { CrawlExplanation, HostWait } from './crawler/explain.js';
export { siteContains, type UrlSelection } from './crawler/jobs/withdrawal.js';
export type { CrawlBounds, CrawlScope, FrontierEntry, Job } from './crawler/model/job.js';
export { MAX_JAR_LENGTH, seedEntry } from './crawler/model/job.js';
export type { CrawlPeers, CrawlResult, FetchPolicy, RobotsAnswer } from './crawler/model/ports.js';
export { rootFor, rootOf } from './crawler/scope/scope.js';
export { checkCidr, isPublicAddress } from './fetch/address-guard.js';
export { codingsOf, decode as undoCoding } from './fetch/content-coding.js';
export type * from './fetch/fetcher.js';
export { createFetcher, type FetcherOptions } from './fetch/http-fetcher.js';
export { FORMATS, formatOf, MAX_BYTES as MAX_BODY_BYTES_OF, PAGE_TYPES, type PageType } from './read/formats.js';
export type * from './read/page.js';
export { readResource } from './read/read-resource.js';
export type * from './read/resource.js';
export { checkSelectors } from './read/selectors.js';
export { hasCredentials, hostOf, MAX_URL_LENGTH, normaliseUrl } from './url/url.js';

// These are earlier names of the exports above.
export { type UrlObservation as Finding, interpretResponse as findingOf } from './crawler/download/observation.js';
export type { CrawlExplanation as Explanation, HostWait as Wait } from './crawler/explain.js';
export { siteContains as siteHolds, type UrlSelection as Selection } from './crawler/jobs/withdrawal.js';
export type { CrawlBounds as Bounds, CrawlScope as Scope, FrontierEntry as Lead } from './crawler/model/job.js';
export { seedEntry as seedLead } from './crawler/model/job.js';
export type { CrawlPeers as Peers, CrawlResult as Result, FetchPolicy as Policy } from './crawler/model/ports.js';
export type { FetchedResource as Resource, ReadResult as Reading, ResourceReader as Reader } from './read/resource.js';

export type * from './fetcher.js';
export { checkCidr, isPublicAddress } from './address-guard.js';
export type { Lookup } from './dns-cache.js';
export { createFetcher, type FetcherOptions } from './http-fetcher.js';
export { AGENT } from '../read/directives.js';

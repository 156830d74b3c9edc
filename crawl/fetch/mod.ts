export type * from './fetcher.js';
export { checkCidr, isPublicAddress } from './address-guard.js';
export { codingsOf, decode as undoCoding } from './content-coding.js';
export { createFetcher, type FetcherOptions } from './http-fetcher.js';

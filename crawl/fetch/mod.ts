export type * from './fetcher.js';

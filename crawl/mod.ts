export type * from './page.js';
export * from './read/mod.js';
export * from './fetch/mod.js';
export * from './crawler/mod.js';
export * from './url.js';
export { type Finding, findingOf } from './crawler/findings.js';
export { codingsOf, decode as undoCoding } from './fetch/content-coding.js';
export { formatOf, MAX_BYTES as MAX_BODY_BYTES_OF } from './read/format.js';

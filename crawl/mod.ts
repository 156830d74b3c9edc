export type * from './page.js';
export * from './read/mod.js';
export * from './fetch/mod.js';
export * from './crawler/mod.js';
export * from './url.js';

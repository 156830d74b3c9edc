export * from './analysis/mod.js';
export * from './document.js';
export * from './partition.js';
export * from './plans/mod.js';
export * from './query/mod.js';
export * from './ranking/mod.js';
export * from './scoring.js';
export type * from './shard.js';
export * from './store/mod.js';

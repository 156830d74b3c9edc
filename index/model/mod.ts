export * from './document.js';
export * from './hash.js';
export * from './partition.js';
export * from './query.js';
export * from './scoring.js';
export type * from './shard.js';
export * from './vectors.js';

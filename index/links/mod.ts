export * from './anchors.js';
export * from './in-graph.js';
export * from './out-graph.js';
export * from './out-links.js';
export * from './pagerank.js';
export type { EdgeBatch } from './edge-batch.js';

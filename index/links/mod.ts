export * from './anchors.js';
export * from './id-numbering.js';
export * from './in-graph.js';
export * from './link-rows.js';
export * from './out-graph.js';
export * from './out-links.js';
export * from './pagerank.js';
export * from './sorted-links.js';

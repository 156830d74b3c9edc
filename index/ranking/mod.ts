export * from './arrange.js';
export * from './explain.js';
export * from './rerank.js';

export * from './arrange.js';
export * from './explain.js';
export * from './rerank.js';
export { isStuffedFor } from './stuffing.js';

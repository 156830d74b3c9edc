export { TopKHeap } from '../store/search/top-k-heap.js';
export * from './codes.js';
export * from './embedded-passages.js';
export * from './sign-table.js';

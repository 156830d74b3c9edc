export { INDEX_FORMAT_VERSION } from './commit.js';
export type * from './indexes.js';
export { openPageIndex } from './page-index.js';
export { sliceAnchors, slicePage } from './slices.js';
export { openTermIndex } from './term-index.js';

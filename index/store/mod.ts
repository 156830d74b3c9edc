export { INDEX_FORMAT_VERSION } from './commit.js';
export type * from './index-store.js';
export { openPageIndex, type PageIndex } from './page-index.js';
export { sliceAnchors, slicePage } from './slices.js';
export { openTermIndex, type TermIndex } from './term-index.js';

export { type PackedPage, packPage, summaryOfPacked, termsOfPacked } from './packed-page.js';
export { openPageIndex, type PageIndex } from './page-index.js';
export { INDEX_FORMAT_VERSION } from './segments/commit.js';
export type * from './segments/index-store.js';
export { keyOfText } from './postings/text-key.js';
export { sliceAnchors, slicePage } from './slices.js';
export { openTermIndex, type TermIndex } from './term-index.js';

export * from './analysis/mod.js';
export { pack, unpack, type Packer, type Unpacker } from './encoding/packing.js';
export * from './encoding/varint-lists.js';
export * from './links/mod.js';
export * from './model/mod.js';
export * from './plans/mod.js';
export * from './query/mod.js';
export * from './ranking/mod.js';
export * from './signals/mod.js';
export * from './store/mod.js';
export * from './views/mod.js';

// These aliases serve callers that have not taken the present names yet.
export { snippetByteRange as bestStretch } from './analysis/mod.js';
export { type EdgeBatch as Parcel } from './links/mod.js';
export { hashString as spread, mixBits as mix } from './model/mod.js';
export { type BodyPositions as Places, type VocabularyQuery as VocabularyQuestion } from './model/mod.js';
export { type PostingListAnswer as ListAnswer, type PostingListRequest as ListRequest } from './plans/mod.js';
export { type TermHomes as Route, type TermRoutes as Routes } from './plans/mod.js';
export { type CompoundSplit as Split, type LinkOperator as LinkQuestion } from './query/mod.js';
export { diversifyHosts as spreadHosts, RERANK_WINDOW as WINDOW } from './ranking/mod.js';
export { SIGNAL_NAMES as SIGNALS, type SignalName as Signal } from './signals/mod.js';
export { bestImages as bestPictures, toImageQuery as ofPictures } from './views/mod.js';
export { withImageTerms as withPictureTerms } from './views/mod.js';

export * from './candidate.js';
export * from './diversity.js';
export * from './explain.js';
export * from './forms.js';
export * from './rerank.js';
export * from './versions.js';

export * from './hits.js';
export * from './keywords.js';
export * from './pictures.js';

export * from './hits.js';
export * from './keywords.js';
export * from './images.js';

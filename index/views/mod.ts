export * from './hits.js';
export * from './keywords.js';
export * from './images.js';
export * from './text-words.js';
export * from './topic.js';
export * from './snippet-place.js';

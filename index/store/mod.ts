export type * from './indexes.js';

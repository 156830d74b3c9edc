export * from './arrange.js';
export * from './explain.js';

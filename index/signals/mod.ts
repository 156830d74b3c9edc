export { closeness, meaningScores } from './meaning.js';
export { isStuffedFor } from './stuffing.js';
export * from './table.js';

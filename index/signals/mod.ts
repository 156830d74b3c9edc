export { closeness, leastCloseness, meaningScores } from './meaning.js';
export { isStuffedFor } from './stuffing.js';
export * from './table.js';

export { closeness, leastCloseness, meaningScores } from './meaning.js';
export type { RankingSignal } from './signal.js';
export { isStuffedFor } from './stuffing.js';
export * from './table.js';

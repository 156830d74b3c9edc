export { isStuffedFor } from './stuffing.js';
export * from './table.js';

export { compileQuery, type CompileOptions } from './compile.js';
export { chooseSplit, splitCandidates, splittable, type CompoundSplit } from './compounds.js';
export { compoundsWith, inCompoundingLanguages, type CompoundSource } from './containing-compounds.js';
export { describeQuery } from './describe.js';
export type { LinkOperator } from './filters.js';
export { checkQuery, QUERY_LIMITS, QueryLimitError } from './limits.js';
export { parseQuery, type ParsedQuery } from './parse.js';
export { applyCorrections, chooseCorrection, correctable, lastWord } from './spelling.js';
export { wordOf } from './typed-words.js';

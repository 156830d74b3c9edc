export { ANALYSER_VERSION, analyseAnchors, analysePage } from './analyse.js';
export { detectLanguage } from './detect-language.js';
export { primaryLanguage } from './languages.js';
export { isNearDuplicate, resemblance } from './sketch.js';
export { snippetByteRange, snippet, type Snippet } from './snippet.js';

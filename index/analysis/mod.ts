export { ANALYSER_VERSION, analyseAnchors, analysePage } from './analyse.js';
export { detectLanguage } from './detect-language.js';
export { primaryLanguage } from './languages.js';
export { isNearDuplicate, resemblance } from './sketch.js';
export { snippetSource, snippet, type Snippet } from './snippet.js';
export { sectionDepth, sectionsWithHeadings, splitSections, type TextSection } from './sections.js';
export { hasSound } from './sounds.js';
export { isStopWord } from './stop-words.js';

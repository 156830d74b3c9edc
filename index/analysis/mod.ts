export { ANALYSER_VERSION, analyseAnchors, analysePage } from './analyse.js';
export { detectLanguage } from './detect-language.js';
export { primaryLanguage } from './languages.js';
export { isNearDuplicate, resemblance } from './sketch.js';
export { asLine, snippet, type Snippet, type SnippetOptions } from './snippet.js';
export { sectionDepth, sectionsWithHeadings, splitSections, type TextSection } from './sections.js';
export { hasSound } from './sounds.js';
export { isStopWord } from './stop-words.js';
export { MAX_SECTIONS } from './section-table.js';

import type { EmbeddedText } from '../model/mod.js';
import { leavesOf, type ParsedQuery, wordsOfLeaf } from './parse.js';

/** The model's time grows with the tokens that it reads, and a longer query is a pasted text, whose start will do. */
const QUERY_TOKENS = 96;

/** Meaning has its full weight from this many plain words on, and never less than this share of it. */
const PROSE_WORDS = 5;
const LEAST_SHARE = 0.1;
/** Meaning has the least weight if this share of the words is code. */
const MOSTLY_CODE = 0.4;
const CODE = /\w[_.]\w|[a-z][A-Z]|^-/;

/**
 * Returns what a model should read of a query: its words as they were typed, without operators, filters and exclusions.
 * It is undefined for a query whose order or whose words leave meaning no part.
 */
export function embeddedQueryText({ text, expression, order, url, prefixes }: ParsedQuery): EmbeddedText | undefined {
  if (order !== 'score' || url !== undefined || prefixes.length > 0) return undefined;
  const words = leavesOf(expression, 'without excluded')
    // The offsets of the words of `inurl:` are those in its decoded value, and not in the query.
    .filter((leaf) => !('field' in leaf && leaf.field === 'url'))
    .flatMap(wordsOfLeaf)
    .sort((a, b) => a.start - b.start);
  if (words.length === 0) return undefined;
  const parts = words.map(({ start, end }, i) => {
    const before = text.slice(words[i - 1]?.end ?? 0, start);
    return (/[\p{L}\p{N}]/u.test(before) ? ' ' : before.replaceAll(/["“”]|\+$/g, '')) + text.slice(start, end);
  });
  return { text: parts.join('').replaceAll(/\s+/g, ' ').trim().toWellFormed(), tokens: QUERY_TOKENS };
}

/**
 * Says how far a query is prose, up to 1. A few words, or an identifier, seek the page that has exactly those, and the
 * model knows less of that than the index does.
 */
export function proseShare({ text }: EmbeddedText): number {
  const words = text.split(' ').filter((word) => /[\p{L}\p{N}]/u.test(word));
  const code = words.filter((word) => CODE.test(word)).length;
  const length = Math.min(1, (words.length - code) / PROSE_WORDS);
  return Math.max(LEAST_SHARE, length * length * (1 - code / Math.max(1, words.length) / MOSTLY_CODE));
}

import type { EmbeddedText } from '../model/mod.js';
import { leavesOf, type ParsedQuery, wordsOfLeaf } from './parse.js';

/** The model's time grows with the tokens that it reads, and a longer query is a pasted text, whose start will do. */
const QUERY_TOKENS = 96;

/**
 * Returns what a model should read of a query: its words as they were typed, without operators, filters and exclusions.
 * It is undefined for a query whose order or whose words leave meaning no part.
 */
export function embeddedQueryText({ text, expression, order, url, prefixes }: ParsedQuery): EmbeddedText | undefined {
  if (order !== 'score' || url !== undefined || prefixes.length > 0) return undefined;
  const words = leavesOf(expression, 'without excluded')
    .flatMap(wordsOfLeaf)
    .sort((a, b) => a.start - b.start);
  if (words.length === 0) return undefined;
  const parts = words.map(({ start, end }, i) => {
    const before = text.slice(words[i - 1]?.end ?? 0, start);
    return (/[\p{L}\p{N}]/u.test(before) ? ' ' : before.replaceAll(/["“”]|\+$/g, '')) + text.slice(start, end);
  });
  return { text: parts.join('').replaceAll(/\s+/g, ' ').trim().toWellFormed(), tokens: QUERY_TOKENS };
}

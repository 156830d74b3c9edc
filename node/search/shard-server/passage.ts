import { type BodyPositions, type Snippet, snippet, snippetSource, type Word } from '../../../index/mod.js';
import { type PageContent, peekUnquotable, type StoredRange, unpackText } from '../../../protocol/mod.js';

/** This caps the text that is unpacked when the matching words are very long or far apart. */
const MAX_STRETCH_BYTES = 32 * 1024;
/** If the words' best place may not be quoted, this much of the text is searched for another. */
const MAX_SEARCHED_BYTES = 512 * 1024;

/**
 * Makes a page's snippet. Only the stretch of text where the index finds the words closest together is unpacked. If the
 * text has none of the words where it may be quoted, the page's description is used instead.
 */
export function passageOf(
  content: PageContent,
  title: string,
  words: Word[],
  places: BodyPositions | undefined,
): Snippet {
  const { description, language, textBytes, maxSnippet } = content;
  if (content.nosnippet || maxSnippet === 0) return { text: '', highlights: [] };
  const unquotable = peekUnquotable(content);
  const quote = (from: number, to: number, present?: boolean[]): Snippet => {
    const options = { limit: maxSnippet, before: from > 0, after: to < textBytes, present };
    const text = quotableText(unpackText(content, from, to) ?? '', from, unquotable);
    const body = from === 0 ? afterTitle(text, title) : undefined;
    const fresh = body === undefined ? undefined : snippet(body, language, words, options);
    return fresh?.highlights.length ? fresh : snippet(text, language, words, options);
  };
  const source = places && snippetSource(places, words);
  const [from, to] = source?.bytes ?? [0, Infinity];
  const end = Math.min(to, from + MAX_STRETCH_BYTES);
  let passage = quote(from, end, source?.present);
  const overlapsUnquotable = unquotable.some((range) => range.start < end && range.end > from);
  if (passage.highlights.length === 0 && overlapsUnquotable) passage = quote(0, MAX_SEARCHED_BYTES);
  if (passage.highlights.length > 0 || description.trim() === '') return passage;
  return snippet(description, language, words, { limit: maxSnippet });
}

/** Puts a space for each unquotable range in a stretch of a page's text. `from` and the ranges count the page's bytes. */
export function quotableText(stretch: string, from: number, unquotable: readonly StoredRange[]): string {
  if (unquotable.length === 0) return stretch;
  const bytes = Buffer.from(stretch);
  const pieces: string[] = [];
  let at = 0;
  for (const { start, end } of unquotable) {
    if (end <= from || start >= from + bytes.length) continue;
    pieces.push(bytes.toString('utf8', at, Math.max(0, start - from)));
    at = end - from;
  }
  return [...pieces, bytes.toString('utf8', at)].join(' ');
}

/** Returns the text after the first line if the title contains that line, and otherwise undefined. */
function afterTitle(text: string, title: string): string | undefined {
  const end = text.indexOf('\n');
  // Generated pages end a heading with the mark of its permanent link.
  const line = text.slice(0, Math.max(0, end)).replace(/[¶#]$/, '').trim();
  return line !== '' && title.includes(line) ? text.slice(end + 1) : undefined;
}

import { type BodyPositions, type Snippet, snippet, snippetByteRange, type Word } from '../../../index/mod.js';
import { type PageContent, unpackText } from '../../../protocol/mod.js';

/** This caps the text that is unpacked when the matching words are very long or far apart. */
const MAX_STRETCH_BYTES = 32 * 1024;

/**
 * Makes a page's snippet. Only the stretch of text where the index finds the words closest together is unpacked. If the
 * text has none of the words, the page's description is used instead.
 */
export function passageOf(
  content: PageContent,
  title: string,
  words: Word[],
  places: BodyPositions | undefined,
): Snippet {
  const { description, language, textBytes } = content;
  const [from, to] = places === undefined ? [0, Infinity] : snippetByteRange(places, words);
  const end = Math.min(to, from + MAX_STRETCH_BYTES);
  const cut = { before: from > 0, after: end < textBytes };
  const text = unpackText(content, from, end) ?? '';
  const rest = from === 0 ? afterTitle(text, title) : undefined;
  const fresh = rest === undefined ? undefined : snippet(rest, language, words, cut);
  const passage = fresh?.highlights.length ? fresh : snippet(text, language, words, cut);
  return passage.highlights.length > 0 || description.trim() === '' ? passage : snippet(description, language, words);
}

/** Returns the text after the first line if the title contains that line, and otherwise undefined. */
function afterTitle(text: string, title: string): string | undefined {
  const end = text.indexOf('\n');
  // Generated pages end a heading with the mark of its permanent link.
  const line = text.slice(0, Math.max(0, end)).replace(/[¶#]$/, '').trim();
  return line !== '' && title.includes(line) ? text.slice(end + 1) : undefined;
}

import { bestStretch, type Places, type Snippet, snippet, type Word } from '../../index/mod.js';
import { type PageContent, unpackText } from '../../protocol/mod.js';

/** A bound for stretches whose words are very long or far apart. */
const MAX_STRETCH_BYTES = 32 * 1024;

/**
 * A page's snippet. The index says where the words stand closest, and only that stretch of the text is unpacked. A
 * page that was found by its title or its anchors says more in its description than in its first lines.
 */
export function passageOf(content: PageContent, words: Word[], places: Places | undefined): Snippet {
  const { description, language, textBytes } = content;
  const [from, to] = places === undefined ? [0, Infinity] : bestStretch(places, words);
  const end = Math.min(to, from + MAX_STRETCH_BYTES);
  const cut = { before: from > 0, after: end < textBytes };
  const passage = snippet(unpackText(content, from, end) ?? '', language, words, cut);
  return passage.highlights.length > 0 || description.trim() === '' ? passage : snippet(description, language, words);
}

import { EMOJI, kindAt, nextIndex } from './characters.js';

/** Matches skin tones and variation selectors, which change only how an emoji is drawn. */
const APPEARANCE = /[\u{1f3fb}-\u{1f3ff}]|[\ufe0e\ufe0f]/gu;
/** Matches those, and the tags that make a black flag the flag of Scotland or Wales. */
const MODIFIERS = /(?:[\u{1f3fb}-\u{1f3ff}]|[\ufe0e\ufe0f]|[\u{e0020}-\u{e007f}]){0,16}/uy;
/** A country's flag is two regional indicators. */
const FLAG = /[\u{1f1e6}-\u{1f1ff}]{2}/uy;
const JOINER = '\u200d';

/** Returns where the emoji that starts at `start` ends, with its modifiers and all that is joined to it. */
export function emojiEnd(text: string, start: number): number {
  for (let index = start; ; index = MODIFIERS.lastIndex + 1) {
    FLAG.lastIndex = index;
    MODIFIERS.lastIndex = FLAG.test(text) ? FLAG.lastIndex : nextIndex(text, index);
    MODIFIERS.test(text);
    const end = MODIFIERS.lastIndex;
    if (text[end] !== JOINER || kindAt(text, end + 1) !== EMOJI) return end;
  }
}

/** Returns the word for an emoji and, if it is a sequence such as "woman" and "laptop", the words for its components. */
export function emojiOf(sequence: string): { word: string; components: string[] } {
  const components = sequence.toWellFormed().replace(APPEARANCE, '').split(JOINER);
  return { word: components.join(''), components: components.length > 1 ? components.filter(Boolean) : [] };
}

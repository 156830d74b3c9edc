import { fold, isAscii } from './fold.js';
import { stemmersWhere } from './languages.js';
import { MAX_WORD_LENGTH, type Token, type TokenPart } from './token.js';

export interface IndexedWord extends TokenPart {
  /** An alias finds the page, but is not offered as a spelling or a completion. */
  isAlias: boolean;
}

/** These letters are spelled out so where a keyboard or an address lacks them. */
const SPELLED_OUT: Record<string, string> = { ä: 'ae', ö: 'oe', ü: 'ue', ø: 'oe', å: 'aa' };
const SPELLABLE = /[äöüøå]/g;
/** In these languages too many words have such letters for each to be indexed twice, so only names are. */
const RICH_IN_UMLAUTS = stemmersWhere(({ code }) => ['da', 'fi', 'hu', 'no', 'sv', 'tr'].includes(code));

/**
 * These match the conjunctions and prepositions of one letter that Arabic and Hebrew write as part of the next word.
 * The letter may just as well belong to the word, so a stemmer cannot remove it.
 */
const PROCLITICS = [
  /^و(?=...)/,
  /^[وف]?[بل](?=...)/,
  /^[فك](?=....)/,
  /^ו(?=...)/,
  /^ו?[בהכלמש](?=...)/,
  /^ו?[מש]ה(?=...)/,
];

/** Returns the folded word with its umlauts spelled out, or undefined if it has none. `written` is in lower case. */
export function spelledOut(written: string): string | undefined {
  const spelled = written.replace(SPELLABLE, (letter) => SPELLED_OUT[letter]);
  return spelled === written || spelled.length > MAX_WORD_LENGTH ? undefined : fold(spelled).slice(0, MAX_WORD_LENGTH);
}

/** Returns what a folded word is if its first letters are proclitics. */
export function withoutProclitics(word: string): string[] {
  return PROCLITICS.filter((proclitic) => proclitic.test(word)).map((proclitic) => word.replace(proclitic, ''));
}

/** Returns every word under which a page's token is indexed, by rising offset and the whole token first. */
export function wordsOfToken(written: string, token: Token, stemmer: number): IndexedWord[] {
  if (token.width === 0) return [];
  const words = [{ word: token.word, offset: 0, isAlias: false }];
  for (const { word, offset } of token.parts) words.push({ word, offset, isAlias: false });
  for (const { word, offset } of token.aliases ?? []) words.push({ word, offset, isAlias: true });
  const spellings = token.width > 1 || isAscii(written) ? [] : otherSpellings(written, token.word, stemmer);
  for (const word of spellings) words.push({ word, offset: 0, isAlias: true });
  return words[words.length - 1].isAlias ? words.sort((a, b) => a.offset - b.offset) : words;
}

function otherSpellings(written: string, folded: string, stemmer: number): string[] {
  const lower = written.toLowerCase();
  const isSpared = (RICH_IN_UMLAUTS >>> stemmer) & 1 && lower[0] === written[0];
  const spelled = isSpared || /[^\u0300-\u036fa-zß-ž]/.test(lower) ? undefined : spelledOut(lower.normalize('NFC'));
  return spelled === undefined ? withoutProclitics(folded) : [spelled];
}

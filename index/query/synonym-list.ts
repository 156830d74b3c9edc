import { cachedStem } from '../analysis/stemmer.js';
import { typedWords } from './typed-words.js';

const ENGLISH = 0;
const MAX_PHRASES = 20_000;
export const MAX_PHRASE_WORDS = 8;

/** A page has a synonym if it has its folded `forms` in a row. Users are shown its `text`. */
export interface SynonymPhrase {
  text: string;
  forms: readonly string[];
}

/** Says what is wrong with a list of synonyms, and in which line. */
export class SynonymListError extends Error {}

/**
 * A list in Solr's format. A line `a, b, c` makes each a synonym of the others, and `a, b => c, d` gives the left ones
 * the right ones. A backslash makes the next character plain text, and a line that starts with `#` is a comment.
 */
export class SynonymList {
  /** Counts the lines that are rules. */
  readonly rules: number = 0;
  /** The phrases of one rule share one array, so a long rule takes no more than its length. */
  private readonly byPhrase = new Map<string, SynonymPhrase[][]>();
  private phrases = 0;

  /** Throws `SynonymListError` if a line is malformed. */
  constructor(text: string) {
    for (const [i, line] of text.split(/\r\n?|\n/).entries()) {
      if (/^\s*(?:#|$)/.test(line)) continue;
      const fail = (fault: string): never => {
        throw new SynonymListError(`line ${i + 1} ${fault}`);
      };
      const sides = splitAt(line, '=>').map((side) => this.readPhrases(side, fail));
      if (sides.length > 2) fail('has more than one "=>"; make it several lines');
      if (sides.some(({ length }) => length === 0))
        fail('lacks words; write it like "tv, television" or "tv => television"');
      const [left, right = left] = sides;
      if (sides.length === 1 && left.length === 1 && /\S[;\t]\s*\S/.test(line))
        fail('has other marks than commas between its synonyms');
      for (const key of new Set(left.map(({ forms }) => keyOf(forms)))) {
        if (this.byPhrase.get(key)?.push(right) === undefined) this.byPhrase.set(key, [right]);
      }
      this.rules++;
    }
  }

  /** Returns up to `most` synonyms of folded words in a row, in the list's order. English endings do not matter. */
  of(forms: readonly string[], most: number): SynonymPhrase[] {
    const own = keyOf(forms);
    const found = new Map<string, SynonymPhrase>();
    for (const rule of this.byPhrase.get(own) ?? []) {
      for (const synonym of rule) {
        const key = keyOf(synonym.forms);
        if (key !== own && found.set(key, synonym).size === most) return [...found.values()];
      }
    }
    return [...found.values()];
  }

  private readPhrases(side: string, fail: (fault: string) => never): SynonymPhrase[] {
    return splitAt(side, ',').flatMap((written) => {
      const plain = written.replace(/\\(.)/g, '$1');
      const forms = typedWords(plain, { start: 0, end: plain.length }).flatMap((word) => word.forms);
      if (forms.length > MAX_PHRASE_WORDS)
        fail(`has a phrase of over ${MAX_PHRASE_WORDS} words; put commas between the synonyms`);
      if (forms.length === 0) return [];
      if (++this.phrases > MAX_PHRASES) fail(`is past the limit of ${MAX_PHRASES} words and phrases; shorten the list`);
      return { text: plain.trim(), forms };
    });
  }
}

function keyOf(forms: readonly string[]): string {
  return forms.map((form) => cachedStem(form, ENGLISH)).join(' ');
}

/** Splits at each separator that no backslash precedes, and keeps the backslashes. */
function splitAt(text: string, separator: string): string[] {
  const pieces: string[] = [];
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '\\') at++;
    else if (text.startsWith(separator, at)) {
      pieces.push(text.slice(start, at));
      start = at + separator.length;
    }
  }
  return [...pieces, text.slice(start)];
}

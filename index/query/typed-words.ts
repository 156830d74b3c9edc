import { flagAt } from '../analysis/flags.js';
import { termsOf } from '../analysis/stemmer.js';
import { readToken, type TokenPart } from '../analysis/token.js';
import { Tokenizer } from '../analysis/tokenizer.js';
import type { Word } from '../model/mod.js';
import type { TextSpan } from './lexer.js';

/** A typed word is a word or identifier of the query, or a run of an unspaced script. */
export interface TypedWord extends TextSpan {
  /** A page must have these forms in a row: the folded word, or each pair of characters of an unspaced run. */
  forms: string[];
  unspaced: boolean;
  parts: readonly TokenPart[];
  /** This is the number of positions that the word takes in a page. */
  width: number;
  /** The word may also be written as these words in a row. */
  spaced?: readonly string[];
  /** Each character of an unspaced run starts at one of these offsets in the query. */
  cuts?: number[];
  /** The word is a flag, such as `--dry-run`. Its form has the dashes, and its parts are the plain words. */
  isFlag?: true;
  /** The word is incidental to pasted text, as the user's own paths and values are, and has this weight. */
  weight?: number;
}

/** Tokenizes a range of the query exactly as the analyser tokenizes a page. */
export function typedWords(query: string, span: TextSpan): TypedWord[] {
  const text = query.slice(span.start, span.end);
  const words: TypedWord[] = [];
  const tokenizer = new Tokenizer(text);
  let run: TypedWord | undefined;
  while (tokenizer.next()) {
    const hasNext = tokenizer.unspaced && tokenizer.pairEnd > tokenizer.end;
    const written = text.slice(tokenizer.start, hasNext ? tokenizer.pairEnd : tokenizer.end);
    const { word, parts, width, spaced } = readToken(written);
    const start = span.start + tokenizer.start;
    const end = span.start + tokenizer.end;
    const last = words.at(-1);
    const flag = flagAt(query, start);
    if (last?.isFlag && start < last.end) {
      last.parts = [...last.parts, { word, offset: last.width }];
      last.width += width;
    } else if (flag !== undefined && flag.start >= span.start && flag.end <= span.end) {
      // One letter without its dash says nothing of the flag.
      const plain = flag.end - start > 1 ? [{ word, offset: 0 }] : [];
      const { term, ...place } = flag;
      const letters = lettersOfFlag(query.slice(flag.start, flag.end)).map((letter) => ({ word: letter, offset: 0 }));
      words.push({ ...place, forms: [term], unspaced: false, parts: [...plain, ...letters], width, isFlag: true });
    } else if (run) {
      if (hasNext) run.forms.push(word);
      run.end = end;
      run.width++;
      run.cuts?.push(start);
    } else if (width > 0) {
      run = { start, end, forms: [word], unspaced: tokenizer.unspaced, parts, width, spaced };
      if (run.unspaced) run.cuts = [start];
      words.push(run);
    }
    if (!hasNext) run = undefined;
  }
  return words;
}

/** Returns the flags of one letter that a flag may stand for, as `-rf` does for `-r` and `-f`. `-name` is a word. */
export function lettersOfFlag(written: string): string[] {
  const isCluster = /^-(?:[a-z]{2,3}|[b-df-hj-np-tv-z]{4,6})$/i.test(written);
  return isCluster ? Array.from(written.slice(1), (letter) => `-${letter}`) : [];
}

/** Tells whether the word has only letters, of a script that uses spaces. */
export function isAlphabetic({ forms, unspaced }: TypedWord): boolean {
  return !unspaced && !/[\d_$+#.-]/.test(forms[0]);
}

/** Tells whether the word is ordinary and not an identifier, so that it can be joined to another or split in two. */
export function isPlain(word: TypedWord): boolean {
  return isAlphabetic(word) && word.parts.length === 0 && word.weight === undefined;
}

/** Makes a query word from a folded word, such as one from the vocabulary. */
export function wordOf(text: string): Word {
  return { text, terms: termsOf(text), weight: 1 };
}

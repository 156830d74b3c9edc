import { termsOf } from '../analysis/stemmer.js';
import { type Part, readToken } from '../analysis/token.js';
import { Scanner } from '../analysis/tokenizer.js';
import type { Word } from '../model/mod.js';
import type { Span } from './lexer.js';

/** A word or identifier of the query, or a run of an unspaced script. */
export interface TypedWord extends Span {
  /** The forms that a page must have in a row: the folded word, or each pair of characters of an unspaced run. */
  forms: string[];
  unspaced: boolean;
  parts: readonly Part[];
  /** The number of positions that the word takes in a page. */
  width: number;
}

/** Tokenizes a range of the query exactly as the analyser tokenizes a page. */
export function typedWords(query: string, span: Span): TypedWord[] {
  const text = query.slice(span.start, span.end);
  const words: TypedWord[] = [];
  const scanner = new Scanner(text);
  let run: TypedWord | undefined;
  while (scanner.next()) {
    const { word, parts, width } = readToken(text.slice(scanner.start, scanner.pairEnd));
    const start = span.start + scanner.start;
    const end = span.start + scanner.end;
    const hasNext = scanner.pairEnd > scanner.end;
    if (run) {
      if (hasNext) run.forms.push(word);
      run.end = end;
      run.width++;
    } else if (width > 0) {
      run = { start, end, forms: [word], unspaced: scanner.unspaced, parts, width };
      words.push(run);
    }
    if (!hasNext) run = undefined;
  }
  return words;
}

/** Whether it has only letters, of a script that uses spaces. */
export function isAlphabetic({ forms, unspaced }: TypedWord): boolean {
  return !unspaced && !/[\d_$+#.]/.test(forms[0]);
}

/** Whether it is an ordinary word and no identifier, so that it can be joined to another or split in two. */
export function isPlain(word: TypedWord): boolean {
  return isAlphabetic(word) && word.parts.length === 0;
}

/** Makes a query word from a folded word, such as one from the vocabulary. */
export function wordOf(text: string): Word {
  return { text, terms: termsOf(text), weight: 1 };
}

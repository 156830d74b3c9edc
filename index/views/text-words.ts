import { fold } from '../analysis/fold.js';
import { cachedStem } from '../analysis/stemmer.js';
import { isStopWord } from '../analysis/stop-words.js';
import { Tokenizer } from '../analysis/tokenizer.js';

const ENGLISH = 0;
/** A longer token is no word, and is not stemmed. */
const MAX_STEMMED = 40;

/** A word of a short text that is in no index, such as a title or a past query. */
export interface TextWord {
  folded: string;
  isStop: boolean;
  start: number;
  end: number;
}

export function textWords(text: string): TextWord[] {
  const words: TextWord[] = [];
  for (const tokens = new Tokenizer(text); tokens.next();) {
    const { start, end } = tokens;
    const folded = fold(text.slice(start, end));
    words.push({ folded, isStop: isStopWord(folded), start, end });
  }
  return words;
}

/** Returns the English stems of a text's words. Stop words are left out, unless it has no others. */
export function contentTerms(text: string): string[] {
  const words = textWords(text);
  const content = words.filter(({ isStop }) => !isStop);
  return (content.length > 0 ? content : words).map(({ folded }) =>
    folded.length > MAX_STEMMED ? folded : cachedStem(folded, ENGLISH),
  );
}

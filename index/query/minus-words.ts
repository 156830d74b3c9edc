import type { Word } from '../model/mod.js';
import { framingOf, mayFrame } from './framing.js';
import { possibleFlag } from './lexer.js';
import { type ParsedQuery, typedWordsOf } from './parse.js';
import { lettersOfFlag, typedWords, wordOf } from './typed-words.js';

/** Pages are asked about this many minus words of a query. Any further ones exclude. */
const MAX_POSSIBLE_FLAGS = 16;
/** This many other words are enough to tell which pages a query is about. */
const MAX_CONTEXT_WORDS = 8;

/** Each alternative repeats the whole query, so an answer has no more than this many of a kind. */
const MAX_ALTERNATIVES = 32;

/** This is a minus word that only pages can tell from a flag, such as `-Wall` or `-car`. */
export interface PossibleFlag {
  flag: Word;
  /** A page that the minus word would exclude has these words. */
  plain: Word[];
  /** These are the flags of one letter that it may stand for. */
  letters: Word[];
  /** With a vowel it may be a word, even if no page has it. */
  hasVowel: boolean;
  /** Nobody excludes a word such as `am`, `it` or `la`. */
  isFraming: boolean;
}

/** This is one way in which a part of a query was read, with the query that means the opposite. */
export interface Alternative {
  /** This is the part as it was typed. */
  text: string;
  instead: string;
}

export function possibleFlags({ text, exclusions }: ParsedQuery): PossibleFlag[] {
  return exclusions
    .flatMap(({ start }) => possibleFlag(text, start) ?? [])
    .slice(0, MAX_POSSIBLE_FLAGS)
    .map(({ term, start, end }) => ({
      flag: wordOf(term),
      letters: lettersOfFlag(text.slice(start, end)).map(wordOf),
      hasVowel: /[aeiou]/.test(term),
      isFraming: mayFrame(term.slice(1)),
      plain: typedWords(text, { start: start + 1, end }).map(({ forms }) => wordOf(forms[0])),
    }));
}

/** Returns the words that would name the command: those before the first minus word, or else those after it. */
export function commandWords(parsed: ParsedQuery): Word[] {
  const { text, exclusions } = parsed;
  const typed = typedWordsOf(parsed);
  const frames = framingOf(text, typed);
  // The words of a path, such as the folder in `find /srv/www -name`, are the user's own.
  const own = typed.filter((word) => !frames(word) && !word.isFlag && !/[/\\.]/.test(text[word.start - 1] ?? ''));
  const first = Math.min(exclusions[0].start, ...typed.filter(({ isFlag }) => isFlag).map(({ start }) => start));
  const before = own.filter(({ start }) => start < first);
  return (before.length > 0 ? before : own).slice(-MAX_CONTEXT_WORDS).map(({ forms }) => wordOf(forms[0]));
}

/** Lists what a query excludes, each with the query that searches for it instead. */
export function excludedBy({ text, exclusions }: ParsedQuery): Alternative[] {
  return exclusions.slice(0, MAX_ALTERNATIVES).map(({ start, end }) => ({
    text: text.slice(start + 1, end).replace(/[?!.,;:]$/, ''),
    instead: text.slice(0, start) + text.slice(start + 1),
  }));
}

/** Lists the minus words of `typed` that pages have shown to be flags, each with the query that excludes it instead. */
export function takenAsFlags(typed: ParsedQuery, read: ParsedQuery): Alternative[] {
  const { text } = typed;
  return typed.exclusions
    .filter(({ start }) => !read.exclusions.some((other) => other.start === start))
    .slice(0, MAX_ALTERNATIVES)
    .map(({ start, end }) => ({
      text: text.slice(start, end),
      instead: `${text.slice(0, start)}-"${text.slice(start + 1, end)}"${text.slice(end)}`,
    }));
}

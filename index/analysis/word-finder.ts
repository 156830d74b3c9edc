import { LRUCache } from 'lru-cache';
import type { Word } from '../model/mod.js';
import { wordsOfToken } from './aliases.js';
import { EMOJI, kindAt, SEPARATOR, UNSPACED } from './characters.js';
import { ANY_DASH, flagAt, isFlagTerm, mayPrecedeFlag } from './flags.js';
import { isAscii } from './fold.js';
import { JOINING_PUNCTUATION } from './punctuated.js';
import { cachedStem } from './stemmer.js';
import { isStopWord } from './stop-words.js';
import { MAX_WORD_LENGTH, readToken } from './token.js';
import { Tokenizer } from './tokenizer.js';

export interface WordMatch {
  start: number;
  end: number;
  /** This is an index into the query's words. */
  word: number;
}

/** These bound the work for one page: the words looked for, the places checked, and the passages read in full. */
const MAX_PATTERNS = 32;
const MAX_PLACES = 400;
const MAX_PASSAGES = 16;
const MAX_FOLDED_PLACES = 3000;
/**
 * Matches letters and invisible characters outside ASCII, punctuation inside a word, and what may be an umlaut. A word
 * that has one may differ from its folded form.
 */
const FOLDED_AWAY = new RegExp(
  `[\\u00ad\\u00c0-\\u1fff\\u200b-\\u200d\\u2060\\ufb00-\\uffdc]|\\w(?=[${JOINING_PUNCTUATION}]\\w)|[aouAOU][eE]`,
  'g',
);

/** Every word that such a token is indexed under is a part of it, in lower case. */
const IDENTIFIER = /^\w+$/;

const NO_WORDS: readonly number[] = [];

const patterns = new LRUCache<string, RegExp>({ max: 64 });

interface WordPattern {
  word: number;
  /** This is a regular expression for the beginning that the word's forms share. */
  beginning: string;
}

/**
 * Finds a query's words in a text without analysing all of it. A regular expression finds the places where one might
 * stand, and the analyser checks only those.
 */
export class WordFinder {
  private readonly wordOfStem = new Map<string, number>();
  private readonly wordsOfToken = new Map<string, number[]>();
  /** Latin stemmers work on a word's end, so a word that starts unlike all the query's need not be stemmed. */
  private readonly starts: string[] = [];
  private readonly sought: WordPattern[];

  constructor(
    words: Word[],
    private readonly stemmer: number,
  ) {
    const scoring: WordPattern[] = [];
    words.forEach(({ text, terms, weight }, word) => {
      const term = terms.find(({ stemmers }) => (stemmers >>> stemmer) & 1);
      if (weight === 0 || term === undefined || this.wordOfStem.has(term.text)) return;
      this.wordOfStem.set(term.text, word);
      this.starts.push(...startsOf(text, term.text, stemmer));
      scoring.push({ word, beginning: beginningOf(text, term.text) });
    });
    const significant = scoring.filter(({ word }) => !isStopWord(words[word].text));
    this.sought = (significant.length > 0 ? significant : scoring)
      .sort((a, b) => words[b.word].weight - words[a.word].weight)
      .slice(0, MAX_PATTERNS);
  }

  /** Returns every match in the tokens that start between `from` and `to`. */
  within(text: string, from: number, to: number): WordMatch[] {
    const matches: WordMatch[] = [];
    this.read(text, from, to, matches);
    return matches;
  }

  /** Returns matches from all over `text`, in order. They are enough to choose a passage of length `reach`. */
  search(text: string, reach: number, present?: readonly boolean[]): WordMatch[] {
    const expected = this.sought.filter(({ word }) => present?.[word] ?? true);
    if (expected.length === 0) return [];
    const matches: WordMatch[] = [];
    const count = ({ word }: WordPattern): number =>
      matches.reduce((sum, match) => sum + Number(match.word === word), 0);
    const stopped = this.visit(text, patternOf(this.sought), 0, MAX_PLACES, 0, matches);
    if (stopped < text.length) {
      // One of the words is common in this text. Any better passage must also hold the rarest word, so look for that.
      const [rarest] = this.sought.map((sought) => ({ sought, seen: count(sought) })).sort((a, b) => a.seen - b.seen);
      const places = rarest.seen === 0 ? MAX_PLACES : MAX_PASSAGES;
      this.visit(text, patternOf([rarest.sought]), stopped, places, reach / 2, matches);
    }
    if (expected.some((sought) => count(sought) === 0)) {
      this.visit(text, FOLDED_AWAY, 0, matches.length === 0 ? MAX_FOLDED_PLACES : MAX_PLACES, 0, matches);
    }
    return matches.sort((a, b) => a.start - b.start);
  }

  /** Analyses the places that `pattern` finds, and `margin` characters around a match. Returns where it stopped. */
  private visit(
    text: string,
    pattern: RegExp,
    from: number,
    places: number,
    margin: number,
    into: WordMatch[],
  ): number {
    let done = from;
    for (let place = 0, passages = 0; place < places && passages < MAX_PASSAGES; place++) {
      pattern.lastIndex = done;
      const index = pattern.exec(text)?.index;
      if (index === undefined) return text.length;
      const before = into.length;
      const start = tokenStart(text, index, done);
      // A place may be the `$` before a token's first letter.
      let end = this.read(text, start, index + (text[index] === '$' ? 2 : 1), into);
      if (margin > 0 && into.length > before) {
        this.read(text, tokenStart(text, Math.max(done, Math.floor(start - margin)), done), start, into);
        end = this.read(text, end, end + margin, into);
        passages++;
      }
      done = Math.max(end, index + 1);
    }
    return done;
  }

  /** Adds the matches between `from` and `to`, and returns where the last token ends. */
  private read(text: string, from: number, to: number, into: WordMatch[]): number {
    const tokenizer = new Tokenizer(text, from, to);
    let done = from;
    while (tokenizer.next()) {
      const { start, end, pairEnd } = tokenizer;
      const flag = mayPrecedeFlag(text.charCodeAt(start - 1)) ? flagAt(text, start) : undefined;
      const ofFlag = flag && this.wordOfStem.get(flag.term);
      if (flag && ofFlag !== undefined) into.push({ start: flag.start, end: flag.end, word: ofFlag });
      for (const word of this.wordsOf(text.slice(start, end))) into.push({ start, end, word });
      if (pairEnd > end)
        for (const word of this.wordsOf(text.slice(start, pairEnd))) into.push({ start, end: pairEnd, word });
      done = end;
    }
    return done;
  }

  private wordsOf(written: string): readonly number[] {
    // Most tokens hold no start of a query's word, and are not worth a place in the cache.
    if (IDENTIFIER.test(written) && !this.holdsStart(written.toLowerCase())) return NO_WORDS;
    let words = this.wordsOfToken.get(written);
    if (words === undefined) {
      words = [];
      for (const form of wordsOfToken(written, readToken(written), this.stemmer)) {
        if (isAscii(form.word) && !this.starts.some((start) => form.word.startsWith(start))) continue;
        const word = this.wordOfStem.get(cachedStem(form.word, this.stemmer));
        if (word !== undefined && !words.includes(word)) words.push(word);
      }
      this.wordsOfToken.set(written, words);
    }
    return words;
  }

  private holdsStart(text: string): boolean {
    for (const start of this.starts) if (text.includes(start)) return true;
    return false;
  }
}

/** Every word with this stem has one of these starts. English stemming writes at most the last two letters of a stem. */
function startsOf(word: string, stemmed: string, stemmer: number): Set<string> {
  const length = stemmer === 0 ? Math.max(2, stemmed.length - 2) : 2;
  const starts = new Set([word.slice(0, length), stemmed.slice(0, length)]);
  if (/^[dlt]ie$/.test(stemmed)) starts.add(`${stemmed[0]}ying`);
  return stemmer !== 0 && /^[aou]/.test(word) ? starts.add(`${word[0]}e`) : starts;
}

/** Returns a pattern for the prefix shared by a word and its stem. A last vowel may vary (copy, copies; use, using). */
function beginningOf(word: string, stemmed: string): string {
  if (kindAt(word, 0) === EMOJI) return Array.from(word)[0];
  if (isFlagTerm(word)) return `(?<=${ANY_DASH}|-\\])${word.replace(/^-+/, '').replaceAll('-', ANY_DASH)}(?![a-z\\d])`;
  let shared = 0;
  while (shared < stemmed.length && word[shared] === stemmed[shared]) shared++;
  const beginning = shared < 2 ? word : word.slice(0, shared);
  const escaped = beginning.replace(/[$.*+?^()[\]{}|\\]/g, '\\$&');
  if (/^[a-z]{2,}[eiy]$/.test(beginning)) return `${beginning.slice(0, -1)}[eiy]`;
  // One or two letters occur inside too many other words, so they must match a whole word.
  return /^[a-z]{1,2}$/.test(word) ? `(?<![a-z])${escaped}(?![a-z])` : escaped;
}

function patternOf(sought: WordPattern[]): RegExp {
  const source = sought.map(({ beginning }) => beginning).join('|');
  let pattern = patterns.get(source);
  if (pattern === undefined) patterns.set(source, (pattern = new RegExp(source, 'gi')));
  return pattern;
}

function tokenStart(text: string, index: number, least: number): number {
  if (kindAt(text, index) >= UNSPACED) return index;
  const floor = Math.max(least, index - MAX_WORD_LENGTH);
  const continues = (at: number): boolean => {
    const kind = kindAt(text, at);
    return kind === SEPARATOR ? text[at] === '$' || JOINING_PUNCTUATION.includes(text[at]) : kind < UNSPACED;
  };
  let start = index;
  while (start > floor && continues(start - 1)) start--;
  return start;
}

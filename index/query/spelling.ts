import { isFlagTerm } from '../analysis/flags.js';
import { SoundMatcher } from '../analysis/sounds.js';
import { stem } from '../analysis/stemmer.js';
import type { VocabularyEntry } from '../model/mod.js';
import { isAlwaysFraming } from './framing.js';
import { lex, type TextSpan } from './lexer.js';
import { checkLimit, QUERY_LIMITS } from './limits.js';
import { leavesOf, type ParsedQuery, wordsOfLeaf } from './parse.js';
import { isAlphabetic, type TypedWord, typedWords } from './typed-words.js';

/** Holds a folded word and its place in the query's text. */
export interface PlacedWord extends TextSpan {
  word: string;
}

export interface CorrectableWord extends PlacedWord {
  /** The vocabulary is searched for words up to this many edits away. */
  distance: 1 | 2;
}

const MIN_LENGTH = 3;
/** Two edits turn a shorter word into too many others. */
const MIN_LENGTH_FOR_TWO_EDITS = 6;
const MAX_CORRECTABLE = 12;
/** An indexed word counts as a typo only if it is this rare and a similar word is `TYPO_RATIO` times as common. */
const MAX_PAGES_OF_TYPO = 2;
const TYPO_RATIO = 100;
/** Each kind of typo is this many times less likely than a dropped or swapped letter. */
const ODDS = { wrongLetter: 8, firstLetter: 3, secondEdit: 1000 };
/** Each sound that is spelt another way makes a word this many times less likely. */
const ODDS_PER_SOUND = 4;

function maxEditsOf(word: string): 1 | 2 {
  return word.length >= MIN_LENGTH_FOR_TWO_EDITS ? 2 : 1;
}

/** A word with digits is mostly a version or a code, whose neighbours are other things. An identifier or a flag is not. */
function isSpelt(word: TypedWord): boolean {
  const [form] = word.forms;
  if (word.weight !== undefined || isAlwaysFraming(form)) return false;
  return isAlphabetic(word)
    ? form.length >= MIN_LENGTH
    : /^(?:--[a-z-]{4,}|(?=.*_)(?=.*\p{L}{3})[\p{L}\d_]+)$/u.test(form);
}

/** Returns the first words that may be misspelt. It skips numbers, framing words, exclusions, URLs and pasted text. */
export function correctable(parsed: ParsedQuery): CorrectableWord[] {
  if (parsed.url !== undefined || parsed.pasted) return [];
  const words = leavesOf(parsed.expression, 'without excluded').flatMap((leaf) =>
    leaf.kind === 'phrase' && leaf.field === 'url' ? [] : wordsOfLeaf(leaf),
  );
  // What follows a command's first flag is mostly the user's own names.
  const firstFlag = words.find(({ isFlag }) => isFlag)?.start ?? Infinity;
  return words
    .filter((word) => isSpelt(word) && (word.isFlag === true || word.start < firstFlag))
    .slice(0, MAX_CORRECTABLE)
    .map(({ forms: [word], start, end }) => ({ word, start, end, distance: maxEditsOf(word) }));
}

/** Counts the insertions, deletions, substitutions and swaps of neighbours that turn `a` into `b`. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(rows[i - 1][j] + 1, row[j - 1] + 1, rows[i - 1][j - 1] + Number(a[i - 1] !== b[j - 1]));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1])
        row[j] = Math.min(row[j], rows[i - 2][j - 2] + 1);
    }
    rows.push(row);
  }
  return rows[a.length][b.length];
}

function likelihood(typed: string, { word, pages }: VocabularyEntry, edits: number): number {
  const isSwap = typed.split('').sort().join('') === word.split('').sort().join('');
  let odds = word.length > typed.length || isSwap ? 1 : ODDS.wrongLetter;
  if (word[0] !== typed[0]) odds *= ODDS.firstLetter;
  if (edits > 1) odds *= ODDS.secondEdit;
  return pages / odds;
}

/** Tells whether a word that this many pages have could be corrected at all. */
export function mayBeTypo(word: string, ownPages: number): boolean {
  return ownPages === 0 || (ownPages <= MAX_PAGES_OF_TYPO && maxEditsOf(word) === 2);
}

/** Returns the word most likely meant, or undefined if `word` seems right. `ownPages` is how many pages have `word`. */
export function chooseCorrection(word: string, ownPages: number, candidates: VocabularyEntry[]): string | undefined {
  if (!mayBeTypo(word, ownPages)) return undefined;
  const isKnown = ownPages > 0;
  const sounds = isKnown ? undefined : new SoundMatcher(word);
  let best: { word: string; likelihood: number } | undefined;
  for (const candidate of candidates) {
    if (candidate.pages <= TYPO_RATIO * ownPages || isFlagTerm(candidate.word) !== isFlagTerm(word)) continue;
    const edits = editDistance(word, candidate.word);
    const byEdits = edits > (isKnown ? 1 : maxEditsOf(word)) ? 0 : likelihood(word, candidate, edits);
    const bySound = candidate.pages / ODDS_PER_SOUND ** (sounds?.costOf(candidate.word) ?? Infinity);
    if (edits === 0 || byEdits + bySound === 0) continue;
    // A rare form of a common word finds the same pages already.
    if (isKnown && stem(candidate.word, 0) === stem(word, 0)) continue;
    const next = { word: candidate.word, likelihood: byEdits + bySound };
    if (!best || next.likelihood > best.likelihood || (next.likelihood === best.likelihood && next.word < best.word))
      best = next;
  }
  return best?.word;
}

/** Replaces each span of `text` with its word, and leaves all else as typed. The spans must not overlap. */
export function applyCorrections(text: string, corrections: PlacedWord[]): string {
  return corrections
    .toSorted((a, b) => b.start - a.start)
    .reduce((result, { start, end, word }) => result.slice(0, start) + word + result.slice(end), text);
}

/** A word that is being typed may go on from others with no space between, as `du` does in `json.du`. */
export interface LastWord extends PlacedWord {
  /** The first of those words starts at this offset. */
  joinedFrom?: number;
}

/** Returns the word still being typed at the end of `text`, if the vocabulary could complete it. */
export function lastWord(text: string): LastWord | undefined {
  checkLimit('QUERY_TOO_LONG', 'characters', text.length, QUERY_LIMITS.characters);
  const last = lex(text).at(-1);
  if (last?.kind !== 'operand' || (last.operator !== undefined && last.operator !== 'intitle')) return undefined;
  const words = typedWords(text, last.value);
  const word = words.at(-1);
  if (word?.end !== text.length || word.unspaced) return undefined;
  const joined = words.slice(0, -1).filter(({ unspaced }) => !unspaced);
  return {
    word: word.forms[0],
    start: word.start,
    end: word.end,
    ...(joined.length > 0 && { joinedFrom: joined[0].start }),
  };
}

import { PART_WEIGHT } from '../model/mod.js';
import { FRAMING_WEIGHT, isAlwaysFraming } from './framing.js';
import { type TypedWord, typedWords } from './typed-words.js';

/** These are the roles of a query's characters. Where two apply, the higher wins. */
const MESSAGE = 0;
/** This is one of the user's own values, or a name in a stack trace. It may hint at the right page. */
const VALUE = 1;
/** This says nothing of the cause, as a line number or a time does. */
const NOISE = 2;

/** At most this many distinct values are searched for, and together they weigh as much as `VALUES_WEIGHT` words. */
const MAX_VALUES = 24;
const VALUES_WEIGHT = 1.5;
/** Only the last folders of a path say what the file belongs to. */
const PATH_SEGMENTS = 3;
/** A typed query needs this many other words before its paths and quoted words are taken for values. */
const MIN_OTHER_WORDS = 3;

/** Matches an argument of a call that is one name or number, as in `join(a, b)`. */
const CALL = /\w\([^()]{1,200}\)/g;
const ARGUMENT = /(?<=[(,]\s{0,4})[\w$]{1,60}(?=\s{0,4}[,)])/g;

const QUOTED =
  /(?<![\p{L}\d])(?:"[^"]{1,300}"|“[^”]{1,300}”|„[^“]{1,300}“|[«»][^«»]{1,300}[«»]|[`'‘][^`'’]{1,200}[`'’])(?![\p{L}\d])/gu;
/** In a message, quotes around this many words hold another message, and no value. */
const MIN_QUOTED_MESSAGE_WORDS = 4;
/** After a command's first flag, a name with a hyphen, a slash or a short extension is the user's own. */
const FIRST_FLAG = /(?<!\S)--?[a-z]/i;
const OWN_NAME = /(?<!\S)\w{1,80}(?:[-/]\w\S{0,200}|\.[a-z]{1,3})(?!\S)/g;

const VALUES: readonly RegExp[] = [
  /(?<![\w.+-])[\w.+-]{1,64}@[\w.-]{1,80}/g,
  // The severity that opens a message, and the labels of its further lines.
  /(?<=^\s{0,8}|[:\]] )(?:error|fatal|warning|uncaught)(?=:| \w{1,40}Error)|\b(?:hint|detail|note|remote)(?=: )/gi,
  // The frames of a stack trace: `at a.b.c(File.java:12)`, `at run (/app/a.js:1:2)`, `#3 0x1f in run (a=1)`.
  /\bat (?:new |async )?(?:[\w$<>`/]{1,120}\.[\w$.<>`/[\]]{1,200}(?: \[as \w{1,60}\])? ?\([^()]{0,300}\)|[\w$]{1,80} \([^()]{1,300}:\d{1,7}\))/g,
  /(?<!\S)#\d{1,3} {1,4}(?:0x\w{1,16} in )?\S{1,300}(?: \S{1,200}\([^()]{0,200}\)| \([^()]{0,200}\))?/g,
];

const NOISES: readonly RegExp[] = [
  /Traceback \(most recent call last\)|During handling of the above exception, another exception occurred/g,
  /The above exception was the direct cause of the following exception|Exception in thread "[^"]{0,80}"/g,
  /\bCaused by:|\bStack trace:|\.\.\. \d{1,4} more|\bgoroutine \d{1,9} \[\w{1,20}\]/gi,
  /\bFile (?="[^"]{1,300}", line \d)|(?<="), line \d{1,7}(?:, in (?:<module>)?)?/g,
  /(?<=\b(?:line|column|col|char|character|position|offset|index|row|process|transaction)[ :=#]{1,2})\d+|\b[pt]id[ :=]\d+/gi,
  /(?<=\w\.[a-z]{1,5})(?::\d{1,7}){1,2}|(?<=\w\.[a-z]{1,5})\(\d{1,7}(?:,\d{1,4})?\)/g,
  // Addresses in memory, hashes and UUIDs. A status code of eight digits, such as 0x80070005, stays.
  /\b0x(?![8c][\da-f]{7}\b)[\da-f]{5,16}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|\b(?=[a-f]{0,63}\d)[\da-f]{12,64}\b/gi,
  /\b\d{4}[-/]\d\d[-/]\d\d(?:T|\b)|(?:\b(?:[A-Z][a-z]{2} ){1,2} ?\d\d? )?(?<!\d)\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d| UTC| \d{4}\b)?/g,
  /\b(?!127\.0\.0\.1|0\.0\.0\.0)\d{1,3}(?:\.\d{1,3}){3}(?::\d{1,5})?\b/g,
];

/** Matches a run of the characters that a path or an address may hold. */
const PATH_LIKE = /[\p{L}\d_.~@%$+:/\\-]+/gu;
/** A path has a root, two separators, or one separator and an extension. `I/O` and `read/write` are no paths. */
const PATH =
  /^(?:[~.]{0,2}\/|[a-z]:\\|[a-z]+:\/\/)[^/]|[/\\][^/\\]+[/\\]|[/\\][^/\\]+\.[a-z]{1,5}\b|\w\.[a-z]{1,5}:\d/i;
/** Matches the head of a frame that is followed by its line of source, and the name of the exception after the last. */
const SOURCE_FRAME = /File "[^"]{1,300}", line \d/g;
const EXCEPTION =
  /(?<=\s)(?:(?:\w{1,40}\.){1,10}[A-Z]\w{1,60}|[A-Z][a-z]{1,30}[A-Z]\w{1,60}|\w{0,60}(?:Error|Exception))(?::\s|\s*$)/;

/** These say how much of a query may be incidental: a `message` has all kinds, and any `query` the arguments of calls. */
export type QueryKind = 'message' | 'command' | 'complaint' | 'query';

/**
 * Finds the words of pasted text that are incidental to it: the user's own paths and values, and the frames of a stack
 * trace. It maps the offset of each to its weight, which is 0 for a word that is not searched for.
 */
export function incidentalWords(text: string, kind: QueryKind): Map<number, number> {
  const roles = rolesOf(text, kind);
  if (!roles.some((role) => role !== MESSAGE)) return new Map();
  const words = typedWords(text, { start: 0, end: text.length });
  const inRole = (role: number): TypedWord[] => words.filter(({ start }) => roles[start] === role);
  const others = inRole(MESSAGE).filter(({ forms }) => !isAlwaysFraming(forms[0]));
  if (others.length < (kind === 'complaint' ? MIN_OTHER_WORDS : 1)) return new Map();

  const values = chosenValues(inRole(VALUE));
  const weight = Math.min(PART_WEIGHT, VALUES_WEIGHT / values.size);
  const weights = new Map(inRole(NOISE).map(({ start }) => [start, 0]));
  for (const { start } of inRole(VALUE)) weights.set(start, 0);
  for (const { start, forms } of values) {
    weights.set(start, isAlwaysFraming(forms[0]) || forms[0].length === 1 ? Math.min(weight, FRAMING_WEIGHT) : weight);
  }
  return weights;
}

/** Keeps one of each value. The most repeated stay, since a stack trace repeats the name of the library at fault. */
function chosenValues(values: TypedWord[]): Set<TypedWord> {
  const byForm = new Map<string, { word: TypedWord; repeats: number }>();
  for (const word of values) {
    const seen = byForm.get(word.forms[0]) ?? { word, repeats: 0 };
    seen.repeats += isAlwaysFraming(word.forms[0]) ? 0 : 1;
    byForm.set(word.forms[0], seen);
  }
  const ranked = [...byForm.values()].sort((a, b) => b.repeats - a.repeats);
  return new Set(ranked.slice(0, MAX_VALUES).map(({ word }) => word));
}

function rolesOf(text: string, kind: QueryKind): Uint8Array {
  const roles = new Uint8Array(text.length);
  const mark = (role: number, start: number, length: number): void => {
    for (let i = start; i < start + length; i++) roles[i] = Math.max(roles[i], role);
  };
  for (const { index, 0: call } of text.matchAll(CALL)) {
    for (const argument of call.matchAll(ARGUMENT)) mark(VALUE, index + argument.index, argument[0].length);
  }
  if (kind === 'query') return roles;
  for (const { index, 0: quoted } of text.matchAll(QUOTED)) {
    const isMessage = kind !== 'command' && quoted.split(/\s+/).length >= MIN_QUOTED_MESSAGE_WORDS;
    if (!isMessage) mark(VALUE, index, quoted.length);
  }
  if (kind === 'command') {
    const first = text.search(FIRST_FLAG);
    for (const { index, 0: name } of text.matchAll(OWN_NAME)) if (index > first) mark(VALUE, index, name.length);
  }
  for (const pattern of VALUES)
    for (const { index, 0: match } of text.matchAll(pattern)) mark(VALUE, index, match.length);
  for (const { index, 0: path } of text.matchAll(PATH_LIKE)) {
    if (!PATH.test(path)) continue;
    mark(VALUE, index, path.length);
    mark(NOISE, index, path.split(/[/\\]/).slice(0, -PATH_SEGMENTS).join('/').length);
  }
  if (kind !== 'message') return roles;
  for (const pattern of NOISES)
    for (const { index, 0: match } of text.matchAll(pattern)) mark(NOISE, index, match.length);
  const frames = Array.from(text.matchAll(SOURCE_FRAME), ({ index }) => index);
  frames.forEach((start, i) => {
    const frame = text.slice(start, frames[i + 1]);
    const isLast = i === frames.length - 1 || frame.includes('Traceback');
    mark(VALUE, start, isLast ? Math.max(0, frame.search(EXCEPTION)) : frame.length);
  });
  return roles;
}

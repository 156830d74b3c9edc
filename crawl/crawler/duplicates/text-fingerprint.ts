import { FNV_OFFSET, FNV_PRIME, hashText, mix } from '../../read/hash-text.js';
import type { Page } from '../../read/page.js';
import type { TextFingerprint } from '../state/url-record.js';

const SAMPLE_SIZE = 24;
const SAMPLE_BYTES = 3;
/** From this character on, scripts are written without spaces, so each character counts as a word. */
const FIRST_IDEOGRAPH = 0x2e80;

/** The two ranges that are left out hold spaces, punctuation, arrows and other signs. */
function isWordCharacter(code: number): boolean {
  if (code >= 0xc0) return code < 0x2000 || code >= 0x2c00;
  return (code >= 0x30 && code <= 0x39) || ((code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a);
}

/** Every fetched page passes through here on the main thread, so no string is made for a word. */
function forEachWord(text: string, visit: (hash: number) => void): void {
  let state = FNV_OFFSET;
  for (let i = 0; i <= text.length; i++) {
    const code = i < text.length ? text.charCodeAt(i) : 0;
    const isInWord = isWordCharacter(code);
    if (isInWord) state = Math.imul(state ^ code, FNV_PRIME);
    if (state === FNV_OFFSET || (isInWord && code < FIRST_IDEOGRAPH)) continue;
    visit(mix(state));
    state = FNV_OFFSET;
  }
}

export function textFingerprintOf({ title, text, rest = '', images }: Page): TextFingerprint {
  const least: number[] = [];
  let [words, bag, previous] = [0, 0, 0];
  forEachWord(text, (word) => {
    const pair = mix(Math.imul(previous, 31) + word) >>> (32 - 8 * SAMPLE_BYTES);
    words++;
    bag = (bag + word) >>> 0;
    previous = word;
    if ((least.length === SAMPLE_SIZE && pair >= least[SAMPLE_SIZE - 1]) || least.includes(pair)) return;
    least.splice(least.findLastIndex((other) => other < pair) + 1, 0, pair);
    least.length = Math.min(least.length, SAMPLE_SIZE);
  });
  forEachWord(rest, (word) => (bag = (bag + word) >>> 0));
  for (const { url } of images) bag = (bag + hashText(url)) >>> 0;
  const sample = Buffer.alloc(least.length * SAMPLE_BYTES);
  least.forEach((pair, i) => sample.writeUIntBE(pair, i * SAMPLE_BYTES, SAMPLE_BYTES));
  return { title: hashText(title), words, bag, sample: sample.toString('base64') };
}

function sampleOf({ sample }: TextFingerprint): number[] {
  const bytes = Buffer.from(sample, 'base64');
  const length = Math.floor(bytes.length / SAMPLE_BYTES);
  return Array.from({ length }, (_, i) => bytes.readUIntBE(i * SAMPLE_BYTES, SAMPLE_BYTES));
}

/** Estimates the share of a text's pairs of words that another text has too. */
export function containment(part: TextFingerprint, whole: TextFingerprint): number {
  const theirs = sampleOf(whole);
  // A full sample says nothing about the hashes above its last.
  const limit = theirs.length === SAMPLE_SIZE ? theirs[SAMPLE_SIZE - 1] : Infinity;
  const ours = sampleOf(part).filter((pair) => pair <= limit);
  return ours.length === 0 ? 0 : ours.filter((pair) => theirs.includes(pair)).length / ours.length;
}

/** Tells whether two pages have the same title, words and pictures, in whatever order. */
export function hasSameWords(a: TextFingerprint, b: TextFingerprint): boolean {
  return a.title === b.title && a.words === b.words && a.bag === b.bag;
}

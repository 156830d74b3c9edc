import { primaryLanguage } from './languages.js';
import { unitsOf } from './units.js';

const SAMPLE_PIECES = 6;
const PIECE_LENGTH = 400;
/** A text with fewer words than this is too short to overrule the language that the page declares. */
const MIN_WORDS = 8;

/** These words are frequent in one language and rare in the others of this table. */
const MARKER_WORDS: Record<string, string> = {
  en: 'the and of that with this are be from which it not or you can if when by',
  de: 'der und das ist nicht mit von für auf werden wird eine sie oder den',
  fr: 'les et est une dans pour qui sur pas avec sont vous cette être au',
  es: 'el los las y más pero sus puede cuando también hay muy',
  pt: 'não uma com são ao em você pelo pela também é',
  it: 'che di della per sono gli è nel più delle questo',
  nl: 'het een van niet voor zijn wordt worden ook naar',
  tr: 've bir bu için ile olarak veya daha gibi',
};
const MARKERS = Object.entries(MARKER_WORDS).flatMap(([language, words]) =>
  words.split(' ').map((word) => ({ word, language })),
);
/** Markers are listed by their length and their first and last letters, so that no word of a text need be copied. */
const SHAPES = 4096;
const MARKERS_BY_SHAPE = Array.from({ length: SHAPES }, (): typeof MARKERS => []);
for (const marker of MARKERS) MARKERS_BY_SHAPE[shapeOf(unitsOf(marker.word), 0, marker.word.length)].push(marker);

function shapeOf(units: Uint16Array, start: number, end: number): number {
  return (((end - start) << 10) ^ (units[start] << 5) ^ units[end - 1]) % SHAPES;
}

function countForeignLetters(text: string): number {
  const units = unitsOf(text);
  let count = 0;
  for (let i = 0; i < text.length; i++) {
    const unit = units[i];
    if (unit >= 0xc0 && (unit <= 0x1fff ? unit !== 0xd7 && unit !== 0xf7 : unit >= 0x3041 && unit <= 0xd7ff)) count++;
  }
  return count;
}

/** Counts the Latin words of a text in lower case, and the markers of each language among them. */
function countMarkers(text: string): { words: number; votes: Map<string, number> } {
  const votes = new Map<string, number>();
  const units = unitsOf(text);
  let words = 0;
  for (let start = 0, end = 0; end <= text.length; end++) {
    const unit = units[end];
    if ((unit >= 0x61 && unit <= 0x7a) || (unit >= 0xdf && unit <= 0x24f)) continue;
    if (end > start) {
      words++;
      for (const { word, language } of MARKERS_BY_SHAPE[shapeOf(units, start, end)]) {
        if (word.length === end - start && text.startsWith(word, start))
          votes.set(language, (votes.get(language) ?? 0) + 1);
      }
    }
    start = end + 1;
  }
  return { words, votes };
}

/** A script implies the language `only`, unless the page declares one of `declared`. Kana must be tested before Han. */
const SCRIPTS: readonly { letters: RegExp; only?: string; declared?: string[] }[] = [
  { letters: /[\u3041-\u30ff]/g, only: 'ja' },
  { letters: /[\uac00-\ud7a3]/g, only: 'ko' },
  { letters: /[\u4e00-\u9fff]/g, only: 'zh', declared: ['ja'] },
  { letters: /[\u0e01-\u0e5b]/g, only: 'th' },
  { letters: /[\u0386-\u03ce]{3}/g, only: 'el' },
  { letters: /[\u0400-\u04ff]/g, declared: ['ru', 'uk', 'bg', 'sr', 'be', 'mk', 'kk'] },
  { letters: /[\u0620-\u06d3]/g, declared: ['ar', 'fa', 'ur'] },
  { letters: /[\u05d0-\u05ea]/g, only: 'he', declared: ['yi'] },
  { letters: /[\u0904-\u0939]/g, declared: ['hi', 'mr', 'ne'] },
];
/** Technical pages are full of Latin code, so this share of another script is enough. */
const SCRIPT_SHARE = 0.08;

/** Samples pieces from all over the text, since its start is mostly navigation. */
function sampleOf(text: string): string {
  if (text.length <= SAMPLE_PIECES * PIECE_LENGTH) return text;
  const starts = Array.from({ length: SAMPLE_PIECES }, (_, i) => Math.floor(((i + 0.5) * text.length) / SAMPLE_PIECES));
  return starts.map((middle) => text.slice(middle - PIECE_LENGTH / 2, middle + PIECE_LENGTH / 2)).join(' ');
}

/** Returns the language if scripts and frequent words settle it, which avoids loading the 70 MB detector. */
function obviousLanguage(sample: string, declared: string): string | undefined {
  const foreignLetters = countForeignLetters(sample);
  if (foreignLetters > SCRIPT_SHARE * sample.length) {
    const script = SCRIPTS.find(({ letters }) => (sample.match(letters)?.length ?? 0) >= foreignLetters / 5);
    if (script) return script.declared?.includes(declared) ? declared : script.only;
  }

  const { words, votes } = countMarkers(sample.toLowerCase());
  const isMostlyAscii = foreignLetters <= sample.length / 200;
  const [[leader, most] = ['', 0], [, second] = ['', 0]] = [...votes].sort((a, b) => b[1] - a[1]);
  if (most >= 2 && most >= 0.03 * words && most >= 2 * second) {
    if (leader === declared || (leader === 'en' && (isMostlyAscii || most >= 0.06 * words))) return leader;
  }
  if (words < MIN_WORDS && foreignLetters < MIN_WORDS) return declared;
  // Lists and code have few frequent words. They count as English if nothing points to another language.
  const isOnlyEnglish = isMostlyAscii && (most === 0 || (leader === 'en' && most >= 2 * second));
  return isOnlyEnglish && (declared === 'en' || (declared === '' && most > 0)) ? 'en' : undefined;
}

/**
 * Returns a page's language as an ISO 639 code, or ''. The text overrules `declared` (a tag such as `pt-BR`, or ''),
 * which templates often get wrong.
 */
export async function detectLanguage(text: string, declared: string | undefined): Promise<string> {
  const sample = sampleOf(text);
  const claimed = primaryLanguage(declared ?? '');
  const evident = obviousLanguage(sample, claimed);
  if (evident !== undefined) return evident;

  const { eld } = await import('eld/extrasmall');
  const result = eld.detect(sample);
  if (!result.isReliable()) return claimed;
  // The declared language stands if the detector does not know it, or scores it nearly as high as its own choice.
  const scores = result.getScores();
  const isKnown = Object.values(eld.info().Languages).includes(claimed);
  const stands = claimed !== '' && (!isKnown || (scores[claimed] ?? 0) >= 0.9 * scores[result.language]);
  return stands ? claimed : result.language;
}

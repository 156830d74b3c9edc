import { IntList } from '../encoding/int-list.js';
import type { AnalysedPage, Anchor, Document, TermCounts } from '../model/document.js';
import {
  ANCHORS,
  BODY,
  DAY_MS,
  FIELD_COUNT,
  FIELDS,
  HEADINGS,
  LAST_DAY,
  REST,
  TITLE,
  URL_PATH,
} from '../model/document.js';
import { mayContainPages, sampleOf } from './containment.js';
import { addressTerms, indexedPath, languageTerm, pathText, typeTerm } from './filter-terms.js';
import { imageTexts } from './image-texts.js';
import { stemmerOf } from './languages.js';
import { MAX_SECTIONS, sectionMarks, sectionTable } from './section-table.js';
import { splitSections } from './sections.js';
import { shinglesOf, sketchOf } from './sketch.js';
import { keyTermsOf, titleKeyOf, withoutSiteName } from './summary.js';
import { FieldOccurrences, TermTable, type TextLayout } from './term-table.js';
import { textOffsetsOf } from './text-offsets.js';
import { splitTitleWords } from './title-compounds.js';

/** Raise this with any change to a page's terms, positions or summary. Indexes of another version must be rebuilt. */
export const ANALYSER_VERSION = 3;

/** These limit how many words of each field are indexed. */
export const MAX_BODY_WORDS = 200_000;
const MAX_HEADING_WORDS = 20_000;
const MAX_REST_WORDS = 20_000;
const MAX_LINE_WORDS = 128;
/** A link counts once for each of its words, but not at all for a word that it repeats more often than this. */
const MAX_ANCHOR_REPEATS = 2;
/** This many positions are left empty between texts that share a field, so that no phrase spans two of them. */
const GAP = 8;

/** These buffers are reused from one page to the next. The limits above bound their size. */
const occurrencesByField = FIELDS.map(() => new FieldOccurrences());
const discarded = new FieldOccurrences();
const hashes = new IntList();

/**
 * Turns a page into terms. The result depends only on the page and on `ANALYSER_VERSION`. The fields are these:
 * - the title;
 * - the headings, with the `<dt>` terms;
 * - the URL's path and query, decoded;
 * - the body, which is the text, and then the description and the images' texts unless the text has them;
 * - the rest, which is the comments and furniture.
 *
 * An empty line takes a position, so no phrase runs from one paragraph into the next. It does run across `<br>` and the
 * lines of `<pre>`. The gaps do not count in the body's length.
 */
export function analysePage(document: Document): AnalysedPage {
  const url = new URL(document.url);
  const stemmer = stemmerOf(document.language);
  const table = new TermTable(stemmer);
  const lengths = FIELDS.map(() => 0);
  for (const occurrences of occurrencesByField) occurrences.clear();
  discarded.clear();
  hashes.length = 0;

  lengths[TITLE] = table.read(document.title, 0, MAX_LINE_WORDS, occurrencesByField[TITLE], hashes);
  const ownTitleWords = table.read(withoutSiteName(document.title), 0, lengths[TITLE], discarded);
  const sections = splitSections(document.text.length, document.blocks).slice(0, MAX_SECTIONS);
  const layout: TextLayout = { starts: [], gaps: 0, marks: sectionMarks(sections), marked: [] };
  let position = table.read(document.text, 0, MAX_BODY_WORDS, occurrencesByField[BODY], hashes, layout);
  const textOffsets = textOffsetsOf(document.text, layout.starts, position);
  lengths[BODY] = position - layout.gaps;
  for (const text of extraBodyTexts(document)) {
    const first = position + GAP;
    position = table.read(text, first, Math.min(first + MAX_LINE_WORDS, MAX_BODY_WORDS), occurrencesByField[BODY]);
    lengths[BODY] += position - first;
  }
  splitTitleWords(document.title, table, occurrencesByField[TITLE]);
  // The words are copied before headings and URL are read, because the vocabulary holds only title and body.
  const { words, wordTerms } = table.vocabulary();
  for (const heading of document.headings) {
    lengths[HEADINGS] = table.read(heading, lengths[HEADINGS], MAX_HEADING_WORDS, occurrencesByField[HEADINGS]);
  }
  lengths[URL_PATH] = table.read(pathText(indexedPath(url)), 0, MAX_LINE_WORDS, occurrencesByField[URL_PATH]);
  // The rest is read last, so that it has no part in which terms are key terms.
  const topical = table.topical.slice();
  lengths[REST] = readRest(table, document.rest ?? '');
  const filters = [...addressTerms(url), typeTerm(document.type), languageTerm(document.language)];
  table.terms.push(...new Set(filters));

  const counts = new Uint32Array(table.terms.length * FIELD_COUNT);
  occurrencesByField.forEach(({ terms }, field) => {
    for (let i = 0; i < terms.length; i++) counts[terms.values[i] * FIELD_COUNT + field]++;
  });
  const isHtml = document.type === 'html';
  const shingles = shinglesOf(hashes.values.subarray(0, hashes.length));
  return {
    terms: table.terms,
    counts,
    lengths,
    stemmer,
    day: dayOf(document.date),
    positions: positionsByTerm(counts),
    words,
    wordTerms,
    textOffsets,
    summary: {
      url: document.url,
      titleKey: titleKeyOf(document.title, url),
      sketch: sketchOf(shingles),
      ownTitleWords,
      isHtml,
      shingles: sampleOf(shingles, mayContainPages(isHtml, lengths[BODY])),
      sections: sectionTable(sections, layout.marked, textOffsets.words),
      ...keyTermsOf(table.terms, topical, counts),
    },
  };
}

/** Returns the number of words. Each line is read as a paragraph, so that no phrase joins two items of a menu. */
function readRest(table: TermTable, rest: string): number {
  const layout: TextLayout = { starts: [], gaps: 0, marks: [], marked: [] };
  const lines = rest.replaceAll('\n', '\n\n');
  return table.read(lines, 0, MAX_REST_WORDS, occurrencesByField[REST], undefined, layout) - layout.gaps;
}

/** Returns the description and the images' texts, except those that the page's text already contains. */
function extraBodyTexts({ description, images, text }: Document): string[] {
  return [...new Set([description, ...imageTexts(images)])].filter((side) => side !== '' && !holdsWords(text, side));
}

function holdsWords(text: string, words: string): boolean {
  const start = text.indexOf(words);
  return start >= 0 && (text[start - 1] ?? ' ').trim() === '' && (text[start + words.length] ?? ' ').trim() === '';
}

function dayOf(date: number | undefined): number {
  return date === undefined || Number.isNaN(date) ? 0 : Math.min(LAST_DAY, Math.max(1, Math.floor(date / DAY_MS)));
}

/** Groups the positions by term, with a counting sort. */
function positionsByTerm(counts: Uint32Array): Uint32Array {
  const next = new Uint32Array(counts.length / FIELD_COUNT);
  let total = 0;
  for (let term = 0, row = 0; term < next.length; term++, row += FIELD_COUNT) {
    next[term] = total;
    total += counts[row + TITLE] + counts[row + URL_PATH] + counts[row + BODY] + counts[row + REST];
  }
  const sorted = new Uint32Array(total);
  for (const { terms, positions } of [
    occurrencesByField[TITLE],
    occurrencesByField[URL_PATH],
    occurrencesByField[BODY],
    occurrencesByField[REST],
  ]) {
    for (let i = 0; i < terms.length; i++) sorted[next[terms.values[i]]++] = positions.values[i];
  }
  return sorted;
}

/** Analyses the anchor texts of a page that is in `language`. All other fields of the result are empty. */
export function analyseAnchors(anchors: Anchor[], language: string): TermCounts {
  const table = new TermTable(stemmerOf(language));
  const occurrences = occurrencesByField[ANCHORS];
  const lengths = FIELDS.map(() => 0);
  const totals = new Map<string, number>();
  for (const { text, count } of anchors) {
    if (count <= 0) continue;
    occurrences.clear();
    lengths[ANCHORS] += count * table.read(text, 0, MAX_LINE_WORDS, occurrences);
    const repeats = new Map<number, number>();
    for (const term of occurrences.terms.values.subarray(0, occurrences.terms.length)) {
      repeats.set(term, (repeats.get(term) ?? 0) + 1);
    }
    for (const [term, times] of repeats) {
      if (times <= MAX_ANCHOR_REPEATS) totals.set(table.terms[term], (totals.get(table.terms[term]) ?? 0) + count);
    }
  }
  const counts = new Uint32Array(totals.size * FIELD_COUNT);
  [...totals.values()].forEach((total, term) => (counts[term * FIELD_COUNT + ANCHORS] = total));
  return { terms: [...totals.keys()], counts, lengths };
}

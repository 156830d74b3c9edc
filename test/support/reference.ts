import { analyseAnchors, analysePage } from '../../index/analysis/mod.js';
import type { Anchor, Document } from '../../index/model/document.js';
import { pageId } from '../../index/model/partition.js';
import type { Clause, Query, Word } from '../../index/model/query.js';

/**
 * What one central index must answer for any text, by brute force. It takes terms from the analyser, ids from URLs and
 * a compiled query; matching, statistics and BM25 are written out again. test/sim/exact/oracle.ts shares none of those.
 */

export type ReferenceDocument = Document & { anchors?: Anchor[] };

export interface ReferenceHit {
  id: number;
  score: number;
  day: number;
}

const FIELDS = [
  { name: 'title', weight: 4, b: 0.75 },
  { name: 'headings', weight: 8, b: 0.25 },
  { name: 'url', weight: 4, b: 0.5 },
  { name: 'body', weight: 1, b: 0.75 },
  { name: 'rest', weight: 0.025, b: 0 },
  { name: 'anchors', weight: 32, b: 0.25 },
] as const;
const POSITIONAL = ['title', 'url', 'body', 'rest'] as const;
const K1 = 1.2;

type ByField = Record<(typeof FIELDS)[number]['name'], number>;

interface Occurrences {
  counts: ByField;
  positions: Record<(typeof POSITIONAL)[number], number[]>;
}

interface Page {
  id: number;
  url: string;
  day: number;
  stemmer: number;
  lengths: ByField;
  terms: Map<string, Occurrences>;
}

function byField([title, headings, url, body, rest, anchors]: Iterable<number>): ByField {
  return { title, headings, url, body, rest, anchors };
}

function read(document: ReferenceDocument): Page {
  const own = analysePage(document);
  const terms = new Map<string, Occurrences>();
  let at = 0;
  const take = (count: number) => [...own.positions.subarray(at, (at += count))];
  own.terms.forEach((term, t) => {
    const counts = byField(own.counts.subarray(6 * t, 6 * t + 6));
    terms.set(term, {
      counts,
      positions: { title: take(counts.title), url: take(counts.url), body: take(counts.body), rest: take(counts.rest) },
    });
  });

  const anchors = analyseAnchors(document.anchors ?? [], document.language);
  anchors.terms.forEach((term, t) => {
    const found = terms.get(term) ?? {
      counts: byField([0, 0, 0, 0, 0, 0]),
      positions: { title: [], url: [], body: [], rest: [] },
    };
    found.counts.anchors = anchors.counts[6 * t + 5];
    terms.set(term, found);
  });
  const lengths = { ...byField(own.lengths), anchors: anchors.lengths[5] };
  return { id: pageId(document.url), url: document.url, day: own.day, stemmer: own.stemmer, lengths, terms };
}

function occurrences(page: Page, word: Word): Occurrences | undefined {
  const term = word.terms.find(({ stemmers }) => Math.floor(stemmers / 2 ** page.stemmer) % 2 === 1);
  return term && page.terms.get(term.text);
}

function matches(page: Page, clause: Clause, words: Word[]): boolean {
  switch (clause.kind) {
    case 'word': {
      const found = occurrences(page, words[clause.word]);
      return found !== undefined && (clause.field === undefined || found.counts[clause.field] > 0);
    }
    case 'phrase':
      return (clause.field ? [clause.field] : POSITIONAL).some((field) => {
        const places = clause.words.map((word) => occurrences(page, words[word])?.positions[field] ?? []);
        return places[0].some((start) => places.every((ofWord, i) => ofWord.includes(start + clause.offsets[i])));
      });
    case 'and':
      return clause.clauses.every((child) => matches(page, child, words));
    case 'or':
      return clause.clauses.some((child) => matches(page, child, words));
    case 'not':
      return !matches(page, clause.clause, words);
    case 'dated':
      return page.day !== 0 && page.day >= clause.from && page.day <= clause.to;
    case 'among':
      return clause.ids.includes(page.id);
  }
}

/** The mean length of a field where it is not empty, to the nearest power of 2^(1/4). */
function roundedAverage(lengths: number[]): number {
  const filled = lengths.filter((length) => length > 0);
  if (filled.length === 0) return 1;
  const mean = filled.reduce((sum, length) => sum + length) / filled.length;
  return 2 ** (Math.round(4 * Math.log2(mean)) / 4);
}

export class Reference {
  private readonly pages: Page[];
  private readonly averages: ByField;

  /** Of documents with the same URL, the last counts. */
  constructor(documents: ReferenceDocument[]) {
    this.pages = [...new Map(documents.map((document) => [document.url, document])).values()].map(read);
    this.averages = byField(FIELDS.map(({ name }) => roundedAverage(this.pages.map((page) => page.lengths[name]))));
  }

  /** Every matching page, best first. */
  search({ words, clause, order }: Query): ReferenceHit[] {
    const weights = words.map((word) => {
      const found = this.pages.flatMap((page) => occurrences(page, word) ?? []);
      const beyondRest = found.filter(({ counts }) => FIELDS.some(({ name }) => name !== 'rest' && counts[name] > 0));
      const df = beyondRest.length || found.length;
      return Math.ceil(word.weight * Math.log(1 + (this.pages.length - df + 0.5) / (df + 0.5)) * 4096);
    });
    return this.pages
      .filter((page) => matches(page, clause, words))
      .map((page) => ({
        id: page.id,
        score: words.reduce((sum, word, i) => sum + weights[i] * this.saturated(page, word), 0),
        day: order === 'date' ? page.day : 0,
      }))
      .sort((a, b) => b.day - a.day || b.score - a.score || a.id - b.id);
  }

  urlOf(id: number): string | undefined {
    return this.pages.find((page) => page.id === id)?.url;
  }

  private saturated(page: Page, word: Word): number {
    const found = occurrences(page, word);
    if (found === undefined) return 0;
    let x = 0;
    for (const { name, weight, b } of FIELDS) {
      x +=
        Math.min(found.counts[name], name === 'rest' ? 4 : Infinity) *
        (weight / (1 - b + (b * page.lengths[name]) / this.averages[name]));
    }
    return Math.max(1, Math.round((65535 * x) / (K1 + x)));
  }
}

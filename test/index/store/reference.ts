import type { AnalysedPage, TermCounts } from '../../../index/model/document.js';
import { homeOf, type PartitionSet } from '../../../index/model/partition.js';
import type { Clause, Term, WeightedQuery } from '../../../index/model/query.js';
import { compareHits, fieldFactor, impact } from '../../../index/model/scoring.js';

/** A page as lists of words. Stemmer 0 leaves a word as it is, and the others cut off a last "s". */
export interface Page {
  title: string[];
  headings: string[];
  url: string[];
  body: string[];
  rest: string[];
  filters: string[];
  stemmer: number;
  day: number;
}

const stem = (word: string, stemmer: number) => (stemmer === 0 ? word : word.replace(/(?<=.)s$/u, ''));
const ownFields = (page: Page) =>
  [page.title, page.headings, page.url, page.body, page.rest].map((words) =>
    words.map((word) => stem(word, page.stemmer)),
  );
const placesOf = (words: string[], text: string) => words.flatMap((word, place) => (word === text ? [place] : []));
const byBytes = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));

function count(fields: string[][], filters: string[]): TermCounts {
  const terms = [...new Set([...fields.flat(), ...filters])];
  const counts = Uint32Array.from(terms.flatMap((term) => fields.map((words) => placesOf(words, term).length)));
  return { terms, counts, lengths: fields.map((words) => words.length) };
}

export const countAnchors = (words: string[]) => count([[], [], [], [], [], words], []);

export function analyse(page: Page): AnalysedPage {
  const fields = ownFields(page);
  const counted = count([...fields, []], page.filters);
  const words = [...new Set([...page.title, ...page.body])];
  return {
    ...counted,
    stemmer: page.stemmer,
    day: page.day,
    positions: Uint32Array.from(
      counted.terms.flatMap((term) => [0, 2, 3, 4].flatMap((f) => placesOf(fields[f], term))),
    ),
    words,
    wordTerms: Uint32Array.from(words, (word) => counted.terms.indexOf(stem(word, page.stemmer))),
    textOffsets: { offsets: [], words: page.body.length },
    summary: {
      url: `http://example.test/${page.url.join('/')}`,
      titleKey: page.title.join(' ').length,
      sketch: Uint8Array.from(page.body, (word) => word.length),
      keyTerms: Uint16Array.from(page.title.slice(0, 64), (word, i) => 1000 * i + word.length),
      keyCounts: Uint8Array.from(page.title.slice(0, 64), (word) => 2 ** (word.length % 8)),
      ownTitleWords: page.title.length >> 1,
      isHtml: page.day % 2 === 0,
      shingles: Uint16Array.from(page.title.slice(0, 8), (word, i) => 500 * i + word.length),
      sections: { starts: [0, page.body.length], headingEnds: [0, page.body.length + 1], depths: [0, 2] },
    },
  };
}

/** Edits between code points, where a swap of neighbours is one. */
export function editDistance(from: string, to: string): number {
  const [a, b] = [Array.from(from), Array.from(to)];
  const d = Array.from({ length: a.length + 1 }, (_, i) => Array.from({ length: b.length + 1 }, (_, j) => i + j));
  for (let i = 1; i <= a.length; i++) {
    for (let j = 1; j <= b.length; j++) {
      d[i][j] = Math.min(d[i - 1][j] + 1, d[i][j - 1] + 1, d[i - 1][j - 1] + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1])
        d[i][j] = Math.min(d[i][j], d[i - 2][j - 2] + 1);
    }
  }
  return d[a.length][b.length];
}

/** Answers as an index should, by reading every page. */
export class Reference {
  constructor(
    readonly pages = new Map<number, Page>(),
    readonly anchors = new Map<number, string[]>(),
  ) {}

  copy() {
    return new Reference(new Map(this.pages), new Map(this.anchors));
  }

  remove(id: number) {
    this.pages.delete(id);
    this.anchors.delete(id);
  }

  ids(partitions: PartitionSet) {
    return [...this.pages.keys()].filter((id) => partitions.has(homeOf(id))).sort((a, b) => a - b);
  }

  fields(id: number) {
    return [...ownFields(this.pages.get(id)!), this.anchors.get(id) ?? []];
  }

  /** By field, where the page has the word. */
  places(id: number, terms: Term[]) {
    const text = this.textFor(id, terms);
    return this.fields(id).map((words) => (text === undefined ? [] : placesOf(words, text)));
  }

  impact(id: number, terms: Term[], averages: number[]) {
    const page = this.pages.get(id);
    if (page === undefined) return 0;
    const fields = this.fields(id);
    const x = this.places(id, terms).reduce(
      (sum, at, f) =>
        sum + (f === 4 ? Math.min(4, at.length) : at.length) * fieldFactor(f, fields[f].length, averages[f]),
      0,
    );
    return x > 0 || page.filters.some((filter) => filter === this.textFor(id, terms)) ? impact(x) : 0;
  }

  statistics(partitions: PartitionSet, terms: Term[]) {
    const ids = this.ids(partitions);
    const lengths = [0, 1, 2, 3, 4, 5].map((field) => ids.map((id) => this.fields(id)[field].length));
    return {
      totals: {
        pages: ids.length,
        lengths: lengths.map((each) => each.reduce((a, b) => a + b, 0)),
        filled: lengths.map((each) => each.filter((length) => length > 0).length),
        stemmers: ids.reduce((bits, id) => bits | (1 << this.pages.get(id)!.stemmer), 0) >>> 0,
      },
      frequencies: terms.map((term) => ids.filter((id) => this.impact(id, [term], [0, 0, 0, 0, 0, 0]) > 0).length),
      restOnly: terms.map((term) => ids.filter((id) => this.isRestOnly(id, term)).length),
    };
  }

  probe(ids: number[], query: WeightedQuery) {
    return ids
      .filter((id) => this.pages.has(id) && this.matches(id, query, query.clause))
      .map((id) => ({
        id,
        score: query.words.reduce(
          (sum, word) => sum + word.multiplier * this.impact(id, word.terms, query.averages),
          0,
        ),
        day: query.order === 'date' ? this.pages.get(id)!.day : 0,
      }));
  }

  ranking(partitions: PartitionSet, query: WeightedQuery) {
    return this.probe(this.ids(partitions), query).sort(compareHits);
  }

  evidence(id: number, words: Term[][]) {
    const page = this.pages.get(id);
    if (page === undefined) return undefined;
    const places = words.map((terms) => this.places(id, terms));
    return {
      summary: analyse(page).summary,
      counts: places.map((fields) => fields.map((at) => at.length)),
      lengths: this.fields(id).map((field) => field.length),
      titlePositions: places.map((fields) => fields[0]),
      bodyPositions: places.map((fields) => fields[3]),
    };
  }

  vocabulary(partitions: PartitionSet, wanted: (word: string) => boolean) {
    const pages = new Map<string, number>();
    for (const id of this.ids(partitions)) {
      const { title, body } = this.pages.get(id)!;
      for (const word of new Set([...title, ...body])) pages.set(word, (pages.get(word) ?? 0) + 1);
    }
    return [...pages.keys()]
      .filter(wanted)
      .sort(byBytes)
      .map((word) => ({ word, pages: pages.get(word) }));
  }

  postings(partitions: PartitionSet, averages: number[]) {
    return this.ids(partitions).flatMap((id) => {
      const { filters, stemmer } = this.pages.get(id)!;
      return [...new Set([...this.fields(id).flat(), ...filters])].map((text) =>
        [
          text,
          id,
          stemmer,
          this.impact(id, [{ text, stemmers: 0xffffffff }], averages),
          this.isRestOnly(id, { text, stemmers: 0xffffffff }),
        ].join(' '),
      );
    });
  }

  private isRestOnly(id: number, term: Term) {
    return this.places(id, [term]).every((at, field) => at.length > 0 === (field === 4));
  }

  private textFor(id: number, terms: Term[]) {
    return terms.find(({ stemmers }) => stemmers & (1 << this.pages.get(id)!.stemmer))?.text;
  }

  private matches(id: number, query: WeightedQuery, clause: Clause): boolean {
    const places = (word: number) => this.places(id, query.words[word].terms);
    const numbers = { title: 0, url: 2 };
    const { day } = this.pages.get(id)!;
    switch (clause.kind) {
      case 'word':
        if (clause.field) return places(clause.word)[numbers[clause.field]].length > 0;
        return this.impact(id, query.words[clause.word].terms, query.averages) > 0;
      case 'phrase':
        return (clause.field ? [numbers[clause.field]] : [0, 2, 3, 4]).some((field) =>
          places(clause.words[0])[field].some((start) =>
            clause.words.every((word, i) => places(word)[field].includes(start + clause.offsets[i])),
          ),
        );
      case 'and':
        return clause.clauses.every((part) => this.matches(id, query, part));
      case 'or':
        return clause.clauses.some((part) => this.matches(id, query, part));
      case 'not':
        return !this.matches(id, query, clause.clause);
      case 'dated':
        return day !== 0 && clause.from <= day && day <= clause.to;
      case 'among':
        return clause.ids.includes(id);
    }
  }
}

export const pageOf = (fields: Partial<Page>): Page => ({
  title: [],
  headings: [],
  url: [],
  body: [],
  rest: [],
  filters: [],
  stemmer: 0,
  day: 0,
  ...fields,
});

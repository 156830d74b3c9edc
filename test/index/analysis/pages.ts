import { readFileSync } from 'node:fs';
import { analysePage } from '../../../index/analysis/mod.js';
import type { AnalysedPage, Document } from '../../../index/model/document.js';
import { FIELDS } from '../../../index/model/document.js';
import type { Clause, CompiledQuery, CompileOptions, Query, Word } from '../../../index/mod.js';
import { compileQuery, parseQuery } from '../../../index/query/mod.js';

export function page(text: string, rest: Partial<Document> = {}): AnalysedPage {
  const blank = { url: 'https://example.org/p', title: '', description: '', headings: [], language: 'en' };
  return analysePage({ ...blank, type: 'html', images: [], text, ...rest });
}

export function compile(text: string, options: Partial<CompileOptions> = {}): CompiledQuery {
  return compileQuery(parseQuery(text), { match: 'all', ...options });
}

export function termIn(analysed: AnalysedPage, word: Word): number {
  const term = word.terms.find(({ stemmers }) => (stemmers >>> analysed.stemmer) & 1);
  return term ? analysed.terms.indexOf(term.text) : -1;
}

/** By term, its positions in each field that has them. */
export function positionsOf({ terms, counts, positions }: AnalysedPage) {
  let next = 0;
  return terms.map((_, term) => {
    const take = (field: (typeof FIELDS)[number]) => [
      ...positions.subarray(next, (next += counts[term * FIELDS.length + FIELDS.indexOf(field)])),
    ];
    return { title: take('title'), url: take('url'), body: take('body'), rest: take('rest') };
  });
}

/** The meaning of a clause, straight from its definition. */
export function holds(query: Query, analysed: AnalysedPage): boolean {
  const positions = positionsOf(analysed);
  const at = (word: number, field: 'title' | 'url' | 'body' | 'rest') =>
    positions[termIn(analysed, query.words[word])]?.[field] ?? [];
  const test = (clause: Clause): boolean => {
    switch (clause.kind) {
      case 'word':
        return clause.field
          ? at(clause.word, clause.field).length > 0
          : termIn(analysed, query.words[clause.word]) >= 0;
      case 'phrase':
        return (clause.field ? [clause.field] : (['title', 'url', 'body', 'rest'] as const)).some((field) =>
          at(clause.words[0], field).some((first) =>
            clause.words.every((word, i) => at(word, field).includes(first + clause.offsets[i])),
          ),
        );
      case 'and':
        return clause.clauses.every(test);
      case 'or':
        return clause.clauses.some(test);
      case 'not':
        return !test(clause.clause);
      case 'dated':
        return analysed.day > 0 && analysed.day >= clause.from && analysed.day <= clause.to;
      case 'among':
        return false;
    }
  };
  return test(query.clause);
}

export function finds(text: string, analysed: AnalysedPage, options: Partial<CompileOptions> = {}): boolean {
  return holds(compile(text, options), analysed);
}

/** The summed weight of the query's words that the page has. */
export function weightIn(text: string, analysed: AnalysedPage): number {
  return compile(text).words.reduce((sum, word) => sum + (termIn(analysed, word) >= 0 ? word.weight : 0), 0);
}

export function jsonLines<Line>(path: string): Line[] {
  return readFileSync(path, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
}

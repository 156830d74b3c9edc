import {
  type AnalysedPage,
  compileQuery,
  FIELDS,
  parseQuery,
  splitCandidates,
  splittable,
} from '../../../index/mod.js';

const POSITIONAL = (['title', 'url', 'body', 'rest'] as const).map((field) => FIELDS.indexOf(field));

/** Every term that these queries can stand for, whichever way their rare words are split. */
export function termsAsked(queries: string[]): Set<string> {
  const words = queries
    .map((query) => parseQuery(query))
    .flatMap((parsed) => [
      ...compileQuery(parsed, { match: 'all' }).words,
      ...splittable(parsed).flatMap((word) => splitCandidates(word).flat()),
    ]);
  return new Set(words.flatMap(({ terms }) => terms.map(({ text }) => text)));
}

/** The page without the terms that no query asks for. Its lengths stay, so the other terms' lists are as ever. */
export function narrowed(page: AnalysedPage, wanted: ReadonlySet<string>): AnalysedPage {
  const terms: string[] = [];
  const counts: number[] = [];
  const positions: number[] = [];
  let at = 0;
  page.terms.forEach((term, t) => {
    const row = t * FIELDS.length;
    const end = POSITIONAL.reduce((sum, field) => sum + page.counts[row + field], at);
    if (wanted.has(term)) {
      terms.push(term);
      for (let field = 0; field < FIELDS.length; field++) counts.push(page.counts[row + field]);
      for (let i = at; i < end; i++) positions.push(page.positions[i]);
    }
    at = end;
  });
  return {
    ...page,
    terms,
    counts: Uint32Array.from(counts),
    positions: Uint32Array.from(positions),
    words: [],
    wordTerms: new Uint32Array(0),
  };
}

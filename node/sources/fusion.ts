import { contentTerms } from '../../index/mod.js';
import type { SearchResult } from '../search/coordinator/answer.js';

/** A result at rank r is worth 1 / (RANK_OFFSET + r). */
const RANK_OFFSET = 2;
/** A page scores by its best place, and gains this share of its other places. A full sum would favour mere overlap. */
const AGREEMENT = 0.05;
/** A list is weighed by this many of its first results. */
const SAMPLED = 8;
/** No list weighs less, so an engine with poor snippets is still seen, and one with stuffed snippets cannot bury it. */
const LEAST_WEIGHT = 0.3;

export interface NamedList {
  name: string;
  results: SearchResult[];
}

/**
 * Fuses lists by weighted reciprocal rank. A page that several lists have is shown as the first of them has it, and
 * `from` gives its rank in each. Ties go to the earlier list.
 */
export function fuseLists(lists: NamedList[], queryText: string): SearchResult[] {
  const weights = listWeights(lists, queryText);
  const pages = new Map<string, { result: SearchResult; from: { source: string; rank: number }[]; worth: number[] }>();
  lists.forEach(({ name, results }, list) => {
    results.forEach((result, i) => {
      const key = pageKey(result.url);
      let page = pages.get(key);
      if (page?.from.at(-1)?.source === name) return;
      if (page === undefined) pages.set(key, (page = { result, from: [], worth: [] }));
      page.from.push({ source: name, rank: i + 1 });
      page.worth.push(weights[list] / (RANK_OFFSET + i + 1));
    });
  });
  return [...pages.values()]
    .map((page) => ({ ...page, score: (1 - AGREEMENT) * Math.max(...page.worth) + AGREEMENT * sum(page.worth) }))
    .sort((a, b) => b.score - a.score)
    .map(({ result, from }) => ({ ...result, from }));
}

/** Engines write one page's URL in several ways: by either scheme, with `www.`, or with a slash or index file at its end. */
export function pageKey(url: string): string {
  const [, host, path, query] = /^https?:\/\/(?:www\.)?([^/]*)([^?#]*)([^#]*)/.exec(url) ?? ['', url, '', ''];
  const plainPath = path.replace(/%(?:2[147-9A-C]|3[AB]|40)/g, decodeURIComponent);
  return host + plainPath.replace(/\/(?:index\.html?)?$/, '') + query;
}

/**
 * An engine that has nothing on a subject still has a first result, and engines' scores cannot be compared. So a list
 * weighs by how well the titles and snippets of its first results match the query, with the idf of all the results.
 */
function listWeights(lists: NamedList[], queryText: string): number[] {
  const texts = lists.map(({ results }) => results.map(({ title, snippet }) => contentTerms(`${title} ${snippet}`)));
  const all = texts.flat();
  const idfs = [...new Set(contentTerms(queryText))].map((term) => {
    const having = all.filter((terms) => terms.includes(term)).length;
    return { term, idf: Math.log(1 + (all.length - having + 0.5) / (having + 0.5)) };
  });
  const match = (terms: string[]): number =>
    sum(idfs.map(({ term, idf }) => idf * (1 - 1 / (1 + terms.filter((each) => each === term).length))));
  const means = texts.map((list) => sum(list.slice(0, SAMPLED).map(match)) / Math.min(SAMPLED, list.length || 1));
  const best = Math.max(...means);
  return means.map((mean) => (best === 0 ? 1 : Math.max(LEAST_WEIGHT, (mean / best) ** 2)));
}

function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

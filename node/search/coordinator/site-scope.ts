// The index has one vocabulary for all sites. These functions keep a query, and the words offered for it, to one site.
import {
  ANY_STEMMER,
  applyCorrections,
  chooseCorrection,
  type Clause,
  correctable,
  exactSiteTerms,
  gatherStatistics,
  homesOfHost,
  isOnSite,
  lastWord,
  type PageId,
  type ParsedQuery,
  type Query,
  QUERY_LIMITS,
  runPlan,
  textWords,
  type VocabularyEntry,
  type VocabularyQuery,
  weigh,
  type Word,
  wordOf,
} from '../../../index/mod.js';
import { type OpenRecord, RecordKind, unpackContent } from '../../../protocol/mod.js';
import type { SearchResult } from './answer.js';
import { askHomes } from './homes.js';
import type { Corpus } from './scatter-gather.js';
import { lookUp } from './vocabulary.js';

/** Only this many of the words with a prefix, the most frequent, are looked for on the site. */
const CANDIDATES = 300;
/** Each round asks this many pages which of the remaining words they have. */
const PAGES_PER_ROUND = 20;
const ROUNDS = 3;
/** A word is shown to a visitor only if one of this many pages writes it, within this many characters. */
const PAGES_READ = 5;
const CHARACTERS_READ = 200_000;
const MAX_CORRECTIONS = 2;
const COMPLETIONS = 10;

type RecordFilter = (record: OpenRecord) => boolean;

/** Narrows a query to the pages of a site. */
export function withinSite({ words, clause, order }: Query, site: URL): Query {
  const filters = exactSiteTerms(site).map((text) => ({ text, terms: [{ text, stemmers: ANY_STEMMER }], weight: 0 }));
  const clauses = filters.map((_, i): Clause => ({ kind: 'word', word: words.length + i }));
  const own = clause.kind === 'and' ? clause.clauses : [clause];
  return { words: [...words, ...filters], clause: { kind: 'and', clauses: [...own, ...clauses] }, order };
}

export async function hasPagesOf(corpus: Corpus, site: URL): Promise<boolean> {
  const everyPage: Query = { words: [], clause: { kind: 'and', clauses: [] }, order: 'score' };
  return (await bestOnSite(corpus, site, everyPage, 1)).length > 0;
}

/** Lists the words that a prefix stands for. If there are too many, those of other sites give way to the site's own. */
export async function sitePrefixes(corpus: Corpus, site: URL, prefix: string): Promise<VocabularyEntry[]> {
  const candidates = await candidatesFor(corpus, site, { prefix });
  if (candidates.length <= QUERY_LIMITS.expansions) return candidates;
  const seen = new Set<string>();
  // Each round looks at the most frequent words that are not yet known to be on the site.
  for (
    let round = 0, width: number = QUERY_LIMITS.expansions;
    round < ROUNDS && seen.size < QUERY_LIMITS.expansions;
    round++
  ) {
    const words = candidates
      .flatMap(({ word }) => (seen.has(word) ? [] : word))
      .slice(0, width)
      .map(wordOf);
    const ids = await bestOnSite(corpus, site, anyWordOf(words), PAGES_PER_ROUND);
    const terms = words.map((word) => word.terms);
    const pages = await askHomes(corpus.shards('site').pages, ids, (shard, mine) => shard.evidence(mine, terms));
    const had = words.filter((_, i) => pages.some((page) => page?.counts[i].some((count) => count > 0)));
    for (const { text } of had) seen.add(text);
    // If most of the frequent words are the site's, they will do as they are.
    if (round === 0 && had.length > width / 2 && ids.length === PAGES_PER_ROUND) return candidates;
    if (round > 0 && ids.length < PAGES_PER_ROUND) break;
    width = CANDIDATES;
  }
  return candidates.toSorted((a, b) => Number(seen.has(b.word)) - Number(seen.has(a.word)));
}

/** Completes the last word of a query with words that the site's pages write. */
export async function siteCompletions(corpus: Corpus, site: URL, text: string, hides: RecordFilter): Promise<string[]> {
  const last = lastWord(text);
  if (last === undefined) return [];
  const candidates = (await sitePrefixes(corpus, site, last.word)).slice(0, QUERY_LIMITS.expansions);
  const words = await writtenOnSite(corpus, site, candidates, hides);
  return words.slice(0, COMPLETIONS).map(({ word }) => applyCorrections(text, [{ ...last, word }]));
}

/** Corrects the words that all results lack to words that the site's pages write. It gives undefined if there is none. */
export async function siteSpelling(
  corpus: Corpus,
  site: URL,
  parsed: ParsedQuery,
  results: SearchResult[],
  hides: RecordFilter,
): Promise<string | undefined> {
  const lacked = correctable(parsed).filter(({ start, end }) =>
    results.every(({ lacks }) => lacks?.includes(parsed.text.slice(start, end))),
  );
  const corrections = await Promise.all(
    lacked.slice(0, MAX_CORRECTIONS).map(async ({ word, distance, start, end }) => {
      const near = await candidatesFor(corpus, site, { near: word, distance });
      const written = await writtenOnSite(corpus, site, near, hides);
      const better = written.some((entry) => entry.word === word) ? undefined : chooseCorrection(word, 0, written);
      return better === undefined ? [] : [{ word: better, start, end }];
    }),
  );
  return corrections.flat().length === 0 ? undefined : applyCorrections(parsed.text, corrections.flat());
}

/** Looks words up in the few partitions that hold the site's pages. Other sites lie in those too. */
async function candidatesFor(corpus: Corpus, site: URL, question: VocabularyQuery): Promise<VocabularyEntry[]> {
  return (await lookUp([corpus], 'site', question, { homes: homesOfHost(site.host) })).slice(0, CANDIDATES);
}

/** Keeps the words that the best pages for them write. The index cannot tell, since another site's word may share a stem. */
async function writtenOnSite(
  corpus: Corpus,
  site: URL,
  candidates: VocabularyEntry[],
  hides: RecordFilter,
): Promise<VocabularyEntry[]> {
  if (candidates.length === 0) return [];
  const ids = await bestOnSite(corpus, site, anyWordOf(candidates.map(({ word }) => wordOf(word))), PAGES_READ);
  const records = await askHomes(corpus.homes('site'), ids, async (home, mine) =>
    (await Promise.all(mine.map((id) => home.record(id)))).flat(),
  );
  const shown = records.filter((record) => {
    return record.header.kind === RecordKind.page && isOnSite(site, record.header.url) && !hides(record);
  });
  const pages = await corpus.pace.inSteps(shown, 1, (some) => some.map(wordsOfPage));
  return candidates
    .map(({ word }) => ({ word, pages: pages.filter((words) => words.has(word)).length }))
    .filter((entry) => entry.pages > 0)
    .sort((a, b) => b.pages - a.pages);
}

function wordsOfPage(record: OpenRecord): Set<string> {
  const { title = '', text = '' } = unpackContent(record) ?? {};
  return new Set(textWords(`${title}\n${text.slice(0, CHARACTERS_READ)}`).map(({ folded }) => folded));
}

function anyWordOf(words: Word[]): Query {
  return { words, clause: { kind: 'or', clauses: words.map((_, word) => ({ kind: 'word', word })) }, order: 'score' };
}

async function bestOnSite(corpus: Corpus, site: URL, wanted: Query, k: number): Promise<PageId[]> {
  const query = withinSite(wanted, site);
  const shards = corpus.shards('site');
  const statistics = await gatherStatistics('broadcast', query.words, shards);
  const { hits } = (await runPlan('broadcast', weigh(query, statistics), statistics, k, shards)).ranking;
  return hits.map(({ id }) => id);
}

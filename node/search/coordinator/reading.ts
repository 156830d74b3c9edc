import {
  excludedBy,
  type ParsedQuery,
  type ParseOptions,
  parseQuery,
  type PlanName,
  type SynonymList,
  takenAsFlags,
} from '../../../index/mod.js';
import type { QueryReading, SearchRequest } from './answer.js';
import { findFlags } from './flags.js';
import { Retrieval, type RetrievalQuery } from './retrieval.js';
import type { Corpus } from './scatter-gather.js';
import { addedSynonyms } from './synonyms.js';

export interface PreparedQuery {
  /** This is the query as the swarm is asked it. */
  parsed: ParsedQuery;
  /** There is one retrieval for each corpus. */
  retrievals: Retrieval[];
  reading: QueryReading;
}

/** Reads a query by what the corpora hold, and prepares its first stage over each. The swarm's corpus comes first. */
export async function prepareQuery(
  corpora: Corpus[],
  plan: PlanName,
  request: Pick<SearchRequest, 'query' | 'match' | 'view' | 'site' | 'typing' | 'sections'>,
  synonymList?: SynonymList,
  options: ParseOptions = request.match === 'all' ? { pasted: false } : {},
): Promise<PreparedQuery> {
  const { queries, reading } = await readFlags(corpora, plan, parseQuery(request.query, options), options);
  const question: Omit<RetrievalQuery, 'parsed'> = {
    pictures: request.view === 'images',
    everyWord: request.match === 'all',
    synonymList,
    site: request.site,
    typing: request.typing,
    sections: request.sections,
  };
  const retrievals = await Promise.all(
    corpora.map((corpus, i) =>
      Retrieval.prepare(corpus, i === 0 ? plan : 'broadcast', { ...question, parsed: queries[i] }),
    ),
  );
  const parsed = request.site ? { ...queries[0], sites: true } : queries[0];
  const { pastedUnless: match } = parsed;
  const found = match === undefined ? [true] : await Promise.all(retrievals.map((from) => from.findsAny(match)));
  const sets = retrievals.flatMap(({ synonyms }) => synonyms);
  if (found.includes(true)) return { parsed, retrievals, reading: { ...reading, ...addedSynonyms(parsed.text, sets) } };
  return prepareQuery(corpora, plan, request, synonymList, { pasted: true });
}

/**
 * Settles which minus words are flags, and returns the query as each corpus is to be asked it. The swarm's query
 * depends on its own pages alone, so that peers learn nothing of a private one.
 */
async function readFlags(
  corpora: Corpus[],
  plan: PlanName,
  typed: ParsedQuery,
  options: ParseOptions,
): Promise<{ queries: ParsedQuery[]; reading: QueryReading }> {
  const findings = await Promise.all(
    corpora.map((corpus, i) => findFlags(corpus, i === 0 ? plan : 'broadcast', typed)),
  );
  const queries = findings.map((own) => {
    const flags = new Set([...findings[0].flags, ...own.flags]);
    return flags.size === 0 ? typed : parseQuery(typed.text, { ...options, flags });
  });
  const shown = queries[findings.findIndex(({ hasPages }) => hasPages)] ?? typed;
  const [excluded, flags] = [excludedBy(shown), takenAsFlags(typed, shown)];
  return {
    queries,
    reading: {
      ...(excluded.length > 0 && { excluded }),
      ...(flags.length > 0 && { flags }),
      ...(shown.hasLiteralQuotes && { unquoted: true }),
    },
  };
}

import { originOf } from '../../crawl/mod.js';
import { parseQuery, QueryLimitError, snippet, textWords, wordOf } from '../../index/mod.js';
import { sleep } from '../../protocol/mod.js';
import type { CrawlRequest } from '../crawling/contract.js';
import { NodeError } from '../runtime/errors.js';
import type { World } from '../runtime/world.js';
import type { SearchAnswer, SearchRequest, SearchResult, SourceReport } from '../search/coordinator/answer.js';
import type { Searcher } from '../search/searcher.js';
import { type EngineResult, LIST_DEPTH } from './engines/engine.js';
import { ENGINES } from './engines/table.js';
import { fuseLists, type NamedList } from './fusion.js';
import { type SourceLookup, SourceLookups } from './lookups.js';
import { outgoingQuery, siteFilter } from './outgoing-query.js';
import { OWN_LIST, type SourceRegistry, type StoredSource } from './registry.js';

const DEFAULT_WAIT_MS = 2000;
const MAX_MARKED_WORDS = 32;

interface AskedSource {
  name: string;
  ignored: string[];
  /** A source is not asked if the query has nothing that it can search for. */
  lookup?: SourceLookup;
}

/** Answers a search from the swarm, and if its user asks for that, from the sources too. */
export class Metasearch {
  private readonly lookups: SourceLookups;

  constructor(
    private readonly world: World,
    readonly sources: SourceRegistry,
    private readonly swarm: Pick<Searcher, 'search'>,
    private readonly hides: (url: string) => boolean,
    private readonly holdsPath: (query: string) => boolean,
  ) {
    this.lookups = new SourceLookups(world);
  }

  search(request: SearchRequest): Promise<SearchAnswer> {
    return request.sources ? this.withSources(request) : this.swarm.search(request);
  }

  /** Returns the job that stores one result. A source chose the URL, so only its own origin may be a private one. */
  jobFor(url: string): CrawlRequest {
    const isTyped = this.sources.offeredTo(true).some((source) => url.startsWith(`${originOf(source.url)}/`));
    return { seeds: [url], depth: 0, publicOnly: !isTyped };
  }

  private async withSources(request: SearchRequest): Promise<SearchAnswer> {
    const { query, offset = 0, limit = 10, wait = DEFAULT_WAIT_MS } = request;
    const asker = { operator: request.private === true, continues: request.continues === true || offset > 0 };
    const holdsPath = asker.operator && this.holdsPath(query);
    const asked = this.sourcesFor(request).map((source): AskedSource => {
      const { text, ignored } = outgoingQuery(query, ENGINES[source.kind]);
      return {
        name: source.name,
        ignored,
        lookup: text === '' || holdsPath ? undefined : this.lookups.of(source, text, asker),
      };
    });
    const done = new AbortController();
    const finished = Promise.all(asked.flatMap(({ lookup }) => lookup?.finished ?? []));
    const [own] = await Promise.all([
      this.swarm.search({ ...request, offset: 0, limit: LIST_DEPTH }),
      Promise.race([finished, sleep(this.world.clock, wait, done.signal)]),
    ]).finally(() => done.abort());

    const isOnSite = siteFilter(query);
    const lists: NamedList[] = [{ name: OWN_LIST, results: own.results }];
    const sources = asked.map(({ name, ignored, lookup }): SourceReport => {
      const report = { name, results: 0, ...(ignored.length > 0 && { ignored }) };
      if (holdsPath) return { ...report, state: 'skipped', reason: 'the query holds the path of a file' };
      if (lookup === undefined) return { ...report, state: 'skipped', reason: 'the query has no words for it' };
      const { outcome } = lookup;
      if (outcome === undefined) return { ...report, state: 'slow', reason: 'it has not answered yet' };
      lookup.shown = true;
      if ('reason' in outcome) return { ...report, state: 'failed', ...outcome };
      const results = outcome.results.filter(({ url }) => isOnSite(url) && !this.hides(url)).map(unscored);
      lists.push({ name, results });
      return { ...report, state: 'answered', results: results.length, ms: outcome.ms };
    });
    const words = outgoingQuery(query, { operators: [] }).text;
    const fused = fuseLists(lists, words);
    const results = withHighlights(fused.slice(offset, offset + limit), words);
    return { ...own, total: fused.length, totalIsExact: true, results, sources };
  }

  /** Throws if the request cannot be sent on. It is checked first, so that a refused query never leaves the node. */
  private sourcesFor({ query, view = 'pages', private: operator = false }: SearchRequest): StoredSource[] {
    if (view !== 'pages')
      throw new NodeError('bad-request', `sources give pages, not ${view}; leave one of the two out`);
    try {
      parseQuery(query);
    } catch (error) {
      throw error instanceof QueryLimitError ? new NodeError('query-limit', error.message, { cause: error }) : error;
    }
    const offered = this.sources.offeredTo(operator);
    if (offered.length > 0) return offered;
    if (operator) throw new NodeError('bad-request', 'this node has no source; add one with "rookery source add URL"');
    throw new NodeError('unauthorized', 'this node offers visitors no source; sign in, or send the token');
  }
}

function unscored(result: EngineResult): SearchResult {
  return { ...result, highlights: [], score: 0 };
}

/** Marks the query's words in the snippets that sources gave. */
function withHighlights(results: SearchResult[], queryText: string): SearchResult[] {
  const words = textWords(queryText)
    .filter(({ isStop }) => !isStop)
    .slice(0, MAX_MARKED_WORDS)
    .map(({ folded }) => wordOf(folded));
  return results.map((result) => {
    if (result.from?.[0].source === OWN_LIST) return result;
    const { text, highlights } = snippet(result.snippet, '', words);
    return { ...result, snippet: text, highlights };
  });
}

import type { SearchAnswer, SearchRequest } from './coordinator/answer.js';
import type { Searcher } from './searcher.js';

/** A site's pages may set only these parts of a search. */
export type SiteQuestion = Pick<
  SearchRequest,
  'query' | 'limit' | 'offset' | 'match' | 'typing' | 'sections' | 'signal'
>;

export interface SiteAnswer extends Pick<
  SearchAnswer,
  'query' | 'total' | 'totalIsExact' | 'relaxed' | 'suggestion' | 'excluded' | 'results' | 'coverage' | 'stale'
> {
  /** This says why nothing can be found, if the node has no shared page of the site. */
  notice?: string;
}

/** Searches the shared pages of one site. The answer is built field by field, so that it tells of no other page. */
export async function searchSite(searcher: Searcher, site: URL, question: SiteQuestion): Promise<SiteAnswer> {
  // A cross-encoder is too slow to run at each key.
  const { query, total, totalIsExact, relaxed, suggestion, excluded, results, coverage, stale } = await searcher.search(
    { ...question, site, private: false, rerank: !question.typing },
  );
  const answer = { query, total, totalIsExact, relaxed, suggestion, excluded, results, coverage, stale };
  const isWhole = coverage.answered === coverage.of;
  if (total > 0 || !isWhole || (await searcher.sharesPagesOf(site))) return answer;
  // Visitors read this, so it is the same whether or not there are private pages.
  const notice =
    `The search node has no shared page of ${site.href} yet. The site has not been crawled, or was crawled privately. ` +
    'For its owner, "rookery status" says which, and what to do.';
  return { ...answer, notice };
}

/** Tells the operator why a site's search box finds nothing, or returns undefined if the site has shared pages. */
export async function whySiteIsEmpty(searcher: Searcher, site: URL): Promise<string | undefined> {
  if (await searcher.sharesPagesOf(site)) return undefined;
  const search = (scope: Pick<SearchRequest, 'site' | 'private'>): Promise<SearchAnswer> =>
    searcher.search({ query: `site:${site.hostname.replace(/^www\./, '')}`, limit: 1, ...scope });
  const crawl = `"rookery crawl ${site.href}"`;
  const allowNet = 'If its address is not public, first start the node with --allow-net and that address.';
  const own = await search({ site, private: true });
  if (own.total > 0)
    return `Its pages are private, and the box shows only shared ones. Run ${crawl} without --private. ${allowNet}`;
  if (own.coverage.answered < own.coverage.of) return 'The part of the swarm that answers has no page of it.';
  const other = (await search({})).results.at(0);
  const elsewhere = other ? ` The node has ${other.url}, but the scheme, host, port and path must all match.` : '';
  return `No page of it is indexed.${elsewhere} Run ${crawl}. ${allowNet}`;
}

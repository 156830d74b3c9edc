import { NodeError } from '../runtime/errors.js';
import { MAX_LIMIT, type SearchAnswer, type SearchRequest, type SearchResult } from '../search/coordinator/answer.js';
import type { Searcher } from '../search/searcher.js';
import { type Click, clickedUrl, type ClickHistory } from './click-history.js';

/** The explanation of a score gives this name to what the clicks added. */
const CLICK_ADJUSTMENT = { name: 'your clicks', reason: 'you chose it for this query, or one like it' };
/** This many of the best results are reordered, or `MAX_LIMIT` if a click was made further down. */
const USUAL_DEPTH = 50;
/** A page gains this share of the best score, times the logarithm of 1 plus its weighted clicks. */
const GAIN = 0.25;
/** The result at position p is looked at about once in p searches, so a click there counts p times, up to this. */
const MAX_CLICK_WEIGHT = 10;

/**
 * Raises the results that the operator chose for like queries. It reorders a finished answer, so peers are asked about
 * the same pages whichever of them were chosen, and nothing that a visitor's search could read is changed.
 */
export class ClickRanker {
  constructor(
    readonly history: ClickHistory,
    private readonly searcher: Pick<Searcher, 'search'>,
  ) {}

  async search(request: SearchRequest): Promise<SearchAnswer> {
    const { query, offset = 0, limit = 10, view = 'pages' } = request;
    const applies = request.private && view === 'pages' && !/(?:^|[\s(])sort:date\b/i.test(query);
    const clicks = applies ? this.history.forQuery(query) : [];
    const depth = clicks.some(({ click }) => click.position > USUAL_DEPTH) ? MAX_LIMIT : USUAL_DEPTH;
    if (clicks.length === 0 || offset >= depth) return this.searcher.search(request);

    const weights = new Map<string, number>();
    for (const { click, likeness } of clicks) {
      weights.set(click.url, (weights.get(click.url) ?? 0) + likeness * Math.min(MAX_CLICK_WEIGHT, click.position));
    }
    const beyond = offset + limit - depth;
    const [head, tail] = await Promise.all([
      this.searcher.search({ ...request, offset: 0, limit: depth }),
      beyond > 0 ? this.searcher.search({ ...request, offset: depth, limit: beyond }) : undefined,
    ]);
    const results = [...raised(head.results, weights), ...(tail?.results ?? [])];
    return { ...head, results: results.slice(offset, offset + limit) };
  }

  /** Records a click. Without a position, it searches to find where the result stands. */
  async record({ query, url, position }: Pick<Click, 'query' | 'url'> & { position?: number }): Promise<number> {
    this.history.requireLearning();
    position ??= await this.positionOf(query, clickedUrl(url));
    await this.history.record({ query, url, position });
    return position;
  }

  private async positionOf(query: string, url: string): Promise<number> {
    const { results } = await this.search({ query, limit: MAX_LIMIT, private: true });
    const index = results.findIndex((result) => result.url === url);
    if (index >= 0) return index + 1;
    throw new NodeError('not-found', `that URL is not among the query's first ${MAX_LIMIT} results; check both`);
  }
}

/** Scores need not fall along a list, so a chosen result moves up past lower scores and the others keep their order. */
function raised(results: SearchResult[], weights: Map<string, number>): SearchResult[] {
  const best = Math.max(0, ...results.map(({ score }) => score));
  const ordered: SearchResult[] = [];
  for (const result of results) {
    const gain = rounded(best * GAIN * Math.log1p(weights.get(result.url) ?? 0));
    const score = rounded(result.score + gain);
    let place = ordered.length;
    while (gain > 0 && place > 0 && ordered[place - 1].score < score) place--;
    ordered.splice(place, 0, gain === 0 ? result : { ...withGain(result, gain), score });
  }
  return ordered;
}

function withGain(result: SearchResult, score: number): SearchResult {
  const { explain } = result;
  const adjustments = [...(explain?.adjustments ?? []), { ...CLICK_ADJUSTMENT, score }];
  return { ...result, chosen: true, ...(explain && { explain: { ...explain, adjustments } }) };
}

function rounded(score: number): number {
  return Math.round(score * 10_000) / 10_000;
}

import { adjusted, embeddedQueryText, type ParsedQuery } from '../../../index/mod.js';
import type { Models } from '../../inference/model-runner.js';
import type { SearchRequest } from './answer.js';
import type { ShownPage } from './homes.js';
import type { RankedPage } from './result-list.js';

/** The cross-encoder reorders this many of the best results, whatever part of the list is asked for. */
export const JUDGED_RESULTS = 10;
const TOKENS_PER_RESULT = 128;
/** A lead of 1 in the logit makes up for this share of the best score. Alone, the cross-encoder ranks worse than the signals do. */
const LOGIT_WEIGHT = 0.005;

type ShownResult = [RankedPage, ShownPage];

export function wantsCrossEncoder(models: Models | undefined, request: SearchRequest): boolean {
  const { rerank = true, view = 'pages', offset = 0 } = request;
  return rerank && view === 'pages' && offset < JUDGED_RESULTS && models?.states['cross-encoder'] === 'ready';
}

/** Has the cross-encoder read the best results with the query. It is this node's own step, and no peer takes part. */
export class CrossEncoderStep {
  /** This is the name of the model, once it has judged the results. */
  usedModel: string | undefined;

  constructor(
    private readonly models: Models,
    private readonly parsed: ParsedQuery,
    private readonly signal: AbortSignal | undefined,
  ) {}

  /** Each result takes the score of the place that it moves to, so scores still fall along the whole list. */
  async reorder(results: ShownResult[]): Promise<ShownResult[]> {
    const query = embeddedQueryText(this.parsed);
    const head = results.slice(0, JUDGED_RESULTS);
    if (query === undefined || head.length < 2) return results;
    const best = Math.max(1, ...head.map(([{ score }]) => score));
    const judged: { result: ShownResult; merit: number }[] = [];
    for (const result of head) {
      this.signal?.throwIfAborted();
      const [{ score }, { record, snippet }] = result;
      const text = `${record.header.title}. ${snippet.text}`;
      const logit = await this.models.judge(query.text, { text, tokens: TOKENS_PER_RESULT });
      if (logit === undefined) return results;
      judged.push({ result, merit: score / best + LOGIT_WEIGHT * logit });
    }
    this.usedModel = this.models.pins['cross-encoder'].name;
    const reordered = judged
      .sort((a, b) => a.result[0].tier - b.result[0].tier || b.merit - a.merit)
      .map(({ result: [page, shown] }, place): ShownResult => [
        adjusted(page, 'cross-encoder', head[place][0].score),
        shown,
      ]);
    return [...reordered, ...results.slice(JUDGED_RESULTS)];
  }
}

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { RANKING_SIGNALS } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import type { Models } from '../../../node/inference/model-runner.js';
import type { SearchRequest } from '../../../node/search/coordinator/answer.js';
import { urls } from '../../support/corpus.js';
import { byModelAlone } from './models.js';

export interface Evaluation {
  scratch: string;
  /** This folder holds the crawls and the indexes. What is already there is used as it is. */
  kept: string;
  /** It is present if kept indexes are to be made again, and holds the folders for which that is done. */
  reindexed?: Set<string>;
  /** This leaves out the runs that show what each signal adds. */
  brief: boolean;
  /** With these, pages get vectors, and every table gains the rows that use them. */
  models?: Models;
}

/** A figure for each query, by the name of the engine or setting that answered. */
export type Runs = Map<string, number[]>;
/** A ranker is one row of every table. It returns the URLs of a query's best ten pages. */
export type Ranker = [name: string, rank: (query: string) => Promise<string[]>];

export const DEFAULT_RUN = 'rookery';
export const MODEL_RUN = 'with the model';
const LUCENE = fileURLToPath(new URL('../peers/lucene', import.meta.url));

/** Lists the default search, the first stage alone, and the search with each signal left out in turn. */
export function rankers(node: Node, { brief, models }: Evaluation): Ranker[] {
  const ranker = (name: string, request: Omit<SearchRequest, 'query'>): Ranker => [
    name,
    (query) => urls(node, query, { meaning: false, rerank: false, ...request }),
  ];
  const ablations = [
    ranker('first stage alone', { signals: [] }),
    ...RANKING_SIGNALS.filter(({ name }) => name !== 'meaning').map((absent) =>
      ranker(`without ${absent.name}`, { signals: RANKING_SIGNALS.filter((signal) => signal !== absent) }),
    ),
  ];
  const withModels: Ranker[] = [
    ranker(MODEL_RUN, { meaning: true }),
    ['the model alone', (query) => byModelAlone(node, query)],
    ...(models?.states['cross-encoder'] === 'ready'
      ? [ranker('with the cross-encoder', { meaning: true, rerank: true })]
      : []),
  ];
  return [ranker(DEFAULT_RUN, {}), ...(models ? withModels : []), ...(brief ? [] : ablations)];
}

/** Puts every query to every ranker, and scores the answers. */
export async function runAll<Query extends { query: string }>(
  all: Ranker[],
  queries: Query[],
  score: (query: Query, found: string[]) => number,
): Promise<Runs> {
  const runs: Runs = new Map();
  for (const [name, rank] of all) {
    const figures: number[] = [];
    for (const query of queries) figures.push(score(query, await rank(query.query)));
    runs.set(name, figures);
  }
  return runs;
}

/** Returns Lucene's top 10 by query id, or by text for queries that have none. Its index is kept in `index`. */
export function luceneRun(corpus: string, queries: string, index: string): Record<string, string[]> {
  const run = join(index, 'run.json');
  execFileSync(LUCENE, [corpus, queries, '--index', index, '--run', run], { stdio: ['ignore', 'ignore', 2] });
  return JSON.parse(readFileSync(run, 'utf8'));
}

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SIGNAL_NAMES } from '../../../index/mod.js';
import type { SearchRequest } from '../../../node/search/coordinator/answer.js';
import { mean } from '../figures.js';

/** A figure for each query, by the name of the engine or setting that answered. */
export type Runs = Map<string, number[]>;
export type Setting = [name: string, request: Omit<SearchRequest, 'query'>];

const LUCENE = fileURLToPath(new URL('../peers/lucene', import.meta.url));

/** The second stage switched off, then each of its signals left out in turn. */
export function ablations(match: SearchRequest['match']): Setting[] {
  return [
    [`${match}, first stage alone`, { match, signals: new Set() }],
    ...SIGNAL_NAMES.map((absent): Setting => {
      const signals = new Set(SIGNAL_NAMES.filter((signal) => signal !== absent));
      return [`${match}, without ${absent}`, { match, signals }];
    }),
  ];
}

/** Lucene's top 10 by query id, or by text for queries that have none. */
export function luceneRun(corpus: string, queries: string, scratch: string): Record<string, string[]> {
  const run = join(scratch, 'lucene.json');
  execFileSync(LUCENE, [corpus, queries, '--run', run], { stdio: ['ignore', 'ignore', 2] });
  return JSON.parse(readFileSync(run, 'utf8'));
}

/** Weights are chosen on the first, third, fifth query and so on. */
export function halves(values: readonly number[]): { tuning: number; heldOut: number } {
  return { tuning: mean(values.filter((_, i) => i % 2 === 0)), heldOut: mean(values.filter((_, i) => i % 2 === 1)) };
}

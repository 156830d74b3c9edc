import { setTimeout as delay } from 'node:timers/promises';
import type { RunningDaemon } from '../../support/cli.js';
import { median } from '../figures.js';
import { measure, search } from '../processes.js';
import { corpusFiles, firstPages } from './corpus-files.js';
import type { Run } from './run.js';

export const CROWD = 200;
/** The costly query gets this long to reach the node before the ordinary ones start. */
const HEAD_START_MS = 2;
/** A costly query is asked again until this many ordinary ones have run beside it, unless it takes long. */
const MIN_ORDINARY = 10;
const LONG_MS = 2000;
const MAX_CHARACTERS = 8000;
const PAST_A_LIMIT = 400;

/** Returns the status of a search, whatever it is. */
async function statusOf({ http }: RunningDaemon, options: Record<string, string>): Promise<number> {
  const response = await fetch(`${http}/api/v1/search?${new URLSearchParams(options).toString()}`);
  await response.arrayBuffer();
  return response.status;
}

export async function benchCrowd(run: Run, corpus: string, node: RunningDaemon, queries: string[]): Promise<void> {
  let statuses: number[] = [];
  const cost = await measure([node], async () => {
    statuses = await Promise.all(queries.slice(0, CROWD).map((q) => statusOf(node, { q })));
  });
  run.record(corpus, {
    'crowd, searches refused': statuses.filter((status) => status !== 200).length,
    'crowd, wall s': cost.wallSeconds,
    'crowd, peak MB': cost.peakMb,
  });
}

/**
 * Ordinary searches run one after another beside each kind of costly query. A query that is refused is halved until it is
 * answered, and the searches beside a refusal count too.
 */
export async function benchCostlyQueries(run: Run, corpus: string, node: RunningDaemon, queries: string[]) {
  let asked = 0;
  for (const [kind, { size: largest, match, text }] of Object.entries(await costlyQueries(corpus))) {
    const times: number[] = [];
    let [size, costlyMs] = [largest, 0];
    for (let isAnswered = false; size > 0 && !(isAnswered && times.length >= MIN_ORDINARY);) {
      const [started, beside] = [performance.now(), { over: false }];
      const ordinary = async () => {
        await delay(HEAD_START_MS);
        do times.push((await search(node, { q: queries[asked++ % queries.length], match: 'any' })).ms);
        while (!beside.over);
      };
      const costly = statusOf(node, { q: text(size), match }).finally(() => {
        [costlyMs, beside.over] = [performance.now() - started, true];
      });
      const [status] = await Promise.all([costly, ordinary()]);
      isAnswered = status === 200;
      if (status === PAST_A_LIMIT) size >>= 1;
      else if (!isAnswered) throw new Error(`${kind} got status ${status}`);
      if (isAnswered && costlyMs > LONG_MS) break;
    }
    run.record(corpus, {
      [`${kind}, most answered`]: size,
      [`${kind}, own ms`]: costlyMs,
      [`${kind}, p50 ms beside it`]: median(times),
      [`${kind}, longest ms beside it`]: Math.max(...times),
    });
  }
}

interface CostlyQuery {
  size: number;
  match: string;
  text: (size: number) => string;
}

/** They are made of the corpus's commonest words, and of the pages that most links lead to. */
async function costlyQueries(corpus: string): Promise<Record<string, CostlyQuery>> {
  const pages = await firstPages((await corpusFiles(corpus)).pages, 1000);
  const counts = new Map<string, number>();
  for (const { text } of pages)
    for (const word of new Set(text.toLowerCase().match(/\b[a-z]{2,7}\b/g)))
      counts.set(word, (counts.get(word) ?? 0) + 1);
  const common = [...counts.keys()].sort((a, b) => counts.get(b)! - counts.get(a)!);
  const starts = [...new Set(common.filter((word) => word.length > 4).map((word) => `${word.slice(0, 3)}*`))];
  const first = (words: string[], separator: string) => (size: number) =>
    words.slice(0, size).join(separator).slice(0, MAX_CHARACTERS);
  const related = pages.map(({ url }) => `related:${url}`);
  return {
    'common words': { size: 1000, match: 'any', text: first(common, ' ') },
    'pasted words': {
      size: 300,
      match: 'auto',
      text: first(
        pages.flatMap(({ text }) => text.match(/\b[a-z]+\b/g) ?? []),
        ' ',
      ),
    },
    ORs: { size: 500, match: 'all', text: first(common, ' OR ') },
    'words of a phrase': { size: 500, match: 'all', text: (size) => `"${`${common[0]} `.repeat(size)}"` },
    prefixes: { size: 8, match: 'any', text: first(starts, ' ') },
    'related pages': { size: 4, match: 'any', text: first(related, ' OR ') },
  };
}

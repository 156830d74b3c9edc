import { setTimeout as delay } from 'node:timers/promises';
import type { RunningDaemon } from '../../support/cli.js';
import { search } from '../processes.js';
import { repeat } from './report.js';

/** Between the searches of a user who keeps searching while the node does something else. */
const PAUSE_MS = 25;

/** One pass over the queries, or with a signal, passes until it fires. */
export async function latencies(node: RunningDaemon, queries: string[], until?: AbortSignal): Promise<number[]> {
  const times: number[] = [];
  while (until ? !until.aborted : times.length < queries.length) {
    times.push((await search(node, { q: queries[times.length % queries.length] })).ms);
    if (until) await delay(PAUSE_MS);
  }
  return times;
}

/** Passes after one that is not counted. */
export async function warmLatencies(node: RunningDaemon, queries: string[], passes: number): Promise<number[][]> {
  await latencies(node, queries);
  return repeat(passes, () => latencies(node, queries));
}

import type { JobStatus } from './contract.js';

/** Gives a job's state for people. In the API a job that has failed is `finished`, since programs wait for that state. */
export function stateOf({ state, failure, remaining }: JobStatus): string {
  if (remaining?.pages === 0 && state !== 'running' && state !== 'paused') return remaining.cause;
  return failure ? 'failed' : state;
}

/** Counts the job's pages that this node still shows. */
export function pagesNow({ pages, remaining }: JobStatus): number {
  return remaining?.pages ?? pages;
}

import type { Fetcher } from '../fetch/fetcher.js';
import type { Page } from '../page.js';
import type { Reader } from '../read/reading.js';
import type { Job, Lead } from './job.js';
import type { Store } from './journal.js';
import type { RobotsAnswer } from './site-rules.js';

export interface Clock {
  /** Epoch milliseconds. */
  now(): number;
  /** Runs `task` once after `ms`. The returned function cancels it. */
  after(ms: number, task: () => void): () => void;
}

export type Result = (
  | { kind: 'page'; page: Page }
  /** A redirect, or a page that a canonical or an exact copy stands for. The target may be an alias too. */
  | { kind: 'alias'; target: string }
  | { kind: 'removal' }
) & { url: string; job: string; private: boolean };

/** The other crawlers. It is never asked about a private job, except for leases. */
export interface Peers {
  /** Whether the host falls to this crawler, once `passed` members have declined it. */
  owns(job: Job, host: string, passed: number): boolean;
  /** Whether there is anyone left to ask after the member that the host fell to at `passed`. */
  canPass(host: string, passed: number): boolean;
  /** Hands leads to their hosts' owners, and resolves with those that could not be delivered. Never rejects. */
  forward(job: Job, leads: Lead[]): Promise<Lead[]>;
  /** Says how many pages of `maxPages` this crawler has used, and resolves with how many it may use in all. */
  lease(job: Job, used: number, wantsMore: boolean): Promise<number>;
  /** Has the owner of another host fetch a URL that a robots.txt redirected to. Never rejects. */
  fetchRobots(job: Job, url: string): Promise<RobotsAnswer>;
  /**
   * The parcels that a host's former crawlers have for it. It is read before the first request to the host. Asking
   * for the next parcel says that the last is on disk.
   */
  takeOver(host: string): AsyncIterable<Uint8Array>;
}

/** The operator's say. */
export interface Policy {
  /** Why this node will not crawl the host for the job. */
  refusal(job: Job, host: string): string | undefined;
  /** Why nothing may be fetched just now. */
  hold(): string | undefined;
  /** Told of each request that a job caused. */
  spent(job: Job): void;
}

export interface CrawlSettings {
  /** The least time between two requests to a host. 0 also switches off the adaptive delay. */
  delayMs: number;
  /** The most URLs that one round of a job takes from one host. */
  hostBudget: number;
  /** The most rechecks in a day. */
  refreshesPerDay: number;
  bytesPerSecond: number;
}

export interface CrawlerWorld {
  store: Store;
  clock: Clock;
  random: () => number;
  fetcher: Fetcher;
  read: Reader;
  peers: Peers;
  policy: Policy;
  /** Resolves once the result is durable. Results for one URL must take effect in the order of the calls. */
  emit: (result: Result) => Promise<void>;
  /** Told of faults that the crawler outlives, such as a failed write. */
  onError: (error: unknown) => void;
}

/** Resolves after `ms`, or as soon as the signal fires. */
export function pause(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const wake = (): void => {
      cancel();
      signal.removeEventListener('abort', wake);
      resolve();
    };
    const cancel = clock.after(ms, wake);
    signal.addEventListener('abort', wake);
  });
}

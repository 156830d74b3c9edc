import type { AbstractLevel } from 'abstract-level';
import type { Fetcher } from '../../fetch/fetcher.js';
import type { Page } from '../../read/page.js';
import type { ResourceReader } from '../../read/resource.js';
import type { Renderer } from '../../render/renderer.js';
import type { FrontierEntry, Job } from './job.js';

export type CrawlStore = AbstractLevel<string | Buffer | Uint8Array, Buffer, Buffer>;

export interface CrawlClock {
  /** Returns the time in epoch milliseconds. */
  now(): number;
  /** Runs `task` once after `ms`. The returned function cancels it. */
  after(ms: number, task: () => void): () => void;
}

export type CrawlResult = (
  | { kind: 'page'; page: Page }
  /** The URL redirects to `target`, duplicates it or names it as canonical. The target may be an alias too. */
  | { kind: 'alias'; target: string }
  | { kind: 'removal' }
) & { url: string; job: string; private: boolean };

export type RobotsAnswer =
  /** An empty body allows everything. */
  | { kind: 'body'; body: Uint8Array }
  | { kind: 'redirect'; to: string }
  | { kind: 'failed' | 'refused'; reason: string };

/** A URL is `removed` if the job's owner says so, and `deleted` if the owner is away and the swarm has deleted it. */
export type UrlRemoval = 'removed' | 'deleted';

/** The crawler's link to the other crawlers. For a private job, only `lease`, `removal` and `storedTitle` are called. */
export interface CrawlPeers {
  /** Whether the host is assigned to this crawler, after `passed` members have declined it. */
  owns(job: Job, host: string, passed: number): boolean;
  /** Whether another candidate for the host follows the one at position `passed`. */
  hasNextCandidate(host: string, passed: number): boolean;
  /** Sends entries to their hosts' owners, and resolves with those that could not be delivered. Never rejects. */
  forward(job: Job, entries: FrontierEntry[]): Promise<FrontierEntry[]>;
  /**
   * Says how many pages of `maxPages` this crawler has used, and resolves with how many it may use in all. For a job
   * with a topic, `promise` is that of the best URL that waits here.
   */
  lease(job: Job, used: number, wantsMore: boolean, promise?: number): Promise<number>;
  /** Tells whether the job must leave a URL alone. `hasHistory` means that this crawler has fetched it before. */
  removal(job: Job, url: string, hasHistory: boolean): Promise<UrlRemoval | undefined>;
  /** Finds the title of the page that the job's index has at the URL, whoever stored it. Never rejects. */
  storedTitle(job: Job, url: string): Promise<string | undefined>;
  /** Has the owner of another host fetch a URL that a robots.txt redirected to. Never rejects. */
  fetchRobots(job: Job, url: string): Promise<RobotsAnswer>;
  /**
   * Yields the batches of state that a host's previous crawlers hold. They are read before the first request to the
   * host. Asking for the next batch acknowledges that the last one is on disk.
   */
  takeOver(host: string): AsyncIterable<Uint8Array>;
}

/** The limits that the node's operator puts on crawling. */
export interface FetchPolicy {
  /** Returns the reason why this node will not crawl the host for the job, if there is one. */
  refusal(job: Job, host: string): string | undefined;
  /** Returns the reason why nothing may be fetched at present, if there is one. */
  pauseReason(): string | undefined;
  /** Whether this node runs the scripts of the job's pages. By default it runs none. */
  mayRender?(job: Job): boolean;
  /** It is called once for each request that a job caused. */
  countRequest(job: Job): void;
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

/** Everything outside itself that the crawler needs. Each of its parts picks only the members that it uses. */
export interface CrawlerWorld {
  store: CrawlStore;
  clock: CrawlClock;
  random: () => number;
  fetcher: Fetcher;
  renderer?: Renderer;
  read: ResourceReader;
  peers: CrawlPeers;
  policy: FetchPolicy;
  /** Resolves once the result is durable. Results for one URL must take effect in the order of the calls. */
  emit: (result: CrawlResult) => Promise<void>;
  /** It is called with errors that the crawler recovers from, such as a failed write. */
  onError: (error: unknown) => void;
}

/** Resolves after `ms`, or as soon as the signal fires. */
export function pause(clock: CrawlClock, ms: number, signal: AbortSignal): Promise<void> {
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

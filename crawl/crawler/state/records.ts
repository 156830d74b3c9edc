import type { FetchedResource } from '../../read/resource.js';
import type { Job, Keyspace } from '../model/job.js';
import type { SkipCount, SkipKind } from '../model/skip-reasons.js';
import type { BufferedStore } from './buffered-store.js';
import type { UrlRecord } from './url-record.js';

export const DAY_MS = 86_400_000;

/** A body with all that is needed to read it again under the URL of any member of its duplicate group. */
export type StoredBody = Pick<FetchedResource, 'headers' | 'selectors' | 'body'>;

/** The URLs of one host that gave the same bytes. Only a group whose representative is in doubt has a source. */
interface DuplicateGroup {
  members: string[];
  source?: Omit<StoredBody, 'body'>;
}

export interface HostRecord {
  /** How many URLs each job has queued. A job stays listed, with 0, until the host's duplicates are settled. */
  queued: Record<string, number>;
  /** No request is sent before `readyAt`, and `reason` says why. */
  readyAt: number;
  reason?: string;
  /** How many requests have failed in a row, and how and when the last one failed. */
  failures: number;
  failure?: string;
  failedAt?: number;
  /** How many walls the host has answered with since its last page. */
  walls?: number;
  crawlDelayMs?: number;
  /** How many requests shared jobs have sent to the host. */
  fetched?: number;
  /** The host's previous crawlers have been asked for its state. */
  contacted?: boolean;
  /** `offered` means that a previous crawler has state to hand over, and `leaving` that this one is handing over. */
  offered?: boolean;
  leaving?: boolean;
  /** The host is crawled here because its owner declined it. */
  guest?: boolean;
  /** The deadline for settling the host's duplicates, in case its queues do not empty before then. */
  settleAt?: number;
  /** How often a duplicate group was marked as changed since the host was last settled. */
  marks?: number;
  /** The time of the host's entry in the schedule. */
  wakeAt?: number;
  /** The host's wait is so long that jobs may finish without its URLs. */
  resting?: boolean;
}

export interface CrawlCounts {
  /** `fetched` counts the requests that were answered, and `bytes` their decoded bytes. */
  fetched: number;
  bytes: number;
  /** These four count URLs by their outcome. */
  pages: number;
  aliases: number;
  skipped: number;
  failed: number;
}

/** What one round of a job has done at one host, or at all of them. */
export interface RoundCounts extends CrawlCounts {
  round: number;
}

export interface CrawlJobState {
  job: Job;
  /** When the round began and last ended, by this node's clock. A fetch at or after `since` counts as fresh. */
  began: number;
  ended: number;
  since: number;
  tally: RoundCounts & { reasons?: Partial<Record<SkipKind, SkipCount>> };
  queued: number;
  /** How many of the queued URLs belong to hosts with a long wait. */
  resting: number;
  /** How many targets of seed redirects are stored. */
  landed: number;
}

/** How many hosts shared jobs have fetched from, and the requests to the busiest. */
export interface HostStatistics {
  count: number;
  busiest: [host: string, fetched: number][];
}

const BUSIEST_HOSTS = 1000;

export function emptyCounts(round: number): RoundCounts {
  return { round, fetched: 0, bytes: 0, pages: 0, aliases: 0, skipped: 0, failed: 0 };
}

export const TIME_DIGITS = 12;

/** Encodes a number as text that sorts in the same order. */
export function sortable(value: number, digits = TIME_DIGITS): string {
  return Math.ceil(value).toString(16).padStart(digits, '0');
}

/** The layout of the store. No part of a key holds a space, and a key with its last part '' is a prefix. */
export const KEYS = {
  url: (keyspace: Keyspace, url: string): string => `u${keyspace}${url}`,
  links: (keyspace: Keyspace, url: string): string => `l${keyspace}${url}`,
  group: (keyspace: Keyspace, host: string, hash: string): string => `g${keyspace}${host} ${hash}`,
  body: (keyspace: Keyspace, host: string, hash: string): string => `b${keyspace}${host} ${hash}`,
  /** `entry` is a keyspace followed by either a group's hash or a watched URL. */
  unsettled: (host: string, entry: string): string => `s${host} ${entry}`,
  watcher: (keyspace: Keyspace, url: string, hash: string): string => `w${keyspace}${url} ${hash}`,
  queue: (host: string, job: string, entry: string): string => `q${host} ${job} ${entry}`,
  host: (host: string): string => `h${host}`,
  resting: (host: string): string => `z${host}`,
  schedule: (entry: string): string => `t${entry}`,
  robots: (keyspace: Keyspace, origin: string): string => `x${keyspace}${origin}`,
  missing: (keyspace: Keyspace, folder: string): string => `m${keyspace}${folder}`,
  notices: (keyspace: Keyspace, host: string): string => `N${keyspace}${host}`,
  patterns: (keyspace: Keyspace, host: string): string => `P${keyspace}${host}`,
  pattern: (keyspace: Keyspace, host: string, id: string): string => `Y${keyspace}${host} ${id}`,
  patternSeen: (keyspace: Keyspace, host: string, id: string): string => `S${keyspace}${host} ${id}`,
  trapped: (keyspace: Keyspace, host: string, id: string, url: string): string => `T${keyspace}${host} ${id} ${url}`,
  job: (job: string): string => `j${job}`,
  work: (job: string, host: string): string => `p${job} ${host}`,
  account: (job: string, url: string): string => `a${job} ${url}`,
  seedRedirect: (job: string, url: string): string => `e${job} ${url}`,
  linkModel: (job: string): string => `L${job}`,
  forms: (job: string, host: string): string => `F${job} ${host}`,
  /** `entry` is the number of a submission, or the hash of a record that a result list has named. */
  formHistory: (job: string, host: string, entry: string): string => `G${job} ${host} ${entry}`,
  forwards: (entry: string): string => `o${entry}`,
  refresh: (entry: string): string => `r${entry}`,
  refreshPlan: 'R',
  hostStatistics: 'H',
} as const;

/** Gives typed access to the crawler's store. A caller that changes a record must save it. */
export class CrawlRecords {
  /** Every job is in memory. */
  readonly jobs: Map<string, CrawlJobState> = new Map();

  constructor(readonly store: BufferedStore) {}

  async load(): Promise<void> {
    for await (const id of this.store.scan(KEYS.job(''))) {
      const record = this.store.get<CrawlJobState>(KEYS.job(id));
      if (record) this.jobs.set(id, record);
    }
  }

  job(id: string): Job | undefined {
    return this.jobs.get(id)?.job;
  }

  url(keyspace: Keyspace, url: string): UrlRecord {
    return this.store.get<UrlRecord>(KEYS.url(keyspace, url)) ?? { inlinks: 0, claims: [] };
  }

  saveUrl(keyspace: Keyspace, url: string, record: UrlRecord): void {
    this.store.set(KEYS.url(keyspace, url), record);
  }

  host(host: string): HostRecord {
    return this.store.get<HostRecord>(KEYS.host(host)) ?? { queued: {}, readyAt: 0, failures: 0 };
  }

  hasHost(host: string): boolean {
    return this.store.get(KEYS.host(host)) !== undefined;
  }

  /** Saves the host's record with the changes. The caller may change it further, up to its next `await`. */
  updateHost(host: string, changes: Partial<HostRecord> = {}): HostRecord {
    const record = Object.assign(this.host(host), changes);
    this.store.set(KEYS.host(host), record);
    return record;
  }

  group(keyspace: Keyspace, host: string, hash: string): DuplicateGroup {
    return this.store.get<DuplicateGroup>(KEYS.group(keyspace, host, hash)) ?? { members: [] };
  }

  groupSource(keyspace: Keyspace, host: string, hash: string): StoredBody | undefined {
    const { source } = this.group(keyspace, host, hash);
    const body = this.store.getBytes(KEYS.body(keyspace, host, hash));
    return source && body && { ...source, body };
  }

  saveJob(record: CrawlJobState): void {
    this.jobs.set(record.job.id, record);
    this.store.set(KEYS.job(record.job.id), record);
  }

  /** Returns what the job's present round has done at the host. */
  work(job: Job, host: string): RoundCounts {
    const tally = this.store.get<RoundCounts>(KEYS.work(job.id, host));
    return tally?.round === job.round ? tally : emptyCounts(job.round);
  }

  count(job: Job, host: string, what: keyof CrawlCounts, amount = 1): void {
    const record = this.jobs.get(job.id);
    if (record?.job.round !== job.round) return;
    const work = this.work(job, host);
    work[what] += amount;
    record.tally[what] += amount;
    this.store.set(KEYS.work(job.id, host), work);
    this.saveJob(record);
  }

  hostStatistics(): HostStatistics {
    return this.store.get<HostStatistics>(KEYS.hostStatistics) ?? { count: 0, busiest: [] };
  }

  countRequest(host: string, hostState: HostRecord): void {
    const statistics = this.hostStatistics();
    const fetched = (hostState.fetched = (hostState.fetched ?? 0) + 1);
    if (fetched === 1) statistics.count++;
    const { busiest } = statistics;
    let at = busiest.findIndex(([name]) => name === host);
    if (at < 0) at = busiest.length;
    for (; at > 0 && busiest[at - 1][1] < fetched; at--) busiest[at] = busiest[at - 1];
    busiest[at] = [host, fetched];
    busiest.length = Math.min(busiest.length, BUSIEST_HOSTS);
    this.store.set(KEYS.hostStatistics, statistics);
  }

  async *urls(keyspace: Keyspace, host: string): AsyncGenerator<string> {
    for (const start of [`http://${host}/`, `https://${host}/`]) {
      const home = this.store.get(KEYS.url(keyspace, start));
      if (home) yield start;
      for await (const rest of this.store.scan(KEYS.url(keyspace, start))) yield start + rest;
    }
  }
}

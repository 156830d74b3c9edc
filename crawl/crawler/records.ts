import type { Selectors } from '../read/reading.js';
import type { Job, Realm } from './job.js';
import type { Journal } from './journal.js';
import type { Standing } from './order.js';
import type { History } from './refresh-policy.js';

/** A job's hold on a URL: the best path that it has found there. */
export interface Claim {
  job: string;
  pass: number;
  depth: number;
  drift: number;
  hops: number;
  passed: number;
  seed?: boolean;
  /** Its place in the job's queue at this host, while it waits there. */
  place?: number;
  /** The round whose counts include it. */
  counted?: number;
  /** The round in which its owner removed the page. Only a later round brings it back. */
  removed?: number;
}

export type Outcome =
  /** `group` is the hash that exact copies share. */
  | { kind: 'page'; group: string; canonical?: string; note?: string }
  | { kind: 'redirect'; to: string }
  | { kind: 'listing'; entries: number; note?: string }
  /** A rule or a lasting status keeps it out. */
  | { kind: 'skipped'; reason: string };

export const AS_PAGE = '';
export const OUTDATED = '?';

export interface UrlRecord extends Standing {
  claims: Claim[];
  /** Why the last job that saw a link to it did not follow. */
  excluded?: string;
  listing?: boolean;
  /** The last lasting answer, and when the last try ended. */
  outcome?: Outcome;
  checked?: number;
  /** Why the last try gave no lasting answer, and how many have failed in a row. */
  failure?: string;
  attempts?: number;
  /** It must be fetched again, however new it is. */
  stale?: boolean;
  /** The jar of the chain of redirects that is waiting for it, and how long that chain is. */
  chain?: { cookies: string; hops: number };
  etag?: string;
  lastModified?: string;
  /** The hash of the selectors that it was read with. */
  selection?: string;
  /** What was last emitted: `AS_PAGE`, `OUTDATED` or the target of its alias. */
  emitted?: string;
  /** Its group has other members, so its in-links decide which is kept. */
  contested?: boolean;
  /** Some page's canonical leads through it. */
  watched?: boolean;
  history?: History;
  /** When it is rechecked, and the class of the refresh plan that it counts in. */
  refresh?: { at: number; kind: string };
}

/** The URLs of one host that gave the same bytes. */
export interface Group {
  members: string[];
  /** With the stored body, all that is needed to read it under any member's URL. A plain page has neither. */
  source?: { headers: Record<string, string>; selectors?: Selectors };
}

export interface HostRecord {
  /** How many URLs each job has queued. A job stays here until the copies that it found are settled. */
  queued: Record<string, number>;
  /** Nothing is sent before this time, for this reason. */
  readyAt: number;
  reason?: string;
  /** Failed requests in a row, and what the last one said. */
  failures: number;
  failure?: string;
  failedAt?: number;
  crawlDelayMs?: number;
  /** Requests that shared jobs have sent to it. */
  fetched?: number;
  /** Its former crawlers have been asked for it. */
  contacted?: boolean;
  /** A former crawler has offered it, or this one is handing it over. */
  offered?: boolean;
  leaving?: boolean;
  /** It came here because its owner declined it. */
  guest?: boolean;
  /** When its copies are settled at the latest, should it not go quiet. */
  settleAt?: number;
  /** How often something was marked as unsettled since then. */
  marks?: number;
  /** Its time in the schedule. */
  wakeAt?: number;
  /** Its wait is too long for jobs to count its URLs as due. */
  resting?: boolean;
}

export interface Counts {
  /** Requests, and their decoded bytes. */
  fetched: number;
  bytes: number;
  /** URLs by what became of them. */
  pages: number;
  aliases: number;
  skipped: number;
  failed: number;
}

/** What one round of a job has done at one host, or at all of them. */
export interface Tally extends Counts {
  round: number;
}

export interface JobRecord {
  job: Job;
  /** By this node's clock: when the round began, when it was last seen to end, and how old a fetch may be. */
  began: number;
  ended: number;
  since: number;
  tally: Tally;
  queued: number;
  /** The queued URLs that lie at resting hosts. */
  resting: number;
  /** How many landings are on record. */
  landed: number;
}

/** How many hosts shared jobs have fetched from, and the requests to the busiest. */
export interface HostCensus {
  count: number;
  busiest: [host: string, fetched: number][];
}

const BUSIEST_HOSTS = 1000;

export function emptyTally(round: number): Tally {
  return { round, fetched: 0, bytes: 0, pages: 0, aliases: 0, skipped: 0, failed: 0 };
}

/** Sorts as the number does. */
export function sortable(value: number, digits = 12): string {
  return Math.ceil(value).toString(16).padStart(digits, '0');
}

/** The layout of the store. No part of a key holds a space, and a key with its last part '' is a prefix. */
export const KEYS = {
  url: (realm: Realm, url: string): string => `u${realm}${url}`,
  links: (realm: Realm, url: string): string => `l${realm}${url}`,
  group: (realm: Realm, host: string, hash: string): string => `g${realm}${host} ${hash}`,
  body: (realm: Realm, host: string, hash: string): string => `b${realm}${host} ${hash}`,
  /** `entry` is a realm and a group's hash, or a realm and a watched URL. */
  unsettled: (host: string, entry: string): string => `s${host} ${entry}`,
  watcher: (realm: Realm, url: string, hash: string): string => `w${realm}${url} ${hash}`,
  queue: (host: string, job: string, entry: string): string => `q${host} ${job} ${entry}`,
  host: (host: string): string => `h${host}`,
  resting: (host: string): string => `z${host}`,
  schedule: (entry: string): string => `t${entry}`,
  robots: (realm: Realm, origin: string): string => `x${realm}${origin}`,
  missing: (realm: Realm, folder: string): string => `m${realm}${folder}`,
  job: (job: string): string => `j${job}`,
  work: (job: string, host: string): string => `p${job} ${host}`,
  landing: (job: string, url: string): string => `e${job} ${url}`,
  outbox: (entry: string): string => `o${entry}`,
  refresh: (entry: string): string => `r${entry}`,
  refreshPlan: 'R',
  census: 'H',
} as const;

/** Typed access to the journal. Whoever changes a record saves it. */
export class Records {
  /** Every job is in memory. */
  readonly jobs: Map<string, JobRecord> = new Map();

  constructor(readonly journal: Journal) {}

  async load(): Promise<void> {
    for await (const id of this.journal.scan(KEYS.job(''))) {
      const record = this.journal.get<JobRecord>(KEYS.job(id));
      if (record) this.jobs.set(id, record);
    }
  }

  url(realm: Realm, url: string): UrlRecord {
    return this.journal.get<UrlRecord>(KEYS.url(realm, url)) ?? { inlinks: 0, claims: [] };
  }

  saveUrl(realm: Realm, url: string, record: UrlRecord): void {
    this.journal.set(KEYS.url(realm, url), record);
  }

  host(host: string): HostRecord {
    return this.journal.get<HostRecord>(KEYS.host(host)) ?? { queued: {}, readyAt: 0, failures: 0 };
  }

  saveHost(host: string, record: HostRecord): void {
    this.journal.set(KEYS.host(host), record);
  }

  saveJob(record: JobRecord): void {
    this.jobs.set(record.job.id, record);
    this.journal.set(KEYS.job(record.job.id), record);
  }

  /** What the job's present round has done at the host. */
  work(job: Job, host: string): Tally {
    const tally = this.journal.get<Tally>(KEYS.work(job.id, host));
    return tally?.round === job.round ? tally : emptyTally(job.round);
  }

  count(job: Job, host: string, what: keyof Counts, amount = 1): void {
    const record = this.jobs.get(job.id);
    if (record?.job.round !== job.round) return;
    const work = this.work(job, host);
    work[what] += amount;
    record.tally[what] += amount;
    this.journal.set(KEYS.work(job.id, host), work);
    this.saveJob(record);
  }

  census(): HostCensus {
    return this.journal.get<HostCensus>(KEYS.census) ?? { count: 0, busiest: [] };
  }

  countRequest(host: string, site: HostRecord): void {
    const census = this.census();
    const fetched = (site.fetched = (site.fetched ?? 0) + 1);
    if (fetched === 1) census.count++;
    const { busiest } = census;
    let at = busiest.findIndex(([name]) => name === host);
    if (at < 0) at = busiest.length;
    for (; at > 0 && busiest[at - 1][1] < fetched; at--) busiest[at] = busiest[at - 1];
    busiest[at] = [host, fetched];
    busiest.length = Math.min(busiest.length, BUSIEST_HOSTS);
    this.journal.set(KEYS.census, census);
  }

  async *urls(realm: Realm, host: string): AsyncGenerator<string> {
    for (const start of [`http://${host}/`, `https://${host}/`]) {
      const home = this.journal.get(KEYS.url(realm, start));
      if (home) yield start;
      for await (const rest of this.journal.scan(KEYS.url(realm, start))) yield start + rest;
    }
  }
}

export function claimOf(record: UrlRecord, job: string): Claim | undefined {
  return record.claims.find((claim) => claim.job === job);
}

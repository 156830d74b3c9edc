import type { Scope } from '../../crawl/mod.js';
import type { BackgroundWork } from '../membership/settling.js';

export const SCOPES = ['path', 'host', 'domain', 'web'] as const satisfies Scope[];

export interface CrawlRequest {
  /** As typed. A malformed one is a `bad-request`. */
  seeds: string[];
  scope?: Scope;
  depth?: number;
  maxPages?: number;
  private?: boolean;
  /** Refuses a seed that would be crawled only because the operator typed it: for URLs that others chose. */
  publicOnly?: boolean;
  /** URL patterns. */
  include?: string[];
  exclude?: string[];
  /** CSS selectors for the content of HTML pages. */
  keep?: string[];
  drop?: string[];
}

export interface SeedStatus {
  url: string;
  state: 'pending' | 'fetched' | 'failed';
  reason?: string;
}

/** A job as the whole swarm has it. It is sent as JSON. */
export interface JobStatus {
  id: string;
  /** The peer id of the node that started it. */
  owner: string;
  seeds: SeedStatus[];
  /** What the job covers, in words for people. */
  covers: string[];
  sharing: 'shared' | 'private' | 'mixed';
  /** `finished`: nothing is due anywhere. Its last pages may still be on their way into the index. */
  state: 'running' | 'paused' | 'cancelled' | 'finished';
  fetched: number;
  pages: number;
  queued: number;
  skipped: number;
  failed: number;
  /** Why a job that is not finished makes no progress, if it does not. */
  waiting?: string;
}

/** What this node's crawler is doing. It is sent as JSON. */
export interface CrawlerStatus {
  /** The hosts that this node has fetched from, the busiest first and at most 1,000, and how many there are. */
  hosts: { host: string; fetched: number }[];
  hostCount: number;
  queued: number;
  /** Why it is idle or paused, such as a Crawl-delay or a full disk. */
  waiting?: string;
}

/** It is sent as JSON. */
export interface Explanation {
  url: string;
  indexed: boolean;
  /** One sentence for people: when and by whom, or the rule, status or duplicate that kept the page out. */
  reason: string;
  /** The peer id of the node that fetched or imported it, and when (ISO 8601). */
  by?: string;
  at?: string;
  /** The page that stands for this URL, if it is a redirect or a copy. */
  aliasOf?: string;
  private?: boolean;
}

/** What this node has done at one host in the last round of one shared job. It is sent as JSON. */
export interface HostWork {
  host: string;
  job: string;
  /** The peer id of the node that it was done for. */
  owner: string;
  fetched: number;
  bytes: number;
  pages: number;
  queued: number;
}

/** The pages of one host that this node keeps a replica of. It is sent as JSON. */
export interface HostHolding {
  host: string;
  /** The peer id of the node that fetched or imported them. */
  by: string;
  pages: number;
}

/** It is sent as JSON. */
export interface WorkReport {
  peerId: string;
  fetched: HostWork[];
  held: HostHolding[];
  /** False if a list was cut at 10,000 rows. */
  complete: boolean;
}

export interface RemoveRequest {
  urls?: string[];
  site?: string;
  job?: string;
}

/** What `remove` or `block` did. It is sent as JSON. */
export interface Removal {
  /** Pages deleted from the swarm, and pages that stay there but are hidden on this node. */
  deleted: number;
  hidden: number;
  /** The same in a sentence or two. */
  message: string;
}

/** Crawling as the API and the rest of the node see it. Expected failures are `NodeError`s. */
export interface Crawling extends BackgroundWork {
  /** Starts a job, or resumes the same one. */
  crawl(request: CrawlRequest): Promise<JobStatus>;
  /** Asks the swarm. An id may be cut to a unique prefix. */
  job(id: string): Promise<JobStatus>;
  jobs(): Promise<JobStatus[]>;
  control(id: string, action: 'pause' | 'resume' | 'cancel'): Promise<JobStatus>;
  why(url: string): Promise<Explanation>;
  remove(request: RemoveRequest): Promise<Removal>;
  block(hosts: string[]): Promise<Removal>;
  unblock(hosts: string[]): Promise<void>;
  /** The shared pages that this node crawls. */
  pages(): AsyncIterable<string>;
  /** Orders crawl and refresh by PageRank. URLs that this node does not crawl are ignored. */
  rank(ranks: Iterable<[url: string, rank: number]>): Promise<void>;
  /** What this node has fetched and holds, and for whom. It reads every page's header. */
  work(): Promise<WorkReport>;
  /** Cheap, since every poll of the swarm reads it. */
  status(): CrawlerStatus;
  /** Called once the node has joined. */
  start(): void;
  /** Called before the core stops, after `publisher.interrupt()`. */
  stop(): Promise<void>;
}

import type { CrawlScope, SampleResponse, Selectors } from '../../crawl/mod.js';
import type { BackgroundWork } from '../membership/settling.js';

export const SCOPES = ['path', 'host', 'domain', 'web'] as const satisfies CrawlScope[];

/** `restart` crawls an ended job's seeds again, and `clear` takes a job that has no pages off the list. */
export const JOB_ACTIONS = ['pause', 'resume', 'cancel', 'restart', 'clear'] as const;
export type JobAction = (typeof JOB_ACTIONS)[number];

export interface CrawlRequest {
  /** The seeds are URLs as the user typed them. A malformed one is a `bad-request`. */
  seeds: string[];
  scope?: CrawlScope;
  depth?: number;
  maxPages?: number;
  private?: boolean;
  /** A private job withdraws what this node has shared of its sites, unless this is set. */
  keepShared?: boolean;
  /** Refuses seeds that are not public or need a password. Set it when the URLs do not come from the operator. */
  publicOnly?: boolean;
  /** `include` and `exclude` are URL patterns. */
  include?: string[];
  exclude?: string[];
  /** `keep` and `drop` are CSS selectors that choose the content of HTML pages. */
  keep?: string[];
  drop?: string[];
  /** Reads the pages that have no text without their scripts in a browser. */
  render?: boolean;
  /** `topic` describes a subject in words, and `like` names example pages, which are seeds too. See docs/topic-crawls.md. */
  topic?: string;
  like?: string[];
  /** Fills in search forms, and sends each at most `formBudget` times. See docs/forms.md. */
  forms?: boolean;
  formBudget?: number;
}

/** How well a job has kept to its topic. */
export interface TopicReport {
  name: string;
  /** `judged` counts the fetched pages that were read, and `share` is the part of them that was on the topic. */
  judged: number;
  onTopic: number;
  share: number;
}

export interface SeedStatus {
  url: string;
  state: 'pending' | 'fetched' | 'failed';
  reason?: string;
  /** A seed that has failed has the reason in plain words, and what to do. */
  cause?: string;
  advice?: string;
}

/** The URLs that gave a job no page for one reason. */
export interface AccountRow {
  /** A stable key, such as `scope` or `robots`. */
  reason: string;
  count: number;
  /** The reason in words that follow the count. */
  label: string;
  /** The flag that would change the outcome, if there is one. */
  flag?: string;
  /** One of the URLs, and what `why` says of it. Both are untrusted text. */
  example?: string;
  detail?: string;
}

/** Why a job has stored nothing. */
export interface JobFailure {
  /** A key as in the account. */
  reason: string;
  url: string;
  cause: string;
  advice: string;
}

/** A job's state and counts, summed over the whole swarm. */
export interface JobStatus {
  id: string;
  /** The peer id of the node that started it. */
  owner: string;
  seeds: SeedStatus[];
  /** What the job covers, in words for people. */
  covers: string[];
  sharing: 'shared' | 'private' | 'mixed';
  /** A job is `finished` when no URL is due on any member. Its last pages may still be on their way into the index. */
  state: 'running' | 'paused' | 'cancelled' | 'finished';
  fetched: number;
  pages: number;
  queued: number;
  skipped: number;
  failed: number;
  /** `pages` counts what the crawl stored. If this node has since removed or blocked some, this counts the rest. */
  remaining?: { pages: number; cause: 'removed' | 'blocked' };
  /** What gave no page, by reason, the most frequent first. */
  account: AccountRow[];
  /** Only a job with a topic has this. */
  topic?: TopicReport;
  /** A finished job has failed if it has this: it stored no page, and a seed could not be crawled. */
  failure?: JobFailure;
  /** Names the limit that ended the job while URLs were left. */
  limit?: string;
  /** Says why an unfinished job is making no progress. */
  waiting?: string;
  /** Only the answer that starts a private job has this, and only if the swarm had pages of its sites. */
  withdrawn?: { pages: number; kept: number; message: string };
}

/** What this node's crawler is doing. */
export interface CrawlerStatus {
  /** Lists at most 1,000 of the hosts that this node has fetched from, busiest first. `hostCount` counts all. */
  hosts: { host: string; fetched: number }[];
  hostCount: number;
  queued: number;
  /** Says why the crawler is idle or paused, such as for a Crawl-delay or a full disk. */
  waiting?: string;
}

export interface Explanation {
  url: string;
  indexed: boolean;
  /** Tells the user when and by whom the page was indexed, or which rule, status or duplicate kept it out. */
  reason: string;
  /** The peer id of the node that fetched or imported it, and when (ISO 8601). */
  by?: string;
  at?: string;
  /** The page that stands for this URL, if it is a redirect or a copy. */
  aliasOf?: string;
  private?: boolean;
}

/** What this node has fetched from one host in the last round of one shared job. */
export interface HostWork {
  host: string;
  job: string;
  /** The peer id of the node that started the job. */
  owner: string;
  fetched: number;
  bytes: number;
  pages: number;
  queued: number;
}

/** The pages of one host that this node keeps a replica of. */
export interface HostHolding {
  host: string;
  /** The peer id of the node that fetched or imported them. */
  by: string;
  pages: number;
}

export interface WorkReport {
  peerId: string;
  /** It maps each peer id in the lists to the member's name and the end of that id. */
  labels: Record<string, string>;
  fetched: HostWork[];
  held: HostHolding[];
  /** It is false if either list was cut at 10,000 rows. */
  complete: boolean;
}

export interface RemoveRequest {
  urls?: string[];
  site?: string;
  job?: string;
}

export interface BlockOptions {
  /** Erases the pages that no other node has, where a plain block hides them. */
  delete?: boolean;
}

/** There may be more than `pages` unless the count is exact. */
export interface PageCount {
  pages: number;
  isExact: boolean;
}

/** What `remove` or `block` did. */
export interface Removal {
  /** `deleted` pages have left the swarm. `hidden` pages stay stored, but this node does not show them. */
  deleted: number;
  hidden: number;
  /** Describes the outcome to the user. */
  message: string;
}

/** Crawling as the rest of the node sees it. The API sends its results as JSON. Expected failures are `NodeError`s. */
export interface Crawling extends BackgroundWork {
  /** Starts a job, or resumes the one that the same request started before. */
  crawl(request: CrawlRequest): Promise<JobStatus>;
  /** Gives a job's status across the swarm. The id may be cut to a unique prefix. */
  job(id: string): Promise<JobStatus>;
  jobs(): Promise<JobStatus[]>;
  control(id: string, action: JobAction): Promise<JobStatus>;
  why(url: string): Promise<Explanation>;
  /** Counts the shared and private pages that this node shows of some sites, each written as `host/folder/`. */
  countPages(sites: string[]): Promise<PageCount>;
  /** Counts the pages that a removal of one of this node's jobs would take. The job's own counts cover only its last round. */
  countJobPages(id: string): Promise<PageCount>;
  remove(request: RemoveRequest): Promise<Removal>;
  block(hosts: string[], options?: BlockOptions): Promise<Removal>;
  unblock(hosts: string[]): Promise<void>;
  /** Lists the URLs of the shared pages that this node crawls. */
  pages(): AsyncIterable<string>;
  /** Fetches a URL once, as if for another member's job. Resolves with undefined if it may not, or gets no response. */
  fetchSample(url: string): Promise<SampleResponse | undefined>;
  /** Lists the selectors of the swarm's jobs. */
  selectors(): Selectors[];
  /** Orders crawl and refresh by PageRank. URLs that this node does not crawl are ignored. */
  rank(ranks: Iterable<[url: string, rank: number]>): Promise<void>;
  /** Reports what this node has fetched and holds, and for whom. It reads every page's header. */
  workReport(): Promise<WorkReport>;
  /** It must stay cheap, since every poll of the swarm calls it. */
  status(): CrawlerStatus;
  /** Call it once the node has joined its swarm. */
  start(): void;
  /** Call it after `publisher.interrupt()`, and before the lower layers stop. */
  stop(): Promise<void>;
}

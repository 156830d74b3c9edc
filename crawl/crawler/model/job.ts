import type { Selectors } from '../../read/resource.js';
import type { LinkCue } from '../../topic/link-cue.js';
import type { Topic } from '../../topic/topic.js';

export type CrawlScope = 'path' | 'host' | 'domain' | 'web';

/** The limits on which URLs a job may crawl. */
export interface CrawlBounds {
  scope: CrawlScope;
  /** There is one root (see `rootOf`) for each seed, and one for each URL that a seed redirected to. */
  roots: string[];
  depth?: number;
  /** URL patterns, in which `*` stands for any text. */
  include: string[];
  exclude: string[];
}

/** A job as the crawler sees it. Its seeds arrive separately, as frontier entries. */
export interface Job extends CrawlBounds {
  /** The id has only letters and digits, since it is part of store keys. */
  id: string;
  /** The round rises each time the job is crawled again. Pages fetched before the round began are checked again. */
  round: number;
  /** The pass rises with each round and when the scope grows. Each pass follows the stored links again. */
  pass: number;
  /** A finished job still refreshes its pages, and goes on at hosts that made it wait. */
  state: 'running' | 'paused' | 'finished' | 'cancelled';
  maxPages?: number;
  selectors?: Selectors;
  /** Only pages on the topic are kept, the most promising links go first, and `maxPages` counts fetches. */
  topic?: Topic;
  /** Search forms are filled in, and each is sent at most this many times. */
  formBudget?: number;
  /** Pages that have no text without their scripts are read in a browser. */
  render?: boolean;
  /** A seed that turns out to be a page brings its folder into the scope. See `folderAround` in scope.ts. */
  widensToFolder?: boolean;
  /** The pages, links and counts of a private job stay on this node. */
  private: boolean;
  /** Whether this node's operator asked for it. */
  own: boolean;
  /** The origins that the operator typed, which may resolve to any address. Only a private job has any. */
  typed: string[];
  /** Maps an origin to the Authorization header made of the password in a seed. Only a private job has any. */
  credentials?: Record<string, string>;
}

/** A URL that a job has discovered, with the facts about the path that led to it. */
export interface FrontierEntry {
  url: string;
  /** The number of links from the nearest seed. */
  depth: number;
  /** How far the URL lies along a chain of URLs that look generated. See `driftTo` in traps.ts. */
  drift: number;
  /** The number of consecutive redirects that led here. */
  hops: number;
  /** How many members have declined its host. */
  passed: number;
  /** The URL is a seed, or the target of a seed's redirect. Such a URL is always in scope. */
  seed?: boolean;
  /** It was named as a sitemap or feed. */
  listing?: boolean;
  /** The time of the last change, according to a sitemap. */
  modified?: number;
  /** The cookies that the redirects on the way here have set. See cookies.ts. */
  cookies?: string;
  /** What the link promises. Only a job with a topic has this. */
  cue?: LinkCue;
  /** The entry stands for a search form whose action is the URL. This is the `FillableForm`, as JSON. */
  form?: string;
  /** A result list of a form has led here, and no ordinary link. */
  behindForm?: boolean;
}

/** A frontier entry's cookies have at most this many characters. */
export const MAX_JAR_LENGTH = 4096;

export function seedEntry(url: string): FrontierEntry {
  return { url, depth: 0, drift: 0, hops: 0, passed: 0, seed: true };
}

/** A job with a topic or with forms reads more of a page than is stored, so it shares no fetch with another job. */
export function isGuided({ topic, formBudget }: Pick<Job, 'topic' | 'formBudget'>): boolean {
  return topic !== undefined || formBudget !== undefined;
}

export function isLive(job: Job): boolean {
  return job.state === 'running' || job.state === 'finished';
}

/** Private jobs keep records of their own, so that nothing they learn can shape a public page. */
export type Keyspace = '+' | '-';
export const PUBLIC: Keyspace = '+';
export const PRIVATE: Keyspace = '-';

export function keyspaceOf(job: Job): Keyspace {
  return job.private ? PRIVATE : PUBLIC;
}

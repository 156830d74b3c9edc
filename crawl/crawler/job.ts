import type { Selectors } from '../read/reading.js';

export type Scope = 'path' | 'host' | 'domain' | 'web';

/** What a job may reach. */
export interface Bounds {
  scope: Scope;
  /** One `rootOf` for each seed, and for each place that a seed redirected to. */
  roots: string[];
  depth?: number;
  /** URL patterns, in which `*` stands for any text. */
  include: string[];
  exclude: string[];
}

/** A job as the crawler sees it. It carries no seeds: they arrive as leads. */
export interface Job extends Bounds {
  /** Letters and digits. */
  id: string;
  /** Rises each time the job is crawled again. Pages that are older than the round are rechecked. */
  round: number;
  /** Rises with each round and whenever the scope grows. A pass walks the job's stored links again, without fetching. */
  pass: number;
  /** A finished job still refreshes its pages, and goes on at hosts that made it wait. */
  state: 'running' | 'paused' | 'finished' | 'cancelled';
  maxPages?: number;
  selectors?: Selectors;
  /** Its pages, links and counts stay on this node. */
  private: boolean;
  /** Whether this node's operator asked for it. */
  own: boolean;
  /** Origins that the operator typed, which may have any address. Only a private job has any. */
  typed: string[];
}

/** A URL that a job has reached, and how. */
export interface Lead {
  url: string;
  /** Links from the nearest seed. */
  depth: number;
  /** How far it lies along a chain of generated-looking URLs: see traps.ts. */
  drift: number;
  /** Redirects in a row that led here. */
  hops: number;
  /** How many members have declined its host. */
  passed: number;
  /** It is a seed, or where a seed redirects. Such a URL is always in scope. */
  seed?: boolean;
  /** It was named as a sitemap or feed. */
  listing?: boolean;
  /** When a sitemap says that it last changed. */
  modified?: number;
  /** What the redirects that led here have set: see cookies.ts. */
  cookies?: string;
}

export function seedLead(url: string): Lead {
  return { url, depth: 0, drift: 0, hops: 0, passed: 0, seed: true };
}

export function isLive(job: Job): boolean {
  return job.state === 'running' || job.state === 'finished';
}

/** Private jobs keep records of their own, so that nothing they learn can shape a public page. */
export type Realm = '+' | '-';
export const PUBLIC: Realm = '+';
export const PRIVATE: Realm = '-';

export function realmOf(job: Job): Realm {
  return job.private ? PRIVATE : PUBLIC;
}

import type { Page } from '../page.js';

/** CSS selectors for the content of an HTML page. Links are collected from the whole page regardless. */
export interface Selectors {
  keep: string[];
  drop: string[];
}

/** A fetched body. Plain data, so that it can cross to a worker thread. */
export interface Resource {
  url: string;
  /** Lower-case names; repeated headers are joined by newlines. */
  headers: Record<string, string>;
  /** With its content encoding removed. */
  body: Uint8Array;
  /** Set when the URL was named as a sitemap or feed, whatever type the server gives it. */
  listing?: boolean;
  selectors?: Selectors;
}

export interface ListingEntry {
  url: string;
  /** Whether the entry is a further sitemap. */
  listing: boolean;
  modified?: number;
}

export type Reading =
  | {
      kind: 'page';
      page: Page;
      canonical?: string;
      noindex: boolean;
      nofollow: boolean;
      /** Frames, which are crawled like links. */
      frames: string[];
      /** Feeds and sitemaps that the page announces. */
      listings: string[];
      /** The page has scripts and no text of its own. */
      needsScripts: boolean;
      /** Names the limit at which reading stopped early, in words for `why`. */
      cut?: string;
    }
  /** A meta refresh on a page with nothing else to say. */
  | { kind: 'redirect'; to: string }
  | { kind: 'listing'; format: 'sitemap' | 'feed'; entries: ListingEntry[]; cut?: string }
  | { kind: 'unreadable'; reason: string };

/** Turns a body into what it says. Never rejects for bad input. */
export type Reader = (resource: Resource) => Promise<Reading>;

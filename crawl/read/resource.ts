import type { PageForm } from './html-forms.js';
import type { Page } from './page.js';
import type { WallKind } from './wall-kinds.js';

/** These CSS selectors choose the content of an HTML page. Links are collected from the whole page regardless. */
export interface Selectors {
  keep: string[];
  drop: string[];
}

/** A fetched resource is plain data, so that it can be sent to a worker thread. */
export interface FetchedResource {
  url: string;
  /** Names are in lower case, and repeated headers are joined by newlines. */
  headers: Record<string, string>;
  /** The status is 200 if it is not given. A body with another status is read only to see whether it is a wall. */
  status?: number;
  /** The body's content coding has been undone. */
  body: Uint8Array;
  /** This is the time of the fetch, in epoch milliseconds. A date after it is not the page's. */
  fetchedAt?: number;
  /** Relative links are resolved against this URL, for a copy whose links were rewritten to fit another place. */
  linkBase?: string;
  /** This is set when the URL was named as a sitemap or feed, whatever type the server gives it. */
  listing?: boolean;
  /** A file on the operator's disk is never taken for a wall, whatever it says. */
  isFile?: boolean;
  selectors?: Selectors;
  /** Asks for the parts of an HTML page that only some jobs need. Each costs one more pass over the markup. */
  extras?: { linkContexts: boolean; forms: boolean };
}

/** What `extras` has asked for. */
export interface ReadExtras {
  /** Maps the target of a link to the words around it. */
  linkContexts?: Map<string, string>;
  /** Each form's action is absolute and normalised. */
  forms?: PageForm[];
}

export interface ListingEntry {
  url: string;
  /** This is true if the entry is a further sitemap. */
  listing: boolean;
  modified?: number;
}

export type ReadResult =
  | {
      kind: 'page';
      page: Page;
      canonical?: string;
      noindex: boolean;
      nofollow: boolean;
      /** The page must not be shown after this time, in epoch milliseconds. */
      unavailableAfter?: number;
      /** The URLs of frames are crawled like links. */
      frames: string[];
      /** These are the feeds and sitemaps that the page announces. */
      listings: string[];
      /** The page has scripts and no text of its own. */
      needsScripts: boolean;
      extras?: ReadExtras;
      /** Names the limit at which reading stopped early, in words for `why`. */
      cut?: string;
    }
  /** The page has a meta refresh and no content of its own. */
  | { kind: 'redirect'; to: string }
  | { kind: 'listing'; format: 'sitemap' | 'feed'; entries: ListingEntry[]; cut?: string }
  /** The site shows something else in place of the page. `links` are those that are worth following all the same. */
  | { kind: 'wall'; wall: WallKind; links: string[] }
  | { kind: 'unreadable'; reason: string };

/** Parses a body into a page, a listing or a redirect. Never rejects for bad input. */
export type ResourceReader = (resource: FetchedResource) => Promise<ReadResult>;

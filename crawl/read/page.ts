import type { PageType } from './formats.js';

export interface Link {
  /** The URL is absolute and normalised. */
  url: string;
  text: string;
  /** This is false under `nofollow`, `ugc` or `sponsored`. Such a link passes no rank and no anchor text. */
  endorsed: boolean;
}

export interface Image {
  url: string;
  alt: string;
  caption: string;
}

/** A page holds the content of a document, in the same shape whatever its format was. */
export interface Page {
  url: string;
  type: PageType;
  title: string;
  description: string;
  /** These are the headings and `<dt>` terms, which `text` contains too. */
  headings: string[];
  /** This is the visible text, with one block on each line. */
  text: string;
  /** This is the primary language subtag that the document or its headers declare, or '' if they declare none. */
  language: string;
  /** This is the date from the document, or else Last-Modified, in epoch milliseconds. It is never the fetch time. */
  date?: number;
  links: Link[];
  images: Image[];
  noarchive: boolean;
  nosnippet: boolean;
}

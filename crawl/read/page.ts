import type { PageType } from './formats.js';

export interface Link {
  /** The URL is absolute and normalised. */
  url: string;
  text: string;
  /** It is false under `nofollow`, `ugc` or `sponsored`. Such a link passes no rank and no anchor text. */
  endorsed: boolean;
}

export interface Image {
  url: string;
  alt: string;
  caption: string;
}

/** The content of a document, in the same shape whatever its format was. */
export interface Page {
  url: string;
  type: PageType;
  title: string;
  description: string;
  /** These are the headings and `<dt>` terms, which `text` contains too. */
  headings: string[];
  /** The visible text, one block to a line. */
  text: string;
  /** The primary language subtag that the document or its headers declare, or '' if they declare none. */
  language: string;
  /** The date that the document or else Last-Modified states, in epoch milliseconds. It is never the fetch time. */
  date?: number;
  links: Link[];
  images: Image[];
  noarchive: boolean;
  nosnippet: boolean;
}

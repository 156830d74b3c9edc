import type { BlockSpan, TextRange } from './blocks.js';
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
  /** This is the page's content, without its furniture. */
  text: string;
  /** These are the blocks of `text`, in order. A page without them is one paragraph. */
  blocks?: BlockSpan[];
  /** The page forbids snippets to quote these ranges of `text`. */
  unquotable?: TextRange[];
  /** This is the text of the page's comments and furniture, which can be found but is never shown. */
  rest?: string;
  /** This is the `EXTRACTOR_VERSION` that read the page. It is absent if version 0 did, or if the text was imported. */
  extractor?: number;
  /** This is the primary language subtag that the document or its headers declare, or '' if they declare none. */
  language: string;
  /** This is `published`, or else `modified`, or else Last-Modified. It is never the time of the fetch, or later. */
  date?: number;
  /** These are the dates that the document itself states, in epoch milliseconds. */
  published?: number;
  modified?: number;
  links: Link[];
  images: Image[];
  noarchive: boolean;
  nosnippet: boolean;
  /** A snippet may have at most this many characters. It is absent if the page sets no limit. */
  maxSnippet?: number;
}

export interface Link {
  /** Absolute and normalised. */
  url: string;
  text: string;
  /** False under `nofollow`, `ugc` or `sponsored`: such a link passes no rank and no anchor text. */
  endorsed: boolean;
}

export interface Image {
  url: string;
  alt: string;
  caption: string;
}

export type PageType = 'html' | 'txt' | 'md' | 'pdf';

/** What a document says, free of its format. */
export interface Page {
  url: string;
  type: PageType;
  title: string;
  description: string;
  /** Headings and `<dt>` terms. They stand in `text` too. */
  headings: string[];
  /** The visible text, one block to a line. */
  text: string;
  /** The primary subtag that the document or its headers declare, or ''. */
  language: string;
  /** Epoch milliseconds, from the document or else Last-Modified; never the time of the fetch. */
  date?: number;
  links: Link[];
  images: Image[];
  noarchive: boolean;
  nosnippet: boolean;
}

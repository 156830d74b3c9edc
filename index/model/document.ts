/** `rest` holds a page's comments and furniture. The anchors must stay last, since they are summed last. */
export const FIELDS = ['title', 'headings', 'url', 'body', 'rest', 'anchors'] as const;
export type Field = (typeof FIELDS)[number];
/** Arrays that have a value for each field are indexed by these numbers. */
export const [TITLE, HEADINGS, URL_PATH, BODY, REST, ANCHORS] = FIELDS.keys();
export const FIELD_COUNT: number = FIELDS.length;

export const DAY_MS = 86_400_000;
/** Dates are stored as days since 1970. One outside 1970 to 2149 counts as the nearest day within. */
export const LAST_DAY = 0xffff;

/** A block is a heading, a paragraph or the like, as a range of the text. */
export interface DocumentBlock {
  kind: 'paragraph' | 'heading' | 'term' | 'item' | 'row' | 'quotation' | 'code' | 'page';
  start: number;
  end: number;
  /** This is a heading's level, or the number of a page. */
  level?: number;
  anchor?: string;
}

/** A document is a page in the form that the analyser takes as input. */
export interface Document {
  url: string;
  title: string;
  description: string;
  headings: string[];
  text: string;
  blocks?: DocumentBlock[];
  /** This is the text of the page's comments and furniture. */
  rest?: string;
  /** The language is detected once, at publishing, so every replica stems alike. It is '' if unknown. */
  language: string;
  /** The `filetype:` operator matches this value, such as `html` or `pdf`. */
  type: string;
  /** This is the page's date, in milliseconds since 1970. */
  date?: number;
  images: { url: string; alt: string; caption: string }[];
}

/** An anchor is one text of the links to a page, with the number of times that it counts. */
export interface Anchor {
  text: string;
  count: number;
}

/** Terms and their counts lie in parallel arrays, so that there is no object for each posting. */
export interface TermCounts {
  /** These are the distinct stems and filter terms (such as `site:example.org`). A filter term's counts are all 0. */
  terms: string[];
  /** `counts[t * FIELD_COUNT + f]` is how often term `t` occurs in field `f`. */
  counts: Uint32Array;
  /** This holds the length of each field, in words. */
  lengths: number[];
}

/** Says where a page's sections lie among the positions of its body. The arrays are parallel, and the first start is 0. */
export interface SectionTable {
  starts: number[];
  /** A section's own heading has the positions from its start to just before this one. */
  headingEnds: number[];
  /** A section stands under the last one before it that has a heading and a lower depth. 0 means that it has no heading. */
  depths: number[];
}

/** A summary holds the facts about a page that reranking needs, so that reranking never reads the page itself. */
export interface PageSummary {
  url: string;
  /** This is a 16-bit hash of the title, which the versions of one document share. */
  titleKey: number;
  /** This is a MinHash of the text's shingles, which `resemblance` compares. */
  sketch: Uint8Array;
  /** These are distinct, ascending hashes of the most frequent terms, less stop words. */
  keyTerms: Uint16Array;
  /** Each key term's count is rounded to a power of two, up to 128. */
  keyCounts: Uint8Array;
  /** This is the number of the title's words that come before the name of the site. */
  ownTitleWords: number;
  isHtml: boolean;
  /** This is an ascending sample of the hashes of the text's shingles, which `isContainedIn` compares. */
  shingles: Uint16Array;
  sections: SectionTable;
}

/** Maps word positions to byte offsets in a page's text, so that a snippet need not read the whole text. */
export interface TextOffsets {
  /** These are the UTF-8 offsets of positions 128, 256, 384 and so on. */
  offsets: number[];
  /** This is the number of positions in the text. Later body positions belong to the description and the images. */
  words: number;
}

/** Holds the analysis of all of a page's fields but its anchors. It is plain data, so a worker thread can send it. */
export interface AnalysedPage extends TermCounts {
  /** This is the number of the stemmer that made the terms, from 0 to 31. */
  stemmer: number;
  /** This is the page's date in days since 1970, or 0 if it has none. */
  day: number;
  /**
   * For each term in turn, this holds its ascending positions in the title, the URL, the body and the rest. Each field
   * counts from 0. Headings are also part of the body, so they need no positions of their own.
   */
  positions: Uint32Array;
  /**
   * These are the distinct folded, unstemmed words of title and body, and then the entries by which compounds are found
   * from their ends. `wordTerms` has each one's index in `terms`.
   */
  words: string[];
  wordTerms: Uint32Array;
  summary: PageSummary;
  textOffsets: TextOffsets;
}

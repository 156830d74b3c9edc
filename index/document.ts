export const FIELDS = ['title', 'headings', 'url', 'body', 'anchors'] as const;
export type Field = (typeof FIELDS)[number];

/** What the analyser reads. */
export interface Document {
  url: string;
  title: string;
  description: string;
  headings: string[];
  text: string;
  /** As `detectLanguage` gave it when the page was published, so every replica stems alike. '' if unknown. */
  language: string;
  /** What `filetype:` matches: `html`, `pdf`, `txt` or `md`. */
  type: string;
  /** Epoch milliseconds. */
  date?: number;
  images: { url: string; alt: string; caption: string }[];
}

/** One wording of the links to a page, and how many times it counts. */
export interface Anchor {
  text: string;
  count: number;
}

/** Terms and their counts, in parallel arrays so that there is no object for each posting. */
export interface TermCounts {
  /** Distinct stems, and filter terms (`site:` and the like), which no word can spell and whose counts are all 0. */
  terms: string[];
  /** `counts[t * FIELDS.length + f]` is how often term `t` stands in field `f`. */
  counts: Uint32Array;
  /** The length of each field, in words. */
  lengths: number[];
}

/** What the second stage needs of a page, so that it never reads the page itself. */
export interface Summary {
  url: string;
  title: string;
  /** A MinHash of the text's shingles, for `resemblance`. */
  sketch: Uint8Array;
  /** The most frequent terms that are not stop words: their `spread` hashes and, in parallel, counts up to 255. */
  keyTerms: Uint32Array;
  keyCounts: Uint8Array;
}

/** Where in a page's text its positions lie, so that a snippet need not read all of it. */
export interface Landmarks {
  /** The UTF-8 offset of every 128th position but the first. */
  offsets: number[];
  /** The positions that the text takes. Later ones of the body are its description's and pictures'. */
  words: number;
}

/** A page's own fields, analysed. Plain data, so that it can cross from a worker thread. */
export interface AnalysedPage extends TermCounts {
  /** Which stemmer made the terms, 0 to 31. */
  stemmer: number;
  /** Days since the epoch, or 0 for a page with no date. */
  day: number;
  /**
   * For each term in turn, its ascending positions in the title, then the URL, then the body: as many as its counts
   * there. Each field starts at 0. Headings stand in the body too, so they need none.
   */
  positions: Uint32Array;
  /** The distinct folded but unstemmed words of title and body, and the index in `terms` of each one's stem. */
  words: string[];
  wordTerms: Uint32Array;
  summary: Summary;
  landmarks: Landmarks;
}

import type { PlanName, Signal } from '../../../index/mod.js';

export const MATCHES = ['auto', 'all', 'any'] as const;
export const VIEWS = ['pages', 'images', 'authorities', 'hubs'] as const;
export const FAULTS = ['forged', 'inflated', 'omitted'] as const;
/** The list of results ends here. */
export const MAX_RESULTS = 1000;
export const MAX_LIMIT = 100;

export interface SearchRequest {
  query: string;
  limit?: number;
  offset?: number;
  match?: (typeof MATCHES)[number];
  view?: (typeof VIEWS)[number];
  plan?: PlanName;
  explain?: boolean;
  /** Checks the answer against the signed records and second replicas. */
  verify?: boolean;
  /** Asks no peer. */
  local?: boolean;
  /** Whether the asker may see this node's private pages. */
  private?: boolean;
  /** For benchmarks: the second stage's signals to use, if not all. */
  signals?: ReadonlySet<Signal>;
}

export interface WordScore {
  word: string;
  score: number;
  /** The word's count in each field that has it, and that field's share of its score. */
  fields: Record<string, { count: number; score: number }>;
}

export interface SearchResult {
  url: string;
  title: string;
  /** Plain text. */
  snippet: string;
  /** Start and end of each query word in the snippet, in UTF-16 units. */
  highlights: [number, number][];
  score: number;
  /** In the images view: the picture's URL. The other fields are its page's, and the snippet is its caption. */
  image?: string;
  /** ISO 8601, if the page has a date. */
  date?: string;
  private?: true;
  /** The score is the sum of its words' scores and its adjustments. */
  explain?: { words: WordScore[]; adjustments: { name: string; score: number }[] };
}

export type Fault = (typeof FAULTS)[number];

export interface Verification {
  /** The signed records that were fetched and rescored. */
  records: number;
  /** The members' answers that the ranking rests on, and for how many of them a second replica was to be had. */
  answers: number;
  compared: number;
  /** Peers that were proved to lie, each with a page that shows it. Nothing of theirs is in the results. */
  caught: { peer: string; fault: Fault; url?: string }[];
  /** Pages on which answers and records differ with no proof of a lie, as they do while a write is on its way. */
  disputed: { peers: string[]; url?: string }[];
}

export interface SearchAnswer {
  query: string;
  total: number;
  totalIsExact: boolean;
  /** Whether pages with only some of the words follow those with all. */
  relaxed: boolean;
  /** Did you mean. */
  suggestion?: string;
  results: SearchResult[];
  /** Partitions. */
  coverage: { answered: number; of: number };
  reindexing?: { done: number; total: number };
  cost: { plan: PlanName; rounds: number; peers: number; bytes: number; ms: number };
  verification?: Verification;
  explain?: {
    query: string;
    /** Of the peers asked. */
    peersAnswered: number;
    /** The plan's own rounds. */
    steps: string[];
    /** What each part of the search cost. */
    phases: { name: string; rounds: number; peers: number; bytes: number }[];
  };
}

/** The stored copy of a page. */
export interface PageCopy {
  url: string;
  title: string;
  /** Plain text. */
  text: string;
  /** ISO 8601. */
  date?: string;
  language?: string;
  private?: true;
}

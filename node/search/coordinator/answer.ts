import type { BlockSpan } from '../../../crawl/mod.js';
import type { Alternative, PlanName, RankingSignal, SynonymSet } from '../../../index/mod.js';
import type { Staleness } from '../../membership/isolation.js';
import type { PageSection } from './outline.js';

export const MATCHES = ['auto', 'all', 'any'] as const;
export const VIEWS = ['pages', 'topics', 'images', 'authorities', 'hubs'] as const;
export const FAULTS = ['forged', 'inflated', 'omitted'] as const;
export const SOURCE_STATES = ['answered', 'slow', 'failed', 'skipped'] as const;
/** No query gives more results than this, over all its pages. */
export const MAX_RESULTS = 1000;
export const MAX_LIMIT = 100;

export interface SearchRequest {
  query: string;
  limit?: number;
  offset?: number;
  match?: (typeof MATCHES)[number];
  view?: (typeof VIEWS)[number];
  /** Narrows the topics view to the topic with this id. */
  topic?: number;
  plan?: PlanName;
  explain?: boolean;
  /** Checks the answer against the signed records and second replicas. */
  verify?: boolean;
  /** Searches only the pages on this node, and asks no peer. */
  local?: boolean;
  /** With `false`, the search goes by words alone although the node has a model. */
  meaning?: boolean;
  /** With `false`, an installed cross-encoder is left out. */
  rerank?: boolean;
  /** Also sends the query to the node's sources, and fuses their lists with the swarm's. */
  sources?: boolean;
  /** The answer waits this many milliseconds at most for the sources. */
  wait?: number;
  /** Uses what the sources gave for the same query a moment ago, and does not ask them again. */
  continues?: boolean;
  /** Includes this node's private pages. */
  private?: boolean;
  /** Keeps to the pages that have this origin and lie under this path, whatever the query says. */
  site?: URL;
  /** The query's last word may be unfinished, and also stands for the words of `site` that start with it. */
  typing?: boolean;
  /** Asks for the snippets of up to this many sections of each page. */
  sections?: number;
  /** When this fires, the search leaves the queue, or ends at its next step. */
  signal?: AbortSignal;
  /** Replaces the table of ranking signals, for benchmarks. */
  signals?: readonly RankingSignal[];
}

export interface WordScore {
  word: string;
  score: number;
  /** Each field that has the word gives its count there and its share of the word's score. */
  fields: Record<string, { count: number; score: number }>;
}

/** This is the part of a page that a result's snippet is from. */
export interface ResultSection {
  /** MCP's `read_page` takes this name. */
  id: string;
  /** This is the section's heading, or else names its page. */
  title: string;
  /** This is the page's URL, with the fragment that leads to the section if there is one. */
  url: string;
  /** This is the number of the page, slide or sheet, in a document that has them. */
  page?: number;
}

export interface SearchResult {
  url: string;
  title: string;
  /** This is plain text, not HTML. It is one line, unless it has code. */
  snippet: string;
  /** Each pair is the start and end of a query word in the snippet, in UTF-16 units. */
  highlights: [number, number][];
  /** Each pair is the start and end of code in the snippet. Code has lines of its own. */
  code?: [number, number][];
  section?: ResultSection;
  /** These are the page's further sections that answer, if `sections` asked for them. */
  further?: ResultPassage[];
  /** These are the page's other forms that match, such as its source or a manual that contains it. */
  forms?: string[];
  score: number;
  /** The images view puts the picture's URL here and its caption in `snippet`. The rest describes its page. */
  image?: string;
  /** The page's date, if it has one, is given in ISO 8601. */
  date?: string;
  private?: true;
  /** These words of the query, as they were typed, are not in the page. Framing words are never among them. */
  lacks?: string[];
  /** In a search with sources, this gives the page's rank in each list that has it. */
  from?: { source: string; rank: number }[];
  /** The topics view gives the id of the page's topic here. */
  topic?: number;
  /** The operator's earlier clicks have raised this result. */
  chosen?: true;
  /** The score is the sum of its words' scores and its adjustments. A `reason` is in words for people. */
  explain?: { words: WordScore[]; adjustments: { name: string; score: number; reason?: string }[] };
}

export type ResultPassage = Pick<SearchResult, 'snippet' | 'highlights' | 'code' | 'section'>;

export type Fault = (typeof FAULTS)[number];

export interface Verification {
  /** Counts the signed records that were fetched and rescored. */
  records: number;
  /** `answers` counts the answers behind the ranking, and `compared` those that a second replica also gave. */
  answers: number;
  compared: number;
  /** These peers were proved to lie, each about the page named. Nothing of theirs is in the results. */
  caught: { peer: string; fault: Fault; url?: string }[];
  /** Answers and records differ on these pages with no proof of a lie, as they do while a write spreads. */
  disputed: { peers: string[]; url?: string }[];
}

export interface MeaningUse {
  used: boolean;
  /** This counts the searched pages that have vectors. */
  embedded?: { done: number; total: number };
  /** This tells a user why meaning played no part, or only a partial one. */
  notice?: string;
}

/** Says how the parts of a query were read that can be read in two ways. */
export interface QueryReading {
  /** Pages with these were left out. Each comes with the query that searches for it instead. */
  excluded?: Alternative[];
  /** These minus words were searched for, since pages write them as flags. Each comes with the query that excludes it. */
  flags?: Alternative[];
  /** The query's quotes were taken for those of pasted text, so a result need not have what they hold. */
  unquoted?: true;
  synonyms?: AddedSynonyms[];
}

/** Lists what was also searched for in place of a word of the query, or of several in a row. */
export interface AddedSynonyms {
  word: string;
  from: SynonymSet['from'];
  added: string[];
}

/** A group of the best results. Topics are numbered from 1, in the order of their best pages. */
export interface ResultTopic {
  id: number;
  /** This is a phrase from the pages, so it is untrusted text. */
  name: string;
  /** `urls` lists all its pages, best first, and `titles` has the titles of the first few. */
  urls: string[];
  titles: string[];
}

/** Says what came of asking one source. */
export interface SourceReport {
  name: string;
  state: (typeof SOURCE_STATES)[number];
  results: number;
  ms?: number;
  /** A source that has not answered has the cause here. It may quote the source, so it is untrusted text. */
  reason?: string;
  /** The source does not know these operators of the query, so its results may not obey them. */
  ignored?: string[];
}

export interface SearchAnswer extends QueryReading {
  query: string;
  total: number;
  totalIsExact: boolean;
  /** This is true if one of `results` lacks a word of the query. */
  relaxed: boolean;
  /** This is the query with its spelling corrected, if it seems misspelt. */
  suggestion?: string;
  results: SearchResult[];
  /** Counts the partitions that answered. The results are partial unless all did. */
  coverage: { answered: number; of: number };
  /** It is present while this node is cut off from its swarm, whatever the coverage. */
  stale?: Staleness;
  /** While this node rebuilds its index from its stored pages, this gives its progress in pages. */
  reindexing?: { done: number; total: number };
  /** It is absent if meaning does not apply to the query, or neither this node nor its swarm has ever used a model. */
  meaning?: MeaningUse;
  /** This names the cross-encoder, if one has reordered the best results. Other nodes may then order them differently. */
  rerankedBy?: string;
  cost: { plan: PlanName; rounds: number; peers: number; bytes: number; ms: number };
  verification?: Verification;
  sources?: SourceReport[];
  topics?: ResultTopic[];
  explain?: {
    query: string;
    /** Counts the peers that were asked and answered. */
    peersAnswered: number;
    /** Counts the pages that the words match, before any is left out or added. It is an estimate if `total` is. */
    matches: number;
    /** Each step describes one round of the query plan. */
    steps: string[];
    phases: { name: string; rounds: number; peers: number; bytes: number }[];
  };
}

export interface PageCopy {
  url: string;
  title: string;
  /** This is plain text, not HTML. */
  text: string;
  /** These divide the text. A page without them is one paragraph, and has no sections. */
  blocks?: BlockSpan[];
  sections?: PageSection[];
  /** The dates are given in ISO 8601. `published` and `modified` are those that the page itself states. */
  date?: string;
  published?: string;
  modified?: string;
  language?: string;
  private?: true;
}

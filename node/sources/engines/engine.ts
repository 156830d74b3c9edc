export const ENGINE_KINDS = ['rookery', 'searxng', 'mediawiki', 'yacy', 'opensearch'] as const;
export type EngineKind = (typeof ENGINE_KINDS)[number];

/** Each list that is fused has at most this many results. */
export const LIST_DEPTH = 50;
/** An engine is tried with this query when it is added. */
export const TRIAL_QUERY = 'search';
export const QUERY_MARK = '{searchTerms}';

/** Says how one instance of an engine is asked. */
export interface SearchEndpoint {
  /** This is the URL of a search, with `QUERY_MARK` in place of the query. */
  template: string;
  /** This is what the instance calls itself. It is untrusted text. */
  title?: string;
  /** A wiki answers with titles. This is the URL of a page, with `$1` in place of its title. */
  articleUrl?: string;
}

/** A result as an engine gave it. Title and snippet are plain text, and nothing is checked yet. */
export interface EngineResult {
  url: string;
  title: string;
  snippet: string;
  date?: string;
}

/** `url` is where the text came from, after any redirects. */
export interface FetchedText {
  url: string;
  text: string;
}

/** Holds what is known of an address that the operator typed. */
export interface ProbedSite {
  /** This is the document at the address. It is empty if the server refused it. */
  page: FetchedText;
  /** The engine may be installed in one of these folders. Each URL ends in a slash. */
  folders: string[];
  /** Resolves with undefined if the URL gives no document. */
  tryFetch(url: string): Promise<FetchedText | undefined>;
}

export interface Engine {
  /** These are the operators of a query, such as `site`, that the engine reads as rookery does. */
  operators: readonly string[] | 'all';
  /** Returns the ways to ask the site, best first, or none if it runs another engine. */
  detect(site: ProbedSite): Promise<SearchEndpoint[]>;
  /** Throws `SourceFailure` if the text is no list of results. */
  read(answer: FetchedText, endpoint: SearchEndpoint): EngineResult[];
  /** This tells the operator what to do if the engine refuses a search with status 403. */
  whenForbidden?: string;
}

/** Says why a source gave no results. The message is a clause for users, such as "it answered with status 500". */
export class SourceFailure extends Error {
  constructor(
    message: string,
    readonly status?: number,
  ) {
    super(message);
  }
}

export interface FetchRequest {
  url: string;
  /** Conditional and cookie headers, beside those that the fetcher always sends. */
  headers?: Record<string, string>;
  /** The most decoded bytes to read; the default is the limit for the response's type. */
  maxBytes?: number;
  /** Keep the first `maxBytes` of a longer body instead of failing, as robots.txt needs. */
  truncate?: boolean;
  /** The URL was named as a sitemap, feed or robots.txt, so its body is read whatever its type. */
  anyType?: boolean;
  /**
   * On whose word the URL is fetched, which the address guard goes by.
   * - `typed`: an origin that this node's operator typed. It may have any address.
   * - `own`: found by the operator's own job. Public addresses and `--allow-net`.
   * - `peer`: another member's job. As `own`, but only ports 80 and 443 outside `--allow-net`.
   */
  trust: 'typed' | 'own' | 'peer';
  signal?: AbortSignal;
}

export type FetchOutcome =
  | {
      kind: 'response';
      status: number;
      /** Lower-case names; repeated headers are joined by newlines. */
      headers: Record<string, string>;
      /** Empty unless the status is 2xx. */
      body: Uint8Array;
      /** Where a redirect points: absolute, not yet normalised. */
      location?: string;
      /** Fetched with credentials, or from a non-public address outside `--allow-net`: it must stay on this node. */
      private: boolean;
    }
  /** The address guard said no, and nothing was sent. */
  | { kind: 'refused'; reason: string }
  /** Too large, or of a type that is not read. Trying again would not help. */
  | { kind: 'skipped'; reason: string }
  /** DNS, connection, TLS, a time limit or a cut-off body. It may pass. */
  | { kind: 'failed'; reason: string };

export type Resolution =
  /** `shareable` is false for a non-public address outside `--allow-net`, and for an origin with credentials. */
  { kind: 'address'; address: string; shareable: boolean } | { kind: 'failed'; reason: string };

/** One request, with no redirect followed. Neither method rejects. */
export interface Fetcher {
  fetch(request: FetchRequest): Promise<FetchOutcome>;
  /** The address that a fetch of this URL would connect to, from the same DNS cache. */
  resolve(url: string): Promise<Resolution>;
  close(): Promise<void>;
}

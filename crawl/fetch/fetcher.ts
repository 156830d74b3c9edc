export interface FetchRequest {
  url: string;
  /** These are sent beside the fetcher's default headers, or in their place. Names are in lower case. */
  headers?: Record<string, string>;
  /** The most decoded bytes to read; the default is the limit for the response's type. */
  maxBytes?: number;
  /** If set, a longer body is cut at `maxBytes` and not skipped. robots.txt needs this. */
  truncate?: boolean;
  /** The URL was named as a sitemap, feed or robots.txt, so its body is read whatever its type. */
  anyType?: boolean;
  /**
   * Who asked for the URL, which decides the addresses that the address guard allows.
   * - `typed`: an origin that this node's operator typed. It may have any address.
   * - `own`: the operator's own job found it. It may have a public address or one in `--allow-net`.
   * - `peer`: another member's job found it. Outside `--allow-net`, it is also limited to ports 80 and 443.
   */
  trust: 'typed' | 'own' | 'peer';
  /** This Authorization header replaces the one that the fetcher has for the origin. */
  authorization?: string;
  signal?: AbortSignal;
}

export type FetchOutcome =
  | {
      kind: 'response';
      status: number;
      /** Names are in lower case, and repeated headers are joined by newlines. */
      headers: Record<string, string>;
      /** The body is empty unless the status is 2xx. */
      body: Uint8Array;
      /** This is the start of the body that came with a status of 400 or more, if it could be decoded. */
      errorBody?: Uint8Array;
      /** The target of a redirect, which is absolute but not yet normalised. */
      location?: string;
      /** The response needed credentials or came from an internal address, so it must stay on this node. */
      private: boolean;
    }
  /** The address guard refused the request, and nothing was sent. */
  | { kind: 'refused'; reason: string }
  /** The body is too large, or of a type that is not read. A retry would not help. */
  | { kind: 'skipped'; reason: string }
  /** DNS, the connection or TLS failed, time ran out, or the body was cut off. A retry may succeed. */
  | { kind: 'failed'; reason: string };

export type Resolution =
  /** `shareable` is false for a non-public address outside `--allow-net`, and for an origin with credentials. */
  { kind: 'address'; address: string; shareable: boolean } | { kind: 'failed'; reason: string };

/** Makes single requests, and follows no redirect. Neither `fetch` nor `resolve` ever rejects. */
export interface Fetcher {
  fetch(request: FetchRequest): Promise<FetchOutcome>;
  /** Returns the address that a fetch of this URL would connect to, from the same DNS cache. */
  resolve(url: string): Promise<Resolution>;
  close(): Promise<void>;
}

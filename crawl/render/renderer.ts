/** A GET request that a page's scripts have made. */
export interface SubresourceRequest {
  url: string;
  kind: 'script' | 'data';
  /** Names are in lower case. Those that only describe the browser or its connection are left out. */
  headers: Record<string, string>;
}

export interface Subresource {
  status: number;
  /** Names are in lower case, and repeated headers are joined by newlines. */
  headers: Record<string, string>;
  body: Uint8Array;
}

export interface RenderRequest {
  url: string;
  /** The page as it was fetched. The browser is handed this, so the page is not fetched twice. */
  html: string;
  xhtml: boolean;
  /** The Set-Cookie lines that the page starts with. */
  cookies: string[];
  /**
   * Answers one request, or resolves with undefined to have it fail. It is the page's only way to the network. Its
   * signal fires when the page is closed.
   */
  load: (request: SubresourceRequest, signal: AbortSignal) => Promise<Subresource | undefined>;
  signal: AbortSignal;
}

export type RenderOutcome =
  /** `unsent` names the first request for data that was not sent because of its method. */
  | { kind: 'document'; html: string; unsent?: string }
  /** A script sent the browser to another address. */
  | { kind: 'redirect'; to: string }
  /** `retry` is false if the page itself passed a limit. */
  | { kind: 'failed'; reason: string; retry: boolean };

/** Runs pages' scripts. No method rejects. */
export interface Renderer {
  /** Resolves with the reason why no page can be rendered, and what to do about it, if there is one. */
  fault(): Promise<string | undefined>;
  render(request: RenderRequest): Promise<RenderOutcome>;
  close(): Promise<void>;
}

/** The limits of one page. */
export interface RenderLimits {
  /** The longest that scripts may run without a break. */
  busyMs: number;
  /** The whole time, including the waits of politeness. */
  totalMs: number;
  /** A page that keeps changing, or stays empty, is read after it has spent this long with no request under way. */
  settleMs: number;
  memoryBytes: number;
  requests: number;
  /** The sum of its requests and their responses. */
  bytes: number;
}

export const RENDER_LIMITS: RenderLimits = {
  busyMs: 15_000,
  totalMs: 180_000,
  settleMs: 6000,
  memoryBytes: 1024 * 1024 ** 2,
  requests: 200,
  bytes: 50 * 1024 ** 2,
};

import { parseHttpUrl } from '../url/url.js';
import type { RenderLimits, RenderOutcome, RenderRequest, Subresource, SubresourceRequest } from './renderer.js';

/** A request that the browser holds back, as the DevTools protocol's `Fetch.requestPaused` describes it. */
export interface PausedRequest {
  resourceType: string;
  request: { url: string; method: string; headers: Record<string, string>; postDataEntries?: { bytes?: string }[] };
}

/** The sandbox forbids popups, downloads, forms and dialogs. Frames are crawled as links, so none is loaded. */
const POLICY = [
  'sandbox allow-scripts allow-same-origin',
  'connect-src http: https: data: blob:',
  "frame-src 'none'",
  "object-src 'none'",
].join('; ');
/** A worker's script has the type `Other`. */
const KINDS: Partial<Record<string, SubresourceRequest['kind']>> = {
  Script: 'script',
  Other: 'script',
  XHR: 'data',
  Fetch: 'data',
};
const UNSENT_HEADERS =
  /^(?:sec-|proxy-|if-|x-(?:http-)?method|(?:user-agent|referer|host|connection|range|content-length|accept-encoding|accept-language|priority|cache-control|pragma)$)/;
/** The body arrives decoded and whole. The other headers would make the browser connect to something. */
const UNSHOWN_HEADERS =
  /^(?:content-encoding|content-length|transfer-encoding|alt-svc|nel|report-to|reporting-endpoints)$/;
const NO_BODY = new Uint8Array();
/** A page may ask for this many things in all, counting the images and others that are never fetched. */
const MAX_INTERCEPTED = 10_000;
/** A path that is asked for on more occasions than `MAX_POLLS`, each `POLL_GAP_MS` after the last, is being polled. */
const MAX_POLLS = 8;
const POLL_GAP_MS = 200;

/**
 * Decides the answer to each request of one page, and holds the page to its limits on requests and bytes.
 *
 * Scripts, workers and data that are asked for by GET or HEAD get the response to a GET, and each redirect is judged
 * anew. Any other method fails, since nothing tells a read from a change. A style sheet is empty. Images, fonts, media,
 * prefetches, beacons and event streams get nothing. No Referer is sent.
 */
export class PageInterceptor {
  /** How many requests are being loaded, and how many have been. */
  pending = 0;
  loaded = 0;
  unsent?: string;
  private served = false;
  private intercepted = 0;
  private bytes = 0;
  private readonly polls = new Map<string, { count: number; at: number }>();

  constructor(
    private readonly page: RenderRequest,
    private readonly limits: RenderLimits,
    private readonly closed: AbortSignal,
    private readonly end: (outcome: RenderOutcome) => void,
  ) {}

  /** Resolves with undefined for a request that must fail. */
  async answer({ resourceType, request }: PausedRequest): Promise<Subresource | undefined> {
    const url = parseHttpUrl(request.url);
    if (url === undefined || this.closed.aborted) return undefined;
    if (++this.intercepted > MAX_INTERCEPTED) return this.refuse(`it asked for more than ${MAX_INTERCEPTED} things`);
    const posted = (request.postDataEntries ?? []).reduce((sum, { bytes = '' }) => sum + bytes.length, 0);
    if (!this.fits(request.url.length + posted)) return undefined;
    const headers = Object.fromEntries(Object.entries(request.headers).map(([name, is]) => [name.toLowerCase(), is]));
    const { method } = request;
    if (resourceType === 'Document') return method === 'GET' ? this.navigate(url.href) : undefined;
    if (method === 'OPTIONS' && 'access-control-request-method' in headers) return permitted(204, headers);
    // The reader takes no notice of style sheets, but an app may wait for one to load.
    if (resourceType === 'Stylesheet') return permitted(200, headers, { 'content-type': 'text/css' });
    const kind = KINDS[resourceType];
    const isOptional = 'sec-purpose' in headers || 'service-worker' in headers || headers.accept?.startsWith('image/');
    if (kind === undefined || isOptional) return undefined;
    if (method !== 'GET' && method !== 'HEAD') {
      this.unsent ??= `${method} ${url.origin}${url.pathname}`.slice(0, 200);
      return undefined;
    }
    if (kind === 'data' && this.isPolled(url)) return undefined;
    const sent = Object.entries(headers).filter(([name]) => !UNSENT_HEADERS.test(name));
    return this.load({ url: url.href, kind, headers: Object.fromEntries(sent) });
  }

  /** A page that loads itself again, as a challenge does once it is solved, is left as it is. */
  private navigate(to: string): Subresource | undefined {
    const { url, html, xhtml, cookies } = this.page;
    if (this.served) {
      if (to !== url) this.end({ kind: 'redirect', to });
      return undefined;
    }
    this.served = true;
    const headers = {
      'content-type': `${xhtml ? 'application/xhtml+xml' : 'text/html'}; charset=utf-8`,
      'content-security-policy': POLICY,
      'x-dns-prefetch-control': 'off',
      ...(cookies.length > 0 && { 'set-cookie': cookies.join('\n') }),
    };
    return { status: 200, headers, body: Buffer.from(html) };
  }

  private async load(request: SubresourceRequest): Promise<Subresource | undefined> {
    const { limits } = this;
    if (this.pending + this.loaded >= limits.requests)
      return this.refuse(`it made more than ${limits.requests} requests`);
    this.pending++;
    const answer = await this.page.load(request, this.closed).finally(() => {
      this.pending--;
      this.loaded++;
    });
    if (answer === undefined || !this.fits(answer.body.length)) return undefined;
    const shown = Object.entries(answer.headers).filter(([name]) => !UNSHOWN_HEADERS.test(name));
    return { ...answer, headers: Object.fromEntries(shown) };
  }

  /** What a page tries to send counts too, since it reaches the node even if it goes no further. */
  private fits(bytes: number): boolean {
    const { limits } = this;
    this.bytes += bytes;
    if (this.bytes > limits.bytes) this.refuse(`its requests and responses passed ${limits.bytes / 1024 ** 2} MiB`);
    return this.bytes <= limits.bytes;
  }

  private isPolled({ origin, pathname }: URL): boolean {
    const now = performance.now();
    const poll = this.polls.get(origin + pathname) ?? { count: 1, at: now };
    if (now - poll.at >= POLL_GAP_MS) Object.assign(poll, { count: poll.count + 1, at: now });
    this.polls.set(origin + pathname, poll);
    return poll.count > MAX_POLLS;
  }

  private refuse(reason: string): undefined {
    this.end({ kind: 'failed', reason, retry: false });
    return undefined;
  }
}

/** Makes an empty answer that CORS accepts. After a preflight, the real response must still allow the page's origin. */
function permitted(status: number, asked: Record<string, string>, headers: Record<string, string> = {}): Subresource {
  const cors = {
    'access-control-allow-origin': asked.origin ?? '*',
    'access-control-allow-credentials': 'true',
    'access-control-allow-headers': asked['access-control-request-headers'] ?? '*',
  };
  return { status, headers: { ...cors, ...headers }, body: NO_BODY };
}

import {
  decodeBody,
  type Fetcher,
  hasCredentials,
  hostOf,
  normaliseUrl,
  originOf,
  parseDate,
} from '../../crawl/mod.js';
import type { World } from '../runtime/world.js';
import {
  type EngineKind,
  type EngineResult,
  type FetchedText,
  QUERY_MARK,
  type SearchEndpoint,
  SourceFailure,
} from './engines/engine.js';
import { ENGINES } from './engines/table.js';

export const SOURCE_TIMEOUT_MS = 10_000;
const MAX_BYTES = 2 * 1024 * 1024;
const MAX_REDIRECTS = 3;
const [MAX_TITLE, MAX_SNIPPET] = [200, 300];
const ACCEPT =
  'application/json, application/rss+xml, application/atom+xml, application/xml, text/html;q=0.9, */*;q=0.5';
/** Matches white space, control characters, and those that would reorder the text around them. */
const BLANK = /[\s\p{Cc}\u202a-\u202e\u2066-\u2069]+/gu;

/** Says what the operator typed. Only that origin may have any address, and only it gets the password. */
export interface SourceAccess {
  url: string;
  authorization?: string;
}

/** Makes the requests to one source, each behind the address guard and within limits of time and size. */
export class SourceClient {
  constructor(
    private readonly world: Pick<World, 'clock' | 'fetcher'>,
    private readonly access: SourceAccess,
  ) {}

  /** Returns the source's results for a query, checked and cut to size. It throws `SourceFailure`. */
  async search(kind: EngineKind, endpoint: SearchEndpoint, query: string): Promise<EngineResult[]> {
    const url = endpoint.template.replaceAll(QUERY_MARK, () => encodeURIComponent(query.toWellFormed()));
    const answer = await this.fetch(url, 'same host');
    return ENGINES[kind].read(answer, endpoint).flatMap((result) => checked(result) ?? []);
  }

  /** A URL with a user's query in it is followed only on its own host, so that no third party gets the query. */
  async fetch(first: string, redirects: 'same host' | 'anywhere'): Promise<FetchedText> {
    const timeout = new AbortController();
    const cancel = this.world.clock.after(SOURCE_TIMEOUT_MS, () => timeout.abort());
    try {
      for (let [url, hops] = [first, 0]; hops <= MAX_REDIRECTS; hops++) {
        const outcome = await this.request(url, timeout.signal);
        if (timeout.signal.aborted)
          throw new SourceFailure(`it gave no whole answer in ${SOURCE_TIMEOUT_MS / 1000} seconds`);
        if (outcome.kind !== 'response') throw new SourceFailure(outcome.reason);
        const { status, location, body, headers } = outcome;
        if (status < 300) {
          const type = headers['content-type'] ?? '';
          return { url, text: decodeBody(body, type.includes('json') ? 'text' : 'markup', type) };
        }
        if (location === undefined) throw new SourceFailure(`it answered with status ${status}`, status);
        if (redirects === 'same host' && hostOf(location) !== hostOf(url)) {
          throw new SourceFailure(`it redirects the query to another host, ${hostOf(location)}`);
        }
        url = location;
      }
      throw new SourceFailure(`it redirects more than ${MAX_REDIRECTS} times`);
    } finally {
      cancel();
    }
  }

  private async request(url: string, signal: AbortSignal): ReturnType<Fetcher['fetch']> {
    const { fetcher } = this.world;
    const request = { url, signal, anyType: true, maxBytes: MAX_BYTES, headers: { accept: ACCEPT } };
    const typed = originOf(this.access.url);
    if ([typed, typed.replace(/^http:/, 'https:')].includes(originOf(url))) {
      return fetcher.fetch({ ...request, trust: 'typed', authorization: this.access.authorization });
    }
    // The source chose this origin, so it must not be one for which the operator has given the crawler a password.
    const resolution = await fetcher.resolve(url);
    if (resolution.kind === 'failed') return resolution;
    if (resolution.shareable) return fetcher.fetch({ ...request, trust: 'own' });
    return { kind: 'refused', reason: `it leads to ${hostOf(url)}, which is not public, or needs a password` };
  }
}

/** Makes one line of at most `length` characters out of untrusted text. */
export function oneLine(text: string, length: number): string {
  const line = text
    .slice(0, 8 * length)
    .replace(BLANK, ' ')
    .trim();
  return (line.length > length ? `${line.slice(0, length - 1).replace(/ \S{0,20}$/, '')}…` : line).toWellFormed();
}

function checked(result: EngineResult): EngineResult | undefined {
  const url = normaliseUrl(result.url);
  if (url === undefined || hasCredentials(url)) return undefined;
  const date = parseDate(result.date);
  return {
    url,
    title: oneLine(result.title, MAX_TITLE),
    snippet: oneLine(result.snippet, MAX_SNIPPET),
    ...(date !== undefined && { date: new Date(date).toISOString() }),
  };
}

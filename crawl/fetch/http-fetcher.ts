import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { parseHttpUrl } from '../url/url.js';
import { AddressGuard, refusal } from './address-guard.js';
import type { Connections } from './connections.js';
import { type Destination, DnsCache, type DnsLookup, systemLookup } from './dns-cache.js';
import { HttpExchange, NO_TUNNEL } from './exchange.js';
import type { Fetcher, FetchOutcome, FetchRequest, Resolution } from './fetcher.js';
import { basicAuthorization, defaultHeaders, portOf } from './request-headers.js';

export interface FetcherOptions {
  version: string;
  /** The non-public CIDR ranges whose pages may be fetched and published. */
  allowNet: string[];
  /** A URL or mail address at which a webmaster reaches the operator. */
  contact?: string;
  /** The URL of an HTTP proxy, with a user name and password if it wants them. */
  proxy?: string;
  /** These PEM certificates are trusted beside the built-in ones. */
  ca?: string;
  /** Maps an origin to the value of its Authorization header. */
  credentials?: Record<string, string>;
  /** The time limit covers a whole fetch, from the DNS lookup to the last byte. */
  timeoutMs?: number;
  lookup?: DnsLookup;
}

const DEFAULT_TIMEOUT_MS = 30_000;
const NOT_HTTP = { kind: 'failed', reason: 'it is not an http or https URL' } as const;
const CANCELLED = 'the fetch was cancelled';

/** Throws an error with a code if an option is malformed. */
export function createFetcher(options: FetcherOptions): Fetcher {
  return new HttpFetcher(options);
}

/** The state of one fetch, through which a time limit or a cancellation stops it. */
interface FetchAttempt {
  stopped: boolean;
  exchange?: HttpExchange;
}

class HttpFetcher implements Fetcher {
  readonly #dns: DnsCache;
  readonly #headers: Record<string, string>;
  readonly #credentials = new Map<string, string>();
  readonly #timeoutMs: number;
  readonly #proxy?: URL;
  readonly #ca?: string;
  /** Each fetch under way has a function here that cancels it. */
  readonly #running = new Set<() => void>();
  #connections?: Promise<Connections>;
  #closed = false;

  constructor(options: FetcherOptions) {
    this.#timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.#dns = new DnsCache(options.lookup ?? systemLookup, new AddressGuard(options.allowNet), this.#timeoutMs);
    this.#headers = defaultHeaders(options.version, options.contact);
    if (options.proxy !== undefined) {
      this.#proxy = parseHttpUrl(options.proxy) ?? invalid('proxy', 'the proxy must be a URL like http://HOST:PORT');
    }
    if (options.ca !== undefined) this.#ca = checkedCertificates(options.ca);
    for (const [origin, value] of Object.entries(options.credentials ?? {})) {
      const url = parseHttpUrl(origin);
      if (url?.pathname !== '/') invalid('credentials', 'credentials must be given for an origin like https://HOST');
      if (!/^[ -~]+$/.test(value)) invalid('credentials', `the credentials for ${url.origin} must be one ASCII line`);
      this.#credentials.set(url.origin, value);
    }
  }

  fetch(request: FetchRequest): Promise<FetchOutcome> {
    const { signal } = request;
    if (this.#closed || signal?.aborted) return Promise.resolve({ kind: 'failed', reason: CANCELLED });
    return new Promise((resolve) => {
      const attempt: FetchAttempt = { stopped: false };
      const settle = (outcome: FetchOutcome): void => {
        clearTimeout(timer);
        signal?.removeEventListener('abort', cancel);
        this.#running.delete(cancel);
        resolve(outcome);
      };
      const stop = (reason: string): void => {
        attempt.stopped = true;
        if (attempt.exchange === undefined) settle({ kind: 'failed', reason });
        else attempt.exchange.fail(reason);
      };
      const cancel = (): void => stop(CANCELLED);
      const timer = setTimeout(() => stop(`it timed out after ${this.#timeoutMs / 1000} s`), this.#timeoutMs);
      signal?.addEventListener('abort', cancel);
      this.#running.add(cancel);
      this.#send(request, attempt).then(settle, (error: Error) => settle({ kind: 'failed', reason: error.message }));
    });
  }

  async resolve(text: string): Promise<Resolution> {
    const url = parseHttpUrl(text);
    if (url === undefined) return NOT_HTTP;
    const answer = await this.#dns.resolve(url.hostname);
    if (answer.kind === 'failed') return answer;
    const [{ address, zone }] = answer.destinations;
    return { kind: 'address', address, shareable: zone !== 'internal' && this.#authorization(url) === undefined };
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const cancel of this.#running) cancel();
    await (await this.#connections)?.close();
  }

  async #send(request: FetchRequest, attempt: FetchAttempt): Promise<FetchOutcome> {
    const url = parseHttpUrl(request.url);
    if (url === undefined) return NOT_HTTP;
    const authorization = request.authorization ?? this.#authorization(url);
    if (authorization !== undefined && request.trust === 'peer') {
      return { kind: 'refused', reason: "credentials are never used for another member's job" };
    }
    const answer = await this.#dns.resolve(url.hostname);
    if (answer.kind === 'failed') return answer;

    const headers = { ...this.#headers, ...request.headers, ...(authorization === undefined ? {} : { authorization }) };
    let outcome: FetchOutcome | undefined;
    for (const destination of answer.destinations) {
      const reason = refusal(destination, portOf(url), request.trust);
      if (reason !== undefined) {
        outcome ??= { kind: 'refused', reason };
        continue;
      }
      const connections = attempt.stopped ? undefined : await this.#open();
      if (connections === undefined || attempt.stopped) break;
      const exchange = new HttpExchange(request, destination.zone === 'internal' || authorization !== undefined);
      attempt.exchange = exchange;
      if (this.#proxy !== undefined && mayForward(url, destination, request.trust)) {
        connections.forward(url, headers, exchange);
        return exchange.outcome;
      }
      connections
        .clientFor(url, destination.address)
        .dispatch({ method: 'GET', path: url.pathname + url.search, headers }, exchange);
      outcome = await exchange.outcome;
      if (exchange.connected) break;
    }
    // Most proxies tunnel only to port 443. A refusal lets another member fetch the URL.
    if (url.protocol === 'http:' && outcome?.kind === 'failed' && isTunnelForbidden(outcome.reason)) {
      return { kind: 'refused', reason: `${outcome.reason}, and this host's name cannot safely be left to it` };
    }
    return outcome ?? { kind: 'failed', reason: CANCELLED };
  }

  /** undici is slow to load, and a node that only searches never needs it. */
  #open(): Promise<Connections> {
    this.#connections ??= import('./connections.js').then(({ Connections }) => new Connections(this.#proxy, this.#ca));
    return this.#connections;
  }

  #authorization(url: URL): string | undefined {
    return basicAuthorization(url) ?? this.#credentials.get(url.origin);
  }
}

/**
 * Tells whether a proxy may be given the whole URL. It then resolves the name again, and whoever runs the name's DNS can
 * answer with an internal address. So a name that another member chose, or that has such an address, needs a tunnel.
 */
function mayForward(url: URL, { zone, hasInternalTwin }: Destination, trust: FetchRequest['trust']): boolean {
  if (url.protocol !== 'http:') return false;
  if (isIP(url.hostname.replace(/^\[|\]$/g, '')) !== 0) return true;
  return trust !== 'peer' && (zone !== 'public' || !hasInternalTwin);
}

function isTunnelForbidden(reason: string): boolean {
  return reason.startsWith(NO_TUNNEL) && /\(status (?:40[035]|501)\)$/.test(reason);
}

/** TLS would silently ignore text that holds no certificate. */
function checkedCertificates(pem: string): string {
  try {
    new X509Certificate(pem);
    return pem;
  } catch {
    return invalid('ca', 'the CA file holds no PEM certificate');
  }
}

function invalid(option: string, message: string): never {
  throw Object.assign(new Error(message), { code: `invalid-${option}` });
}

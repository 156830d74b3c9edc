import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';

export interface Reply {
  status?: number;
  headers?: Record<string, string | string[]>;
  body?: string | Uint8Array;
}

/** Text is served as HTML. A function that returns nothing has answered through `response` itself. */
export type Route =
  | string
  | Reply
  | ((request: IncomingMessage, response: ServerResponse) => string | Reply | void | Promise<string | Reply | void>);

export interface LoggedRequest {
  /** With its query. */
  path: string;
  headers: IncomingHttpHeaders;
  /** `performance.now()` when the request came, and just before its answer went or when its connection closed. */
  start: number;
  end?: number;
  status?: number;
}

export interface Site {
  origin: string;
  host: string;
  /** By path with its query; `*` answers every other path, which is otherwise a 404. May be changed while serving. */
  routes: Record<string, Route>;
  log: LoggedRequest[];
  url(path: string): string;
  /** How often a path was asked for. */
  hits(path: string): number;
  close(): Promise<void>;
}

/** A real HTTP server on a free loopback port. Each is a host of its own, as a host includes its port. */
export async function startSite(routes: Record<string, Route> = {}, { latencyMs = 0 } = {}): Promise<Site> {
  const log: LoggedRequest[] = [];
  const answer = async (request: IncomingMessage, response: ServerResponse) => {
    const entry: LoggedRequest = { path: request.url ?? '', headers: request.headers, start: performance.now() };
    log.push(entry);
    response.on('close', () => {
      entry.end ??= performance.now();
      entry.status = response.statusCode;
    });
    if (latencyMs > 0) await delay(latencyMs);
    const route = routes[entry.path] ?? routes['*'] ?? { status: 404, body: 'Not found' };
    const result = typeof route === 'function' ? await route(request, response) : route;
    if (result === undefined) return;
    const { status = 200, headers, body = '' } = typeof result === 'string' ? ({ body: result } as Reply) : result;
    entry.end ??= performance.now();
    response.writeHead(status, { 'content-type': 'text/html', ...headers }).end(body);
  };
  const server = createServer((request, response) => void answer(request, response)).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    origin: `http://${host}`,
    host,
    routes,
    log,
    url: (path) => `http://${host}${path}`,
    hits: (path) => log.filter((entry) => entry.path === path).length,
    async close() {
      server.close();
      server.closeAllConnections();
      await once(server, 'close');
    },
  };
}

/** An HTML page whose title and text are `words`, with a link to each of `links`. */
export function html(words: string, ...links: string[]): string {
  return `<!doctype html><title>${words}</title><p>${words}</p>${links.map((to) => `<a href="${to}">link</a>`).join(' ')}`;
}

export function redirect(location: string, status = 301, headers: Reply['headers'] = {}): Reply {
  return { status, headers: { location, ...headers } };
}

export function plain(body: string | Uint8Array, type = 'text/plain'): Reply {
  return { headers: { 'content-type': type }, body };
}

/** The least time from the end of one request to the start of the next. It is negative if two overlapped. */
export function leastGap({ log }: Site): number {
  return Math.min(...log.slice(1).map((entry, i) => entry.start - (log[i].end ?? Infinity)));
}

/** The paths that were asked for more than once. */
export function repeats(site: Site): string[] {
  return [...new Set(site.log.map((entry) => entry.path))].filter((path) => site.hits(path) > 1);
}

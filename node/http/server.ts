import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { NodeError } from '../runtime/errors.js';
import type { App } from './app.js';
import { type Endpoint, isLoopbackHost, parseEndpoint } from './endpoint.js';
import { answerMalformedRequests } from './malformed-requests.js';

const DEFAULT_PORT = 8090;
const PORTS_TRIED = 100;
const MAX_CONNECTIONS = 1024;
/** The longest query must fit when percent-encoded, so that the search itself gets to refuse one that is too long. */
const MAX_HEADER_BYTES = 256 * 1024;
/** Requests in progress get this long to finish when the node stops. */
const DRAIN_MS = 500;

export interface HttpServer {
  /** The origin at which programs on this machine reach the server. */
  url: string;
  /** Until this is called, every request gets a 503. */
  serve(app: App): void;
  close(): Promise<void>;
}

export async function listenHttp(wanted: string | undefined, beyondLoopback: boolean): Promise<HttpServer> {
  const endpoint = parseEndpoint(wanted ?? `${beyondLoopback ? '0.0.0.0' : '127.0.0.1'}:${DEFAULT_PORT}`)!;
  if (!beyondLoopback && !isLoopbackHost(endpoint.host)) {
    throw new NodeError(
      'bad-request',
      `--http ${wanted} would serve beyond this machine; use 127.0.0.1, or allow it with --public-http`,
    );
  }
  let listener = starting;
  // An import is one request, which may take hours.
  const server = createServer(
    { maxHeaderSize: MAX_HEADER_BYTES, requestTimeout: 0, headersTimeout: 60_000 },
    (request, response) => listener(request, response),
  );
  answerMalformedRequests(server, MAX_HEADER_BYTES);
  server.maxConnections = MAX_CONNECTIONS;
  await bind(server, endpoint, wanted === undefined ? PORTS_TRIED : 1);
  let served: App | undefined;
  let closed: Promise<void> | undefined;
  return {
    url: urlOf(server.address() as AddressInfo),
    serve(app) {
      const handle = getRequestListener(app.fetch, { overrideGlobalObjects: false });
      listener = (request, response) => void handle(request, response);
      // A node that changes its swarm gets a new app, which replaces the one before.
      void served?.history.stop();
      served = app;
      app.history.start();
    },
    close: () => (closed ??= drain(server).then(() => served?.history.stop())),
  };
}

const starting: RequestListener = (_, response) => {
  response.writeHead(503, { 'content-type': 'application/json', 'retry-after': '1' });
  response.end(JSON.stringify({ error: { code: 'starting', message: 'the node is starting; try again in a moment' } }));
};

async function bind(server: Server, { host, port }: Endpoint, tries: number): Promise<void> {
  try {
    await once(server.listen(port, host, MAX_CONNECTIONS), 'listening');
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    if (code === 'EADDRINUSE' && tries > 1) return bind(server, { host, port: port + 1 }, tries - 1);
    const why =
      code === 'EADDRINUSE'
        ? 'the port is in use; stop what uses it, or give --http another port'
        : code === 'EACCES'
          ? 'the port needs privileges; give --http one above 1023'
          : 'this machine has no such address; give --http one of its own';
    const kind = code === 'EADDRINUSE' ? 'address-in-use' : 'bad-address';
    throw new NodeError(kind, `cannot serve HTTP on ${host}:${port}: ${why}`, { cause });
  }
}

function urlOf({ address, family, port }: AddressInfo): string {
  if (family === 'IPv6') return `http://[${address === '::' ? '::1' : address}]:${port}`;
  return `http://${address === '0.0.0.0' ? '127.0.0.1' : address}:${port}`;
}

async function drain(server: Server): Promise<void> {
  const cut = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
  await once(server.close(), 'close');
  clearTimeout(cut);
}

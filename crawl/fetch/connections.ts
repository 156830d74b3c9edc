import { isIPv6, type Socket } from 'node:net';
import { createSecureContext, rootCertificates } from 'node:tls';
import { LRUCache } from 'lru-cache';
import { buildConnector, Client, type Dispatcher, Pool } from 'undici';
import { NO_TUNNEL } from './exchange.js';
import { toleratingContinue } from './interim-responses.js';
import { basicAuthorization, portOf } from './request-headers.js';

const MAX_CLIENTS = 512;
const CONNECT_TIMEOUT_MS = 10_000;
const CLIENT_OPTIONS: Client.Options = {
  maxHeaderSize: 64 * 1024,
  keepAliveTimeout: 15_000,
  keepAliveMaxTimeout: 60_000,
  // These timeouts are off because the fetcher has one time limit for the whole fetch.
  headersTimeout: 0,
  bodyTimeout: 0,
};

/**
 * Keeps one connection alive for each origin and address. Nothing here resolves a site's name: a client connects only
 * to the address in its key, so a request cannot use a connection to an address that the guard did not approve for it.
 * The exception is `forward`, whose requests the proxy sends on.
 */
export class Connections {
  readonly #clients = new LRUCache<string, Client>({
    max: MAX_CLIENTS,
    dispose: (client, _, reason) => {
      // Closing lets the requests that are under way finish.
      if (reason === 'evict') client.close(() => {});
    },
  });
  readonly #connect: buildConnector.connector;
  readonly #proxy?: { origin: string; pool: Pool; headers: Record<string, string> };

  constructor(proxy: URL | undefined, ca: string | undefined) {
    this.#connect = buildConnector({
      timeout: CONNECT_TIMEOUT_MS,
      // Naming a CA replaces the built-in ones, and the public web still needs those.
      ...(ca === undefined ? {} : { secureContext: createSecureContext({ ca: [...rootCertificates, ca] }) }),
    });
    if (proxy !== undefined) {
      const authorization = basicAuthorization(proxy);
      this.#proxy = {
        origin: proxy.origin,
        pool: new Pool(proxy.origin, { connect: this.#connect, headersTimeout: CONNECT_TIMEOUT_MS }),
        headers: authorization === undefined ? {} : { 'proxy-authorization': authorization },
      };
    }
  }

  clientFor(url: URL, address: string): Client {
    return this.#client(`${url.origin} ${address}`, url.origin, this.#connectorTo(address, portOf(url)));
  }

  /** Asks the proxy for an http URL in absolute form. The URL's own password travels only in `headers`. */
  forward(url: URL, headers: Record<string, string>, handler: Dispatcher.DispatchHandler): void {
    const proxy = this.#proxy!;
    const connect: buildConnector.connector = (options, callback) =>
      this.#connect(options, (error, socket) =>
        error ? callback(new Error(`the proxy could not be reached (${error.message})`), null) : callback(null, socket),
      );
    const path = url.origin + url.pathname + url.search;
    const request = { method: 'GET', path, headers: { ...headers, ...proxy.headers, host: url.host } };
    this.#client(url.origin, proxy.origin, connect).dispatch(request, handler);
  }

  #client(key: string, origin: string, connector: buildConnector.connector): Client {
    let client = this.#clients.get(key);
    if (client === undefined) {
      const connect: buildConnector.connector = (options, callback) =>
        connector(options, (error, socket) =>
          error ? callback(error, null) : callback(null, toleratingContinue(socket)),
        );
      client = new Client(origin, { ...CLIENT_OPTIONS, connect });
      this.#clients.set(key, client);
    }
    return client;
  }

  async close(): Promise<void> {
    const clients = [...this.#clients.values(), ...(this.#proxy === undefined ? [] : [this.#proxy.pool])];
    this.#clients.clear();
    await Promise.all(clients.map((client) => client.destroy()));
  }

  /** `host` stays the site's name, so the certificate is checked against that. */
  #connectorTo(address: string, port: number): buildConnector.connector {
    const proxy = this.#proxy;
    if (proxy === undefined) return (options, callback) => this.#connect({ ...options, hostname: address }, callback);
    // Given the name, a proxy would resolve it again and bypass the guard.
    const target = `${isIPv6(address) ? `[${address}]` : address}:${port}`;
    return (options, callback) => {
      // The new error has no code, since undici would redial for ever on some of its own.
      const fail = (cause: string): void => callback(new Error(`${NO_TUNNEL} to ${target} (${cause})`), null);
      const request = { origin: '', path: target, headers: { ...proxy.headers, host: target } };
      proxy.pool.connect(request).then(
        ({ statusCode, socket }) => {
          if (statusCode < 200 || statusCode > 299) {
            socket.on('error', () => {}).destroy();
            fail(`status ${statusCode}`);
          } else if (options.protocol === 'https:') {
            this.#connect({ ...options, hostname: address, httpSocket: socket as Socket }, callback);
          } else callback(null, socket as Socket);
        },
        (error: Error) => fail(error.message),
      );
    };
  }
}

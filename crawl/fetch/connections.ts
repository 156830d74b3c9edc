import { isIPv6, type Socket } from 'node:net';
import { createSecureContext, rootCertificates } from 'node:tls';
import { LRUCache } from 'lru-cache';
import { buildConnector, Client, Pool } from 'undici';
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
  readonly #proxy?: { pool: Pool; headers: Record<string, string> };

  constructor(proxy: URL | undefined, ca: string | undefined) {
    this.#connect = buildConnector({
      timeout: CONNECT_TIMEOUT_MS,
      // Naming a CA replaces the built-in ones, and the public web still needs those.
      ...(ca === undefined ? {} : { secureContext: createSecureContext({ ca: [...rootCertificates, ca] }) }),
    });
    if (proxy !== undefined) {
      const authorization = basicAuthorization(proxy);
      this.#proxy = {
        pool: new Pool(proxy.origin, { connect: this.#connect, headersTimeout: CONNECT_TIMEOUT_MS }),
        headers: authorization === undefined ? {} : { 'proxy-authorization': authorization },
      };
    }
  }

  clientFor(url: URL, address: string): Client {
    const key = `${url.origin} ${address}`;
    let client = this.#clients.get(key);
    if (client === undefined) {
      client = new Client(url.origin, { ...CLIENT_OPTIONS, connect: this.#connectorTo(address, portOf(url)) });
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
    // Given the name, a proxy would resolve it again and bypass the guard. So plain HTTP is tunnelled too.
    const target = `${isIPv6(address) ? `[${address}]` : address}:${port}`;
    return (options, callback) => {
      // The new error has no code, since undici would redial for ever on some of its own.
      const fail = (cause: string): void =>
        callback(new Error(`the proxy gave no tunnel to ${target} (${cause})`), null);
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

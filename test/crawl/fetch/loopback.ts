import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import { createFetcher, type FetcherOptions } from '../../../crawl/mod.js';

/** Listens on loopback until the test ends, and logs what arrives. */
export async function listen(server: Server) {
  const requests: IncomingMessage[] = [];
  const sockets: Socket[] = [];
  server.on('request', (request) => requests.push(request)).on('connection', (socket) => sockets.push(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  const { port } = server.address() as AddressInfo;
  return { port, origin: `http://127.0.0.1:${port}`, requests, sockets };
}

export const serve = (handler: RequestListener) => listen(createServer(handler));

/** Every name is loopback, and loopback is allowed, unless the options say otherwise. */
export function loopbackFetcher(options: Partial<FetcherOptions> = {}) {
  const lookup = () => Promise.resolve(['127.0.0.1']);
  const fetcher = createFetcher({ version: '1.2.3', allowNet: ['127.0.0.0/8'], lookup, ...options });
  onTestFinished(() => fetcher.close());
  return fetcher;
}

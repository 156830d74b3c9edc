import { Readable } from 'node:stream';
import { onTestFinished } from 'vitest';
import type { ImportEvent, ImportOptions } from '../../node/admin/import/events.js';
import type { Node } from '../../node/assembly/node.js';
import { createApp, type HttpAccess } from '../../node/http/app.js';
import { Client } from '../../node/http/client.js';
import { listenHttp } from '../../node/http/server.js';
import { settle } from './swarm.js';

export const AS_OPERATOR = { headers: { authorization: 'Bearer secret' } };

const refuse = () => Promise.reject(new Error('no daemon runs this node'));
export const NO_SUPERVISOR = { stop: refuse, restart: refuse, check: refuse, join: refuse, leave: refuse };

export function jsonLines(pages: object[]): string {
  return pages.map((page) => `${JSON.stringify(page)}\n`).join('');
}

/** Puts a node behind its HTTP API until the test ends. */
export function serveApi(node: Node) {
  return serveApiAt(node, '127.0.0.1:0');
}

export async function serveApiAt(node: Node, endpoint: string, access?: Partial<HttpAccess>) {
  const server = await listenHttp(endpoint, false);
  onTestFinished(() => server.close());
  server.serve(createApp({ node, token: 'secret', anyHost: false, ...access, supervisor: NO_SUPERVISOR }));
  const client = new Client(server.url, 'secret');
  return {
    url: server.url,
    close: () => server.close(),
    client,
    /** Imports a file, waits until the swarm has settled, and returns the last event. */
    load: async (file: string | Buffer, options: ImportOptions = {}) => {
      let last: ImportEvent | undefined;
      for await (const event of client.import(Readable.from([Buffer.from(file)]), options)) last = event;
      await settle(node);
      return last;
    },
  };
}

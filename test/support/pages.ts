import { request } from 'undici';
import { onTestFinished } from 'vitest';
import type { Node } from '../../node/assembly/node.js';
import { createApp } from '../../node/http/app.js';
import { listenHttp } from '../../node/http/server.js';
import { signInLink } from '../../node/web/sign-in-link.js';
import { NO_SUPERVISOR } from './api.js';
import { settle } from './swarm.js';

export const TOKEN = 'secret';

/** Serves a node's pages on a free loopback port until the test ends. */
export async function servePages(node: Node) {
  const server = await listenHttp('127.0.0.1:0', false);
  onTestFinished(() => server.close());
  server.serve(createApp({ node, token: TOKEN, anyHost: false, supervisor: NO_SUPERVISOR }));
  const call = async (path: string, headers: Record<string, string> = {}, body?: string) => {
    const method = body === undefined ? 'GET' : 'POST';
    const response = await request(server.url + path, { method, headers, body, reset: true });
    return { status: response.statusCode, headers: response.headers, text: await response.body.text() };
  };
  return {
    url: server.url,
    close: () => server.close(),
    call,
    link: () => signInLink(server.url, TOKEN),
    /** Imports JSON Lines records, and waits until they are searchable. */
    add: async (records: object[]) => {
      const lines = records.map((record) => `${JSON.stringify(record)}\n`).join('');
      await call('/api/v1/import', { authorization: `Bearer ${TOKEN}` }, lines);
      await settle(node);
    },
  };
}

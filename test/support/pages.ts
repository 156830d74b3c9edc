import { request } from 'undici';
import type { Node } from '../../node/assembly/node.js';
import { signInLink } from '../../node/web/sign-in-link.js';
import { jsonLines, serveApiAt } from './api.js';
import { settle } from './swarm.js';

export const TOKEN = 'secret';

/** Serves a node's pages on a free loopback port until the test ends. */
export async function servePages(node: Node, endpoint = '127.0.0.1:0') {
  const { url, close } = await serveApiAt(node, endpoint);
  const call = async (path: string, headers: Record<string, string> = {}, body?: string) => {
    const method = body === undefined ? 'GET' : 'POST';
    const response = await request(url + path, { method, headers, body, reset: true });
    return { status: response.statusCode, headers: response.headers, text: await response.body.text() };
  };
  return {
    url,
    close,
    call,
    link: () => signInLink(url, TOKEN),
    /** Imports JSON Lines records, and waits until they are searchable. */
    add: async (records: object[]) => {
      await call('/api/v1/import', { authorization: `Bearer ${TOKEN}` }, jsonLines(records));
      await settle(node);
    },
  };
}

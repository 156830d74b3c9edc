// A browser refuses a `file:` link on an http page, so the node itself serves the files that results lead to.
import { randomBytes } from 'node:crypto';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { LRUCache } from 'lru-cache';
import { decodeBody, FORMATS } from '../../crawl/mod.js';
import type { Node } from '../assembly/node.js';
import { typeOfFile } from '../folders/selection.js';
import { NodeError } from '../runtime/errors.js';
import { nameOfFile, readFileAddress, shownAddress } from '../runtime/file-url.js';
import type { WebApp } from './context.js';
import { layout } from './layout.js';
import { html, OPEN_FILE_PATH } from './markup.js';
import { KEY_HEADER } from './sign-in.js';

const TICKETS = { max: 256, ttl: 3_600_000 };
/** The sandbox gives a file an origin of its own and runs none of its scripts. It loads nothing, so no site hears of it. */
const SANDBOXED = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'";
/** A browser's PDF viewer does not start in a sandbox. It runs in an origin of its own anyway. */
const FOR_VIEWER = "script-src 'none'; frame-ancestors 'none'";

export type FileRouteParts = Pick<Node, 'folders'>;

/**
 * A navigation brings only the session's cookie, which other ports of this host can read, and the page's script must
 * never put a file into the operator's page. So the operator's link leads on to a ticket, which opens that one file.
 */
export function addFileRoutes(pages: WebApp, { folders }: FileRouteParts): void {
  const tickets = new LRUCache<string, string>(TICKETS);

  pages.get(OPEN_FILE_PATH, (c) => {
    const address = c.req.query('url') ?? '';
    const url = readFileAddress(address) ?? '';
    folders.requireIndexed(url);
    const ticket = randomBytes(24).toString('base64url');
    tickets.set(ticket, url);
    // The link is relative, so that the session's key is not added to it.
    const onward = `../file/${ticket}/${encodeURIComponent(nameOfFile(url))}${URL.parse(address)?.hash ?? ''}`;
    const content = html`<meta http-equiv="refresh" content="0; url=${onward}" />
      <h1>Opening a file</h1>
      <p>
        <a href="${onward}"><bdi>${shownAddress(url)}</bdi></a>
      </p>`;
    return c.html(layout({ title: 'Opening a file', viewer: c.var.viewer }, content));
  });

  pages.get('/file/:ticket/:name', async (c) => {
    const { operator, keyName } = c.var.viewer;
    const url = tickets.get(c.req.param('ticket'));
    if (url === undefined || (!operator && keyName === undefined) || c.req.header(KEY_HEADER) !== undefined) {
      throw new NodeError('not-found', 'this link to a file has expired; open the file from its result again');
    }
    const { headers, body } = presented(url, await folders.readFile(url));
    // The response bypasses the middleware, which would write the session's key into the links of an HTML file.
    const closed = { 'cross-origin-resource-policy': 'same-origin', 'x-dns-prefetch-control': 'off' };
    c.env.outgoing.writeHead(200, { ...headers, ...closed, 'content-length': body.length }).end(body);
    return RESPONSE_ALREADY_SENT;
  });
}

/** A browser shows web pages, texts and PDFs, and saves any other file. The type follows the extension, never the content. */
function presented(url: string, bytes: Buffer): { headers: Record<string, string>; body: Buffer } {
  const type = typeOfFile(url)!;
  const { syntax, mediaTypes } = FORMATS[type];
  const headers = { 'content-type': mediaTypes[0], 'content-security-policy': SANDBOXED };
  if (type === 'pdf') return { headers: { ...headers, 'content-security-policy': FOR_VIEWER }, body: bytes };
  if (syntax !== 'markup' && syntax !== 'text')
    return { headers: { ...headers, 'content-disposition': 'attachment' }, body: bytes };
  const contentType = `${syntax === 'markup' ? 'text/html' : 'text/plain'}; charset=utf-8`;
  return { headers: { ...headers, 'content-type': contentType }, body: Buffer.from(decodeBody(bytes, syntax)) };
}

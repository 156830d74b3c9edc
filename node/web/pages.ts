import { Hono } from 'hono';
import { headersOf, publicError, statusOf } from '../api/failures.js';
import { NodeError } from '../runtime/errors.js';
import { assetPath, ASSETS } from './assets.js';
import { isProxied, type Viewer, type WebApp } from './context.js';
import { addFileRoutes, type FileRouteParts } from './file-routes.js';
import type { PageHistory } from './history.js';
import { KnownSites } from './known-sites.js';
import { failureHeading, layout, searchBox, signInHelp, warning } from './layout.js';
import { type Html, html } from './markup.js';
import { addOperatorRoutes, type OperatorRouteParts } from './operator-routes.js';
import { addSearchRoutes, type SearchRouteParts } from './search-routes.js';
import { addSearchingRoutes, type SearchingRouteParts } from './searching-routes.js';
import { Sessions } from './sessions.js';
import { addSignIn } from './sign-in.js';
import { addSitesRoutes, type SitesRouteParts } from './sites-routes.js';

const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  ...['style-src', 'script-src', 'img-src', 'connect-src', 'form-action'].map((kind) => `${kind} 'self'`),
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

interface WebOptions {
  node: SearchRouteParts & OperatorRouteParts & SitesRouteParts & SearchingRouteParts & FileRouteParts;
  history: PageHistory;
  token: string;
  folder?: string;
  /** Whether the node may be reached from other machines. */
  anyHost: boolean;
}

/** Builds the app that serves everything a browser loads. */
export async function createWebApp({ node, history, token, folder, anyHost }: WebOptions): Promise<WebApp> {
  const { world, swarm } = node;
  const sessions = await Sessions.load(world, token);
  // Browsers share cookies among a host's ports, so each node needs its own cookie name.
  const cookieName = `rookery-${swarm.self.slice(-10)}`;
  const pages: WebApp = new Hono();

  pages.use((c, next) => {
    c.header('content-security-policy', CONTENT_SECURITY_POLICY);
    c.header('cross-origin-resource-policy', 'same-origin');
    c.header('x-dns-prefetch-control', 'off');
    return next();
  });
  addSignIn(pages, sessions, cookieName);
  pages.use((c, next) => {
    if (c.var.viewer.operator || !(anyHost || isProxied(c))) c.var.viewer.folder = folder;
    return next();
  });

  for (const { path, type, text } of Object.values(ASSETS)) {
    pages.get(path, (c) => c.body(text, 200, { 'content-type': type, 'cache-control': 'max-age=31536000, immutable' }));
  }
  pages.get('/favicon.ico', (c) => c.redirect(assetPath('icon.svg')));
  pages.get('/robots.txt', (c) => c.text('User-agent: *\nDisallow: /\n'));

  const known = new KnownSites(node);
  addSearchRoutes(pages, node, known);
  addOperatorRoutes(pages, node);
  addSitesRoutes(pages, node, history, known);
  addSearchingRoutes(pages, node);
  addFileRoutes(pages, node);

  pages.all('*', () => {
    throw new NodeError('not-found', 'this node has no such page; check the address, or search');
  });
  pages.onError((error, c) => {
    const failure = publicError(error, c.env.outgoing, world.log);
    return c.html(failurePage(failure, c.var.viewer, c.req.query('q') ?? ''), statusOf(failure), headersOf(failure));
  });
  return pages;
}

function failurePage({ code, message }: NodeError, viewer: Viewer, query: string): Html {
  const title = failureHeading(code);
  return layout(
    { title, viewer, search: searchBox(query) },
    html`<h1>${title}</h1>
      ${warning(message)} ${code === 'unauthorized' && signInHelp(viewer)}`,
  );
}

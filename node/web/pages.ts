import { Hono } from 'hono';
import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { explain, statusOf } from '../api/failures.js';
import { NodeError } from '../runtime/errors.js';
import { assetPath, ASSETS } from './assets.js';
import { layout, searchBox, signInHelp, warning } from './layout.js';
import { type Html, html } from './markup.js';
import { addOperatorRoutes, readForm } from './operator-routes.js';
import { addSearchRoutes } from './search-routes.js';
import { SESSION_SECONDS, Sessions } from './sessions.js';
import { isEncrypted, isFromElsewhere, type Pages, type PagesContext, type Viewer } from './visit.js';

export type { Pages };

const POLICY = [
  "default-src 'none'",
  ...['style-src', 'script-src', 'img-src', 'connect-src', 'form-action'].map((kind) => `${kind} 'self'`),
  "base-uri 'none'",
  "frame-ancestors 'none'",
].join('; ');

const HEADINGS: Record<string, string | undefined> = {
  unauthorized: 'Sign in',
  'not-found': 'Not found',
  busy: 'The node is busy',
};

/** All that a browser is served. */
export async function createPages(context: PagesContext): Promise<Pages> {
  const { world, swarm } = context.node;
  const sessions = await Sessions.load(world, context.token);
  // A host's ports share their cookies, and each node needs its own.
  const cookieName = `rookery-${swarm.self.slice(-10)}`;
  const pages: Pages = new Hono();

  pages.use((c, next) => {
    c.header('content-security-policy', POLICY);
    c.header('cross-origin-resource-policy', 'same-origin');
    c.header('x-dns-prefetch-control', 'off');
    // SameSite does not tell ports apart, but this does.
    const session = isFromElsewhere(c) ? undefined : sessions.find(getCookie(c, cookieName));
    c.set('viewer', { operator: c.env.hasToken || session !== undefined, session });
    return next();
  });

  for (const { path, type, text } of Object.values(ASSETS)) {
    pages.get(path, (c) => c.body(text, 200, { 'content-type': type, 'cache-control': 'max-age=31536000, immutable' }));
  }
  pages.get('/favicon.ico', (c) => c.redirect(assetPath('icon.svg')));
  pages.get('/robots.txt', (c) => c.text('User-agent: *\nDisallow: /\n'));

  pages.get('/sign-in', async (c) => {
    if (c.var.viewer.session === undefined) {
      const cookie = await sessions.begin(c.req.query('code') ?? '');
      const scope = { httpOnly: true, sameSite: 'Strict', secure: isEncrypted(c), maxAge: SESSION_SECONDS } as const;
      setCookie(c, cookieName, cookie, scope);
    }
    if (!isFromElsewhere(c)) return c.redirect('/operator', 303);
    // A redirect would still count as coming from elsewhere, and so arrive signed out.
    const onward = html`<h1>Signed in</h1>
      <p><a href="/operator">Go on to the operator's page</a></p>`;
    c.header('refresh', '0; url=/operator');
    return c.html(layout({ title: 'Signed in', viewer: { operator: true } }, onward));
  });
  pages.post('/operator/sign-out', async (c) => {
    await readForm(c);
    await sessions.end(deleteCookie(c, cookieName)!);
    return c.redirect('/', 303);
  });

  addSearchRoutes(pages, context);
  addOperatorRoutes(pages, context);

  pages.all('*', () => {
    throw new NodeError('not-found', 'this node has no such page; check the address, or search');
  });
  pages.onError((error, c) => {
    const failure = explain(error, c, world.log);
    if (failure.code === 'busy') c.header('retry-after', '1');
    if (failure.code === 'unauthorized') c.header('www-authenticate', 'Bearer');
    return c.html(failurePage(failure, c.var.viewer, c.req.query('q') ?? ''), statusOf(failure));
  });
  return pages;
}

function failurePage({ code, message }: NodeError, viewer: Viewer, query: string): Html {
  const title = HEADINGS[code] ?? 'That did not work';
  return layout(
    { title, viewer, search: searchBox(query) },
    html`<h1>${title}</h1>
      ${warning(message)} ${code === 'unauthorized' && signInHelp()}`,
  );
}

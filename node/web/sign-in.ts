import { deleteCookie, getCookie, setCookie } from 'hono/cookie';
import { readBody } from '../api/body.js';
import { catchExpected } from '../api/failures.js';
import { NodeError } from '../runtime/errors.js';
import {
  filledFields,
  type FormFields,
  isEncrypted,
  isFromElsewhere,
  type WebApp,
  type WebContext,
} from './context.js';
import { KEY_PARAMETER, pathWithKey, responseWithKey } from './keyed-links.js';
import { layout } from './layout.js';
import { type Html, html } from './markup.js';
import { SESSION_SECONDS, type Sessions } from './sessions.js';

/** The page's script sends the session's key in this header. */
export const KEY_HEADER = 'rookery-session';
/** A browser that has no key sends this in its place, and gets the page that anyone would. */
const NO_KEY = 'none';
/** These pages differ for the operator. */
const PERSONAL_PAGES = /^\/(?:copy|operator(?:\/.*)?)?$/;

/** Works out who views each page, and adds the routes that sign in and out. It must precede the other routes. */
export function addSignIn(pages: WebApp, sessions: Sessions, cookieName: string): void {
  pages.use(async (c, next) => {
    const operator = c.env.hasToken;
    c.set('viewer', { operator });
    // SameSite treats all ports of a host as one site, so requests from another port's pages are caught here.
    const cookie = isFromElsewhere(c) ? undefined : getCookie(c, cookieName);
    if (cookie === undefined || !sessions.has(cookie)) return next();

    if (c.req.method === 'POST') c.set('form', filledFields(new URLSearchParams(await readBody(c.env.incoming))));
    const keyInUrl = c.req.query(KEY_PARAMETER);
    const key = c.var.form ? (c.var.form.token ?? NO_KEY) : (keyInUrl ?? c.req.header(KEY_HEADER));
    const session = sessions.find({ cookie, key: key ?? NO_KEY }, portOf(c));
    c.set('viewer', { operator: operator || session !== undefined, session, keyName: cookieName });
    if (key === undefined && !operator && PERSONAL_PAGES.test(c.req.path)) return c.html(loadingPage(c));
    await next();
    if (session && keyInUrl !== undefined && sessions.has(cookie)) c.res = await responseWithKey(c.res, session.key);
  });

  pages.get('/sign-in', async (c) => {
    const earlier = c.var.viewer.keyName === undefined ? undefined : getCookie(c, cookieName);
    const secrets = await catchExpected(() => sessions.begin(c.req.query('code') ?? '', portOf(c)));
    if (secrets instanceof NodeError) {
      // The browser that used the link up may well open it again.
      if (earlier !== undefined) return c.redirect('/operator', 303);
      throw secrets;
    }
    if (earlier !== undefined) await sessions.end(earlier);
    const scope = { httpOnly: true, sameSite: 'Strict', secure: isEncrypted(c), maxAge: SESSION_SECONDS } as const;
    setCookie(c, cookieName, secrets.cookie, scope);
    const onward = pathWithKey('/operator', secrets.key);
    return c.html(
      layout(
        { title: 'Signed in', viewer: { operator: true, keyName: cookieName }, withoutScripts: onward },
        html`<h1>Signed in</h1>
          <p><a id="signed-in" href="${onward}" data-key="${secrets.key}">Go on to the operator's page</a></p>`,
      ),
    );
  });

  pages.post('/operator/sign-out', async (c) => {
    signedForm(c);
    await sessions.end(deleteCookie(c, cookieName)!);
    return c.redirect('/', 303);
  });
}

/** Returns a form's filled fields, and throws unless the form came from one of this session's own pages. */
export function signedForm(c: WebContext): FormFields {
  const { form, viewer } = c.var;
  if (form === undefined) throw new NodeError('unauthorized', 'this browser is not signed in, so nothing was done');
  if (viewer.session !== undefined) return form;
  throw new NodeError('bad-origin', "that form is not from this node's page, or is out of date; load the page again");
}

/** A navigation brings only the cookie. It gets this empty page, whose script fetches the real one with the key. */
function loadingPage(c: WebContext): Html {
  const { pathname, search } = new URL(c.req.url);
  const signedOut = pathWithKey(pathname + search, NO_KEY);
  return layout(
    { viewer: { operator: true, keyName: c.var.viewer.keyName }, withoutScripts: signedOut },
    html`<div id="loading">
      <noscript><a href="${signedOut}">Go on without signing in</a></noscript>
    </div>`,
  );
}

function portOf(c: WebContext): number {
  return c.env.incoming.socket.localPort ?? 0;
}

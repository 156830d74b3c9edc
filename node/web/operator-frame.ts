import type { WebContext } from './context.js';
import { layout, operatorForm, tabs } from './layout.js';
import { type Html, html, type HtmlPart } from './markup.js';

const SECTIONS = {
  '/operator': 'Sites',
  '/operator/swarm': 'Swarm',
  '/operator/searching': 'Searching',
  '/operator/query': 'Query rounds',
};

/** Puts the tabs round one of the operator's pages. With `ms`, the page's script refreshes it that often. */
export function frame(c: WebContext, path: keyof typeof SECTIONS, content: HtmlPart, ms?: number): Html {
  const { viewer } = c.var;
  const links = Object.entries(SECTIONS).map(([href, text]) => ({ href, text, current: href === path }));
  return layout(
    { title: SECTIONS[path], viewer, kind: 'wide', live: ms === undefined ? ms : { path: `${path}?live`, ms } },
    html`<h1 class="unseen">Operator: ${SECTIONS[path]}</h1>
      <div class="toolbar">
        ${tabs('Operator', links)}
        ${viewer.session && operatorForm(viewer, 'sign-out', html`<button class="link">Sign out</button>`)}
      </div>
      <p id="stale" class="warning" role="alert" hidden></p>
      ${takeNotice(c)} ${content}`,
  );
}

/** Shows what the session's last form did, once. */
export function takeNotice(c: WebContext): HtmlPart {
  const { session } = c.var.viewer;
  const notice = session?.notice;
  // The script's refreshes do not show the notice, so they must leave it for the next full page load.
  if (session !== undefined && c.req.query('live') === undefined) session.notice = undefined;
  return notice && html`<p class="notice" role="status">${notice}</p>`;
}

import type { WebContext } from './context.js';
import { layout, operatorForm, tabs } from './layout.js';
import { type Html, html, type HtmlPart, pathTo } from './markup.js';

/** Each refresh of a page polls the swarm, so the short interval applies only while a job is running. */
export const BUSY_MS = 1000;
export const IDLE_MS = 5000;

const SECTIONS = {
  '/operator': 'Sites',
  '/operator/swarm': 'Swarm',
  '/operator/searching': 'Searching',
  '/operator/query': 'Query rounds',
};

/** The page's script refreshes a page every `ms`. `job` is the one that the page follows. */
interface Refresh {
  ms: number;
  job?: string;
}

/** Puts the tabs round one of the operator's pages. */
export function frame(c: WebContext, path: keyof typeof SECTIONS, content: HtmlPart, refresh?: Refresh): Html {
  const { viewer } = c.var;
  const links = Object.entries(SECTIONS).map(([href, text]) => ({ href, text, current: href === path }));
  const live = refresh && { path: pathTo(path, { live: 1, job: refresh.job }), ms: refresh.ms };
  const corner =
    viewer.session && operatorForm(viewer, 'sign-out', html`<button class="link">Sign out</button>`, 'corner');
  return layout(
    { title: SECTIONS[path], viewer, corner, kind: 'wide', live },
    html`<h1 class="unseen">Operator: ${SECTIONS[path]}</h1>
      ${tabs('Operator', links)}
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

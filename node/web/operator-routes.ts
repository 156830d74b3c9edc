import type { Node } from '../assembly/node.js';
import { issueInvitation } from '../membership/invitations.js';
import { askerOf, type WebApp } from './context.js';
import { layout, signInHelp } from './layout.js';
import { html } from './markup.js';
import { frame, IDLE_MS } from './operator-frame.js';
import { queryView } from './query-view.js';
import { signedForm } from './sign-in.js';
import { loadSwarmOverview, swarmView, type SwarmViewParts } from './swarm-view.js';

export type OperatorRouteParts = SwarmViewParts & Pick<Node, 'searcher'>;

/** Keeps visitors from all the operator's pages, so it must precede them. It adds the tabs for the swarm and for a query. */
export function addOperatorRoutes(pages: WebApp, node: OperatorRouteParts): void {
  pages.get('/operator/*', async (c, next) => {
    if (c.var.viewer.operator) return next();
    const help = html`<h1>Sign in</h1>
      <p>The operator adds sites, watches the swarm and finds private pages.</p>
      ${signInHelp(c.var.viewer)}`;
    return c.html(layout({ title: 'Sign in', viewer: c.var.viewer }, help));
  });

  pages.get('/operator/swarm', async (c) =>
    c.html(frame(c, '/operator/swarm', swarmView(c.var.viewer, await loadSwarmOverview(node)), { ms: IDLE_MS })),
  );

  pages.post('/operator/invite', async (c) => {
    signedForm(c);
    const invited = await issueInvitation(node);
    return c.html(
      frame(c, '/operator/swarm', swarmView(c.var.viewer, await loadSwarmOverview(node), invited), { ms: IDLE_MS }),
    );
  });
  pages.get('/operator/invite', (c) => c.redirect('/operator/swarm', 303));

  pages.get('/operator/query', async (c) => {
    const query = c.req.query('q')?.trim() ?? '';
    const answer = query === '' ? undefined : await node.searcher.search({ query, explain: true, ...askerOf(c) });
    return c.html(frame(c, '/operator/query', queryView(query, answer)));
  });
}

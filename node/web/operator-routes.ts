import { z } from 'zod';
import { explainUrl } from '../api/explain-url.js';
import { catchExpected } from '../api/failures.js';
import { JOB_ACTION_INPUT } from '../api/routes/crawling.js';
import { oneOf, wholeNumber } from '../api/values.js';
import type { Node } from '../assembly/node.js';
import { SCOPES } from '../crawling/contract.js';
import { issueInvitation } from '../membership/invitations.js';
import type { NodeError } from '../runtime/errors.js';
import { askerOf, type FormFields, type WebApp, type WebContext } from './context.js';
import type { PageHistory } from './history.js';
import { layout, signInHelp, warning } from './layout.js';
import { type Html, html } from './markup.js';
import { formsOfTab } from './operator-forms.js';
import { frame } from './operator-frame.js';
import { queryView } from './query-view.js';
import { signedForm } from './sign-in.js';
import { sitesView } from './sites-view.js';
import { loadSwarmOverview, swarmView, type SwarmViewParts } from './swarm-view.js';

/** Each refresh of a page polls the swarm, so the short interval applies only while a job is running. */
const [BUSY_MS, IDLE_MS] = [1000, 5000];

const CRAWL_FORM = z.object({
  seeds: z.string().default(''),
  scope: oneOf(SCOPES).optional(),
  limit: wholeNumber(1).optional(),
  private: z.string().optional(),
  render: z.string().optional(),
  forms: z.string().optional(),
  topic: z.string().optional(),
  like: z.string().optional(),
});
const HOST_FORM = z.object({ host: z.string() });

export type OperatorRouteParts = SwarmViewParts & Pick<Node, 'crawling' | 'searcher' | 'blocklist'>;

export function addOperatorRoutes(pages: WebApp, node: OperatorRouteParts, history: PageHistory): void {
  const { crawling } = node;

  pages.get('/operator/*', async (c, next) => {
    if (c.var.viewer.operator) return next();
    const help = html`<h1>Sign in</h1>
      <p>The operator adds sites, watches the swarm and finds private pages.</p>
      ${signInHelp()}`;
    return c.html(layout({ title: 'Sign in', viewer: c.var.viewer }, help));
  });

  async function sitesPage(c: WebContext, fields: FormFields, failure?: NodeError): Promise<Html> {
    const { url } = fields;
    const [jobs, samples, explanation] = await Promise.all([
      crawling.jobs(),
      history.take(),
      url === undefined ? undefined : catchExpected(() => explainUrl(node, url)),
    ]);
    const content = sitesView(c.var.viewer, {
      self: node.swarm.self,
      jobs,
      samples,
      blocked: node.blocklist.blockedHosts(),
      explanation,
      fields,
    });
    const ms = jobs.some(({ state }) => state === 'running') ? BUSY_MS : IDLE_MS;
    return frame(c, '/operator', [failure && warning(failure.message), content], ms);
  }

  pages.get('/operator', async (c) => c.html(await sitesPage(c, { url: c.req.query('url')?.trim() || undefined })));

  pages.get('/operator/swarm', async (c) =>
    c.html(frame(c, '/operator/swarm', swarmView(c.var.viewer, await loadSwarmOverview(node)), IDLE_MS)),
  );

  pages.post('/operator/invite', async (c) => {
    signedForm(c);
    const invited = await issueInvitation(node);
    return c.html(
      frame(c, '/operator/swarm', swarmView(c.var.viewer, await loadSwarmOverview(node), invited), IDLE_MS),
    );
  });
  pages.get('/operator/invite', (c) => c.redirect('/operator/swarm', 303));

  pages.get('/operator/query', async (c) => {
    const query = c.req.query('q')?.trim() ?? '';
    const answer = query === '' ? undefined : await node.searcher.search({ query, explain: true, ...askerOf(c) });
    return c.html(frame(c, '/operator/query', queryView(query, answer)));
  });

  const onForm = formsOfTab(pages, '/operator', sitesPage);
  onForm('crawl', CRAWL_FORM, async ({ seeds, scope, limit, private: kept, render, forms, topic, like }) => {
    // This sample makes the chart of pages start from before the crawl.
    await history.take();
    const job = await crawling.crawl({
      seeds: seeds.split(/\s+/),
      scope,
      maxPages: limit,
      private: kept !== undefined,
      render: render !== undefined,
      forms: forms !== undefined,
      topic,
      like: like === undefined ? undefined : seeds.split(/\s+/),
    });
    return `The job covers ${job.covers.join('; ')}. ${job.withdrawn?.message ?? ''}`.trim();
  });
  onForm(
    'job',
    JOB_ACTION_INPUT,
    async ({ id, action }) => `The job is ${(await crawling.control(id, action)).state}.`,
  );
  onForm('block', HOST_FORM, async ({ host }) => (await crawling.block([host])).message);
  onForm('erase', HOST_FORM, async ({ host }) => (await crawling.block([host], { delete: true })).message);
  onForm('unblock', HOST_FORM, async ({ host }) => {
    await crawling.unblock([host]);
    return `${host} is no longer blocked.`;
  });
}

import { z } from 'zod';
import { catchExpected } from '../api/failures.js';
import { CLICK_SELECTION, NEW_CLICK } from '../api/routes/clicks.js';
import { NEW_SOURCE } from '../api/routes/sources.js';
import { parseInput, trueOrFalse } from '../api/values.js';
import type { Node } from '../assembly/node.js';
import { clickedUrl } from '../clicks/click-history.js';
import { NodeError } from '../runtime/errors.js';
import { type FormFields, isPrefetch, type WebApp, type WebContext } from './context.js';
import { KEY_PARAMETER } from './keyed-links.js';
import { warning } from './layout.js';
import { count, displayUrl, type Html, html } from './markup.js';
import { formsOfTab } from './operator-forms.js';
import { frame } from './operator-frame.js';
import { clicksCard, sourcesCard, synonymsCard } from './searching-view.js';
import { signedForm } from './sign-in.js';

const PATH = '/operator/searching';
const CLICK = z.object(NEW_CLICK);

export type SearchingRouteParts = Pick<Node, 'searcher' | 'metasearch' | 'clicks' | 'crawling'>;

/** Adds the operator's tab for what adjusts this node's searches, and the actions that a list of results offers. */
export function addSearchingRoutes(pages: WebApp, node: SearchingRouteParts): void {
  const { sources } = node.metasearch;
  const { history } = node.clicks;
  const { synonyms } = node.searcher;

  function tab(c: WebContext, fields: FormFields = {}, failure?: NodeError): Html {
    const { viewer } = c.var;
    const cards = html`<div class="columns">
      <div>${sourcesCard(viewer, sources.all(), fields)} ${synonymsCard(viewer, fields.synonyms ?? synonyms.text)}</div>
      <div>${clicksCard(viewer, history.learning, history.all())}</div>
    </div>`;
    return frame(c, PATH, [failure && warning(failure.message), cards]);
  }
  pages.get(PATH, (c) => c.html(tab(c)));

  const onForm = formsOfTab(pages, PATH, tab);
  onForm('add-source', z.object(NEW_SOURCE), async (request) => `Added ${(await sources.add(request)).name}.`);
  onForm('remove-source', z.object({ name: z.string() }), async ({ name }) => {
    await sources.remove(name);
    return `Removed ${name}.`;
  });
  onForm(
    'synonyms',
    z.object({ synonyms: z.string().default('') }),
    async (form) => `Saved ${count(await synonyms.set(form.synonyms), 'rule')}.`,
  );
  onForm('learning', z.object({ learning: trueOrFalse }), async ({ learning }) => {
    await history.setLearning(learning);
    return `Learning from clicks is ${learning ? 'on' : 'off'}.`;
  });
  onForm(
    'erase-clicks',
    z.object(CLICK_SELECTION),
    async (some) => `Erased ${count(await history.erase(some), 'click')}.`,
  );

  pages.post('/operator/crawl-result', async (c) => {
    const { url = '', back } = signedForm(c);
    const job = await catchExpected(() => node.crawling.crawl(node.metasearch.jobFor(url)));
    c.var.viewer.session!.notice =
      job instanceof NodeError
        ? `${displayUrl(url)} is not crawled: ${job.message}.`
        : `${displayUrl(url)} is being crawled, ${job.sharing === 'shared' ? 'into the swarm' : 'as a private page'}.`;
    return c.redirect(`/?${new URLSearchParams(back).toString()}`, 303);
  });

  pages.post('/operator/click', async (c) => {
    await node.clicks.record(parseInput(CLICK, signedForm(c)));
    return c.body(null, 204);
  });

  // Only a link that holds the session's key counts, since the page's script adds the key to any address that it loads.
  pages.get('/operator/open', async (c) => {
    if (c.var.viewer.session === undefined || c.req.query(KEY_PARAMETER) === undefined) {
      throw new NodeError('bad-origin', "that link is not from this node's results; search again");
    }
    if (isPrefetch(c)) return c.body(null, 503);
    const click = parseInput(CLICK, c.req.query());
    const target = clickedUrl(click.url) + new URL(click.url).hash;
    // The link must still lead to its page if learning has been turned off since.
    await catchExpected(() => node.clicks.record(click));
    return c.redirect(target, 303);
  });
}

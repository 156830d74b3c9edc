import { z } from 'zod';
import { explainUrl } from '../api/explain-url.js';
import { catchExpected, statusOf } from '../api/failures.js';
import { JOB_ACTION_INPUT } from '../api/routes/crawling.js';
import { FOLDER_PATH } from '../api/routes/folders.js';
import { oneOf, parseInput, wholeNumber } from '../api/values.js';
import type { Node } from '../assembly/node.js';
import { hasPath, parseAddress, parseHost, parseSite, splitAddresses } from '../crawling/address.js';
import { type JobStatus, SCOPES } from '../crawling/contract.js';
import { describeRemoval } from '../folders/folder-summary.js';
import { NodeError } from '../runtime/errors.js';
import {
  confirmBlock,
  confirmFolderRemoval,
  confirmJobRemoval,
  confirmPageRemoval,
  confirmSiteRemoval,
} from './confirm-view.js';
import { filledFields, type FormFields, type WebApp, type WebContext } from './context.js';
import type { PageHistory } from './history.js';
import { followedJobView } from './job-view.js';
import { KEY_PARAMETER } from './keyed-links.js';
import type { KnownSites } from './known-sites.js';
import { warning } from './layout.js';
import type { Html, HtmlPart } from './markup.js';
import { formsOfTab } from './operator-forms.js';
import { BUSY_MS, frame, IDLE_MS } from './operator-frame.js';
import { sitesView } from './sites-view.js';

const PATH = '/operator';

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
const FOLDER_FORM = z.object(FOLDER_PATH);
const REMOVAL_FORM = z.object({ job: z.string().optional(), site: z.string().optional(), url: z.string().optional() });

export type SitesRouteParts = Pick<Node, 'swarm' | 'observer' | 'crawling' | 'folders' | 'searcher' | 'blocklist'>;

/** Adds the operator's tab for jobs and blocked hosts, with its forms and the pages that confirm a removal. */
export function addSitesRoutes(pages: WebApp, node: SitesRouteParts, history: PageHistory, known: KnownSites): void {
  const { crawling } = node;

  async function tab(c: WebContext, fields: FormFields, failure?: NodeError): Promise<Html> {
    const { viewer } = c.var;
    const { url } = fields;
    const [jobs, samples, explanation] = await Promise.all([
      crawling.jobs(),
      history.take(),
      url === undefined ? undefined : catchExpected(() => explainUrl(node, url)),
    ]);
    const blocked = node.blocklist.blockedHosts();
    const folders = node.folders.status();
    const content = sitesView(viewer, { self: node.swarm.self, jobs, folders, samples, blocked, explanation, fields });
    const ms = jobs.some(({ state }) => state === 'running') || node.folders.busy ? BUSY_MS : IDLE_MS;
    const parts = [failure && warning(failure.message), await followedJob(c, jobs), content];
    return frame(c, PATH, parts, { ms, job: c.req.query('job') });
  }

  /** The address names the job that the operator last acted on. */
  async function followedJob(c: WebContext, jobs: JobStatus[]): Promise<HtmlPart> {
    const id = c.req.query('job');
    if (id === undefined) return undefined;
    const job = jobs.find((each) => each.id === id) ?? (await catchExpected(() => crawling.job(id)));
    if (job instanceof NodeError) return undefined;
    return followedJobView(
      c.var.viewer,
      job,
      jobs.some((each) => each.id === job.id),
    );
  }

  /** Adds a page that asks before the form of that name is sent. If it cannot, the tab is shown as it was filled in. */
  function askFirst(name: string, ask: (c: WebContext, fields: FormFields) => Promise<Html>): void {
    pages.get(`${PATH}/${name}`, async (c, next) => {
      const { [KEY_PARAMETER]: _, ...fields } = filledFields(Object.entries(c.req.query()));
      if (Object.keys(fields).length === 0) return next();
      const question = await catchExpected(() => ask(c, fields));
      if (question instanceof NodeError) return c.html(await tab(c, fields, question), statusOf(question));
      return c.html(frame(c, PATH, question));
    });
  }

  pages.get(PATH, async (c) => c.html(await tab(c, { url: c.req.query('url')?.trim() || undefined })));

  askFirst('remove', async ({ var: { viewer } }, fields) => {
    const { job, site = '', url } = parseInput(REMOVAL_FORM, fields);
    if (job !== undefined) return confirmJobRemoval(viewer, await crawling.job(job), await crawling.countJobPages(job));
    if (url !== undefined) return confirmPageRemoval(viewer, (await crawling.why(url)).url);
    const root = parseSite(site);
    return confirmSiteRemoval(viewer, root, await crawling.countPages([root]));
  });
  askFirst('remove-folder', async ({ var: { viewer } }, fields) => {
    const { status, within } = await node.folders.describe(parseInput(FOLDER_FORM, fields).path);
    return confirmFolderRemoval(viewer, status, within);
  });
  askFirst('block', async ({ var: { viewer } }, fields) => {
    const { host: typed } = parseInput(HOST_FORM, fields);
    const host = parseHost(typed);
    const covered = new Set([host, ...(await known.list(true, host))]);
    const found = await crawling.countPages([...covered].map((each) => `${each}/`));
    return confirmBlock(viewer, host, found, hasPath(typed) ? parseAddress(typed).url : undefined);
  });

  const onForm = formsOfTab(pages, PATH, tab);
  onForm('crawl', CRAWL_FORM, async ({ seeds: field, scope, limit, private: kept, render, forms, topic, like }) => {
    // This sample makes the chart of pages start from before the crawl.
    await history.take();
    const seeds = splitAddresses(field);
    const job = await crawling.crawl({
      seeds,
      scope,
      maxPages: limit,
      private: kept !== undefined,
      render: render !== undefined,
      forms: forms !== undefined,
      topic,
      like: like === undefined ? undefined : seeds,
    });
    return { job: job.id, notice: job.withdrawn?.message };
  });
  onForm('job', JOB_ACTION_INPUT, async ({ id, action }) => ({ job: (await crawling.control(id, action)).id }));
  onForm('remove', REMOVAL_FORM, async ({ job, site, url }) => {
    return (await crawling.remove({ job, site, urls: url === undefined ? undefined : [url] })).message;
  });
  onForm('add-folder', FOLDER_FORM, async ({ path }) => `Following ${(await node.folders.add(path)).path}.`);
  onForm('remove-folder', FOLDER_FORM, async ({ path }) => describeRemoval(await node.folders.remove(path)));
  onForm('block', HOST_FORM, async ({ host }) => (await crawling.block([host])).message);
  onForm('erase', HOST_FORM, async ({ host }) => (await crawling.block([host], { delete: true })).message);
  onForm('unblock', HOST_FORM, async ({ host }) => {
    await crawling.unblock([host]);
    return `${host} is no longer blocked.`;
  });
}

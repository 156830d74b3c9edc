// These pages ask before pages leave the index. Each names what will go, how many pages that is, and the way back.
import type { JobStatus, PageCount } from '../crawling/contract.js';
import type { FolderStatus } from '../folders/folder-status.js';
import type { Viewer } from './context.js';
import { jobName } from './job-view.js';
import { hiddenFields, operatorForm } from './layout.js';
import { count, displayUrl, type Html, html, type HtmlPart, pathTo } from './markup.js';

const DELETION = 'Those that only this node brought are deleted, also from the swarm. The others are hidden here.';

export function confirmJobRemoval(viewer: Viewer, job: JobStatus, found: PageCount): Html {
  const pages = describe(found);
  return question(
    `Remove ${jobName(job)}?`,
    html`<p>This takes <b>${pages}</b> out of your results. ${DELETION}</p>
      <p>The job stays in the list, where “Crawl again” fetches the pages anew.</p>`,
    confirmation(viewer, 'remove', { job: job.id }, `Remove ${pages}`),
  );
}

/** `site` is written as `host/folder/`. */
export function confirmSiteRemoval(viewer: Viewer, site: string, found: PageCount): Html {
  const name = displayUrl(`http://${site}`);
  if (found.pages === 0) {
    return question(`Nothing to remove`, html`<p>This node shows no page under ${name}. Check the address.</p>`);
  }
  return question(
    `Remove ${name}?`,
    html`<p>This takes <b>${describe(found)}</b> out of your results. ${DELETION}</p>
      <p>To get them back, add the site again, or import its pages again.</p>`,
    confirmation(viewer, 'remove', { site }, `Remove ${describe(found)}`),
  );
}

export function confirmPageRemoval(viewer: Viewer, url: string): Html {
  return question(
    `Remove ${displayUrl(url)}?`,
    html`<p>This takes <b>that one page</b> out of your results, with any exact copies of it.</p>
      <p>To get it back, add its address as a site, or import it again.</p>`,
    confirmation(viewer, 'remove', { url }, 'Remove the page'),
  );
}

/** `within` is the followed folder that this one lies in, if there is one. */
export function confirmFolderRemoval(viewer: Viewer, { path, state, pages }: FolderStatus, within?: string): Html {
  const loss =
    within === undefined
      ? html`This takes <b>${count(pages, 'page')}</b> out of your results.`
      : html`It lies in <bdi>${within}</bdi>, so its pages stay unless that folder leaves them out.`;
  const wayBack =
    state === 'missing'
      ? html`<p class="warning">The folder is missing, so its pages cannot be read again until it returns.</p>`
      : html`<p>To get them back, follow the folder again.</p>`;
  return question(
    `Stop following ${path}?`,
    html`<p>${loss} No file is touched.</p>
      ${wayBack}`,
    confirmation(viewer, 'remove-folder', { path }, 'Stop following'),
  );
}

/** `url` is the page that the operator named, if that was more than a host. */
export function confirmBlock(viewer: Viewer, host: string, found: PageCount, url?: string): Html {
  return question(
    `Block all of ${host}?`,
    html`<p>
        This hides <b>${describe(found)}</b> of ${host} and its subdomains, and this node stops crawling them. “Unblock”
        brings them back.
      </p>
      ${
        url &&
        html`<p>
          You gave the address of one page, but a block covers its whole host.
          <a href="${pathTo('/operator/remove', { url })}">Remove only that page</a>
        </p>`
      }`,
    confirmation(viewer, 'block', { host }, `Block ${host}`),
  );
}

function describe({ pages, isExact }: PageCount): string {
  return `${isExact ? '' : 'at least '}${count(pages, 'page')}`;
}

function confirmation(viewer: Viewer, action: string, fields: Record<string, string>, label: string): Html {
  return operatorForm(viewer, action, html`${hiddenFields(fields)}<button class="primary">${label}</button>`);
}

function question(title: string, consequences: Html, form?: HtmlPart): Html {
  return html`<section class="card confirm">
    <h2>${title}</h2>
    ${consequences}
    <div class="buttons">${form} <a class="button" href="/operator">Go back</a></div>
  </section>`;
}

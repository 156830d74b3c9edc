import type { UrlExplanation } from '../api/explain-url.js';
import type { JobStatus } from '../crawling/contract.js';
import { withoutTypedPasswords } from '../crawling/address.js';
import type { FolderStatus } from '../folders/folder-status.js';
import { NodeError } from '../runtime/errors.js';
import { isFileUrl } from '../runtime/file-url.js';
import { pagesOverTime } from './charts.js';
import type { FormFields, Viewer } from './context.js';
import { foldersCard } from './folders-view.js';
import type { PageCountSample } from './history.js';
import { jobView } from './job-view.js';
import { command, hiddenFields, operatorForm, selectField, warning } from './layout.js';
import {
  count,
  displayUrl,
  externalLink,
  figure,
  type Html,
  html,
  type HtmlPart,
  pathTo,
  withUnbrokenFlags,
} from './markup.js';

const MAX_JOBS_SHOWN = 50;
const MAX_BLOCKED_SHOWN = 200;
const STATE_ORDER: JobStatus['state'][] = ['running', 'paused', 'finished', 'cancelled'];
const SCOPE_NAMES = {
  '': 'Automatic',
  path: 'This folder',
  host: 'The whole host',
  domain: 'With subdomains',
  web: 'Wherever links lead',
};

interface SitesOverview {
  self: string;
  jobs: JobStatus[];
  folders: FolderStatus[];
  samples: PageCountSample[];
  blocked: string[];
  explanation?: UrlExplanation | NodeError;
  fields: FormFields;
}

export function sitesView(
  viewer: Viewer,
  { self, jobs, folders, samples, blocked, explanation, fields }: SitesOverview,
): Html {
  const ordered = jobs.toSorted((a, b) => STATE_ORDER.indexOf(a.state) - STATE_ORDER.indexOf(b.state));
  return html`<div class="columns">
    <div>
      <section class="card">
        <h2>Add a site</h2>
        ${addSiteForm(viewer, fields)}
      </section>
      <section class="card" id="jobs" data-live>
        <h2>Jobs</h2>
        <ul class="rows">
          ${ordered.slice(0, MAX_JOBS_SHOWN).map((job) => jobView(viewer, job, self))}
        </ul>
        ${jobs.length === 0 && html`<p class="quiet">None yet. A site that you add shows its progress here.</p>`}
        ${more(jobs.length - MAX_JOBS_SHOWN, command(viewer, 'jobs'))}
      </section>
      ${foldersCard(viewer, folders, fields)}
    </div>
    <div>
      <section class="card" id="growth" data-live>
        <h2>Pages over time</h2>
        ${pagesOverTime(samples)}
      </section>
      <section class="card" id="why">
        <h2>Is a page indexed?</h2>
        <form class="line" action="/operator#why" autocomplete="off">
          ${addressInput('url', 'URL to look up', 'https://example.org/page', fields)}
          <button>Look up</button>
        </form>
        ${explanation && explanationView(explanation)}
      </section>
      <section class="card" id="remove">
        <h2>Remove a site</h2>
        <p class="quiet">Give a host or one of its folders, whether it was crawled or imported. You are asked first.</p>
        <form class="line" action="/operator/remove">
          ${addressInput('site', 'Site to remove', 'example.org/old/', fields)}<button>Remove</button>
        </form>
      </section>
      <section class="card" id="blocked">
        <h2>Blocked hosts</h2>
        <p class="quiet">
          This node neither shows, crawls nor holds them. Pages that no other node has are kept hidden, and come back
          when you unblock their host.
        </p>
        <form class="line" action="/operator/block">
          ${addressInput('host', 'Host to block', 'example.org', fields)}<button>Block</button>
        </form>
        <ul class="rows">
          ${blocked.slice(0, MAX_BLOCKED_SHOWN).map((host) => blockedView(viewer, host))}
        </ul>
        ${more(blocked.length - MAX_BLOCKED_SHOWN, command(viewer, 'block'))}
      </section>
    </div>
  </div>`;
}

export function addSiteForm(viewer: Viewer, fields: FormFields): Html {
  return operatorForm(
    viewer,
    'crawl',
    html`<div class="line">
        ${addressInput('seeds', "Site's address", 'https://example.org/docs/', fields)}
        <button class="primary">Add site</button>
      </div>
      <div class="choices">
        ${selectField('Covers', 'scope', SCOPE_NAMES, fields.scope)}
        <div class="field">
          <label for="limit">Most pages</label>
          <input id="limit" name="limit" type="number" min="1" value="${fields.limit}" placeholder="no limit" />
        </div>
        <label
          ><input type="checkbox" name="private" ${fields.private && 'checked'} /> Private: share with no peer</label
        >
        <label
          ><input type="checkbox" name="render" ${fields.render && 'checked'} /> Run the scripts of empty pages</label
        >
        <label><input type="checkbox" name="forms" ${fields.forms && 'checked'} /> Fill in search forms</label>
      </div>
      ${topicFields(fields)}`,
  );
}

function topicFields({ topic, like }: FormFields): Html {
  return html`<details ${(topic ?? like) && 'open'}>
    <summary class="quiet">Keep to a topic</summary>
    <div class="choices">
      <div class="field">
        <label for="topic">Topic</label>
        <input id="topic" name="topic" value="${topic}" maxlength="300" placeholder="tidal power" />
      </div>
      <label><input type="checkbox" name="like" ${like && 'checked'} /> The addresses are examples of the topic</label>
    </div>
    <p class="quiet">
      Only pages on the topic are kept. “Most pages” then counts fetches, and is 1,000 if you leave it empty.
    </p>
  </details>`;
}

/** This avoids `type="url"`, with which browsers refuse an address that has no scheme. */
function addressInput(name: string, label: string, example: string, fields: FormFields): Html {
  return html`<input
    name="${name}"
    value="${withoutTypedPasswords(fields[name] ?? '')}"
    aria-label="${label}"
    placeholder="${example}"
    inputmode="url"
    autocapitalize="none"
    spellcheck="false"
    required
  />`;
}

function more(amount: number, lister: Html): HtmlPart {
  return amount > 0 && html`<p class="quiet">And ${figure(amount)} more, which ${lister} lists.</p>`;
}

function blockedView(viewer: Viewer, host: string): Html {
  const button = html`${hiddenFields({ host })}<button aria-label="Unblock ${host}">Unblock</button>`;
  const erase = html`${hiddenFields({ host })}<button>Delete for good</button>`;
  return html`<li>
    <div class="line"><span>${host}</span>${operatorForm(viewer, 'unblock', button, 'buttons')}</div>
    <details>
      <summary class="quiet">Delete its pages</summary>
      <p class="quiet">The hidden pages of ${host} will not come back when you unblock it.</p>
      ${operatorForm(viewer, 'erase', erase, 'buttons')}
    </details>
  </li>`;
}

function explanationView(found: UrlExplanation | NodeError): Html {
  if (found instanceof NodeError) return warning(found.message);
  const { url, indexed, reason, aliasOf } = found;
  const removal = html` · <a href="${pathTo('/operator/remove', { url })}">Remove this page</a>`;
  return html`<p>
      <span class="tag ${indexed ? 'finished' : 'paused'}">${indexed ? 'indexed' : 'not indexed'}</span>
      ${found.private && html`<span class="tag">private</span>`} ${withUnbrokenFlags(reason)}
    </p>
    ${indexed && html`<p><a href="${pathTo('/copy', { url })}">Stored copy</a>${!isFileUrl(url) && removal}</p>`}
    ${aliasOf && html`<p><a href="${pathTo('/operator', { url: aliasOf })}#why">Look up ${displayUrl(aliasOf)}</a></p>`}
    ${linksView(found)}`;
}

function linksView({ standing, counting }: UrlExplanation): HtmlPart {
  if (standing === undefined) return undefined;
  const { rank, inLinks, best } = standing;
  if (counting === 'links' && inLinks === 0) return html`<p class="quiet">Links to it are still being counted.</p>`;
  return html`<p class="quiet">
      It is linked from ${count(inLinks, 'page')}, and its PageRank is ${rank.toFixed(2)}.
      ${counting && 'Links are still being counted, so these figures may change.'}
    </p>
    <ul class="quiet">
      ${best.map((source) => html`<li>${externalLink(source.url, displayUrl(source.url))}</li>`)}
    </ul>`;
}

import type { JobAction, JobStatus } from '../crawling/contract.js';
import { pagesNow, stateOf } from '../crawling/job-state.js';
import type { Viewer } from './context.js';
import { jobAccountView } from './job-account-view.js';
import { hiddenFields, operatorForm } from './layout.js';
import {
  count,
  displayUrl,
  figure,
  type Html,
  html,
  type HtmlPart,
  pathTo,
  sentence,
  shortId,
  withUnbrokenFlags,
} from './markup.js';

/** Commands take the first characters of a job's id. */
const SHOWN_ID_LENGTH = 6;
const SHARING: Record<JobStatus['sharing'], string> = {
  shared: 'shared with the swarm',
  private: 'private to this node',
  mixed: 'shared, but for non-public addresses',
};

/** Names a job by its first seed, with the scheme, since one site may be added by both. Only its owner knows the seeds. */
export function jobName({ id, seeds, covers }: JobStatus): string {
  if (seeds.length === 0) return covers[0] ?? id;
  const [{ url }] = seeds;
  const more = seeds.length > 1 ? ` and ${figure(seeds.length - 1)} more` : '';
  return `${url.slice(0, url.indexOf('//') + 2)}${displayUrl(url)}${more}`;
}

export function jobView(viewer: Viewer, job: JobStatus, self: string): Html {
  const { id, seeds, covers, fetched, pages, remaining, queued, skipped, failed, waiting } = job;
  const [name, state] = [jobName(job), stateOf(job)];
  // What a crawl left out is of no interest once all its pages have gone.
  const isGone = state === remaining?.cause;
  const tally = Object.entries({ queued, skipped, failed }).filter(([, amount]) => amount > 0 && !isGone);
  const facts = [
    ...covers.slice(seeds.length === 0 ? 1 : 0),
    job.owner === self ? `job ${id.slice(0, SHOWN_ID_LENGTH)}` : `started by ${shortId(job.owner)}`,
  ];
  return html`<li id="job-${id}">
    <div class="line">
      <h3>${name}</h3>
      <span class="tag ${state}">${state}</span>
    </div>
    <progress
      value="${fetched}"
      max="${Math.max(1, fetched + queued)}"
      aria-label="Fetched of ${name}"
      ${!isOpen(job) && 'hidden'}
    ></progress>
    <div class="line">
      <p>
        <b>${count(pagesNow(job), 'page')}</b
        >${remaining && `, ${figure(pages - remaining.pages)} ${remaining.cause}`}${tally.map(([word, amount]) => `, ${figure(amount)} ${word}`).join('')}
        <span class="quiet">· ${SHARING[job.sharing]}</span>
      </p>
      ${job.owner === self && controlsView(viewer, job)}
    </div>
    <p class="quiet">${sentence(facts.join('; '))}</p>
    ${waiting && !job.failure && !isGone && job.state !== 'cancelled' && html`<p class="quiet">Waiting: ${withUnbrokenFlags(waiting)}</p>`}
    ${!isGone && jobAccountView(job)}
  </li>`;
}

/** Says how the job that the operator last acted on stands now. A job that is not `listed` has been cleared. */
export function followedJobView(viewer: Viewer, job: JobStatus, listed: boolean): Html {
  const state = listed ? stateOf(job) : 'off the list';
  const verb = state === 'failed' || state === 'finished' ? 'has' : 'is';
  return html`<div id="followed" class="${state === 'failed' ? 'warning' : 'notice'} line" data-live>
    <span role="status">The job for ${jobName(job)} ${verb} ${state}.</span>
    ${!listed && jobForm(viewer, job, button(job, 'restart', 'Crawl again'))}
  </div>`;
}

function isOpen({ state }: JobStatus): boolean {
  return state === 'running' || state === 'paused';
}

function controlsView(viewer: Viewer, job: JobStatus): HtmlPart {
  if (isOpen(job)) {
    const toggle = job.state === 'paused' ? button(job, 'resume', 'Resume') : button(job, 'pause', 'Pause');
    return jobForm(viewer, job, [toggle, button(job, 'cancel', 'Cancel')]);
  }
  // The way back for a blocked host is among the blocked hosts.
  if (stateOf(job) === 'blocked') return undefined;
  const path = pathTo('/operator/remove', { job: job.id });
  return jobForm(viewer, job, [
    button(job, 'restart', job.failure ? 'Try again' : 'Crawl again'),
    pagesNow(job) === 0
      ? button(job, 'clear', 'Clear')
      : html`<a class="button" href="${path}" aria-label="Remove ${jobName(job)}">Remove</a>`,
  ]);
}

function button(job: JobStatus, action: JobAction, label: string): Html {
  return html`<button name="action" value="${action}" aria-label="${label} ${jobName(job)}">${label}</button>`;
}

function jobForm(viewer: Viewer, { id }: JobStatus, buttons: HtmlPart): Html {
  return operatorForm(viewer, 'job', html`${hiddenFields({ id })}${buttons}`, 'buttons');
}

import type { JobStatus } from '../crawling/contract.js';
import { count as counted, figure, type Html, html, sentence, withUnbrokenFlags } from './markup.js';

const MAX_FAILED_SEEDS_SHOWN = 5;

/** Shows why seeds failed, which limit ended the job, and what it left out. Examples are text, never links. */
export function jobAccountView({ state, seeds, failure, limit, account, topic }: JobStatus): Html {
  const failedSeeds = seeds.filter(({ state }) => state === 'failed');
  const failed = failedSeeds.length === 0 && failure ? [failure] : failedSeeds;
  // The failure of a job that met only one URL says it all.
  const hasAccount = account.reduce((urls, { count }) => urls + count, 0) > (failure ? 1 : 0);
  return html`${failed
    .slice(0, MAX_FAILED_SEEDS_SHOWN)
    .map(
      ({ url, cause = '', advice = '' }) =>
        html`<p class="warning">
          Cannot crawl ${sentence(`${url}: ${cause}`)} ${withUnbrokenFlags(sentence(advice))}
        </p>`,
    )}
  ${
    topic &&
    topic.judged > 0 &&
    html`<p>
      On the topic “${topic.name}”: <b>${Math.round(100 * topic.share)}%</b>, or ${figure(topic.onTopic)} of
      ${counted(topic.judged, 'fetched page')}.
    </p>`
  }
  ${limit && html`<p>${withUnbrokenFlags(sentence(limit))}</p>`}
  ${
    hasAccount &&
    state !== 'running' &&
    html`<p class="quiet">Left out, with an example of each:</p>
      <ul class="account quiet" aria-label="Left out">
        ${account.map(
          ({ count, label, flag, example, detail }) =>
            html`<li>
              <b>${figure(count)}</b> ${label}${flag && html` (<code>${withUnbrokenFlags(flag)}</code>)`}
              ${example && html`<span title="${detail}">${example}</span>`}
            </li>`,
        )}
      </ul>`
  }`;
}

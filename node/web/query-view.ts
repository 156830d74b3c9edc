import type { PlanName } from '../../index/mod.js';
import type { SearchAnswer } from '../search/coordinator/answer.js';
import { describeTotal, phasePurpose } from '../search/coordinator/plain-explanation.js';
import { bar, roundTripDots } from './charts.js';
import { count, figure, type Html, html, pathTo, sentence } from './markup.js';
import { partialWarning } from './partial-view.js';

type SearchPhase = NonNullable<SearchAnswer['explain']>['phases'][number];

const PLANS: Record<PlanName, string> = {
  broadcast: 'The broadcast plan asks every partition of the pages.',
  routed: 'The routed plan asks only the partitions that can hold one of the best pages.',
  threshold: "The threshold plan reads each word's list of pages from the top, until no other page can win.",
  fagin: "The fagin plan reads each word's list of pages from the top, until enough pages are in all of them.",
};

export function queryView(query: string, answer: SearchAnswer | undefined): Html {
  return html`<section class="card">
      <h2>Follow a query</h2>
      <form class="line" action="/operator/query" autocomplete="off">
        <input type="search" name="q" value="${query}" aria-label="Query to follow" required />
        <button class="primary">Run</button>
      </form>
      ${answer === undefined && html`<p class="quiet">See whom a search asks, in how many round trips, and at what cost.</p>`}
    </section>
    ${answer?.explain && roundsView(answer, answer.explain)}`;
}

function roundsView(answer: SearchAnswer, explain: NonNullable<SearchAnswer['explain']>): Html {
  const { query, total, totalIsExact, suggestion, cost } = answer;
  const traffic = `, with ${count(cost.rounds, 'round')} to ${count(cost.peers, 'peer')} and ${count(cost.bytes, 'byte')}`;
  return html`<section class="card" id="rounds">
      <h2>Rounds</h2>
      <p>
        <a href="${pathTo('/', { q: query })}">${!totalIsExact && 'About '}${count(total, 'page')}</a> in ${cost.ms}
        ms${cost.peers > 0 && traffic}.
      </p>
      <p>${describeTotal(answer, explain.matches)}</p>
      ${suggestion && html`<p>The query was run as you wrote it. You may mean <a href="${pathTo('/operator/query', { q: suggestion })}">${suggestion}</a>.</p>`}
      ${partialWarning(answer)}
      ${explain.phases.length === 0 ? html`<p class="quiet">No peer was asked, so there are no round trips.</p>` : phasesView(explain.phases)}
    </section>
    <section class="card">
      <h2>How the best pages were found</h2>
      <p>The query was read as <code>${explain.query}</code>. ${PLANS[cost.plan]}</p>
      <ol>
        ${explain.steps.map((step) => html`<li>${sentence(step)}</li>`)}
      </ol>
      <p class="quiet">
        Candidates are not all the matches: each member offers only its best, and the best of those are kept.
      </p>
    </section>`;
}

function phasesView(phases: SearchPhase[]): Html {
  const mostRounds = Math.max(...phases.map(({ rounds }) => rounds));
  const mostBytes = Math.max(...phases.map(({ bytes }) => bytes));
  const rows = phases.map(
    ({ name, rounds, peers, bytes }) =>
      html`<tr>
        <th scope="row"><b>${name}</b> <span class="quiet">${phasePurpose(name)}</span></th>
        <td class="unbroken">${rounds} ${roundTripDots(rounds, mostRounds)}</td>
        <td>${peers}</td>
        <td class="number narrow">${figure(bytes)}</td>
        <td class="stretch">${bar(bytes, mostBytes)}</td>
      </tr>`,
  );
  return html`<table>
      <thead>
        <tr>
          <th scope="col">Phase</th>
          <th scope="col">Rounds</th>
          <th scope="col">Peers</th>
          <th scope="col" colspan="2">Bytes</th>
        </tr>
      </thead>
      <tbody>
        ${rows}
      </tbody>
    </table>
    <p class="quiet">A round is one trip to the peers and back. Phases that run side by side share their rounds.</p>`;
}

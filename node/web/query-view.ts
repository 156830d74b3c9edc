import type { SearchAnswer } from '../search/coordinator/answer.js';
import { bar, roundTripDots } from './charts.js';
import { count, figure, type Html, html, pathTo } from './markup.js';
import { partialWarning } from './partial-view.js';

type SearchPhase = NonNullable<SearchAnswer['explain']>['phases'][number];

export function queryView(query: string, answer: SearchAnswer | undefined): Html {
  return html`<section class="card">
      <h2>Follow a query</h2>
      <form class="line" action="/operator/query">
        <input type="search" name="q" value="${query}" aria-label="Query to follow" required />
        <button class="primary">Run</button>
      </form>
      ${answer === undefined && html`<p class="quiet">See whom a search asks, in how many round trips, and at what cost.</p>`}
    </section>
    ${answer?.explain && roundsView(answer, answer.explain)}`;
}

function roundsView(answer: SearchAnswer, explain: NonNullable<SearchAnswer['explain']>): Html {
  const { query, total, totalIsExact, cost } = answer;
  const traffic = `${count(cost.rounds, 'round')}, ${count(cost.peers, 'peer')}, ${count(cost.bytes, 'byte')}`;
  return html`<section class="card" id="rounds">
      <h2>Rounds</h2>
      <p>
        <a href="${pathTo('/', { q: query })}">${!totalIsExact && 'About '}${count(total, 'page')}</a> in ${cost.ms} ms:
        ${traffic}.
      </p>
      ${partialWarning(answer)}
      ${explain.phases.length === 0 ? html`<p class="quiet">No peer was asked, so there are no round trips.</p>` : phasesView(explain.phases)}
    </section>
    <section class="card">
      <h2>The ${cost.plan} plan</h2>
      <p>Run as <code>${explain.query}</code></p>
      <ol>
        ${explain.steps.map((step) => html`<li>${step}</li>`)}
      </ol>
    </section>`;
}

function phasesView(phases: SearchPhase[]): Html {
  const mostRounds = Math.max(...phases.map(({ rounds }) => rounds));
  const mostBytes = Math.max(...phases.map(({ bytes }) => bytes));
  const rows = phases.map(
    ({ name, rounds, peers, bytes }) =>
      html`<tr>
        <th scope="row">${name}</th>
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
    <p class="quiet">Phases that run side by side share their rounds.</p>`;
}

import {
  describePlaces,
  type ScoreExplanation,
  shownParts,
  whyRanked,
} from '../search/coordinator/plain-explanation.js';
import { bar } from './charts.js';
import { type Html, html } from './markup.js';

/** Says why a result has its position among those of `query`, and then lists the parts of its score. */
export function scoreView(total: number, explain: ScoreExplanation, position: number, query: string): Html {
  const { words, adjustments } = shownParts(explain);
  const rows = [
    ...words.map((word) => ({ cause: html`<b>${word.word}</b>: ${describePlaces(word)}`, score: word.score })),
    ...adjustments.map(({ name, reason = name, score }) => ({
      cause: reason[0].toUpperCase() + reason.slice(1),
      score,
    })),
  ];
  const most = Math.max(...rows.map(({ score }) => Math.abs(score)));
  return html`<details class="why">
    <summary>Why this result</summary>
    <p>${whyRanked(explain, position, query)}</p>
    ${
      rows.length > 0 &&
      html`<table class="scores" aria-label="Parts of the score">
        ${rows.map(
          ({ cause, score }) =>
            html`<tr>
              <th scope="row">${cause}</th>
              <td>${bar(Math.abs(score), most, score < 0 ? 'short' : 'plain')}</td>
              <td class="number">${score < 0 ? '−' : '+'}${Math.abs(score).toFixed(3)}</td>
            </tr>`,
        )}
        <tr>
          <th scope="row" colspan="2"><b>Score</b></th>
          <td class="number"><b>${total.toFixed(3)}</b></td>
        </tr>
      </table>`
    }
  </details>`;
}

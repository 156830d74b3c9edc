import type { SearchAnswer } from '../search/coordinator/answer.js';
import type { MeaningStatus } from '../vectors/meaning-status.js';
import { count, figure, html, type HtmlPart } from './markup.js';

/** Says why a search did not go by meaning, and whether a cross-encoder had the last word. */
export function meaningRemarks({ meaning: { notice } = { used: false }, rerankedBy }: SearchAnswer): HtmlPart {
  return [
    notice && html`<p class="quiet">${notice[0].toUpperCase()}${notice.slice(1)}.</p>`,
    rerankedBy && html`<p class="quiet">The best results were reordered here by ${rerankedBy}.</p>`,
  ];
}

export function embeddingProgress({ members, shared: { done, total } }: MeaningStatus): HtmlPart {
  if (members === 0 || done === total) return undefined;
  return html`<p>${figure(done)} of ${count(total, 'page')} have vectors, for searching by meaning.</p>
    <progress value="${done}" max="${total}" aria-label="Pages embedded"></progress>`;
}

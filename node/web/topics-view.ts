import type { SearchAnswer } from '../search/coordinator/answer.js';
import { count, displayUrl, html, type HtmlPart } from './markup.js';
import { type SearchForm, searchPath } from './search-form.js';

/** Lists the topics with their best pages, or once one is chosen, as a row from which to choose another. */
export function topicsView(form: SearchForm, { topics = [] }: SearchAnswer): HtmlPart {
  if (topics.length === 0) return undefined;
  const items = topics.map(({ id, name, urls, titles }) => {
    const examples = titles.map((title, i) => html`<span dir="auto">${title.trim() || displayUrl(urls[i])}</span>`);
    return html`<li>
      <a href="${searchPath(form, { topic: id })}" ${id === form.topic && html`aria-current="true"`}
        ><bdi>${name}</bdi></a
      >
      <span class="quiet unbroken">${count(urls.length, 'page')}</span>
      ${form.topic === undefined && html`<p class="quiet">${examples}</p>`}
    </li>`;
  });
  const isChosen = form.topic !== undefined;
  return html`<nav aria-label="Topics">
    <ul class="topics ${isChosen && 'chosen'}">
      ${items} ${isChosen && html`<li><a href="${searchPath(form, { topic: undefined })}">All topics</a></li>`}
    </ul>
  </nav>`;
}

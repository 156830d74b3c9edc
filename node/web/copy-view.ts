import type { PageCopy } from '../search/coordinator/answer.js';
import type { Viewer } from './context.js';
import { layout, searchBox } from './layout.js';
import { displayUrl, externalLink, figure, type Html, html } from './markup.js';

export const MAX_SHOWN_CHARACTERS = 200_000;

/** Shows a page's stored text. `query` is the search that led to it, and fills the search box. */
export function copyPage(viewer: Viewer, page: PageCopy, query: string): Html {
  const { url, text, date, language } = page;
  const title = page.title.trim() || displayUrl(url);
  const paragraphs = text.slice(0, MAX_SHOWN_CHARACTERS).split(/[\r\n]+/);
  if (paragraphs[0] === title) paragraphs.shift();
  return layout(
    { title, viewer, search: searchBox(query) },
    html`<p class="notice">
        The stored text of <bdi>${externalLink(url, displayUrl(url))}</bdi>${date && `, dated ${date.slice(0, 10)}`}.
        The page may have changed since. ${page.private && html`<span class="tag">private</span>`}
      </p>
      <article class="copy" lang="${language}">
        <h1 dir="auto">${title}</h1>
        ${paragraphs.map((paragraph) => html`<p dir="auto">${paragraph}</p>`)}
      </article>
      ${
        text.length > MAX_SHOWN_CHARACTERS &&
        html`<p class="warning">
          These are the first ${figure(MAX_SHOWN_CHARACTERS)} of ${figure(text.length)} characters.
        </p>`
      }`,
  );
}

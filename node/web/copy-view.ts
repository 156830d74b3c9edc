import type { PageCopy } from '../search/coordinator/answer.js';
import { layout, searchBox } from './layout.js';
import { figure, type Html, html, outLink, readable } from './markup.js';
import type { Viewer } from './visit.js';

export const MAX_SHOWN_CHARACTERS = 200_000;

/** `query` is the search that led here. */
export function copyPage(viewer: Viewer, page: PageCopy, query: string): Html {
  const { url, text, date, language } = page;
  const title = page.title.trim() || readable(url);
  const paragraphs = text.slice(0, MAX_SHOWN_CHARACTERS).split(/[\r\n]+/);
  if (paragraphs[0] === title) paragraphs.shift();
  return layout(
    { title, viewer, search: searchBox(query) },
    html`<p class="notice">
        The stored text of <bdi>${outLink(url, readable(url))}</bdi>${date && `, dated ${date.slice(0, 10)}`}. The page
        may have changed since. ${page.private && html`<span class="tag">private</span>`}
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

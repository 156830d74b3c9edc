import { raw } from 'hono/html';
import type { BlockSpan } from '../../crawl/mod.js';
import type { PageCopy } from '../search/coordinator/answer.js';
import { type BlockGroup, groupBlocks, type ListEntry, type PageSection } from '../search/coordinator/outline.js';
import type { Viewer } from './context.js';
import { layout, searchBox } from './layout.js';
import { displayUrl, externalLink, figure, type Html, html, type HtmlPart, preformatted } from './markup.js';

export const MAX_SHOWN_CHARACTERS = 200_000;
/** A page's anchors get this prefix, so that none can stand for an element that the node's own script looks for. */
const ID_PREFIX = 'section-';

/** Shows a page's stored content. `query` is the search that led to it, and fills the search box. */
export function copyPage(viewer: Viewer, page: PageCopy, query: string): Html {
  const { url, text, date, language } = page;
  const title = page.title.trim() || displayUrl(url);
  const shown = text.slice(0, MAX_SHOWN_CHARACTERS);
  const groups = groupBlocks(shown, shownBlocks(shown, page.blocks));
  const [first] = groups;
  const isTitle = first !== undefined && first.kind !== 'code' && 'text' in first && first.text === title;
  if (isTitle) groups.shift();
  return layout(
    { title, viewer, search: searchBox(query) },
    html`<p class="notice">
        The stored text of <bdi>${externalLink(url, displayUrl(url))}</bdi>${date && `, dated ${date.slice(0, 10)}`}.
        The page may have changed since. ${page.private && html`<span class="tag">private</span>`}
      </p>
      <article class="copy" lang="${language}">
        ${isTitle && first.kind === 'section' ? heading(1, first.section, title) : html`<h1 dir="auto">${title}</h1>`}
        ${groups.map(groupView)}
      </article>
      ${
        text.length > MAX_SHOWN_CHARACTERS &&
        html`<p class="warning">
          These are the first ${figure(MAX_SHOWN_CHARACTERS)} of ${figure(text.length)} characters.
        </p>`
      }`,
  );
}

/** A text without blocks gets a paragraph for each line. */
function shownBlocks(text: string, blocks: BlockSpan[] | undefined): BlockSpan[] {
  if (blocks !== undefined) return blocks.filter(({ start }) => start < text.length);
  return Array.from(text.matchAll(/[^\r\n]+/g), ({ index, 0: line }) => ({
    kind: 'paragraph',
    start: index,
    end: index + line.length,
  }));
}

function groupView(group: BlockGroup): HtmlPart {
  switch (group.kind) {
    case 'paragraph':
      return paragraph(group.text);
    case 'term':
      return html`<p class="term" dir="auto">${group.text}</p>`;
    case 'code':
      return html`<pre dir="ltr" tabindex="0"><code>${preformatted(group.text)}</code></pre>`;
    case 'quotation':
      return html`<blockquote dir="auto">${group.paragraphs.map((text) => html`<p>${lines(text)}</p>`)}</blockquote>`;
    case 'list':
      return lists(group.entries, 1);
    case 'table':
      return table(group.rows);
    case 'section':
      return sectionView(group.section, group.text);
  }
}

function sectionView(section: PageSection, text: string): HtmlPart {
  const id = ID_PREFIX + section.id;
  switch (section.kind) {
    case 'heading':
      // The title is the only heading of the first level.
      return heading(Math.max(2, section.level ?? 2), section, text);
    case 'term':
      return html`<p class="term" id="${id}" dir="auto">${linkTo(section, text)}</p>`;
    case 'page':
      return [
        html`<p class="page-mark" id="${id}">${linkTo(section, section.title)}</p>`,
        text !== '' && paragraph(text),
      ];
  }
}

function heading(level: number, section: PageSection, text: string): HtmlPart {
  const name = raw(`h${level}`);
  return html`<${name} id="${ID_PREFIX + section.id}" dir="auto">${linkTo(section, text)}</${name}>`;
}

function linkTo({ id }: PageSection, text: string): Html {
  return html`<a href="#${encodeURIComponent(ID_PREFIX + id)}">${text}</a>`;
}

function paragraph(text: string): Html {
  return html`<p dir="auto">${lines(text)}</p>`;
}

function lines(text: string): HtmlPart {
  return text.split('\n').map((line, i) => [i > 0 && html`<br />`, line]);
}

/** Takes entries of this depth and deeper. A new list starts wherever numbers begin or end. */
function lists(entries: readonly ListEntry[], depth: number): HtmlPart {
  const runs: { first?: number; items: Html[] }[] = [];
  for (let at = 0, end = 1; at < entries.length; at = end++) {
    while (end < entries.length && entries[end].depth > depth) end++;
    const { text, number } = entries[at];
    const item = html`<li>${lines(text)}${lists(entries.slice(at + 1, end), depth + 1)}</li>`;
    const run = runs.at(-1);
    if (run !== undefined && (run.first === undefined) === (number === undefined)) run.items.push(item);
    else runs.push({ first: number, items: [item] });
  }
  return runs.map(({ first, items }) =>
    first === undefined
      ? html`<ul dir="auto">
          ${items}
        </ul>`
      : html`<ol dir="auto" start="${first}">
          ${items}
        </ol>`,
  );
}

function table(rows: readonly { cells: string[]; header: boolean }[]): Html {
  const cell = (text: string, header: boolean): Html =>
    header ? html`<th scope="col">${text}</th>` : html`<td>${text}</td>`;
  return html`<div class="scrolls" tabindex="0">
    <table dir="auto">
      ${rows.map(
        ({ cells, header }) =>
          html`<tr>
            ${cells.map((text) => cell(text, header))}
          </tr>`,
      )}
    </table>
  </div>`;
}

import { raw } from 'hono/html';
import type { BlockSpan } from '../../crawl/mod.js';
import type { PageCopy } from '../search/coordinator/answer.js';
import {
  type BlockGroup,
  findSection,
  groupBlocks,
  type ListEntry,
  type PageSection,
} from '../search/coordinator/outline.js';
import type { Viewer } from './context.js';
import { layout, searchBox } from './layout.js';
import { count, displayUrl, externalLink, figure, type Html, html, type HtmlPart, preformatted } from './markup.js';
import { FIRST_MARK_ID, QueryMarks } from './query-marks.js';

export const MAX_SHOWN_CHARACTERS = 200_000;
/** A page's anchors get this prefix, so that none can stand for an element that the node's own script looks for. */
const ID_PREFIX = 'section-';

/** Shows a page's stored content, and marks the words of the search that led to it. `section` is where that found them. */
export function copyPage(viewer: Viewer, page: PageCopy, query: string, section?: string): Html {
  const { url, text, date, language } = page;
  const title = page.title.trim() || displayUrl(url);
  const shown = text.slice(0, MAX_SHOWN_CHARACTERS);
  const groups = groupBlocks(shown, shownBlocks(shown, page.blocks));
  const [first] = groups;
  const isTitle = first !== undefined && first.kind !== 'code' && 'text' in first && first.text === title;
  if (isTitle) groups.shift();
  const marks = new QueryMarks(query, { text: shown, language });
  const named = section === undefined ? undefined : findSection(page.sections ?? [], section);
  const start = groups.find((group) => group.kind === 'section' && group.section.id === named?.id);
  const hasLaterMark = start !== undefined && marks.occursIn(shown.slice(named?.start));
  if (!hasLaterMark) marks.startHere();
  const content = [
    isTitle && first.kind === 'section'
      ? heading(1, first.section, marks.mark(title))
      : html`<h1 dir="auto">${marks.mark(title)}</h1>`,
    groups.map((group) => {
      if (hasLaterMark && group === start) marks.startHere();
      return groupView(group, marks);
    }),
  ];
  return layout(
    { title, viewer, search: searchBox(query) },
    html`<p class="notice">
        The stored text of <bdi>${externalLink(url, displayUrl(url))}</bdi>${date && `, dated ${date.slice(0, 10)}`}.
        The page may have changed since. ${page.private && html`<span class="tag">private</span>`}
        ${marks.count > 0 && html`Your words are <a href="#${FIRST_MARK_ID}">marked in ${count(marks.count, 'place')}</a>.`}
      </p>
      <article class="copy" lang="${language}">${content}</article>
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

function groupView(group: BlockGroup, marks: QueryMarks): HtmlPart {
  switch (group.kind) {
    case 'paragraph':
      return paragraph(group.text, marks);
    case 'term':
      return html`<p class="term" dir="auto">${marks.mark(group.text)}</p>`;
    case 'code':
      return html`<pre dir="ltr" tabindex="0"><code>${marks.mark(group.text, preformatted)}</code></pre>`;
    case 'quotation':
      return html`<blockquote dir="auto">
        ${group.paragraphs.map((text) => html`<p>${marks.mark(text, lines)}</p>`)}
      </blockquote>`;
    case 'list':
      return lists(group.entries, 1, marks);
    case 'table':
      return table(group.rows, marks);
    case 'section':
      return sectionView(group.section, group.text, marks);
  }
}

function sectionView(section: PageSection, text: string, marks: QueryMarks): HtmlPart {
  const id = ID_PREFIX + section.id;
  switch (section.kind) {
    case 'heading':
      // The title is the only heading of the first level.
      return heading(Math.max(2, section.level ?? 2), section, marks.mark(text));
    case 'term':
      return html`<p class="term" id="${id}" dir="auto">${linkTo(section, marks.mark(text))}</p>`;
    case 'page':
      return [
        html`<p class="page-mark" id="${id}">${linkTo(section, section.title)}</p>`,
        text !== '' && paragraph(text, marks),
      ];
  }
}

function heading(level: number, section: PageSection, text: HtmlPart): HtmlPart {
  const name = raw(`h${level}`);
  return html`<${name} id="${ID_PREFIX + section.id}" dir="auto">${linkTo(section, text)}</${name}>`;
}

function linkTo({ id }: PageSection, text: HtmlPart): Html {
  return html`<a href="#${encodeURIComponent(ID_PREFIX + id)}">${text}</a>`;
}

function paragraph(text: string, marks: QueryMarks): Html {
  return html`<p dir="auto">${marks.mark(text, lines)}</p>`;
}

function lines(text: string): HtmlPart {
  return text.split('\n').map((line, i) => [i > 0 && html`<br />`, line]);
}

/** Takes entries of this depth and deeper. A new list starts wherever numbers begin or end. */
function lists(entries: readonly ListEntry[], depth: number, marks: QueryMarks): HtmlPart {
  const runs: { first?: number; items: Html[] }[] = [];
  for (let at = 0, end = 1; at < entries.length; at = end++) {
    while (end < entries.length && entries[end].depth > depth) end++;
    const { text, number } = entries[at];
    const item = html`<li>${marks.mark(text, lines)}${lists(entries.slice(at + 1, end), depth + 1, marks)}</li>`;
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

function table(rows: readonly { cells: string[]; header: boolean }[], marks: QueryMarks): Html {
  const cell = (text: string, header: boolean): Html =>
    header ? html`<th scope="col">${marks.mark(text)}</th>` : html`<td>${marks.mark(text)}</td>`;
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

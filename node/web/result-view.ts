import { isPlaceholder } from '../runtime/placeholder-url.js';
import type { SearchResult } from '../search/coordinator/answer.js';
import { formLabel, sectionLabel, snippetParts } from '../search/coordinator/result-parts.js';
import { type ClickReporting, reportingLink } from './click-links.js';
import type { Viewer } from './context.js';
import { displayUrl, externalLink, type Html, html, type HtmlPart, pathTo, preformatted } from './markup.js';
import { FIRST_MARK_ID } from './query-marks.js';
import { scoreView } from './score-view.js';
import { type SearchForm, searchPath, similarQuery } from './search-form.js';
import { foreignActions, isForeign, originTags } from './sources-view.js';

/** Says who sees a result, and where in the list. */
export interface ResultPlace {
  viewer: Viewer;
  position: number;
  reporting?: ClickReporting;
}

export function resultView(result: SearchResult, form: SearchForm, place: ResultPlace): Html {
  const { url, title, date, section, forms, explain } = result;
  // Peers see a query, so no link here puts a private page's address into one.
  const host = result.private ? undefined : URL.parse(url)?.host;
  const reporting = isForeign(result) ? undefined : place.reporting;
  const click = { query: form.q, url, position: place.position };
  const link = (content: string): Html =>
    isPlaceholder(url) && !isForeign(result)
      ? html`<a href="${copyPath(result, form.q)}">${content}</a>`
      : reportingLink(reporting, click, section?.url ?? url, content);
  return html`<li>
    <h2 dir="auto">${link(title.trim() || displayUrl(url))}</h2>
    <p class="source">
      <cite dir="ltr">${displayUrl(url)}</cite>
      ${date && html`<time>${date.slice(0, 10)}</time>`} ${result.private && html`<span class="tag">private</span>`}
      ${result.chosen && html`<span class="tag">chosen before</span>`} ${originTags(result)}
    </p>
    ${section && html`<p class="section" dir="auto">${link(sectionLabel(section))}</p>`} ${snippetView(result)}
    ${forms && formsView(forms)} ${result.lacks && lacksView(result.lacks)}
    <div class="actions">
      ${isForeign(result) ? foreignActions(place.viewer, result, form) : html`<a href="${copyPath(result, form.q)}" data-stored-copy>Stored copy</a>`}
      ${host && !isForeign(result) && html`<a href="${searchPath({ q: similarQuery(url) }, {})}">Similar</a>`}
      ${host && form.site === undefined && html`<a href="${searchPath(form, { site: host })}">This site</a>`}
      ${explain && scoreView(result.score, explain, place.position, form.sort ? `${form.q} sort:${form.sort}` : form.q)}
    </div>
  </li>`;
}

function lacksView(lacks: string[]): Html {
  return html`<p class="lacks quiet">Lacks: ${lacks.map((word) => html`<s dir="auto">${word}</s> `)}</p>`;
}

function snippetView(result: SearchResult): HtmlPart {
  return snippetParts(result).map((part) =>
    part.isCode
      ? html`<pre class="snippet" dir="ltr"><code>${highlighted(part, preformatted)}</code></pre>`
      : html`<p class="snippet" dir="auto">${highlighted(part)}</p>`,
  );
}

function formsView(forms: string[]): Html {
  return html`<p class="forms quiet">
    Also in ${forms.map((url, i) => html`${i > 0 && ', '}<bdi>${externalLink(url, formLabel(url))}</bdi>`)}
  </p>`;
}

/** Leads to the first of the query's words in the result's section, or else to the section itself. */
function copyPath({ url, section, highlights }: SearchResult, q: string): string {
  // The stored copy has no fragment for a section that is known only by the number of its heading.
  const isLinkable = section !== undefined && !section.id.startsWith('heading=');
  const fragment = highlights.length === 0 && isLinkable ? `section-${encodeURI(section.id)}` : FIRST_MARK_ID;
  return `${pathTo('/copy', { url, q, section: section?.id })}#${fragment}`;
}

/** A picture is only linked. Showing it would tell its host of the search, and proxying it would fetch for anyone. */
export function pictureView(result: SearchResult): Html {
  const { url, title, snippet, image = '' } = result;
  return html`<li class="card">
    <h2 dir="auto">${externalLink(image, snippet === '' ? displayUrl(image) : highlighted(result))}</h2>
    <p class="source"><cite dir="ltr">${displayUrl(image)}</cite></p>
    <p class="quiet">
      On <bdi>${externalLink(url, title.trim() || displayUrl(url))}</bdi>
      ${result.private && html`<span class="tag">private</span>`}
    </p>
  </li>`;
}

/** The ranges come from a peer, so any that overlap or run backwards are passed over. */
export function highlighted(
  { snippet, highlights }: Pick<SearchResult, 'snippet' | 'highlights'>,
  shown: (text: string) => HtmlPart = (text) => text,
): HtmlPart {
  const parts: HtmlPart[] = [];
  let done = 0;
  for (const [start, end] of highlights) {
    if (start < done || end <= start) continue;
    parts.push(shown(snippet.slice(done, start)), html`<mark>${snippet.slice(start, end)}</mark>`);
    done = end;
  }
  return [...parts, shown(snippet.slice(done))];
}

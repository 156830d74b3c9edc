import type { SearchAnswer, SearchResult } from '../search/coordinator/answer.js';
import { OWN_LIST } from '../sources/registry.js';
import type { Viewer } from './context.js';
import { hiddenFields, operatorForm, SEARCH_FORM_ID } from './layout.js';
import { count, displayUrl, type Html, html, type HtmlPart, sentence } from './markup.js';
import { type SearchForm, searchPath } from './search-form.js';

/** `names` are the sources that the viewer may ask. Without any, there is no switch. */
export function sourcesSwitch(form: SearchForm, names: string[]): HtmlPart {
  if (names.length === 0 || (form.view ?? 'pages') !== 'pages') return undefined;
  const { sources } = form;
  // It is a button and not a link, so that nothing that follows or preloads links sends the query out. Its value comes
  // before that of the hidden field, and the first one counts.
  return html`<p class="sources quiet">
    <button
      form="${SEARCH_FORM_ID}"
      name="sources"
      value="${sources ? '' : 'on'}"
      role="switch"
      aria-checked="${String(sources !== undefined)}"
    >
      Other engines
    </button>
    ${sources && html`<input form="${SEARCH_FORM_ID}" type="hidden" name="sources" value="on" />`}
    ${sources ? 'Your queries also go to' : 'Turn this on to send the query to'} ${names.join(', ')}.
  </p>`;
}

/** While a source is still being waited for, the page's script follows the link, and shows the fused list. */
export function sourceReports(form: SearchForm, { sources = [] }: SearchAnswer): HtmlPart {
  const answered = sources.filter(({ state }) => state === 'answered');
  const slow = sources.filter(({ state }) => state === 'slow');
  return [
    answered.length > 0 &&
      html`<p class="quiet">
        ${answered.map(({ name, results, ignored }) => {
          const remark = ignored ? `, without regard to ${ignored.map((operator) => `${operator}:`).join(' ')}` : '';
          return `${name} gave ${count(results, 'result')}${remark}. `;
        })}
      </p>`,
    slow.length > 0 &&
      html`<p class="quiet" role="status">
        Waiting for ${slow.map(({ name }) => name).join(', ')}.
        <a id="awaited" href="${continuedPath(form)}">Show what has come</a>
      </p>`,
    sources
      .filter(({ state }) => state === 'failed' || state === 'skipped')
      .map(
        ({ name, reason = '' }) =>
          html`<p class="warning"><bdi>${name}</bdi>${sentence(` gave nothing: ${reason}`)}</p>`,
      ),
  ];
}

export function isForeign({ from }: SearchResult): boolean {
  return from !== undefined && from[0].source !== OWN_LIST;
}

export function originTags({ from = [] }: SearchResult): HtmlPart {
  return from.map(({ source, rank }) => html`<span class="tag" title="Result ${rank} of ${source}">${source}</span> `);
}

/** These are the actions of a result that only sources have. */
export function foreignActions(viewer: Viewer, { url }: SearchResult, form: SearchForm): Html | undefined {
  const fields = hiddenFields({ url, back: continuedPath(form).slice('/?'.length) });
  const button = html`<button class="link" aria-label="Crawl this page: ${displayUrl(url)}">Crawl this page</button>`;
  return viewer.session && operatorForm(viewer, 'crawl-result', html`${fields}${button}`);
}

/** Leads to the same results again, with no new query to any source. */
function continuedPath(form: SearchForm): string {
  return `${searchPath(form, { page: form.page })}&continued`;
}

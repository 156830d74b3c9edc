import type { NodeError } from '../runtime/errors.js';
import type { SearchAnswer } from '../search/coordinator/answer.js';
import type { ClickReporting } from './click-links.js';
import type { Viewer } from './context.js';
import { type FilterChoices, filtersView, isFiltered, languageName } from './filters-view.js';
import { command, failureHeading, layout, logo, searchBox, tabs, warning } from './layout.js';
import { count, displayUrl, type Html, html, type HtmlPart, pathTo } from './markup.js';
import { meaningRemarks } from './meaning-view.js';
import { partialWarning } from './partial-view.js';
import { readingView } from './reading-view.js';
import { pictureView, resultView } from './result-view.js';
import { ANY_LANGUAGE, LAST_PAGE, PAGE_SIZE, type SearchForm, searchPath } from './search-form.js';
import { addSiteForm } from './sites-view.js';
import { sourceReports, sourcesSwitch } from './sources-view.js';
import { topicsView } from './topics-view.js';

const VIEW_NAMES = {
  pages: 'Pages',
  topics: 'Topics',
  images: 'Images',
  authorities: 'Authorities',
  hubs: 'Hubs',
} as const;
const VIEW_NOTES: Record<string, string | undefined> = {
  topics: 'The best 100 results, grouped by what they are about.',
  images: 'Pictures are listed, not shown, so their sites hear nothing of you until you open one.',
  authorities: 'The pages that the best matches link to most.',
  hubs: 'The pages that link to the most authorities.',
};
/** A suggestion that ends in a question mark gets no second one. */
const QUESTION = /[?？؟]\s*$/;

export interface SearchOutcome {
  answer: SearchAnswer;
  /** The viewer's preferred language. `preference` says whether it narrowed this search or matched no page. */
  preferred?: string;
  preference?: 'applied' | 'unmatched';
  /** Whether nothing is indexed that this viewer could find. */
  empty: boolean;
}

/** Holds what this node adds to a page of results for this viewer. */
export interface ResultsExtras {
  /** These name the sources that the viewer may ask. */
  sources: string[];
  /** The Site filter offers these hosts. */
  sites: string[];
  /** Whether the search was kept from peers. Nothing on the page may then send its query to them. */
  local: boolean;
  reporting?: ClickReporting;
  notice: HtmlPart;
}

export function homePage(viewer: Viewer, empty: boolean): Html {
  return layout(
    { viewer, kind: 'home' },
    html`<h1 class="name">${logo(52)}rookery</h1>
      ${searchBox('', {}, !empty)} ${empty ? emptyIndex(viewer) : syntaxHelp()}`,
  );
}

export function resultsPage(viewer: Viewer, form: SearchForm, found: SearchOutcome, extras: ResultsExtras): Html {
  const { q, view = 'pages' } = form;
  const [, similarTo] = /^related:"?([^\s"]+)"?$/.exec(q) ?? [];
  const note = similarTo !== undefined && view === 'pages' ? `Pages like ${displayUrl(similarTo)}.` : VIEW_NOTES[view];
  return searchPage(
    viewer,
    form,
    found.empty
      ? [sourcesSwitch(form, extras.sources), emptyIndex(viewer)]
      : [
          viewTabs(form),
          filtersView(form, { sites: extras.sites, preferred: found.preferred }),
          sourcesSwitch(form, extras.sources),
          extras.notice,
          summary(form, found.answer, viewer.operator && !extras.local),
          extras.local && html`<p class="quiet">This site is private, so the search has not left this node.</p>`,
          sourceReports(form, found.answer),
          remarks(form, found),
          note && found.answer.total > 0 && html`<p class="quiet">${note}</p>`,
          topicsView(form, found.answer),
          results(viewer, form, found.answer, extras),
          paging(form, found.answer),
        ],
  );
}

/** Shows a search that was refused with its whole form, so that it can be corrected. */
export function refusedPage(viewer: Viewer, form: SearchForm, choices: FilterChoices, failure?: NodeError): Html {
  const cause =
    failure &&
    html`<h2>${failureHeading(failure.code)}</h2>
      ${warning(failure.message)}`;
  return searchPage(viewer, form, [viewTabs(form), filtersView(form, choices), cause]);
}

function searchPage(viewer: Viewer, { q, view }: SearchForm, content: HtmlPart): Html {
  return layout(
    { title: q, viewer, search: searchBox(q, { view }) },
    html`<h1 class="unseen">Results for ${q}</h1>
      ${content}`,
  );
}

function viewTabs(form: SearchForm): Html {
  const views = (Object.keys(VIEW_NAMES) as (keyof typeof VIEW_NAMES)[]).map((each) => ({
    href: searchPath(form, { view: each }),
    text: VIEW_NAMES[each],
    current: each === (form.view ?? 'pages'),
  }));
  return tabs('Views', views);
}

function summary(form: SearchForm, answer: SearchAnswer, linksToRounds: boolean): Html {
  const { query, total, totalIsExact, cost, explain } = answer;
  const answered = explain?.peersAnswered === cost.peers ? '' : `${explain?.peersAnswered} of `;
  const found = `${totalIsExact ? '' : 'About '}${count(total, form.view === 'images' ? 'picture' : 'page')}`;
  const who = cost.peers === 0 ? 'this node answered alone' : `${answered}${count(cost.peers, 'peer')} answered`;
  const time = `${cost.ms < 10 ? cost.ms.toFixed(1) : Math.round(cost.ms)} ms`;
  const line = html`${who} in <span class="unbroken">${time}</span>`;
  return html`<p class="summary quiet">
    ${found} · ${linksToRounds ? html`<a href="${pathTo('/operator/query', { q: query })}">${line}</a>` : line}
  </p>`;
}

function remarks(form: SearchForm, { answer, preferred, preference }: SearchOutcome): HtmlPart {
  const { suggestion, results: shown } = answer;
  const { lang } = form;
  const remember = (language: string): string => `${searchPath(form, { lang: language })}&remember`;
  const name = preferred && languageName(preferred);
  return [
    partialWarning(answer),
    meaningRemarks(answer),
    suggestion &&
      html`<p>
        Did you mean
        <a class="suggestion" href="${searchPath(form, { q: suggestion })}">${suggestion}</a
        >${!QUESTION.test(suggestion) && '?'}
      </p>`,
    readingView(form, answer),
    answer.synonyms?.map(
      ({ word, from, added }) =>
        html`<p class="quiet">
          Also searched for <bdi>${added.join(', ')}</bdi> (for <b><bdi>${word}</bdi></b
          >, from ${from === 'list' ? "this node's list" : 'WordNet'}).
        </p>`,
    ),
    preference === 'applied' &&
      html`<p class="quiet">
        In ${name}, your preferred language. <a href="${searchPath(form, { lang: ANY_LANGUAGE })}">All languages</a> ·
        <a href="${remember(ANY_LANGUAGE)}">Forget ${name}</a>
      </p>`,
    preference === 'unmatched' &&
      shown.length > 0 &&
      html`<p class="quiet">
        Nothing matches in ${name}, so these are in other languages.
        <a href="${remember(ANY_LANGUAGE)}">Forget ${name}</a>
      </p>`,
    lang !== undefined &&
      lang !== ANY_LANGUAGE &&
      lang !== preferred &&
      html`<p class="quiet"><a href="${remember(lang)}">Always prefer ${languageName(lang)}</a></p>`,
  ];
}

function results(viewer: Viewer, form: SearchForm, answer: SearchAnswer, { reporting }: ResultsExtras): HtmlPart {
  if (answer.total === 0) return !answer.sources?.some(({ state }) => state === 'slow') && nothingFound(viewer, form);
  if (answer.results.length === 0) {
    return html`<p>The results end before this page. <a href="${searchPath(form, {})}">Go to the first page</a></p>`;
  }
  const first = ((form.page ?? 1) - 1) * PAGE_SIZE + 1;
  const show = form.view === 'images' ? pictureView : resultView;
  return html`<ol class="${form.view === 'images' ? 'pictures' : 'results'}" aria-label="Results">
    ${answer.results.map((result, i) => show(result, form, { viewer, reporting, position: first + i }))}
  </ol>`;
}

function nothingFound({ operator }: Viewer, form: SearchForm): Html {
  const { q, view = 'pages' } = form;
  const unfiltered = searchPath({ q, view }, {});
  return html`<h2>${view === 'pages' ? 'No page matches' : `No ${view} found`}</h2>
    <ul>
      ${isFiltered(form) && html`<li><a href="${unfiltered}">Search without the filters</a>.</li>`}
      <li>Try fewer or other words.</li>
      <li>Only crawled sites are found. <a href="/operator">Add a site</a>.</li>
      ${!operator && html`<li>Private pages show only once you <a href="/operator">sign in</a>.</li>`}
    </ul>`;
}

function paging(form: SearchForm, { total, totalIsExact, results: shown }: SearchAnswer): HtmlPart {
  const { page = 1 } = form;
  const more = page < LAST_PAGE && (page * PAGE_SIZE < total || (!totalIsExact && shown.length === PAGE_SIZE));
  if (shown.length === 0 || (page === 1 && !more)) return undefined;
  return html`<nav class="paging" aria-label="Pages of results">
    ${page > 1 && html`<a class="button" rel="prev" href="${searchPath(form, { page: page - 1 })}">Previous</a>`}
    <span class="quiet">Page ${page}</span>
    ${more && html`<a class="button" rel="next" href="${searchPath(form, { page: page + 1 })}">Next</a>`}
  </nav>`;
}

function emptyIndex(viewer: Viewer): Html {
  if (viewer.session !== undefined) {
    return html`<section class="card">
      <h2>Nothing is indexed yet</h2>
      <p>rookery searches the sites that you and your peers add. Start with one that you read often.</p>
      ${addSiteForm(viewer, {})}
    </section>`;
  }
  return html`<section class="card">
    <h2>No shared page is indexed yet</h2>
    <p>rookery searches the sites that you and your peers add. Start with one that you read often:</p>
    <pre>${command(viewer, 'crawl https://example.org/')}</pre>
    <p>Or <a href="/operator">sign in</a>, to add sites here and to find your private pages.</p>
  </section>`;
}

function syntaxHelp(): Html {
  const examples = [
    '"exact words"',
    '+required',
    '-without',
    'this OR that',
    '~synonyms',
    'prefix*',
    'site:example.org',
    'intitle:word',
  ];
  return html`<p class="syntax quiet">${examples.map((example) => html`<code>${example}</code> `)}</p>`;
}

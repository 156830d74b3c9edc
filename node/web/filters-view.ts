import { FORMATS, PAGE_TYPES } from '../../crawl/mod.js';
import { SEARCH_FORM_ID, selectField } from './layout.js';
import { type Html, html, sentence } from './markup.js';
import { ANY_LANGUAGE, type SearchForm, searchPath } from './search-form.js';

const TYPES = { '': 'Any type', ...Object.fromEntries(PAGE_TYPES.map((type) => [type, FORMATS[type].label])) };
const PERIODS = { '': 'Any date', day: 'Past day', week: 'Past week', month: 'Past month', year: 'Past year' };
const ORDERS = { '': 'Best first', date: 'Newest first' };
const LANGUAGES =
  'ar bg bn ca cs da de el en es et eu fa fi fr he hi hr hu is it ja ko lt lv ms nl no pl pt ro ru sk sl sq sr sv ta th tl tr uk ur vi zh';
const languageNames = new Intl.DisplayNames('en', { type: 'language' });
const OFFERED_LANGUAGES = Object.fromEntries(
  LANGUAGES.split(' ')
    .map((code) => [code, languageName(code)])
    .sort(([, a], [, b]) => a.localeCompare(b, 'en')),
) as Record<string, string>;

export interface FilterChoices {
  /** The Site field offers these hosts. */
  sites: string[];
  /** This is the viewer's preferred language. */
  preferred?: string;
  /** This says what is wrong with the value of the Site field. */
  siteFault?: string;
}

export function languageName(code: string): string {
  return languageNames.of(code) ?? code;
}

export function isFiltered({ site, lang, type, period }: SearchForm): boolean {
  return (site ?? type ?? period) !== undefined || (lang ?? ANY_LANGUAGE) !== ANY_LANGUAGE;
}

/** The fields belong to the search box's form, so either button sends what has been typed in both places. */
export function filtersView(form: SearchForm, { sites, preferred, siteFault }: FilterChoices): Html {
  const { q, view, site, lang = '', type = '', period = '', sort = '' } = form;
  const languages = {
    ...(preferred === undefined
      ? { '': 'Any language' }
      : { '': `${languageName(preferred)} (preferred)`, [ANY_LANGUAGE]: 'Any language' }),
    ...OFFERED_LANGUAGES,
    ...(lang !== '' && lang !== ANY_LANGUAGE && { [lang]: languageName(lang) }),
  };
  const isSet = isFiltered(form) || sort !== '';
  const ofSearch = html`form="${SEARCH_FORM_ID}" autocomplete="off"`;
  return html`<details class="filters" ${isSet && 'open'}>
    <summary>Filters</summary>
    ${siteFault && html`<p id="site-fault" class="warning" role="alert">${sentence(siteFault)}</p>`}
    <div role="group" aria-label="Filters">
      <div class="field">
        <label for="site">Site</label>
        <input
          id="site"
          name="site"
          value="${site}"
          list="sites"
          placeholder="Any site"
          inputmode="url"
          autocapitalize="none"
          spellcheck="false"
          ${ofSearch}
          ${siteFault && html`aria-invalid="true" aria-describedby="site-fault" autofocus`}
        />
        <datalist id="sites">${sites.map((host) => html`<option value="${host}"></option>`)}</datalist>
      </div>
      ${selectField('Language', 'lang', languages, lang, ofSearch)}
      ${selectField('Type', 'type', TYPES, type, ofSearch)} ${selectField('Date', 'period', PERIODS, period, ofSearch)}
      ${selectField('Order', 'sort', ORDERS, sort, ofSearch)}
      <div class="buttons">
        <button form="${SEARCH_FORM_ID}">Apply</button>
        ${isSet && html`<a href="${searchPath({ q, view }, {})}">Clear</a>`}
      </div>
    </div>
  </details>`;
}

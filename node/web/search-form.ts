import { z } from 'zod';
import { PAGE_TYPES } from '../../crawl/mod.js';
import { oneOf, wholeNumber } from '../api/values.js';
import { readFileAddress } from '../runtime/file-url.js';
import { MAX_RESULTS, VIEWS } from '../search/coordinator/answer.js';
import { pathTo } from './markup.js';

export const PAGE_SIZE = 10;
export const LAST_PAGE: number = MAX_RESULTS / PAGE_SIZE;
export const ANY_LANGUAGE = 'any';
export const LANGUAGE_CODE = /^[a-z]{2,3}$/;
const MAX_QUOTED = 100;
const DAY_MS = 86_400_000;
const PERIOD_DAYS = { day: 1, week: 7, month: 31, year: 366 };

export const SEARCH_FORM = z.object({
  q: z.string().default(''),
  view: oneOf(VIEWS).optional(),
  site: z.string().optional(),
  lang: z.string().regex(LANGUAGE_CODE, 'it must be a language code such as de, or any').optional(),
  type: oneOf(PAGE_TYPES).optional(),
  period: oneOf(['day', 'week', 'month', 'year']).optional(),
  sort: oneOf(['date']).optional(),
  topic: wholeNumber(1).optional(),
  sources: oneOf(['on'], { true: 'on', 1: 'on' }).optional(),
  page: wholeNumber(1, LAST_PAGE).optional(),
});

/** The parameters of a search, as they appear in the page's URL. */
export type SearchForm = z.output<typeof SEARCH_FORM>;

/** Says what is wrong with a site, if anything. It goes after `site:`, so nothing in it may read as the query's syntax. */
export function siteFault(site: string): string | undefined {
  if (isPath(site)) return undefined;
  const text = encodedSite(site);
  const url = /^https?:\/\//i.test(text) ? text : `https://${text.replace(/^\*?\./, '')}`;
  if (/^[^\s"“„”＂():/][^\s"“„”＂()]*$/.test(text) && /^https?:\/\/[^/]/i.test(url) && URL.canParse(url))
    return undefined;
  return `“${site.slice(0, MAX_QUOTED)}” is not a site; write it like example.org or example.org/docs/`;
}

/** The operator may name one of their own folders in place of a site. */
function isPath(site: string): boolean {
  return readFileAddress(site) !== undefined && !/["“„”＂]/.test(site);
}

/** A folder's name may hold spaces and brackets. */
function encodedSite(site: string): string {
  const encoded = (text: string): string => text.replace(/[ ()]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return isPath(site) ? `"${site}"` : site.replace(/(?<=[^/:])\/.*/, encoded);
}

/** Links to the same search with some changes. The link leads to the first page unless the changes name another. */
export function searchPath(form: SearchForm, changes: Partial<SearchForm>): string {
  // Any other change makes another list of results, which has other topics.
  const topic = Object.keys(changes).every((name) => name === 'page') ? form.topic : undefined;
  const { view, page, ...rest } = { ...form, page: undefined, topic, ...changes };
  return pathTo('/', { ...rest, view: view === 'pages' ? undefined : view, page: page === 1 ? undefined : page });
}

/** Returns the operators that the filters add to the query, each after a space. */
export function filterText({ site, lang, type, period, sort }: SearchForm, now: number): string {
  // `after:` leaves out the day that it names.
  const after = period && new Date(now - (PERIOD_DAYS[period] + 1) * DAY_MS).toISOString().slice(0, 10);
  const operators = {
    site: site && encodedSite(site),
    lang: lang === ANY_LANGUAGE ? undefined : lang,
    filetype: type,
    after,
    sort,
  };
  return Object.entries(operators)
    .map(([operator, value]) => (value === undefined ? '' : ` ${operator}:${value}`))
    .join('');
}

/** A trailing `OR` is an ordinary word. It is put in lower case, or it would become an operator before the filters. */
export function withFilters(query: string, filters: string): string {
  return filters === '' ? query : query.replace(/(?<=^|[\s")])OR$/, 'or') + filters;
}

/** The preferred language is ignored if the query has its own `lang:` filter, or is a URL or a host name. */
export function overridesLanguage(query: string): boolean {
  if (/(?:^|[\s(-])lang:\S/i.test(query)) return true;
  return !/\s/.test(query) && /^https?:\/\/|^[\w-]+(?:\.[\w-]+)+(?:[:/]|$)/i.test(query);
}

/** Quotes keep a URL's brackets from being read as the query's. */
export function similarQuery(url: string): string {
  return /[()]/.test(url) ? `related:"${url}"` : `related:${url}`;
}

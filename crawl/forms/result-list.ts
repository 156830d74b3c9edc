import { namedTypeOf } from '../read/formats.js';
import type { Link } from '../read/page.js';
import { hostOf, pathOf, withoutQuery } from '../url/url.js';
import { isActionAddress } from './form-safety.js';
import { CHANGE_WORDS, plainWords } from './form-words.js';
import { inputsOf, type FillableForm } from './search-form.js';

/** This many links of one shape on a list show that records have that shape. */
const FAMILY_SIZE = 3;
/** A query of this length that comes alone restates the search, as a link to its source or to a login does. */
const LONG_QUERY = 80;
const PAGING = /^_?(?:page\w*|paged|p|pg|pn|offset|start\w*|from|skip|first|next|cursor|after|seite|pagina|strona)$/i;
const PRESENTATION = /sort|order|facet|^_?(?:dir|size|limit|per_?page|rows|view|layout|format|export|(?:no)?col)$/i;
const IDENTIFIER = /(?:^|[_-])(?:id|key|pk|no|nr|isbn|sku|doi|record|item|doc|entry)$|[a-z]I[dD]$|^\w{1,8}id$/;
const DATA_FILE = /\.(?:json|jsonl|geojson|csv|tsv|ris|bib)$/i;
/** These formats are read as documents and feeds, so they are left out only where they repeat a page. */
const EXPORT_FILE = /\.(?:xlsx?|xml|rss|atom)$/i;
const NEXT =
  /^\W*(?:next|more|older|show more|load more|weiter|n[aä]chste|suivante?|page suivante|siguiente|pr[oó]xim[ao]|successiv[ao]|avanti|volgende|n[aä]sta|nast[eę]pna|dalej|далее|следующая|次|下一[页頁]|다음)|^\s*[>›»→]\s*$/iu;
const MAX_NEXT_LENGTH = 30;

export interface ListedRecord {
  url: string;
  /** This is the URL without what it repeats of the search, so it is the same on every list. */
  identity: string;
}

export interface ListedRecords {
  /** Menus that stand on every list are among these, since one list cannot tell them from records. */
  records: ListedRecord[];
  next?: string;
  /** These are the shapes of URL that several of the records share. */
  shapes: string[];
}

function parametersOf(url: string): URLSearchParams {
  return new URLSearchParams(url.slice(withoutQuery(url).length));
}

/** Returns what the URLs of one kind of page share: the folder, the extension and the names of the parameters. */
export function shapeOf(url: string): string {
  const path = withoutQuery(pathOf(url)).replace(/[^/]+?(\.[a-z]{2,5})?(\/?)$/i, '*$1$2');
  return `${hostOf(url)}${path.replace(/\d+/g, '0')}?${[...new Set(parametersOf(url).keys())].sort().join('&')}`;
}

/** Whether a link leads to data for programs. A catalogue has such a link on each record, which would double the requests. */
export function isDataOf(page: string, url: string): boolean {
  const path = withoutQuery(url);
  if (DATA_FILE.test(path)) return true;
  return EXPORT_FILE.test(path) && path.replace(EXPORT_FILE, '') === withoutQuery(page).replace(/\/$|\.html?$/, '');
}

/**
 * Whether a record's link leads to another record, to a page below it or to a document. Its other links are menus, which
 * would lead from the catalogue into every other view of the same data.
 */
export function belongsToRecord(record: string, url: string): boolean {
  if (isActionAddress(url) && !isActionAddress(record)) return false;
  const isDocument = (namedTypeOf(url, {}) ?? 'html') !== 'html';
  return isDocument || isBelow(record, url) || shapeOf(url) === shapeOf(record);
}

function isBelow(parent: string, url: string): boolean {
  return !parent.includes('?') && url.startsWith(parent.replace(/\/?$/, '/'));
}

/** Whether a URL asks the form's action for a list: by the form's inputs, by a page's number or in another order. */
export function isListAddress(form: FillableForm, url: string): boolean {
  if (withoutQuery(url) !== form.action) return false;
  const inputs = inputsOf(form);
  const pairs = [...parametersOf(url)];
  const isOwn = (name: string): boolean => inputs.includes(name) || form.fixed.some(([fixed]) => fixed === name);
  if (pairs.some(([name]) => !isOwn(name) && IDENTIFIER.test(name))) return false;
  // `p=7` and `page=about` name ordinary pages on many sites.
  const isPaging = (name: string, value: string): boolean =>
    PAGING.test(name) && name !== 'p' && (name !== 'page' || /^\d+$/.test(value));
  return pairs.some(([name, value]) => inputs.includes(name) || isPaging(name, value) || PRESENTATION.test(name));
}

/** Whether a URL repeats a value that the list at `listUrl` was asked for with. */
export function repeatsSearch(form: FillableForm, listUrl: string, url: string): boolean {
  const values = [...parametersOf(url).values()];
  const asked = inputsOf(form).flatMap((name) => parametersOf(listUrl).getAll(name));
  const path = withoutQuery(pathOf(url)).split('/');
  const isIn = (value: string): boolean =>
    values.some((other) => other === value || other.includes(`=${value}`)) || path.includes(encodeURIComponent(value));
  return asked.some((value) => value !== '' && isIn(value));
}

/**
 * Sorts the links of a result list into records and the list's next page. Links that sort, narrow or export the list
 * are neither. `knownShapes` are those that records had on earlier lists, and `number` counts the list's pages from 1.
 */
export function readResultList(
  form: FillableForm,
  { url: listUrl, links }: { url: string; links: Link[] },
  knownShapes: string[],
  number: number,
): ListedRecords {
  const next = nextPageOf(listUrl, links, number);
  const actions = actionsAmong(links);
  const isView = (url: string): boolean =>
    url === next ||
    url === form.action ||
    isBelow(url, form.action) ||
    isListAddress(form, url) ||
    isDataOf(listUrl, url) ||
    isPageOf(listUrl, url);
  const urls = [...new Set(links.map(({ url }) => url))].filter((url) => !isView(url) && !actions.has(url));
  const shapeOfUrl = new Map(urls.map((url) => [url, shapeOf(url)]));
  const sizes = new Map<string, number>();
  for (const shape of shapeOfUrl.values()) sizes.set(shape, (sizes.get(shape) ?? 0) + 1);
  const shapes = [...sizes].flatMap(([shape, size]) => (size >= FAMILY_SIZE ? shape : []));
  const families = new Set([...shapes, ...knownShapes]);

  const isRecord = (url: string): boolean => {
    const path = withoutQuery(url);
    if (path === url || families.has(shapeOfUrl.get(url) ?? '') || /\d[^/]*\/?$/.test(pathOf(path))) return true;
    if ([...parametersOf(url).keys()].some((name) => IDENTIFIER.test(name))) return true;
    return url.length - path.length < LONG_QUERY && !repeatsSearch(form, listUrl, url);
  };
  const records = urls.filter(isRecord).map((url) => ({ url, identity: identityOf(form, listUrl, url) }));
  return { records, next, shapes };
}

/**
 * Finds the links that do something to a record, such as "Add to cart". They repeat their words in each row, or their
 * address says what their words or their icon do.
 */
function actionsAmong(links: Link[]): Set<string> {
  const uses = new Map<string, number>();
  for (const { text } of links) uses.set(text, (uses.get(text) ?? 0) + 1);
  const isAction = ({ url, text }: Link): boolean => {
    const words = plainWords(text);
    if (isActionAddress(url) && (words.length === 0 || CHANGE_WORDS.findIn(text) !== undefined)) return true;
    if (text.length > MAX_NEXT_LENGTH || CHANGE_WORDS.findIn(text) === undefined) return false;
    return (uses.get(text) ?? 0) > 1 || (url.includes('?') && CHANGE_WORDS.findIn(pathOf(url)) !== undefined);
  };
  return new Set(links.filter(isAction).map(({ url }) => url));
}

function identityOf(form: FillableForm, listUrl: string, url: string): string {
  if (!url.includes('?')) return url;
  const asked = parametersOf(listUrl);
  const words = form.box === undefined ? null : asked.get(form.box) || null;
  const own = [...parametersOf(url)].filter(
    ([name, value]) =>
      IDENTIFIER.test(name) ||
      !(asked.getAll(name).includes(value) || value === words || /^(?:pos|position|rank|ref|back|return)$/i.test(name)),
  );
  return own.length === 0 ? withoutQuery(url) : `${withoutQuery(url)}?${new URLSearchParams(own).toString()}`;
}

function withoutPageNumber(url: string): string {
  return withoutQuery(url).replace(/\/(?:page|seite)[/-]\d+\/?$|\/$/, '');
}

/** Whether a URL differs from the list's only in the page that it asks for, and in parameters that are blank. */
function isPageOf(listUrl: string, url: string): boolean {
  if (!listUrl.includes('?') || withoutPageNumber(url) !== withoutPageNumber(listUrl)) return false;
  const [ours, theirs] = [listUrl, url].map((each) =>
    [...parametersOf(each)].filter(([name, value]) => value !== '' && !PAGING.test(name)).map(String),
  );
  return ours.length === theirs.length && ours.every((pair) => theirs.includes(pair));
}

function nextPageOf(listUrl: string, links: Link[], number: number): string | undefined {
  const base = withoutPageNumber(listUrl);
  const near = links.filter(({ url }) => url.startsWith(base));
  const isNamedNext = ({ text }: Link): boolean => text.length <= MAX_NEXT_LENGTH && NEXT.test(text);
  const pages = near.filter(({ url }) => isPageOf(listUrl, url));
  const isNumberedNext = ({ text }: Link): boolean => text === String(number + 1);
  const samePath = near.filter(({ url }) => withoutPageNumber(url) === base);
  const named = pages.find(isNamedNext) ?? pages.find(isNumberedNext) ?? samePath.find(isNamedNext);
  if (named) return named.url;
  const here = positionOf(listUrl) ?? Number(number === 1);
  const later = pages
    .map(({ url }) => ({ url, position: positionOf(url) ?? -1 }))
    .filter(({ position }) => position > here);
  const unnamed = later.sort((a, b) => a.position - b.position).at(0);
  return (unnamed ?? samePath.find((link) => isNumberedNext(link) && samePath.length > 1))?.url;
}

function positionOf(url: string): number | undefined {
  const pair = [...parametersOf(url)].find(([name, value]) => PAGING.test(name) && /^\d+$/.test(value));
  return pair && Number(pair[1]);
}

// Catalogues whose records no link reaches, each behind another kind of search form.
import { seededRandom } from '../../sim/random.js';
import type { Route } from '../../support/site.js';
import { link, page, range, routesOf, word } from './trap-sites.js';

export interface Item {
  id: number;
  title: string;
  genre: string;
  decade: string;
  format: string;
}

export const FIELDS = {
  genre: ['poetry', 'drama', 'travel', 'history', 'science', 'cookery', 'law', 'music'],
  decade: range(6).map((n) => String(1940 + 10 * n)),
  format: ['print', 'audio', 'film'],
};
type Field = keyof typeof FIELDS;

/** The words of the titles are as unevenly frequent as those of a language. */
export function itemsOf(count: number): Item[] {
  const random = seededRandom(count);
  const pick = (values: string[]) => values[Math.floor(random() * values.length)];
  const titleWord = () => word(Math.floor(count ** random()));
  return range(count).map((id) => ({
    id,
    title: range(4).map(titleWord).join(' '),
    genre: pick(FIELDS.genre),
    decade: pick(FIELDS.decade),
    format: pick(FIELDS.format),
  }));
}

export const select = (name: Field, open = true) =>
  `<select name=${name}>${open ? '<option value="">All' : ''}${FIELDS[name].map((value) => `<option>${value}`).join('')}</select>`;
export const boxes = (type: 'radio' | 'checkbox', name: Field) =>
  FIELDS[name].map((value) => `<label><input type=${type} name=${name} value=${value}> ${value}</label>`).join('');
export const SEARCH_BOX = '<input name=q>';
export const THEME =
  '<select name=theme><option>light<option>dark<option>sepia<option>green<option>blue<option>grey</select>';

export interface CatalogueShape {
  inputs: string;
  /** A list has this many records on a page, and this many pages. */
  pageSize: number;
  pages?: number;
  /** The catalogue answers with nothing unless all of these are set. */
  required?: string[];
  recordUrl?: (id: number, asked: URLSearchParams) => string;
  pager?: (to: (page: number) => string, page: number, last: number) => string;
  head?: string;
}

const MENU = link('/', 'Home') + link('/about', 'About');

export function catalogue(items: Item[], shape: CatalogueShape): Record<string, Route> {
  const { inputs, pageSize, pages = 1, required = [], recordUrl = (id) => `/record/${id}`, head } = shape;
  const { pager = (to, number, last) => (number < last ? link(to(number + 1), 'Next »') : '') } = shape;
  const form = `<form action=/find>${inputs}<button>Search</button></form>`;
  const list = (asked: URLSearchParams) => {
    const has = (item: Item, field: Field) => !asked.get(field) || asked.getAll(field).includes(item[field]);
    const words = asked.get('q')?.split(' ').filter(Boolean) ?? [];
    const matches = items
      .filter((item) => (['genre', 'decade', 'format'] as const).every((field) => has(item, field)))
      .filter(
        ({ title }) =>
          required.every((name) => asked.get(name)) && words.every((each) => title.split(' ').includes(each)),
      );
    const number = Number(asked.get('page') ?? 1);
    const variant = (name: string, value: string) =>
      `/find?${new URLSearchParams({ ...Object.fromEntries(asked), [name]: value }).toString()}`;
    const rows = matches.slice((number - 1) * pageSize, number * pageSize).map(({ id, title }) => {
      return `<li>${link(recordUrl(id, asked), title)}${link(`/cart?add=${id}`, 'Add to cart')}`;
    });
    const last = Math.min(pages, Math.ceil(matches.length / pageSize));
    const views = link(variant('sort', 'title'), 'By title') + link(`/find.csv?${asked.toString()}`, 'CSV');
    const help = asked.get('genre') || asked.get('q') ? '' : link('/about?narrowing', 'How to narrow a search');
    const body = `${MENU}${help}${form}<p>${matches.length} results<ul>${rows.join('')}</ul>${views}`;
    return page('Results', body + pager((to) => variant('page', String(to)), number, last), head);
  };
  return routesOf(({ pathname, searchParams }) => {
    if (pathname === '/') return page('Library', `${MENU}<p>Look for ${items[0].title}, or for anything else.${form}`);
    if (pathname === '/about') return page('About', `${MENU}<p>The library lends to everyone in the valley.`);
    const id = Number(/^\/record\/(\d+)$/.exec(pathname)?.[1] ?? searchParams.get('id'));
    if (id === 0) return pathname === '/find' ? list(searchParams) : undefined;
    const { title, genre, decade } = items[id - 1];
    const text = `<p>Record ${id} is ${title}, a work of ${genre} from ${decade}.`;
    return page(`Record ${id}`, `${MENU}<h1>${title}</h1>${text}${link(`/record/${id}.json`, 'JSON')}`);
  });
}

export const SHAPES: Record<string, CatalogueShape> = {
  'selects and capped lists': { inputs: select('genre') + select('decade') + THEME, pageSize: 15 },
  'selects with no open option': { inputs: select('genre', false) + select('decade', false), pageSize: 100 },
  'selects that are both required': {
    inputs: select('genre') + select('format'),
    pageSize: 100,
    required: ['genre', 'format'],
  },
  'radios and check boxes': { inputs: boxes('radio', 'format') + boxes('checkbox', 'genre'), pageSize: 25 },
  'a lone search box': { inputs: SEARCH_BOX, pageSize: 25, required: ['q'] },
  'a search box and lists with pages': { inputs: SEARCH_BOX, pageSize: 20, pages: 100, required: ['q'] },
  'numbered pages that stop early': {
    inputs: select('genre') + select('format'),
    pageSize: 10,
    pages: 3,
    pager: (to, _, last) =>
      range(last)
        .map((number) => link(to(number), String(number)))
        .join(''),
    head: '<meta name=robots content=noindex>',
  },
  'records at the address of the form, which repeat the search': {
    inputs: SEARCH_BOX + select('genre') + select('format'),
    pageSize: 20,
    recordUrl: (id, asked) => `/find?${asked.toString()}&id=${id}`,
  },
};

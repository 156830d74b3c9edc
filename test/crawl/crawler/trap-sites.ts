// Sites that generate far more URLs than they have pages. Each answers every path through one function.
import { hash } from 'node:crypto';
import type { Reply, Route } from '../../support/site.js';

export type Generator = (url: URL) => string | Reply | undefined;

export function routesOf(generate: Generator): Record<string, Route> {
  return { '*': ({ url = '' }) => generate(new URL(url, 'http://site.test')) ?? { status: 404 } };
}

export const range = (length: number, from = 1) => Array.from({ length }, (_, i) => from + i);
export const link = (to: string, text = 'more') => `<a href="${to.replaceAll('&', '&amp;')}">${text}</a> `;
export const page = (title: string, body: string, head = '') => `<!doctype html><title>${title}</title>${head}${body}`;
export const canonical = (to: string) => `<link rel=canonical href="${to}">`;
/** A word of letters alone, which no other number gives. */
export const word = (n: number) =>
  `zu${String(n)
    .split('')
    .map((digit) => 'bcdfgklmnp'[+digit])
    .join('a')}o`;
export const PROSE = 'The tide comes in over the flats twice a day, and the waders follow its edge in search of worms.';

export const FILTERS: Record<string, string[]> = {
  colour: ['red', 'green', 'blue'],
  size: ['small', 'medium', 'large'],
  fabric: ['wool', 'linen', 'silk'],
  maker: ['north', 'south', 'east'],
  price: ['10', '20', '30'],
};
type Choice = [name: string, value: string][];

/** Turns a choice of filters and a page number into a URL, and back. */
export interface ShopAddresses {
  write(choice: Choice, page: number): string;
  /** The filters keep the order in which they were clicked, so one choice has many URLs. */
  keepsOrder?: boolean;
}

export function shop(addresses: ShopAddresses, items = 24): Generator {
  const names = Object.keys(FILTERS);
  const valueOf = (item: number, name: string) => FILTERS[name][hash('sha256', name + item, 'buffer')[0] % 3];
  const known = new Map<string, [Choice, number]>();
  const to = (choice: Choice, number: number) => {
    const ordered = addresses.keepsOrder ? choice : choice.toSorted(([a], [b]) => names.indexOf(a) - names.indexOf(b));
    const url = addresses.write(ordered, number);
    known.set(url, [ordered, number]);
    return url;
  };
  const start = to([], 1);
  return ({ pathname, search }) => {
    if (pathname === '/') return page('Home', link(start, 'Shop'));
    const item = Number(/^\/item\/(\d+)$/.exec(pathname)?.[1]);
    if (item) return page(`Scarf ${item}`, `<p>${PROSE} ${word(item)}</p>${link(start, 'Shop')}`);
    const [choice, number] = known.get(pathname + search) ?? [];
    if (!choice || !number) return undefined;
    const found = range(items).filter((each) => choice.every(([name, value]) => valueOf(each, name) === value));
    const shown = found.slice(12 * number - 12, 12 * number);
    const filters = names.flatMap((name) =>
      FILTERS[name].map((value) => link(to([...choice.filter(([other]) => other !== name), [name, value]], 1), value)),
    );
    const summary = `${found.length} scarves match your choice of ${choice.flat().join(' ') || 'nothing'}`;
    const list = shown.map((each) => `<li>${link(`/item/${each}`, `Scarf ${each}`)} £${each + 40}`).join('');
    const next = found.length > 12 * number ? link(to(choice, number + 1), 'Next') : '';
    return page(
      `Scarves ${choice.flat().join(' ')}`,
      `<div>${filters.join('')}</div><p>${summary}<ul>${list}</ul>${next}`,
    );
  };
}

export const FILES = ['README.md', 'main.c', 'lib/parse.c', 'lib/print.c', 'Makefile'];
export const COMMITS = range(30).map((n) => hash('sha1', `commit ${n}`));

/** Writes the URL of a view of a file, or of the tree if the file is ''. No `commit` means the main branch. */
export type ForgeAddress = (view: 'source' | 'blame' | 'commit', file: string, commit?: string) => string;

/** Every commit adds a line to every file. */
export function forge(address: ForgeAddress): Generator {
  const pages = new Map<string, string>();
  const log = COMMITS.map((commit) => link(address('commit', '', commit), commit.slice(0, 7))).join('');
  pages.set('/', page('engine', link(address('source', ''), 'Files') + log));
  [...COMMITS, undefined].forEach((commit, age) => {
    const at = commit?.slice(0, 7) ?? 'main';
    const tree = FILES.map((file) => link(address('source', file, commit), file)).join('');
    pages.set(address('source', '', commit), page(`engine at ${at}`, tree));
    const browse = link(address('source', '', commit), 'Browse');
    if (commit)
      pages.set(address('commit', '', commit), page(`Commit ${at}`, `<p>Mend the ${word(age)}</p>${browse}${tree}`));
    FILES.forEach((file, f) => {
      const lines = [
        ...range(40).map((n) => `call ${word(1000 * f + n + 1000)} now`),
        ...range(age).map((n) => `add ${word(n + 100)}`),
      ];
      const blamed = lines.map((line, i) => `${COMMITS[i % 30].slice(0, 7)} ${line}`);
      const views = link(address('source', file, commit), 'Source') + link(address('blame', file, commit), 'Blame');
      pages.set(address('source', file, commit), page(`${file} at ${at}`, `${views}<pre>${lines.join('\n')}</pre>`));
      pages.set(
        address('blame', file, commit),
        page(`Blame of ${file} at ${at}`, `${views}<pre>${blamed.join('\n')}</pre>`),
      );
    });
  });
  return ({ pathname, search }) => pages.get(pathname + search);
}

export const FORGES: Record<string, ForgeAddress> = {
  'the commit after the view': (view, file, commit = 'main') =>
    view === 'commit'
      ? `/ada/engine/commit/${commit}`
      : `/ada/engine/${view === 'blame' ? view : file ? 'blob' : 'tree'}/${commit}/${file}`,
  'the kind of reference in the path': (view, file, commit) =>
    view === 'commit'
      ? `/engine/commit/${commit}`
      : `/engine/${view === 'blame' ? view : 'src'}/${commit ? `commit/${commit}` : 'branch/master'}/${file}`,
  'the commit in the query': (view, file, commit) =>
    `/engine.git/${view === 'source' ? 'tree' : view}/${file}${commit ? `?id=${commit}` : ''}`,
  'short hashes': (view, file, commit) =>
    `/hg/${{ source: 'file', blame: 'annotate', commit: 'rev' }[view]}/${commit?.slice(0, 12) ?? 'tip'}/${file}`,
};

// Sites laid out as widespread products lay theirs out, with menus, footers and several kinds of trap at once.
import { hash } from 'node:crypto';
import { expect, test } from 'vitest';
import { redirect } from '../../support/site.js';
import { serve, startCrawler } from './harness.js';
import { canonical, type Generator, link, PROSE, range, routesOf, word } from './trap-sites.js';

async function crawl(generate: Generator, seed = '/') {
  const [site, node] = await Promise.all([serve(routesOf(generate)), startCrawler({ hostBudget: 1200 })]);
  const progress = await node.crawl([site.url(seed)]);
  const missing = (paths: string[]) => paths.filter((path) => !node.pages().includes(path));
  return { site, progress, missing, requests: site.log.length, pages: node.pages() };
}

let served = 0;
/** The footer differs on every visit, so that no two answers have the same bytes. */
const themed = (title: string, main: string, head = '') =>
  `<!doctype html><html lang=en><title>${title} | Saltmarsh</title>${head}<header><nav>${link('/', 'Home')}</nav></header>` +
  `<main><h1>${title}</h1>${main}</main><footer>Saltmarsh Society. Served in 0.${++served} seconds.</footer>`;
const story = (n: number) => `<p>${PROSE} We call this one ${word(n)}, after the ${word(n + 5000)} that lives there.`;
const list = (items: string[]) => `<ul>${items.map((item) => `<li>${item}`).join('')}</ul>`;

test('a shop with boxes to tick, counts, sort orders and a basket gives its items in 200 requests', async () => {
  const facets = {
    roast: 'light,dark,mid',
    land: 'peru,kenya,java',
    grind: 'fine,bean,coarse',
    bag: '250,500,900',
    tag: 'new,fair,sale',
  };
  const has = (n: number, name: string, value: string) =>
    Object.entries(facets).some(
      ([key, all]) => key === name && all.split(',')[hash('md5', name + n, 'buffer')[0] % 3] === value,
    );
  const { missing, requests } = await crawl(({ pathname, searchParams: query }) => {
    if (query.has('add-to-cart')) return redirect('/', 302);
    const item = range(24).find((n) => pathname === `/product/${word(n)}/`);
    if (item) return themed(word(item), story(item));
    if (pathname !== '/') return undefined;
    const changed = (change: (next: URLSearchParams) => void) => {
      const next = new URLSearchParams(query);
      next.delete('paged');
      change(next);
      return next.size > 0 ? `/?${next.toString()}` : '/';
    };
    const ticked = (name: string) => query.getAll(`filter[${name}][]`);
    const found = range(24).filter((n) =>
      Object.keys(facets).every(
        (name) => ticked(name).length === 0 || ticked(name).some((value) => has(n, name, value)),
      ),
    );
    if (query.get('orderby') === 'price') found.reverse();
    const boxes = Object.entries(facets).flatMap(([name, values]) =>
      values.split(',').map((value) => {
        const to = changed((next) =>
          next[ticked(name).includes(value) ? 'delete' : 'append'](`filter[${name}][]`, value),
        );
        return `${link(to, value)} (${found.filter((n) => has(n, name, value)).length})`;
      }),
    );
    const sorts = ['price', 'date'].map((by) =>
      link(
        changed((next) => next.set('orderby', by)),
        by,
      ),
    );
    const from = query.has('paged') ? 12 : 0;
    const cards = found.slice(from, from + 12).map(
      (n) =>
        `${link(`/product/${word(n)}/`, word(n))} €${n}.50 ${link(
          changed((next) => next.set('add-to-cart', `${n}`)),
          'Buy',
        )}`,
    );
    const more =
      found.length > from + 12
        ? link(
            changed((next) => next.set('paged', '2')),
            '2',
          )
        : '';
    const count =
      cards.length > 0
        ? `Showing ${from + 1}–${from + cards.length} of ${found.length} results`
        : 'No products were found.';
    return themed('Coffee', `<aside>${list(boxes)}</aside><p>${count}</p>${sorts.join('')}${list(cards)}${more}`);
  });
  expect(missing(range(24).map((n) => `/product/${word(n)}/`))).toEqual([]);
  expect(requests).toBeLessThanOrEqual(200);
});

test('a post whose comments each have links to reply and to share gives one page in 45 requests', async () => {
  const { pages, requests, progress } = await crawl(({ pathname, searchParams: query }) => {
    if (pathname !== '/') return undefined;
    const comments = range(60).map(
      (n) =>
        `<b>${word(n)}</b> says: I liked the ${word(n + 99)}. ${link(`/?respond=${700 + n}#form`, 'Reply')}${link(`/?share=${700 + n}&via=mail`, 'Share')}`,
    );
    const to = query.has('respond')
      ? `<h3>Leave a reply to ${word(Number(query.get('respond')) - 700)}</h3>${link('/', 'Cancel')}`
      : '';
    return themed(
      'Dunlin',
      `<article>${story(1).repeat(4)}</article><section id=comments>${list(comments)}${to}</section>`,
      canonical('/'),
    );
  });
  expect(pages).toEqual(['/']);
  expect(requests).toBeLessThanOrEqual(45);
  expect(JSON.stringify(progress)).toContain('"reason":"trap"');
});

test('a forum whose posts have addresses of their own gives each page of each thread once', async () => {
  const address = (thread: number, part: number) => `/showthread.php?t=${thread}${part > 1 ? `&page=${part}` : ''}`;
  const { pages, requests } = await crawl(({ pathname, searchParams: query }) => {
    if (pathname === '/') return themed('Forum', list(range(8).map((t) => link(address(t, 1), word(t)))));
    if (pathname !== '/showthread.php') return undefined;
    const post = Number(query.get('p'));
    const [thread, part] = post
      ? [Math.floor(post / 1000), Math.floor(post / 100) % 10]
      : [Number(query.get('t')), Number(query.get('page') ?? 1)];
    const posts = range(15, 1000 * thread + 100 * part).map(
      (n) => `<div class=post>${link(`/showthread.php?p=${n}#post${n}`, `#${n}`)}${story(n)}</div>`,
    );
    const parts = range(3).map((n) => link(address(thread, n), `${n}`));
    return themed(word(thread), posts.join('') + parts.join(''), canonical(address(thread, part)));
  });
  expect(pages).toEqual(['/', ...range(8).flatMap((t) => range(3).map((n) => address(t, n)))].sort());
  expect(requests).toBeLessThanOrEqual(100);
});

test('a forge with a log, trees and raw files gives its files in 100 requests', async () => {
  const commits = range(30).map((n) => hash('sha1', `change ${n}`));
  const files = ['setup.py', 'tide.py', 'moon.py', 'LICENSE', 'NEWS'];
  const at = (view: string, ref: string, file = '') => `/sea/tides/-/${view}/${ref}${file && `/${file}`}`;
  const { missing, requests } = await crawl(({ pathname }) => {
    const [, view = 'tree', ref = 'master', file] = /^\/sea\/tides\/-\/(\w+)\/(\w+)(?:\/(.+))?$/.exec(pathname) ?? [];
    if (pathname !== '/' && !pathname.startsWith(at(view, ref))) return undefined;
    const age = ref === 'master' ? 30 : commits.indexOf(ref) + 1;
    const tree = list(files.map((each) => link(at('blob', ref, each), each)));
    if (view === 'tree') return themed(`Files · ${ref}`, tree + link(at('commits', ref), 'History'));
    if (view === 'commits')
      return themed(
        `Commits · ${ref}`,
        list(
          commits
            .slice(0, age)
            .map((id, n) => link(at('commit', id), `Fix ${word(n)}`) + link(at('tree', id), 'Browse')),
        ),
      );
    if (view === 'commit')
      return themed(`Fix ${word(age - 1)}`, `<pre>+ height = ${word(age + 300)}(moon)</pre>${tree}`);
    const code = range(20 + age)
      .map((n) => `height = ${word(100 * files.indexOf(file) + n + 1000)}(moon, ${n})`)
      .join('\n');
    if (view === 'raw') return { headers: { 'content-type': 'text/plain' }, body: code };
    const views = ['blob', 'blame', 'raw', 'commits'].map((each) => link(at(each, ref, file), each));
    return themed(
      `${file} · ${ref}`,
      `${views.join('')}${link(at('blob', commits[age - 1], file), 'Permalink')}<pre>${code}</pre>`,
    );
  });
  expect(missing(files.map((file) => at('blob', 'master', file)))).toEqual([]);
  expect(requests).toBeLessThanOrEqual(100);
});

test.each<[string, (n: number) => string]>([
  ['a name', (n) => `/account/signin?returnto=${word(n)}`],
  ['Base64', (n) => `/account/signin/referer/${Buffer.from(`http://site.test/${word(n)}`).toString('base64url')}/`],
  ['a path, behind a redirect', (n) => `/account/go?continue=%2F${word(n)}`],
])('a sign-in form whose way back is %s is asked for at most 10 times', async (_, address) => {
  const { missing, site } = await crawl(({ pathname, search }) => {
    if (pathname === '/') return themed('Notes', list(range(40).map((n) => link(`/${word(n)}`, word(n)))));
    if (pathname === '/account/go') return redirect(`/account/signin${search}`, 302);
    const form = `<form method=post><label>Email <input name=mail></label><label>Password <input type=password></label></form>`;
    if (pathname.startsWith('/account/signin')) return themed('Log in', form + link('/account/reset', 'Forgotten?'));
    const n = range(40).find((each) => pathname === `/${word(each)}`);
    return n ? themed(word(n), story(n) + link(address(n), 'Log in')) : undefined;
  });
  expect(missing(range(40).map((n) => `/${word(n)}`))).toEqual([]);
  expect(site.log.filter(({ path }) => path.startsWith('/account/signin')).length).toBeLessThanOrEqual(10);
});

test('nested listings whose sort links turn round give only their plain addresses', async () => {
  const folders = ['/', '/maps/', '/maps/old/', '/tables/'];
  const { pages } = await crawl(({ pathname, searchParams: query }) => {
    const depth = folders.indexOf(pathname);
    if (depth < 0) return undefined;
    const heads = ['N', 'M', 'S', 'D'].map((by) => {
      const isCurrent = (query.get('C') ?? 'N') === by;
      const arrow = isCurrent ? (query.get('O') === 'D' ? ' ↓' : ' ↑') : '';
      return link(`?C=${by}&O=${isCurrent && query.get('O') !== 'D' ? 'D' : 'A'}`, `Column ${by}${arrow}`);
    });
    const below = folders
      .filter((each) => each.replace(/[^/]+\/$/, '') === pathname && each !== '/')
      .map((each) => `${link(each, each)} -`);
    const rows = [...below, ...range(5).map((n) => `${word(10 * depth + n)}.zip  2021-03-0${n} 10:1${n}  ${n}M`)];
    if (query.get('O') === 'D') rows.reverse();
    if (query.get('C') === 'S') rows.push(...rows.splice(0, 2));
    return `<title>Index of ${pathname}</title><h1>Index of ${pathname}</h1><pre>${heads.join('')}<hr>${rows.join('\n')}</pre>`;
  });
  expect(pages).toEqual(folders);
});

test('a wiki gives every article at ?title=, and few of its old revisions, forms and lists', async () => {
  const at = (title: string, more = '') => `/index.php?title=${title}${more}`;
  const titles = range(80).map((n) => word(n));
  const { missing, requests, site } = await crawl(({ pathname, searchParams: query }) => {
    if (pathname === '/') return redirect(at(titles[0]));
    const title = query.get('title') ?? '';
    const n = titles.indexOf(title.replace(/^.*[:/]/, '')) + 1;
    const noindex = '<meta name=robots content="noindex,nofollow">';
    if (title === 'Special:UserLogin')
      return themed('Log in', '<form><input name=user><input type=password></form>', noindex);
    if (n === 0) return undefined;
    if (title.startsWith('Special:'))
      return themed(`Pages that link to ${word(n)}`, link(at(word(n)), word(n)), noindex);
    if (query.get('action') === 'edit') return themed(`Editing ${title}`, `<textarea>${PROSE}</textarea>`, noindex);
    if (query.get('action') === 'history')
      return themed(
        `History of ${title}`,
        list(range(5).map((r) => link(at(title, `&oldid=${10 * n + r}`), `${r} May`))),
      );
    const tools = ['&action=edit', '&action=history', '&printable=yes', `&oldid=${10 * n + 5}`].map((more) =>
      link(at(title, more), 'Tool'),
    );
    const special =
      link(at(`Special:WhatLinksHere/${title}`), 'Links') +
      link(at('Special:UserLogin', `&returnto=${title}`), 'Log in');
    const related = [2 * n, 2 * n + 1].filter((each) => each <= 80).map((each) => link(at(word(each)), word(each)));
    return themed(
      title,
      `${story(n)} ${related.join('')}</p><nav>${tools.join('')}${special}</nav>`,
      canonical(at(title)),
    );
  });
  expect(missing(titles.map((title) => at(title)))).toEqual([]);
  expect(site.log.filter(({ path }) => path.includes('UserLogin')).length).toBeLessThanOrEqual(10);
  // The wiki has 960 URLs.
  expect(requests).toBeLessThanOrEqual(480);
});

test.each(['show a form', 'redirect to a form'])(
  'open articles at ?id= are all found, though most others %s',
  async (answer) => {
    const isOpen = (n: number) => n > 40 && n % 3 === 0;
    const { missing } = await crawl(({ pathname, searchParams: query }) => {
      const form = themed('Log in', '<form><input name=user><input type=password></form>');
      if (pathname !== '/') return pathname === '/login' ? form : undefined;
      const [id, start] = [Number(query.get('id')), Number(query.get('start'))];
      if (id && !isOpen(id)) return answer === 'show a form' ? form : redirect(`/login?next=%2F%3Fid%3D${id}`, 302);
      if (id) return themed(word(id), story(id));
      const teasers = range(10, start + 1).map((n) => link(`/?id=${n}`, word(n)) + story(n));
      return themed('News', list(teasers) + (start < 110 ? link(`/?start=${start + 10}`, 'Older') : ''));
    });
    expect(
      missing(
        range(120)
          .filter(isOpen)
          .map((n) => `/?id=${n}`),
      ),
    ).toEqual([]);
  },
);

test('the pages of an archive are followed past those that list only what is known already', async () => {
  const { missing } = await crawl(({ pathname, searchParams: query }) => {
    const post = range(150).find((n) => pathname === `/${word(n)}/`);
    if (post) return themed(word(post), story(post));
    const entries = (numbers: number[]) => list(numbers.map((n) => link(`/${word(n)}/`, word(n))));
    if (pathname === '/') return themed('Recent', entries(range(120)) + link('/archive?page=1', 'Archive'));
    const part = Number(query.get('page'));
    if (pathname !== '/archive') return undefined;
    return themed(
      'Archive',
      entries(range(3, 3 * part - 2)) + (part < 50 ? link(`/archive?page=${part + 1}`, 'Older') : ''),
    );
  });
  expect(missing(range(150).map((n) => `/${word(n)}/`))).toEqual([]);
});

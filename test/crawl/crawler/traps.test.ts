import { hash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { Crawler, seedEntry } from '../../../crawl/mod.js';
import { redirect } from '../../support/site.js';
import { serve, startCrawler, until } from './harness.js';
import { jobFor, loneWorld, SETTINGS } from './lone.js';
import {
  canonical,
  FILES,
  forge,
  FORGES,
  type Generator,
  link,
  page,
  PROSE,
  range,
  routesOf,
  shop,
  type ShopAddresses,
  word,
} from './trap-sites.js';

async function crawl(generate: Generator, seed = '/') {
  const [site, node] = await Promise.all([serve(routesOf(generate)), startCrawler({ hostBudget: 1500 })]);
  await node.crawl([site.url(seed)]);
  const asked = (start: string) => site.log.filter(({ path }) => path.startsWith(start)).length;
  return { site, asked, ...node };
}

const article = (n: number, more = '') => page(`Article ${n}`, `<p>${PROSE} ${word(n)}</p>${more}`);
const links = (paths: string[]) => paths.map((path) => link(path)).join('');

describe('a shop', () => {
  const query = (pairs: string[]) => (pairs.length > 0 ? `?${pairs.join('&')}` : '');
  const paged = (number: number, form: string) => (number > 1 ? [`${form}${number}`] : []);
  const inQuery: ShopAddresses['write'] = (choice, n) =>
    `/shop${query([...choice.map((pair) => pair.join('=')), ...paged(n, 'page=')])}`;
  test.each<[string, ShopAddresses]>([
    ['in the query', { write: inQuery }],
    ['in the order of the clicks', { write: inQuery, keepsOrder: true }],
    [
      'under one name',
      {
        write: (choice, n) =>
          `/c.php${query(['cat=4', ...choice.map((pair) => `f=${pair.join('.')}`), ...paged(n, 'from=')])}`,
      },
    ],
    [
      'joined in one value',
      {
        write: (choice, n) =>
          `/c${query([...(choice.length > 0 ? [`with=${choice.map(([, value]) => value).join(',')}`] : []), ...paged(n, 'p=')])}`,
      },
    ],
    [
      'as pairs of segments',
      { write: (choice, n) => `/${['shop', ...choice.flat(), ...paged(n, 'page/')].join('/')}/` },
    ],
    [
      'as single segments',
      {
        write: (choice, n) =>
          `/${['en/shop', ...choice.map((pair) => pair.join('-'))].join('/')}${query(paged(n, 's='))}`,
        keepsOrder: true,
      },
    ],
    [
      'in one segment',
      {
        write: (choice, n) =>
          `/shop/${['scarves', ...choice.map(([, value]) => value), ...paged(n, 'p')].join('_')}.html`,
      },
    ],
  ])('with filters %s gives all its items in 200 requests', async (_, addresses) => {
    const { site, pages } = await crawl(shop(addresses));
    expect(pages().filter((path) => path.startsWith('/item/'))).toHaveLength(24);
    expect(site.log.length).toBeLessThanOrEqual(200);
  });

  test('with many pages of items loses none', async () => {
    const { site, pages } = await crawl(shop({ write: inQuery }, 240));
    expect(pages().filter((path) => path.startsWith('/item/'))).toHaveLength(240);
    expect(site.log.length).toBeLessThan(700);
  });
});

describe('links to copies', () => {
  const thread =
    (home: string, copy: (n: number) => string, answer: 'canonical' | 'echo' | 'redirect' | 'same'): Generator =>
    ({ pathname, search }) => {
      const n = range(60).find((each) => copy(each) === pathname + search);
      if (pathname + search !== home && !n) return undefined;
      if (n && answer === 'redirect') return redirect(home, 302);
      const posts = range(60).map((each) => `<p>I saw a ${word(each)} <a rel=nofollow href="${copy(each)}">Reply</a>`);
      const form = n && answer === 'echo' ? `<p>Your reply to number ${n}` : '';
      return page('Waders', `<p>${PROSE}${posts.join('')}${form}`, answer === 'same' ? '' : canonical(home));
    };
  test.each<Parameters<typeof thread>>([
    ['/post/', (n) => `/post/?replytocom=${n}`, 'echo'],
    ['/viewtopic.php?t=1', (n) => `/viewtopic.php?p=${n}`, 'canonical'],
    ['/t/waders', (n) => `/t/waders/${n}`, 'canonical'],
    ['/thread', (n) => `/goto/post-${n}`, 'redirect'],
    ['/thread', (n) => `/thread?antwort=${n}&stil=kurz`, 'same'],
  ])('of %s give one page in 30 requests (%#)', async (home, copy, answer) => {
    const { site, pages, why } = await crawl(thread(home, copy, answer), home);
    expect(pages()).toEqual([home]);
    expect(site.log.length).toBeLessThanOrEqual(30);
    const skipped = range(60).find((n) => site.hits(copy(n)) === 0)!;
    expect(why(site.url(copy(skipped)))).toMatchObject({
      state: 'skipped',
      reason: expect.stringMatching(/^a trap: other addresses .* brought no new text/),
    });
  });

  test('cost a blog few requests a post, once other posts have shown what they are', async () => {
    const { site, pages } = await crawl(({ pathname }) => {
      if (pathname === '/') return page('Blog', links(range(30).map((n) => `/${word(n)}/`)));
      const n = range(30).find((each) => pathname === `/${word(each)}/`);
      return n ? article(n, links(range(10).map((c) => `?re=${n * 10 + c}`))) : undefined;
    });
    expect(pages()).toHaveLength(31);
    expect(site.log.length).toBeLessThan(4 * 30);
  });

  test.each([
    [['N', 'M', 'S', 'D'].flatMap((column) => [`?C=${column};O=A`, `?C=${column};O=D`])],
    [['name', 'size'].flatMap((column) => [`?sort=${column}&order=asc`, `?sort=${column}&order=desc`])],
  ])('that sort a listing, such as %j, leave the plain address', async (orders) => {
    const { pages } = await crawl(({ pathname, search }) => {
      if (pathname === '/') return page('Home', link('/pub/'));
      const turn = orders.indexOf(search) % 3;
      const rows = range(6).map((n) => `<tr><td>${word((n + turn + 6) % 6)}.tar<td>${(n + turn + 6) % 6}K`);
      return pathname === '/pub/'
        ? page('Index of /pub', `${links(orders)}<table>${rows.join('')}</table>`)
        : undefined;
    });
    expect(pages()).toEqual(['/', '/pub/']);
  });
});

test.each(Object.entries(FORGES))('a forge with %s gives its files in 100 requests', async (_, address) => {
  const { site, pages } = await crawl(forge(address));
  expect(pages()).toEqual(expect.arrayContaining(FILES.map((file) => address('source', file))));
  expect(site.log.length).toBeLessThanOrEqual(100);
});

test.each<[string, (n: number) => string]>([
  ['/login', (n) => `/login?next=/a/${word(n)}`],
  ['/konto', (n) => `/konto?ziel=${encodeURIComponent(`http://site.test/a/${word(n)}`)}`],
])('the form at %s is asked for at most 10 times', async (form, address) => {
  const { pages, asked } = await crawl(({ pathname, search }) => {
    if (pathname === '/') return page('Home', links(range(40).map((n) => `/a/${word(n)}`)));
    const fields = `<input type=hidden value="${search}"><input name=user><input type=password>`;
    if (pathname === form) return page('Sign in', `<h1>Sign in</h1><form>${fields}</form>`);
    const n = range(40).find((each) => pathname === `/a/${word(each)}`);
    return n ? article(n, link(address(n), 'Sign in')) : undefined;
  });
  expect(pages().filter((path) => path.startsWith('/a/'))).toHaveLength(40);
  expect(asked(form)).toBeLessThanOrEqual(10);
});

test.each<[string, (n: number, session: string) => string]>([
  ['beside the id', (n, session) => `/show?id=${n}&k=${session}`],
  ['alone in the query', (n, session) => `/${word(n)}?visit=${session}`],
  ['in the path', (n, session) => `/s/${session}/${word(n)}`],
])('a session id %s loses no page, and the crawl ends', async (_, address) => {
  let serial = 0;
  const seen = new Set<number>();
  const { site } = await crawl(({ pathname, search }) => {
    const n =
      pathname === '/'
        ? 0
        : range(30).find((each) => (pathname + search).replace(/[\da-f]{20}/, '') === address(each, ''));
    if (n === undefined) return undefined;
    seen.add(n);
    const session = hash('sha1', String(serial++)).slice(0, 20);
    return article(
      n,
      links([1, Math.max(1, n - 1), Math.min(30, n + 1), Math.min(30, n + 2)].map((each) => address(each, session))),
    );
  });
  expect(seen.size).toBe(31);
  expect(site.log.length).toBeLessThan(120);
});

test('a calendar of empty months and days ends soon, and its events are found', async () => {
  const { site, pages } = await crawl(({ pathname }) => {
    if (pathname === '/') return page('Club', link('/diary/2024-01'));
    if (pathname === '/fair') return article(1);
    const [, year, month, day] = /^\/diary\/(\d+)-(\d+)(?:-(\d+))?$/.exec(pathname) ?? [];
    if (!year) return undefined;
    const step = (by: number) => `/diary/${new Date(Date.UTC(+year, +month - 1 + by)).toISOString().slice(0, 7)}`;
    if (day) return page(`Diary for ${day}.${month}.${year}`, `<p>Nothing is planned for this day.${link(step(0))}`);
    const days = range(28).map((n) => link(`${pathname}-${String(n).padStart(2, '0')}`, String(n)));
    const event = pathname === '/diary/2024-06' ? link('/fair', 'Fair') : '';
    return page(`Diary for ${month}/${year}`, links([step(-1), step(1)]) + days.join('') + event);
  });
  expect(pages()).toContain('/fair');
  expect(site.log.length).toBeLessThan(150);
});

describe('real pages', () => {
  const numberIn = (url: URL, address: (n: number) => string, most: number) =>
    range(most).find((n) => address(n) === url.pathname + url.search);

  test.each<[string, (n: number) => string]>([
    ['/?p=N', (n) => `/?p=${n}`],
    ['/index.php?view=story&id=N', (n) => `/index.php?view=story&id=${n}`],
    ['/read?page=N', (n) => `/read?page=${n}`],
    ['/node/N', (n) => `/node/${n}`],
    ['/paste/HASH/view', (n) => `/paste/${hash('sha1', String(n))}/view`],
    ['/log/DATE', (n) => `/log/${new Date(n * 86_400_000).toISOString().slice(0, 10)}`],
    ['/read?book=N&part=N', (n) => `/read?book=${n % 8}&part=${n >> 3}`],
  ])('at %s are all crawled, though they differ in one word and name one canonical', async (_, address) => {
    const { pages } = await crawl((url) => {
      const n = numberIn(url, address, 64);
      if (n) return article(n, link('/')).replace('<p>', `${canonical('/')}<p>`);
      return url.href === 'http://site.test/'
        ? page(
            'Home',
            range(64)
              .map((each) => link(address(each), word(each)))
              .join(''),
          )
        : undefined;
    });
    expect(pages()).toHaveLength(65);
  });

  test('that differ only in their number are all crawled', async () => {
    const address = (n: number) => `/show?id=${n}`;
    const { pages } = await crawl((url) => {
      const n = numberIn(url, address, 60);
      if (n) return page('Register', `<p>This is entry ${n}.`);
      return url.pathname === '/' ? page('Home', links(range(60).map(address))) : undefined;
    });
    expect(pages()).toHaveLength(61);
  });

  test('behind 300 pages that only list links are all crawled', async () => {
    const { pages } = await crawl(({ pathname, searchParams }) => {
      const [list, id] = [Number(searchParams.get('page') ?? 1), Number(searchParams.get('p'))];
      if (pathname !== '/') return undefined;
      return id
        ? article(id)
        : page('Archive', link(`/?p=${list}`) + (list < 300 ? link(`/?page=${list + 1}`) : ''), canonical('/'));
    });
    expect(pages().filter((path) => path.startsWith('/?p='))).toHaveLength(300);
  });

  test('in the pages of categories are found beside sort orders', async () => {
    const { pages } = await crawl(({ pathname, searchParams: query }) => {
      if (pathname === '/') return page('Home', links(range(6).map((cat) => `/list?cat=${cat}`)));
      if (pathname.startsWith('/a/')) return article(Number(pathname.slice(3)));
      if (pathname !== '/list') return undefined;
      const [here, number] = [`/list?cat=${query.get('cat')}`, Number(query.get('page') ?? 1)];
      const sorts = range(8).map((n) => `${here}${number > 1 ? `&page=${number}` : ''}&by=${word(n)}`);
      const next = number < 8 && !query.has('by') ? [`${here}&page=${number + 1}`] : [];
      return page('List', links([`/a/${query.get('cat')}0${number}`, ...sorts, ...next]));
    });
    expect(pages().filter((path) => path.startsWith('/a/'))).toHaveLength(48);
  });

  test('after a long run of withdrawn ones are all crawled', async () => {
    const address = (n: number) => `/doc?id=${n + 100}`;
    const { pages } = await crawl((url) => {
      const n = numberIn(url, address, 80);
      if (n) return n <= 50 ? page('Withdrawn', '<p>This paper was withdrawn.') : article(n);
      return url.pathname === '/' ? page('Home', links(range(80).map(address))) : undefined;
    });
    expect(pages()).toEqual(expect.arrayContaining(range(30, 51).map(address)));
  });

  test('in the one translation among many copies are crawled', async () => {
    const languages = ['da', 'de', 'es', 'fr', 'ja', 'ko'];
    const { pages } = await crawl(({ pathname, search }) => {
      if (pathname === '/') return page('Home', links(range(12).map((n) => `/${word(n)}`)));
      const n = range(12).find((each) => pathname === `/${word(each)}`);
      return n
        ? article(n === 9 && search === '?lang=ko' ? 99 : n, links(languages.map((each) => `?lang=${each}`)))
        : undefined;
    });
    expect(pages()).toContain(`/${word(9)}?lang=ko`);
  });
});

describe('what was learnt', () => {
  const addresses = range(60).map((n) => `/view?n=${n}`);
  function changing() {
    const state = { filled: false, extra: [] as string[] };
    const generate: Generator = ({ pathname, searchParams }) => {
      if (pathname === '/') return page('Home', links([...addresses, ...state.extra]));
      if (pathname !== '/view') return undefined;
      return state.filled ? article(Number(searchParams.get('n'))) : page('Soon', '<p>Nothing is here yet.');
    };
    return { state, generate };
  }
  const more = range(6, 100).map((n) => `/view?n=${n}`);

  test('is unlearnt when the site changes', async () => {
    const { state, generate } = changing();
    const { pages, clock, asked } = await crawl(generate);
    expect(asked('/view')).toBeLessThan(25);
    state.filled = true;
    clock.skip(61 * 86_400_000);
    await until(() => pages().length === 61);
  });

  test('never keeps a seed out', async () => {
    const { site, crawl: again } = await crawl(changing().generate);
    const skipped = addresses.filter((path) => site.hits(path) === 0);
    await again(
      skipped.map((path) => site.url(path)),
      { id: 'b', depth: 0 },
    );
    expect(skipped.filter((path) => site.hits(path) !== 1)).toEqual([]);
    expect(skipped.length).toBeGreaterThan(30);
  });

  test('survives a restart', async () => {
    const site = await serve(routesOf(changing().generate));
    const world = loneWorld({ emit: async () => {}, onError: (error) => expect.unreachable(String(error)) });
    const first = await Crawler.open(world, SETTINGS);
    first.start();
    first.setJob(jobFor([site.url('/')]));
    await first.submit('a', [seedEntry(site.url('/'))]);
    await until(() => !first.isBusy());
    await first.close();
    await world.fetcher.close();

    const { crawler } = await startCrawler({}, { store: world.store });
    await crawler.submit(
      'a',
      more.map((path) => ({ ...seedEntry(site.url(path)), seed: false, depth: 1 })),
    );
    await until(() => !crawler.isBusy());
    expect(more.map((path) => crawler.explain(site.url(path), false)?.reason.slice(0, 6))).toEqual(
      more.map(() => 'a trap'),
    );
  });

  test('goes with the host to its next crawler, which can unlearn it', async () => {
    const { state, generate } = changing();
    const { site, crawler: old } = await crawl(generate);
    async function* takeOver(host: string) {
      for (let batch = await old.handOver(host, []); batch; batch = await old.handOver(host, batch.urls))
        yield batch.contents;
    }
    const { peers } = loneWorld({ emit: async () => {}, onError: () => {} });
    const { crawler, clock, pages } = await startCrawler({}, { peers: { ...peers, takeOver } });
    crawler.setJob(jobFor([site.url('/')]));
    await crawler.submit(
      'a',
      more.map((path) => ({ ...seedEntry(site.url(path)), seed: false, depth: 1 })),
    );
    await until(() => !crawler.isBusy());
    expect(more.filter((path) => site.hits(path) > 0)).toEqual([]);
    state.filled = true;
    clock.skip(61 * 86_400_000);
    await until(() => pages().filter((path) => path.startsWith('/view')).length === 66);
  });
});

test('daily pages that differ only in small figures are all crawled', async () => {
  const days = range(70).map((n) => `/weather/${new Date(Date.UTC(2020, 8, n)).toISOString().slice(0, 10)}`);
  const { pages } = await crawl(({ pathname }) => {
    const n = days.indexOf(pathname);
    if (n < 0) return pathname === '/' ? page('Weather', links(days)) : undefined;
    return page('Weather', `<table><tr><td>High<td>${15 + ((n * 7) % 13)} °C<tr><td>Low<td>${(n * 3) % 11} °C</table>`);
  });
  expect(pages()).toHaveLength(71);
});

test('documents with random ids are found among many that are marked noindex', async () => {
  const paths = range(80).map((n) => `/d/${hash('md5', String(n))}`);
  const { pages } = await crawl(({ pathname }) => {
    const n = paths.indexOf(pathname);
    if (n < 0) return pathname === '/' ? page('Entries', links(paths)) : undefined;
    return n % 8 === 7 ? article(n) : page('Draft', '<p>This is a stub.', '<meta name=robots content=noindex>');
  });
  expect(pages()).toHaveLength(11);
});

test('a login form at a numbered address is not taken for one that leads back', async () => {
  const paths = range(12).map((n) => `/${n}`);
  const { asked } = await crawl(({ pathname }) => {
    if (pathname === '/') return page('Letters', links(paths));
    return paths.includes(pathname) ? page('Members', '<form><input type=password></form>') : undefined;
  });
  expect(paths.filter((path) => asked(path) === 0)).toEqual([]);
});

import { expect, test } from 'vitest';
import { plain, redirect, type Site } from '../../support/site.js';
import { catalogue, itemsOf, SEARCH_BOX, select, SHAPES, THEME } from './catalogues.js';
import { serve, startCrawler } from './harness.js';
import { link, page } from './trap-sites.js';

const FORMS = { formBudget: 1000 };
const ITEMS = itemsOf(300);
const FEW = itemsOf(40);

const asked = ({ log }: Site, pattern: RegExp) => log.map(({ path }) => path).filter((path) => pattern.test(path));
const isRecord = (path: string) => /^\/record\/\d+$|&id=/.test(path);

test.each(Object.entries(SHAPES))('the records behind %s are found, with few requests', async (_, shape) => {
  const [site, { crawl, pages }] = await Promise.all([serve(catalogue(ITEMS, shape)), startCrawler()]);
  await crawl([site.url('/')], FORMS);
  const records = pages().filter(isRecord);
  expect(records.length).toBeGreaterThanOrEqual(0.95 * ITEMS.length);
  expect(site.log.length).toBeLessThanOrEqual(1.5 * records.length);
  expect(pages().filter((path) => !isRecord(path) && !path.startsWith('/about'))).toEqual(['/']);
  expect(asked(site, /^\/cart|\.csv|\.json|sort=/)).toEqual([]);
});

test('without the flag no form is sent', async () => {
  const [site, { crawl, pages }] = await Promise.all([
    serve(catalogue(FEW, SHAPES['a lone search box'])),
    startCrawler(),
  ]);
  await crawl([site.url('/')]);
  expect(pages()).toEqual(['/', '/about']);
  expect(asked(site, /find/)).toEqual([]);
});

test('an input that changes nothing is probed, and then left alone', async () => {
  const site = await serve(catalogue(FEW, { inputs: THEME + select('genre') + select('format'), pageSize: 4 }));
  const { crawl, why } = await startCrawler();
  await crawl([site.url('/')], FORMS);
  expect(asked(site, /theme=(?!light)/)).toHaveLength(3);
  expect(why(site.url(asked(site, /find/)[0]))?.reason).toContain('a list of results');
});

test("a form's budget and robots.txt hold", async () => {
  const routes = catalogue(FEW, { inputs: select('genre') + select('format'), pageSize: 3 });
  const site = await serve({ ...routes, '/robots.txt': plain('User-agent: *\nDisallow: /*genre=poetry') });
  const { reasons } = await (await startCrawler()).crawl([site.url('/')], { formBudget: 6 });
  expect(asked(site, /poetry/)).toEqual([]);
  const forbidden = reasons.find(({ reason }) => reason === 'robots')?.count ?? 0;
  expect(asked(site, /^\/find/)).toHaveLength(6 - forbidden);
  expect(reasons.map(({ reason }) => reason)).toEqual(expect.arrayContaining(['robots', 'form-budget']));
});

test('a submission is followed through a redirect to its list, or to its only record', async () => {
  const site = await serve({
    '/': page(
      'Birds',
      '<form action=/go><select name=k><option>waders<option>owls</select><button>Find</button></form>',
    ),
    '/go?k=waders': redirect('/lists/waders', 302),
    '/go?k=owls': redirect('/bird/tawny', 302),
    '/lists/waders': page('Waders', link('/bird/knot', 'Knot')),
    '/bird/knot': page('Knot', 'A stout wader.'),
    '/bird/tawny': page('Tawny', 'A bird of old woods.'),
  });
  const { crawl, pages } = await startCrawler();
  await crawl([site.url('/')], FORMS);
  expect(pages()).toEqual(['/', '/bird/knot', '/bird/tawny']);
});

test('a new pass with a wider scope reaches the records of lists that were read before', async () => {
  const site = await serve(catalogue(FEW, { inputs: SEARCH_BOX, pageSize: 100 }));
  const { crawl, pages } = await startCrawler();
  await crawl([site.url('/')], { ...FORMS, exclude: ['/record/'] });
  const lists = asked(site, /^\/find/).length;
  await crawl([site.url('/')], { ...FORMS, pass: 2 });
  expect(pages().filter(isRecord)).toHaveLength(FEW.length);
  expect(asked(site, /^\/find/)).toHaveLength(lists);
});

test('login, order and delete forms are never sent, and the account names them', async () => {
  const forms = [
    '<form action=/session><input name=user><input type=password name=key><button>Search</button></form>',
    '<form action=/shop><select name=item><option>tea<option>jam</select><button>Order now</button></form>',
    '<form action=/admin><input type=hidden name=do value=delete><input name=q><button>Go</button></form>',
    '<form action=/lookup method=post><input name=q><button>Search</button></form>',
  ];
  const site = await serve({
    '/': page('Shop', `<p>All that the valley makes is sold here.${forms.join('')}`.repeat(20)),
  });
  const { reasons } = await (await startCrawler()).crawl([site.url('/')], FORMS);
  expect(site.log.map(({ path }) => path)).toEqual(['/robots.txt', '/']);
  expect(reasons).toMatchObject([{ reason: 'form-not-sent', count: 4 }]);
});

test('blank fields are left out if they give an error, and a record leads only to what belongs to it', async () => {
  const record = (n: number) =>
    page(`Item ${n}`, ['/shop', '/other/view', `/files/${n}.txt`].map((to) => link(to)).join(''));
  const site = await serve({
    '/': page('Shop', `<form action=/shop/find>${SEARCH_BOX}<button>Search</button></form>`),
    '/shop/find?q=': { status: 400 },
    '/shop/find': page('Results', link('/shop', 'Shop') + link('/shop/item/1', 'One')),
    '/shop/item/1': record(1),
    '/files/1.txt': plain('The full text of the first item.'),
  });
  const { crawl, pages } = await startCrawler();
  await crawl([site.url('/')], FORMS);
  expect(pages()).toEqual(['/', '/files/1.txt', '/shop/item/1']);
  expect(asked(site, /^\/shop$|other/)).toEqual([]);
});

test('no link that acts on a record is followed, from a list of one row, an icon or the record', async () => {
  const acts = [
    link('/leaf/1/delete', 'Delete'),
    link('/leaf/1/edit', '<img src=/pen.png>'),
    link('/remove/1', 'Remove the oak leaf'),
  ];
  const site = await serve({
    '/': page('Herbarium', `<form action=/find>${SEARCH_BOX}<button>Search</button></form>`),
    '/find?q=': page('Results', link('/leaf/1', 'Oak') + link('/order/66', 'Order 66') + acts.join('')),
    '/leaf/1': page('Oak', link('/leaf/1/remove', 'Remove') + link('/leaf/1/history', 'History')),
  });
  await (await startCrawler()).crawl([site.url('/')], FORMS);
  expect(asked(site, /^\/(?:leaf|order|remove)/).sort()).toEqual(['/leaf/1', '/leaf/1/history', '/order/66']);
});

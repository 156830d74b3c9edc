import { expect, test } from 'vitest';
import { COMMITS, FORGES, PROSE, range, word } from '../../crawl/crawler/trap-sites.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, ranking, urls } from '../../support/corpus.js';
import { settle, startTestNode } from '../../support/swarm.js';

const SITE = 'http://manual.test';

/** Each later version is a sentence longer, and so scores less. */
const manual = (paths: string[], title = 'Pruning', tree = 'quince') =>
  paths.map((path, age) => {
    const added = range(age).map((n) => `The ${word(n)} was added to the tool later.`);
    return page(SITE + path, [`Prune the ${tree} in winter. ${PROSE}`, ...added].join(' '), { title });
  });

async function nodeWith(pages: ReturnType<typeof manual>) {
  const node = await startTestNode();
  await publish(node, pages);
  await settle(node);
  return async (query: string) => (await urls(node, query)).map((url) => url.slice(SITE.length));
}

test.each(['ifl', 'ifg'] as const)('every node of an %s swarm orders versions as a lone node does', async (layout) => {
  const address = FORGES['the commit after the view'];
  const history = [...COMMITS.map((id) => address('source', 'a.c', id)), address('source', 'a.c')];
  const pages = [
    ...manual(['/docs/1.0/prune', '/docs/1.9/prune', '/docs/1.10/prune']),
    ...manual(
      range(70).map((n) => `/api/v${n}/graft`),
      'Grafting',
      'pear',
    ),
    ...manual(history, 'a.c', 'plum'),
  ];
  const firsts = {
    quince: '/docs/1.10/prune',
    'quince 1.9': '/docs/1.9/prune',
    'prune quince v1.9': '/docs/1.9/prune',
    pear: '/api/v70/graft',
    plum: address('source', 'a.c'),
  };
  const answersOf = async (size: number) => {
    const swarm = await SimSwarm.of(size, { settings: { shape: { layout, replicas: 2 } } });
    await swarm.run(publish(swarm.nodes[0], pages));
    await swarm.settle();
    const ask = (node: (typeof swarm.nodes)[number]) =>
      Promise.all(Object.keys(firsts).map((query) => ranking(node, { query })));
    return swarm.run(Promise.all(swarm.nodes.map(ask)));
  };
  const [lone] = await answersOf(1);
  expect(lone.map(({ results }) => results[0].url.slice(SITE.length))).toEqual(Object.values(firsts));
  expect(lone[0].results.map(({ url }) => url.split('/')[4])).toEqual(['1.10', '1.9', '1.0']);
  expect(await answersOf(4)).toEqual([lone, lone, lone, lone]);
});

test.each([
  ['/en/2.9/ref/prune.html', '/en/2.11/ref/prune.html', '/en/stable/ref/prune.html'],
  ['/docs/9.6/prune.html', '/docs/12/prune.html', '/docs/16/prune.html'],
  ['/saw-1.4.2/prune', '/saw-2.0.0-rc1/prune', '/saw-2.0.0/prune'],
  ['/prune?version=1.0', '/prune?version=2.0', '/prune?version=3.0'],
])('of %s, %s and %s the last is first', async (...paths) => {
  const search = await nodeWith(manual(paths));
  expect((await search('quince'))[0]).toBe(paths[2]);
});

test('the newest version is first though the older ones fill the window', async () => {
  const search = await nodeWith(manual(range(70).map((n) => `/v${n}/prune`)));
  expect((await search('quince'))[0]).toBe('/v70/prune');
});

test('a word that only an old version has finds that version first', async () => {
  const [old, recent] = manual(['/1.0/prune', '/2.0/prune']);
  const search = await nodeWith([{ ...old, text: `${old.text} Use a billhook.` }, recent]);
  expect((await search('quince billhook'))[0]).toBe('/1.0/prune');
});

test('pages with numbers in their paths keep the order of their scores', async () => {
  const sections = [
    page(`${SITE}/course/1.1/text`, `Medlar medlar. ${range(20).map(word).join(' ')}`, { title: 'Soil' }),
    page(`${SITE}/course/1.2/text`, `Medlar. ${range(40, 50).map(word).join(' ')}`, { title: 'Water' }),
  ];
  const search = await nodeWith([...manual(['/report/2018/prune', '/report/2019/prune']), ...sections]);
  expect(await search('quince')).toEqual(['/report/2018/prune', '/report/2019/prune']);
  expect(await search('medlar')).toEqual(['/course/1.1/text', '/course/1.2/text']);
});

test('the file on the main branch comes before its history and its blame', async () => {
  const forges = Object.values(FORGES).map((address, i) => {
    const history = COMMITS.slice(0, 3).flatMap((id) => [address('blame', 'a.c', id), address('source', 'a.c', id)]);
    const paths = [...history, address('blame', 'a.c'), address('source', 'a.c')];
    const pages = manual(paths).map((each, n) => ({
      ...each,
      title: `a.c ${word(n)}`,
      text: `${word(900 + i)} ${each.text}`,
    }));
    return { pages, main: address('source', 'a.c') };
  });
  const search = await nodeWith(forges.flatMap(({ pages }) => pages));
  for (const [i, { main }] of forges.entries()) expect((await search(word(900 + i)))[0]).toBe(main);
});

import { beforeAll, describe, expect, test } from 'vitest';
import type { Page } from '../../../crawl/mod.js';
import type { SearchRequest } from '../../../node/search/coordinator/answer.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, urls } from '../../support/corpus.js';
import { alias, write } from '../links/web.js';

const linksTo = (...targets: string[]) => ({
  links: targets.map((url) => ({ url, text: 'see here', endorsed: true })),
});
const picture = (url: string, alt = '', caption = '') => ({ url, alt, caption });
const [ATLAS, GUIDE, SOUP] = ['http://atlas.test/birds', 'http://guide.test/birds', 'http://soup.test/leek'];
const fans = Array.from({ length: 12 }, (_, i) => `http://fan${i}.test/notes`);
const pages: Page[] = [
  page(ATLAS, 'plumage migration wetland plumage ringing'),
  page(GUIDE, 'binoculars and patience'),
  page(SOUP, 'leek and potato'),
  page('http://twin.test/a', 'migration ringing plumage wetland census'),
  ...fans.map((url, i) =>
    page(
      url,
      `heron notes ${i}`,
      linksTo('http://atlas.test/old', ...(i < 6 ? [GUIDE] : []), ...(i === 0 ? [SOUP] : [])),
    ),
  ),
  page('http://album.test/one', 'holiday', {
    images: [
      picture('http://album.test/logo.png', 'album'),
      picture('http://album.test/1.jpg', 'A grey kestrel hovering'),
      picture('http://album.test/2.jpg', '', 'Kestrels at dusk'),
      picture('http://cdn.test/kestrel-nest.jpg'),
    ],
  }),
  page('http://album.test/two', 'again', { images: [picture('http://album.test/1.jpg', 'A grey kestrel hovering')] }),
  page('http://essay.test/one', 'kestrel kestrel kestrel', {
    images: [picture('http://essay.test/me.jpg', 'portrait')],
  }),
];

describe.each([
  ['a lone node', 1, {}],
  ['an IFL swarm', 5, {}],
  ['an IFG swarm', 5, { layout: 'ifg' }],
] as const)('%s', (_, size, shape) => {
  let swarm: SimSwarm;
  const find = (query: string, more: Partial<SearchRequest> = {}) => swarm.run(urls(swarm.nodes[0], query, more));

  beforeAll(async () => {
    swarm = await SimSwarm.of(size, { settings: { shape } });
    const redirects = [
      alias('http://atlas.test/old', 'http://atlas.test/moved'),
      alias('http://atlas.test/moved', ATLAS),
    ];
    await write(swarm, redirects);
    await swarm.run(publish(swarm.nodes[0], pages));
    await swarm.settle();
  });

  test('authorities are what the matching pages link to, through redirects, and hubs link to the most of them', async () => {
    expect(await find('heron', { view: 'authorities' })).toEqual([ATLAS, GUIDE, SOUP]);
    const hubs = await find('heron', { view: 'hubs', limit: 6 });
    expect(hubs[0]).toBe(fans[0]);
    expect(hubs.toSorted()).toEqual(fans.slice(0, 6));
  });

  test('link: lists the pages that link to one, and combines with words', async () => {
    expect((await find(`link:${GUIDE}`)).sort()).toEqual(fans.slice(0, 6));
    expect(await find('link:atlas.test/old', { limit: 20 })).toHaveLength(12);
    expect(await find(`link:${GUIDE} 3`)).toEqual([fans[3]]);
    expect(await find(`heron -link:${GUIDE}`)).toHaveLength(6);
    expect(await find('link:http://nowhere.test/')).toEqual([]);
  });

  test('related: finds pages that are cited together or share words, the most alike first', async () => {
    const related = await find(`related:${ATLAS}`);
    expect(related.toSorted()).toEqual([GUIDE, SOUP, 'http://twin.test/a']);
    expect(related.at(-1)).toBe(SOUP);
    expect((await find(`related:${GUIDE}`))[0]).toBe(ATLAS);
  });

  test('pictures are found by alt text, caption and file name, once each, with their page', async () => {
    const search = (query: string) => swarm.run(swarm.nodes[0].searcher.search({ query, view: 'images' }));
    const { results, total } = await search('kestrel');
    expect(results.map(({ image }) => image!).sort()).toEqual([
      'http://album.test/1.jpg',
      'http://album.test/2.jpg',
      'http://cdn.test/kestrel-nest.jpg',
    ]);
    expect(total).toBe(3);
    expect((await search('kestrel nest')).results[0]).toMatchObject({
      image: 'http://cdn.test/kestrel-nest.jpg',
      url: 'http://album.test/one',
    });
    expect((await search('kestrel site:essay.test')).results).toEqual([]);
  });

  test("a page's link information has its rank and its best in-links", async () => {
    const linkInfo = (url: string) => swarm.run(swarm.nodes.at(-1)!.searcher.linkInfo(url));
    const [atlas, soup] = [await linkInfo(ATLAS), await linkInfo(SOUP)];
    expect(atlas).toMatchObject({ inLinks: 12, best: { length: 5 } });
    expect(soup).toMatchObject({ inLinks: 1, best: [{ url: fans[0] }] });
    expect(atlas!.rank).toBeGreaterThan(soup!.rank);
    expect(await linkInfo('http://nowhere.test/')).toBeUndefined();
  });

  test("a host's weight changes this node's order alone, and is marked", async () => {
    const { searcher } = swarm.nodes[0];
    const before = await find('plumage');
    expect(before).toHaveLength(2);
    await swarm.run(searcher.weights.set(before[1], 5));
    const { results } = await swarm.run(searcher.search({ query: 'plumage', explain: true }));
    expect(results.map(({ url }) => url)).toEqual(before.toReversed());
    expect(results[0].explain?.adjustments.map(({ name }) => name)).toContain('your host weight');
    for (const other of swarm.nodes.slice(1)) expect(await swarm.run(urls(other, 'plumage'))).toEqual(before);
    await swarm.run(searcher.weights.set(before[1], 1));
    expect(await find('plumage')).toEqual(before);
    await expect(searcher.weights.set('a.test', 0)).rejects.toMatchObject({ code: 'bad-request' });
  });
});

import { describe, expect, test } from 'vitest';
import { page } from '../../support/corpus.js';
import { swarmWith } from './support.js';

describe('hubs and authorities', async () => {
  const at = (path: string) => `http://manual.test/${path}`;
  const linking = (path: string, text: string, ...targets: string[]) =>
    page(at(path), text, {
      links: [...targets.map(at), at('contents'), 'http://licence.test/'].map((url) => ({
        url,
        text: 'see',
        endorsed: true,
      })),
    });
  const { find } = await swarmWith([
    page('http://licence.test/', 'copying is allowed'),
    page(at('contents'), `heron ${'and all other things '.repeat(30)}`),
    ...['birds', 'maps'].flatMap((folder) => [
      linking(`${folder}/heron`, `the heron in ${folder}`),
      ...Array.from({ length: folder === 'maps' ? 8 : 4 }, (_, i) =>
        linking(`${folder}/${i}`, `heron sighting ${i}`, `${folder}/heron`),
      ),
    ]),
    ...Array.from({ length: 40 }, (_, i) => linking(`soups/${i}`, `leek soup ${i}`)),
  ]);

  test('stay on the topic, though every page links to the contents and the licence', async () => {
    const authorities = await find('heron', { view: 'authorities' });
    expect(authorities[0]).toBe(at('maps/heron'));
    expect(authorities).not.toContain('http://licence.test/');
    const hubs = await find('heron', { view: 'hubs', limit: 100 });
    expect([hubs.length > 0, hubs.filter((url) => url.includes('soups'))]).toEqual([true, []]);
  });

  test.each(['heron site:manual.test/birds/', 'heron -site:manual.test/maps/ -things'])('obey %s', async (query) => {
    expect(await find(query, { view: 'authorities' })).toEqual([at('birds/heron')]);
    expect((await find(query, { view: 'hubs' })).sort()).toEqual([0, 1, 2, 3].map((i) => at(`birds/${i}`)));
  });
});

import { expect, test } from 'vitest';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish } from '../../support/corpus.js';

test('every node gives the stored copy of a page, unless it is noarchive, blocked, removed or private', async () => {
  const swarm = await SimSwarm.of(3, { settings: { shape: { replicas: 1 } } });
  const [first, second] = swarm.nodes;
  const pages = [
    page('http://a.test/p', 'walnut <b>tree</b>', { title: 'Nuts', date: Date.parse('2020-05-01') }),
    page('http://a.test/shy', 'walnut', { noarchive: true }),
    page('http://a.test/gone', 'walnut'),
    page('http://blocked.test/p', 'walnut'),
  ];
  await swarm.run(publish(first, pages));
  await swarm.run(publish(second, [page('http://intranet.test/p', 'secret')], 'private'));
  const writes = [
    { kind: 'alias' as const, url: 'http://a.test/old', target: pages[0].url },
    { kind: 'alias' as const, url: 'http://a.test/away', target: pages[3].url },
    { kind: 'removed' as const, url: pages[2].url },
  ];
  await swarm.run(first.publisher.publish(writes, 'shared').then((all) => Promise.all(all)));
  await swarm.settle();

  for (const node of swarm.nodes) {
    await swarm.run(node.crawling.block(['blocked.test']));
    const copy = (url: string) => swarm.run(node.searcher.page(url));
    for (const url of ['http://a.test/p#top', 'http://a.test/old']) {
      expect(await copy(url)).toEqual({
        url: 'http://a.test/p',
        title: 'Nuts',
        text: 'walnut <b>tree</b>',
        date: '2020-05-01T00:00:00.000Z',
        language: 'en',
      });
    }
    for (const path of [
      'a.test/shy',
      'a.test/gone',
      'a.test/none',
      'a.test/away',
      'blocked.test/p',
      'intranet.test/p',
    ]) {
      await expect(copy(`http://${path}`)).rejects.toMatchObject({ code: 'not-found' });
    }
    await expect(copy('javascript:alert(1)')).rejects.toMatchObject({ code: 'bad-request' });
  }
  expect(await swarm.run(second.searcher.page('http://intranet.test/p', { private: true }))).toMatchObject({
    text: 'secret',
    private: true,
  });
});

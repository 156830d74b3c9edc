import { expect, test } from 'vitest';
import { page, publish } from '../../support/corpus.js';
import { swarmWith } from './support.js';

const walnuts = Array.from({ length: 120 }, (_, i) =>
  page(`http://big.test/${i}`, `walnut item ${i}`, { title: 'Walnut' }),
);

test.each([1, 4])(
  'a raised host enters from below the window at one of %i nodes, and no peer hears of it',
  async (size) => {
    const others = Array.from({ length: 60 }, (_, i) =>
      page(`http://other${i}.test/`, `walnut walnut ${i}`, { title: 'Walnut' }),
    );
    const mine = Array.from({ length: 3 }, (_, i) =>
      page(`http://docs.mine.test/${i}`, `walnut ${`filler${i} `.repeat(40)}`),
    );
    const { swarm, node, find, wasSent } = await swarmWith([...walnuts, ...others, ...mine], size);
    const addresses = mine.map(({ url }) => url);
    expect((await find('walnut', { limit: 50 })).filter((url) => addresses.includes(url))).toEqual([]);
    await swarm.run(node.searcher.weights.set('mine.test', 50));
    await swarm.run(node.searcher.weights.set('big.test', 1.1));
    expect((await find('walnut', { verify: true })).slice(0, 3).sort()).toEqual(addresses);
    const whole = [...(await find('walnut', { limit: 100 })), ...(await find('walnut', { limit: 100, offset: 100 }))];
    expect([whole.length, new Set(whole).size]).toEqual([183, 183]);
    expect(await find('walnut -site:docs.mine.test/0 site:big.test')).not.toContain(addresses[0]);
    expect(wasSent('site:mine.test')).toBe(false);
  },
);

test('private hits are explained, and their host is not sent when they crowd the window', async () => {
  const { swarm, node, search, wasSent } = await swarmWith([page('http://a.test/', 'a plum')], 2);
  await swarm.run(publish(node, walnuts, 'private'));
  await swarm.settle();
  const { explain } = await search('walnut', { private: true, explain: true });
  expect(explain?.steps).toEqual([
    'for the best 50 pages with any of the words, searched the shared pages: none matches',
    "for the best 50 pages with any of the words, searched this node's private pages: 50 candidates",
  ]);
  expect([wasSent('walnut'), wasSent('big.test')]).toEqual([true, false]);
});

import { expect, test } from 'vitest';
import type { Node } from '../../../node/assembly/node.js';
import type { SearchRequest } from '../../../node/search/coordinator/answer.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { serveApi } from '../../support/api.js';
import { page, publish, randomWords } from '../../support/corpus.js';
import { settle, startTestNode } from '../../support/swarm.js';

const SUBJECTS = {
  'Sports cars': 'engine gearbox brakes chassis petrol saloon wheel dealer throttle leather coupe mileage',
  'Big cats': 'prey jungle spotted hunts cubs river paws territory predator fur claws habitat',
  'Electric guitars': 'pickups frets neck strings amplifier tremolo chord tuning bridge maple tone riff',
};
const random = seededRandom(3);
const PAGES = Object.entries(SUBJECTS).flatMap(([name, vocabulary], subject) =>
  Array.from({ length: 20 - 4 * subject }, (_, i) => {
    const words = vocabulary.split(' ').filter(() => random() < 0.5);
    const title = i % 2 === 0 ? `${name}: the jaguar` : `Jaguar ${i}`;
    return page(`http://host${i}.test/${subject}`, `jaguar, ${words.join(', ')}, ${randomWords(random, 6)}`, { title });
  }),
);

test('every node gives the same groups, which are the subjects, and a group narrows the results', async () => {
  const answers = [];
  for (const [size, layout] of [
    [1, 'ifl'],
    [3, 'ifl'],
    [3, 'ifg'],
  ] as const) {
    const swarm = await SimSwarm.of(size, { settings: { shape: { layout, replicas: 2 } } });
    await swarm.run(publish(swarm.nodes[0], PAGES));
    await swarm.settle();
    const search = (node: Node, more: Partial<SearchRequest>) =>
      swarm.run(node.searcher.search({ query: 'jaguar', view: 'topics', ...more }));
    for (const [i, node] of swarm.nodes.entries()) answers.push((await search(node, { verify: i === 1 })).topics!);

    const { urls } = answers[0][1];
    const narrowed = await search(swarm.nodes[0], { topic: 2, offset: 3, limit: 5 });
    expect(narrowed).toMatchObject({ total: urls.length, totalIsExact: true });
    expect(narrowed.results).toMatchObject(urls.slice(3, 8).map((url) => ({ url, topic: 2 })));
    await expect(search(swarm.nodes[0], { topic: 4 })).rejects.toMatchObject({ code: 'not-found' });
    await expect(search(swarm.nodes[0], { topic: 1, view: 'images' })).rejects.toMatchObject({ code: 'bad-request' });
  }
  const [topics, ...others] = answers;
  for (const other of others) expect(other).toEqual(topics);
  const subjects = topics.map(({ name, urls }) => [name, urls.map((url) => url.at(-1)).join('')]);
  expect(Object.fromEntries(subjects)).toEqual({
    'Sports cars': '0'.repeat(20),
    'Big cats': '1'.repeat(16),
    'Electric guitars': '2'.repeat(12),
  });
});

test('the page links each topic, and lists with one result or none have no made-up topics', async () => {
  const node = await startTestNode();
  await publish(node, [...PAGES, page('http://odd.test/', 'quince'), page('http://odd.test/2', 'medlar')]);
  await settle(node);
  const { client, url } = await serveApi(node);
  const names = async (query: string) =>
    (await client.search({ query, view: 'topics' })).topics!.map(({ name }) => name);
  expect(await names('absent')).toEqual([]);
  expect(await names('quince')).toEqual(['Other pages']);
  expect(await names('quince OR medlar')).toEqual(['Other pages']);
  const shown = await (await fetch(`${url}/?q=jaguar&view=topics`)).text();
  const [, link] = /href="([^"]+)"\s*><bdi>Big cats/.exec(shown)!;
  const narrowed = await (await fetch(url + link.replaceAll('&amp;', '&'))).text();
  expect(narrowed).toContain('16 pages ·');
  expect(narrowed).toMatch(/rel="next" href="[^"]*topic=/);
  expect(narrowed).not.toContain('name="topic"');
});

import { expect, test } from 'vitest';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish } from '../../support/corpus.js';

test('a word that a few pages have by its stem alone is corrected, and one that they have as written is not', async () => {
  const swarm = await SimSwarm.of(1);
  const [node] = swarm.nodes;
  const pages = Array.from({ length: 105 }, (_, i) =>
    page(`http://birds.test/${i}`, i < 3 ? 'kestral' : 'kestrel kestrels'),
  );
  expect(await swarm.run(publish(node, pages))).toEqual([]);
  await swarm.settle();
  const suggestionFor = async (query: string) => (await swarm.run(node.searcher.search({ query }))).suggestion;
  expect([await suggestionFor('kestrals'), await suggestionFor('kestral')]).toEqual(['kestrels', undefined]);
});

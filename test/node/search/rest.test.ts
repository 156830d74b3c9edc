import { expect, test } from 'vitest';
import { analysePage } from '../../../index/mod.js';
import type { SearchRequest } from '../../../node/mod.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomWords } from '../../support/corpus.js';

const MENU = 'Home\nPruning guide\nContact';
const filler = (seed: number) => randomWords(seededRandom(seed), 60);
const PAGES = [
  ...Array.from({ length: 30 }, (_, i) =>
    page(`http://garden.test/${i}`, `${filler(i)}${i < 8 ? ' quince quince' : ''}`, { rest: MENU }),
  ),
  page('http://garden.test/shears', `${filler(40)} Pruning is done in winter.`, { rest: MENU }),
  page('http://forum.test/loud', `Marrows. ${filler(41)}`, { rest: `${'pruning '.repeat(500)}\nmy lichen thrives` }),
];

test.each([
  ['ifl', ['broadcast', 'routed']],
  ['ifg', ['broadcast', 'fagin', 'threshold']],
] as const)('under %s the rest is found, weighs little, and is never shown', async (layout, plans) => {
  const swarm = await SimSwarm.of(3, { settings: { shape: { layout, routing: layout === 'ifl' } } });
  const [writer, asker] = swarm.nodes;
  expect(await swarm.run(publish(writer, PAGES))).toEqual([]);
  await swarm.settle();
  for (const plan of plans) {
    const search = async (query: string, more: Partial<SearchRequest> = {}) => {
      const answer = await swarm.run(asker.searcher.search({ query, plan, match: 'all', verify: true, ...more }));
      expect(answer.verification).toMatchObject({ caught: [], disputed: [] });
      return answer.results;
    };
    const [comment, ...others] = await search('"lichen thrives"');
    expect([comment.url, others]).toEqual(['http://forum.test/loud', []]);
    expect(comment.snippet).toMatch(/^Marrows\./);
    expect(await search('"guide contact"')).toEqual([]);

    const [about, second] = await search('pruning');
    expect(about.url).toBe('http://garden.test/shears');
    expect(second.score).toBeLessThan(about.score / 2);
    // One page has the first word in its text, and eight have the second, so the first is the rarer.
    expect((await search('pruning OR quince', { explain: true }))[0]).toMatchObject({
      url: 'http://garden.test/shears',
      explain: { words: [{ fields: { body: { count: 1 }, rest: { count: 1 } } }] },
    });
  }
  const copy = await swarm.run(asker.searcher.page('http://forum.test/loud'));
  expect(JSON.stringify(copy)).not.toContain('lichen');
});

test('the rest changes neither the sketch, the key terms nor the vocabulary', () => {
  const bare = page('http://a.test/', `The doing of it. ${filler(1)}`, { language: 'en' });
  const [without, within] = [bare, { ...bare, rest: `${MENU} doings ${filler(2)}` }].map(analysePage);
  expect([within.summary, within.words]).toEqual([without.summary, without.words]);
});

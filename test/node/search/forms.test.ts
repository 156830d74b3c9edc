import { beforeAll, expect, test } from 'vitest';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomWords } from '../../support/corpus.js';

const prose = (seed: number, words = 400) => randomWords(seededRandom(seed), words);
const KILNS = `${prose(1)} A kiln fires clay. ${prose(2)}`;
const GLAZES = `${prose(3)} A glaze needs a flux. ${prose(4)}`;
const PAGES = [
  page('http://a.test/guide/kilns.html', KILNS),
  page('http://a.test/_sources/guide/kilns.rst.txt', 'Kiln\n====\n\n.. include:: kiln', { type: 'txt' }),
  page('http://a.test/guide/glazes/', GLAZES),
  page('http://a.test/all.pdf', `${KILNS} ${GLAZES} ${prose(5, 3000)} Wedge the porcelain.`, { type: 'pdf' }),
  page('http://a.test/other/kilns.txt', `A kiln log. ${prose(6)}`, { type: 'txt' }),
  page('http://b.test/guide/kilns.txt', `Our own kiln. ${prose(7)}`, { type: 'txt' }),
];

let swarm: SimSwarm;
beforeAll(async () => {
  swarm = await SimSwarm.of(4);
  expect(await swarm.run(publish(swarm.nodes[0], PAGES))).toEqual([]);
  await swarm.settle();
});

/** Maps each result to its forms. Every node must give the same. */
async function formsFor(query: string): Promise<Record<string, string[] | undefined>> {
  const answers = [];
  for (const node of swarm.nodes) answers.push((await swarm.run(node.searcher.search({ query }))).results);
  for (const results of answers) expect(results).toEqual(answers[0]);
  return Object.fromEntries(answers[0].map(({ url, forms }) => [url, forms]));
}

test("a page's source and the manual that contains it are folded under it, and other files are not", async () => {
  expect(await formsFor('kiln')).toStrictEqual({
    'http://a.test/guide/kilns.html': ['http://a.test/_sources/guide/kilns.rst.txt', 'http://a.test/all.pdf'],
    'http://a.test/other/kilns.txt': undefined,
    'http://b.test/guide/kilns.txt': undefined,
  });
  expect(await formsFor('flux')).toStrictEqual({ 'http://a.test/guide/glazes/': ['http://a.test/all.pdf'] });
});

test('a manual stays a result if it has words that its pages lack, or if its type is asked for', async () => {
  expect(await formsFor('wedge porcelain flux')).toHaveProperty(['http://a.test/all.pdf']);
  expect(await formsFor('flux filetype:pdf')).toStrictEqual({ 'http://a.test/all.pdf': undefined });
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  type OpenRecord,
  packBody,
  type PageBody,
  peekContent,
  unpackContent,
  unpackText,
} from '../../../protocol/mod.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomWords } from '../../support/corpus.js';

const URL = 'http://a.test/';

test('content comes back whole, and any stretch of its text alone', () => {
  const piece = fc.string({ unit: 'grapheme', minLength: 1, maxLength: 40 }).filter((text) => !text.includes('\ufffd'));
  fc.assert(
    fc.property(piece, piece, fc.nat(3000), fc.nat(3000), (filler, middle, before, after) => {
      const text = filler.repeat(before) + middle + filler.repeat(after);
      const stored = page(URL, text, { headings: [middle], images: [{ url: URL, alt: filler, caption: '' }] });
      const body = packBody(stored) as PageBody;
      const { links: _links, ...content } = stored;
      expect(unpackContent({ ...body, header: stored } as unknown as OpenRecord)).toEqual(content);
      const from = Buffer.byteLength(filler) * before;
      expect(unpackText(peekContent(body)!, from, from + Buffer.byteLength(middle))).toBe(middle);
    }),
    { numRuns: 40 },
  );
});

test('a block that inflates past its size is unreadable', () => {
  const content = peekContent(packBody(page(URL, 'owl')) as PageBody)!;
  const { links } = packBody(
    page(URL, '', { links: [{ url: URL, text: 'x'.repeat(20_000), endorsed: true }] }),
  ) as PageBody;
  expect(unpackText(content, 0, 3)).toBe('owl');
  expect(unpackText({ ...content, blocks: [links] }, 0, 3)).toBeUndefined();
});

test('the snippet is where the words stand closest, however deep in a long page', async () => {
  const swarm = await SimSwarm.of(1);
  const [node] = swarm.nodes;
  const filler = (seed: number, words: number) => `${randomWords(seededRandom(seed), words)} barn é 北京 `;
  const depths = [0, 60, 127, 128, 200, 5000, 40_000];
  const pages = depths.map((depth, i) =>
    page(
      `http://site${i}.test/`,
      `owl sat on the old ${filler(i, depth)}${filler(50, 50)}. Two barn owls flew. ${filler(20 + i, 3000)}`,
      {
        images: [{ url: `${URL}a.png`, alt: 'barn owl', caption: '' }],
      },
    ),
  );
  expect(await swarm.run(publish(node, pages))).toEqual([]);
  await swarm.settle();
  const { results } = await swarm.run(node.searcher.search({ query: 'barn owl' }));
  expect(results.map(({ snippet }) => snippet.slice(0, 20))).toEqual(depths.map(() => '…Two barn owls flew.'));
});

test('a snippet repeats the title only if nothing after it has the words', async () => {
  const swarm = await SimSwarm.of(1);
  const [node] = swarm.nodes;
  const text = 'Barn owls¶\nAn owl hunts voles at dusk.';
  expect(await swarm.run(publish(node, [page(URL, text, { title: 'Barn owls | Birds' })]))).toEqual([]);
  await swarm.settle();
  const first = async (query: string) => (await swarm.run(node.searcher.search({ query }))).results[0];
  expect(await first('owl')).toMatchObject({ snippet: 'An owl hunts voles at dusk.', highlights: [[3, 6]] });
  expect((await first('barn')).snippet).toBe('Barn owls¶ An owl hunts voles at dusk.');
});

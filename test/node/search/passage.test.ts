import fc from 'fast-check';
import { expect, test } from 'vitest';
import { wordOf } from '../../../index/mod.js';
import { passageOf } from '../../../node/search/shard-server/passage.js';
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

test('a chunk that inflates past its size is unreadable', () => {
  const content = peekContent(packBody(page(URL, 'owl')) as PageBody)!;
  const { links } = packBody(
    page(URL, '', { links: [{ url: URL, text: 'x'.repeat(20_000), endorsed: true }] }),
  ) as PageBody;
  expect(unpackText(content, 0, 3)).toBe('owl');
  expect(unpackText({ ...content, chunks: [links] }, 0, 3)).toBeUndefined();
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
  expect(results.map(({ snippet }) => snippet.slice(0, 19))).toEqual(depths.map(() => 'Two barn owls flew.'));
});

test('a snippet finds a word in another spelling, beside a word that the text lacks', async () => {
  const swarm = await SimSwarm.of(1);
  const [node] = swarm.nodes;
  const text = `${'Nothing happened on that day. '.repeat(90)}The Élysée opened. ${'Then it rained. '.repeat(90)}`;
  expect(await swarm.run(publish(node, [page(URL, text, { title: 'Palace' })]))).toEqual([]);
  await swarm.settle();
  const [{ snippet, highlights }] = (await swarm.run(node.searcher.search({ query: 'elysee palace' }))).results;
  expect(highlights.map((range) => snippet.slice(...range))).toEqual(['Élysée']);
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

test('a snippet quotes no unquotable range, and takes the words from where it may', async () => {
  const swarm = await SimSwarm.of(1);
  const [node] = swarm.nodes;
  const marked = (url: string, before: string, secret: string, after: string) =>
    page(url, before + secret + after, { unquotable: [{ start: before.length, end: before.length + secret.length }] });
  const filler = randomWords(seededRandom(4), 3000);
  const pages = [
    marked('http://a.test/', 'Héron 🦉 tickets cost ', 'forty crowns', ' at the gate.'),
    marked('http://b.test/', '', `The plover costs nine. ${filler}.`, ` ${filler}. A plover nests here.`),
  ];
  expect(await swarm.run(publish(node, pages))).toEqual([]);
  await swarm.settle();
  const snippetFor = async (query: string) => {
    const { results, verification } = await swarm.run(node.searcher.search({ query, verify: true }));
    expect(verification).toMatchObject({ caught: [], disputed: [] });
    return results[0].snippet;
  };
  expect(await snippetFor('tickets')).toBe('Héron 🦉 tickets cost at the gate.');
  expect(await snippetFor('crowns')).toBe('Héron 🦉 tickets cost at the gate.');
  expect(await snippetFor('plover')).toMatch(/A plover nests here\.$/);
});

test('a snippet is never longer than the page allows, whether it comes from the text or the description', () => {
  const text = `${'Reeds grow by the lake. '.repeat(20)}A bittern booms at dawn. ${'Mist lies low. '.repeat(20)}`;
  const quoted = (word: string, maxSnippet: number) => {
    const stored = page(URL, text, { description: 'Notes on the birds of a northern marsh', maxSnippet });
    return passageOf(peekContent(packBody(stored) as PageBody)!, '', [wordOf(word)], undefined).text;
  };
  for (let limit = 0; limit < 60; limit++) {
    for (const word of ['bittern', 'absent']) expect(quoted(word, limit).length).toBeLessThanOrEqual(limit);
  }
  expect(quoted('bittern', 30)).toContain('bittern');
  expect(quoted('bittern', 5000)).toBe(quoted('bittern', -1));
});

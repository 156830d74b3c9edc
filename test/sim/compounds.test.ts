import { expect, test } from 'vitest';
import { page, publish, ranking, urls } from '../support/corpus.js';
import { SimSwarm } from './swarm.js';

const TEXTS: [name: string, language: string, text: string][] = [
  ['a', 'de', 'Der Gartenschlauch tropft.'],
  ['b', 'de', 'Ein Garten im Sommer.'],
  ['c', 'de', 'Der Schlauch ist neu.'],
  ['d', 'de', 'Alle Sommergartenschläuche fehlen.'],
  ['e', 'de', 'Die Zeitungsanzeige im Schulhof.'],
  ['f', 'de', 'Zeitung, Anzeige, Schule, Hof, Reis, Eintritt, Ente, Sonne.'],
  ['g', 'de', 'Der Eintrittspreis für Studenten.'],
  ['h', 'de', 'Eine Sonnenuhr an der Gartenleitung.'],
  ['i', 'de', 'Uhr'],
  ['j', 'sv', 'En järnvägsstation.'],
  ['k', 'sv', 'Järnväg, station.'],
  ['l', 'nl', 'De fietsenwinkel.'],
  ['m', 'nl', 'Fiets, winkel.'],
  ['n', 'en', 'The playstation, to play.'],
];
const PAGES = TEXTS.map(([name, language, text]) => page(`http://${name}.test/`, text, { language }));
/** Each query has the pages that it finds with all its words required. */
const FOUND = {
  schlauch: 'acd',
  Schläuche: 'acd',
  garten: 'ab',
  'garten schlauch': 'a',
  anzeige: 'ef',
  zeitung: 'ef',
  schule: 'ef',
  hof: 'ef',
  sonne: 'fh',
  uhr: 'hi',
  leitung: 'h',
  preis: 'g',
  reis: 'f',
  ente: 'f',
  station: 'jk',
  winkel: 'lm',
  fiets: 'lm',
  '"schlauch"': 'c',
  'tropft -schlauch': 'a',
};

async function stocked(swarm: SimSwarm, pages = PAGES): Promise<SimSwarm> {
  await swarm.run(publish(swarm.nodes[0], pages));
  await swarm.settle();
  return swarm;
}

test('a word finds the compounds that it begins or ends, after the pages that have it alone', async () => {
  const swarm = await stocked(await SimSwarm.of(1));
  const [node] = swarm.nodes;
  const found: Record<string, string> = {};
  for (const query of Object.keys(FOUND)) {
    const names = (await swarm.run(urls(node, query, { match: 'all' }))).map((url) => new URL(url).hostname[0]);
    found[query] = names.sort().join('');
  }
  expect(found).toEqual(FOUND);

  const { results } = await swarm.run(node.searcher.search({ query: 'schlauch' }));
  const marked = results.map(({ snippet, highlights }) => snippet.slice(...highlights[0]));
  expect([marked[0], ...marked.slice(1).sort()]).toEqual(['Schlauch', 'Gartenschlauch', 'Sommergartenschläuche']);
});

test.each([{ layout: 'ifl' }, { layout: 'ifg' }, { routing: true }] as const)(
  'every node of a swarm with %o finds the compounds that a lone one does, whatever the order of arrival',
  async (shape) => {
    const lone = await stocked(await SimSwarm.of(1));
    const swarm = await stocked(await SimSwarm.of(3, { settings: { shape } }), PAGES.toReversed());
    for (const [i, query] of Object.keys(FOUND).entries()) {
      const expected = await lone.run(ranking(lone.nodes[0], { query }));
      expect(await swarm.run(ranking(swarm.nodes[i % 3], { query })), query).toEqual(expected);
    }
  },
);

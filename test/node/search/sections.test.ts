import { beforeAll, expect, test } from 'vitest';
import { passageFields, readingOf } from '../../../cli/terminal/page-reading.js';
import { answerLines } from '../../../cli/terminal/search-answer.js';
import type { Page } from '../../../crawl/mod.js';
import type { SearchAnswer } from '../../../node/mod.js';
import { resultView } from '../../../node/web/result-view.js';
import { seededRandom } from '../../sim/random.js';
import { SimSwarm } from '../../sim/swarm.js';
import { page, publish, randomWords } from '../../support/corpus.js';
import { structured } from '../../support/structured.js';

const filler = (seed: number, words = 400) => `${randomWords(seededRandom(seed), words)}.`;
const made = (url: string, title: string, lines: string[], more: Partial<Page> = {}) =>
  page(url, '', { title, ...structured(...lines), ...more });

const PLACE = { viewer: { operator: false }, position: 1 };
const SECRET = structured('# Prices', filler(9), '## Secret tariff {secret}', 'A heron costs nine crowns.');
const PAGES = [
  made('http://kiln.test/guide', 'Kiln guide', [
    '# Kiln guide {top}',
    '- Firing glaze',
    `Žluťoučký 北京 ${filler(1, 4000)}`,
    '## Firing glaze {glaze fïring}',
    'Wait for a dry day, e.g. in May. The glaze melts when the firing is at its hottest. Let it cool.',
    '## Example',
    'Stack the shelves.',
    '## Example',
    'Call the thermostat like this:',
    '```    if cone > 6:\n        thermostat.hold(\x1b<b>)',
    '## Functions {functions}',
    ': vent(seconds) {kiln.vent}',
    'Opens the damper.',
    ': Returns',
    'The remaining soot.',
    '## Options {options}',
    '### Note {note}',
    'Mind the heat.',
    ': --quiet',
    'Silences the buzzer.',
  ]),
  made('http://pdf.test/a.pdf', 'Report', ['\f', filler(2), '\f', filler(3), '\f', 'The pyrometer broke.'], {
    type: 'pdf',
  }),
  made(
    'http://pdf.test/manual.pdf',
    'Manual',
    [
      '\f',
      'Pugmill care . . . . . . . . 2 Pugmill parts . . . . . . . . 2 Trimming . . . . . . . . 3',
      '\f',
      `${filler(4, 40)} Oil the pugmill weekly. ${filler(5, 40)}`,
      '\f',
      filler(6),
      '\f',
      'pugmill........2 pugmill, oiling........2',
    ],
    { type: 'pdf' },
  ),
  made('http://menu.test/', 'Slips', [
    'Small. Fast. Reliable.',
    '- Home',
    'Prev Up Next Table Of Contents And All Other Pages.',
    'A slip is clay with enough water in it to be poured.',
  ]),
  page('http://secret.test/', '', {
    ...SECRET,
    unquotable: [{ start: SECRET.blocks[2].start, end: SECRET.blocks[2].end }],
  }),
];

let swarm: SimSwarm;
beforeAll(async () => {
  swarm = await SimSwarm.of(4);
  expect(await swarm.run(publish(swarm.nodes[0], PAGES))).toEqual([]);
  await swarm.settle();
});

/** Every node must give the same results, and none may be accused. */
async function search(query: string): Promise<SearchAnswer> {
  const answers: SearchAnswer[] = [];
  for (const node of swarm.nodes) answers.push(await swarm.run(node.searcher.search({ query, verify: true })));
  for (const { results, verification } of answers) {
    expect(results).toEqual(answers[0].results);
    expect(verification).toMatchObject({ caught: [], disputed: [] });
  }
  return answers[0];
}

const first = async (query: string) => (await search(query)).results[0];

test('a result leads to the section that answers, and quotes whole sentences with no stop word marked', async () => {
  const { url, section, snippet, highlights } = await first('when does the glaze melt in a firing');
  expect(url).toBe('http://kiln.test/guide');
  expect(section).toEqual({ id: 'glaze fïring', title: 'Firing glaze', url: `${url}#glaze%20f%C3%AFring` });
  expect(snippet).toBe('The glaze melts when the firing is at its hottest. Let it cool.');
  expect(highlights.map((range) => snippet.slice(...range))).toEqual(['glaze', 'melts', 'firing']);
});

test('a query that is a heading or a defined term gets the start of its section', async () => {
  expect((await first('firing glaze')).snippet).toMatch(/^Wait for a dry day, e\.g\. in May\. The glaze/);
  expect(await first('vent')).toMatchObject({ snippet: 'Opens the damper.', section: { id: 'kiln.vent' } });
});

test('a term with no anchor is quoted with its description, under the nearest heading that has a name', async () => {
  expect(await first('soot')).toMatchObject({ snippet: 'Returns The remaining soot.', section: { id: 'kiln.vent' } });
});

test('the label of a boxed remark does not name what follows the box', async () => {
  expect((await first('buzzer')).section?.title).toBe('Options');
});

test('code keeps its lines and indentation in every interface, and stays text', async () => {
  const answer = await search('thermostat.hold');
  const [result] = answer.results;
  const code = 'if cone > 6:\n    thermostat.hold( <b>)';
  expect(result.code?.map((range) => result.snippet.slice(...range))).toEqual([code]);
  expect(passageFields(result).snippet).toBe(`Call the thermostat like this:\n\`\`\`\n${code}\n\`\`\``);
  expect(answerLines(answer, 0).slice(1, 6)).toEqual([
    '    http://kiln.test/guide#top',
    '    § Example',
    '    Call the thermostat like this:',
    '        if cone > 6:',
    '            thermostat.hold( <b>)',
  ]);
  expect(String(await resultView(result, { q: '' }, PLACE))).toMatch(
    /<code>if cone &gt; 6:\n {4}<mark>.*&lt;b&gt;\)<\/code>/,
  );
});

test.each([
  ['thermostat', 'Call the thermostat', 'Stack the shelves'],
  ['glaze melts', 'Let it cool', 'Stack the shelves'],
  ['pyrometer', 'The pyrometer broke', 'rook'],
])('the name of the section found for "%s" reads that section', async (query, inside, outside) => {
  const result = await first(query);
  const copy = await swarm.run(swarm.nodes[1].searcher.page(result.url));
  const { markdown } = readingOf(copy, passageFields(result).section);
  expect(markdown).toContain(inside);
  expect(markdown).not.toContain(outside);
});

test('a result in a PDF leads to its page', async () => {
  const result = await first('pyrometer');
  expect(result.section).toEqual({ id: 'page=3', title: 'Page 3', url: 'http://pdf.test/a.pdf#page=3', page: 3 });
  expect(String(await resultView(result, { q: '' }, PLACE))).toContain('href="http://pdf.test/a.pdf#page=3"');
});

test('a result leads past a table of contents and an index, unless only they have the words', async () => {
  const result = await first('pugmill');
  expect([result.section?.page, result.snippet]).toEqual([2, expect.stringContaining('Oil the pugmill weekly.')]);
  expect((await first('trimming')).snippet).toContain('Trimming');
});

test.each([
  ['glaze -melts', 'instead: glaze melts'],
  ['glaze -"dry day"', `instead: 'glaze "dry day"'`],
  ["potter's glaze -melts", `instead: 'potter'\\''s glaze melts'`],
])('the command offers the opposite of %s in a form that a shell passes on whole', async (query, offer) => {
  expect(answerLines(await search(query), 0).join('\n')).toContain(offer);
});

test('a page that is found without words is shown by its first prose, and not by its menus', async () => {
  expect((await first('site:menu.test')).snippet).toBe('A slip is clay with enough water in it to be poured.');
});

test('a heading that may not be quoted is not shown', async () => {
  const result = await first('heron tariff');
  expect(result.snippet).toBe('A heron costs nine crowns.');
  expect(result.section).toBeUndefined();
});

import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import type { ImportEvent } from '../../../node/admin/import/events.js';
import { importFile, MAX_LEADING_FAULTS } from '../../../node/admin/import/importer.js';
import { MAX_JSON_CONTAINERS, MAX_JSON_DEPTH } from '../../../node/json-lines/json-nesting.js';
import { serveApi } from '../../support/api.js';
import { settle, startTestNode } from '../../support/swarm.js';
import { bookmarkFile, read, response } from './support.js';

const page = (word: string, more = '') => `{"url":"https://example.org/${word}","text":"${word}"${more}}\n`;
const MIB = 1024 * 1024;
const WARC = response('https://example.org/', '<p>first').toString();

/** Each file ends with a page, which an import that stops in time does not reach. */
const FILES = {
  'line feeds': () => '\n'.repeat(8 * MIB) + page('last'),
  'carriage returns': () => '\r'.repeat(8 * MIB) + page('last'),
  'lines of a space': () => ' \n'.repeat(4 * MIB) + page('last'),
  'junk after one page': () => page('first') + 'x\n'.repeat(100_000) + page('last'),
  'blank lines in a WARC': () =>
    WARC + '\n'.repeat(8 * MIB) + response('https://example.org/last', '<p>last').toString(),
  'tags in a bookmark file': () => bookmarkFile() + '<i>'.repeat(2 * MIB),
};

test.each(Object.entries(FILES))('an import of %s lets other work run, and stops on request', async (_, content) => {
  const node = await startTestNode();
  // The whole file is at hand, as it is behind a small gzip file, so only the import itself can give way.
  const file = Buffer.from(content());
  const stop = new AbortController();
  let turns = 0;
  const events: ImportEvent[] = [];
  const running = importFile(node, Readable.from([file]), {}, (event) => events.push(event), stop.signal);
  const count = (): void => (++turns < 20 ? void setImmediate(count) : stop.abort());
  count();
  await expect(running).rejects.toMatchObject({ name: 'AbortError' });
  expect(events.filter(({ event }) => event === 'done')).toEqual([]);
});

test('an import ends when its client has gone', async () => {
  const node = await startTestNode();
  const { client } = await serveApi(node);
  const file = gzipSync(FILES['junk after one page']());
  for await (const event of client.import(Readable.from([file]), {})) if (event.event === 'refused') break;
  // A second import of the same size ends after the first one would have.
  const again = gzipSync(page('second') + 'x\n'.repeat(100_000));
  for await (const _ of client.import(Readable.from([again]), {}));
  await settle(node);
  expect(await client.search({ query: 'second' })).toMatchObject({ total: 1 });
  expect(await client.search({ query: 'last' })).toMatchObject({ total: 0 });
});

test.each(['junk\n', '{"link":"https://example.org/"}\n', '\xff\xfd\r'])(
  'a file of only %j is given up',
  async (junk) => {
    const { load } = await serveApi(await startTestNode());
    expect(await load(gzipSync(Buffer.from(junk.repeat(500_000), 'latin1')))).toMatchObject({
      refused: MAX_LEADING_FAULTS,
      stopped: expect.stringContaining(`nothing up to line ${MAX_LEADING_FAULTS} could be read`),
    });
  },
);

test('one good line keeps the import going', async () => {
  const { load } = await serveApi(await startTestNode());
  const junk = 'junk\n'.repeat(MAX_LEADING_FAULTS - 1);
  const done = await load(junk + page('first') + junk + junk + page('last'));
  expect(done).toMatchObject({ shared: 2, refused: 3 * (MAX_LEADING_FAULTS - 1) });
  expect(done).not.toHaveProperty('stopped');
});

test.each([1, 65_536])('empty lines are counted, however they end', async (chunkBytes) => {
  expect(await read('\n\r\n\r\r\nx\r\n\ny\rz', { chunkBytes })).toMatchObject(
    [5, 7, 8].map((line) => ({ place: { line } })),
  );
});

test('JSON is refused past the limits of its nesting, and read up to them', async () => {
  const nested = (depth: number) => `,"more":${'['.repeat(depth)}${']'.repeat(depth)}`;
  const lines = [
    page('deepest', nested(MAX_JSON_DEPTH - 1)),
    page('deeper', nested(MAX_JSON_DEPTH)),
    `${'['.repeat(7e6)}${']'.repeat(7e6)}\n`,
    page('wide', `,"more":[${'{},'.repeat(MAX_JSON_CONTAINERS)}0]`),
    page('quoted', `,"title":${JSON.stringify('\\"[{'.repeat(5000) + '\\')},"description":"${'['.repeat(5000)}"`),
  ];
  const deep = { fault: expect.stringContaining('deeper than the limit of 1,000 levels') };
  expect(await read(lines.join(''))).toMatchObject([
    { page: { text: 'deepest' } },
    deep,
    deep,
    { fault: expect.stringContaining('1,000,000 arrays and objects') },
    { page: { text: 'quoted' } },
  ]);
  expect(await read(`{"guid":"root________","children":${'['.repeat(1e6)}`)).toMatchObject([deep]);
});

test('a bookmark in very deep folders is read', async () => {
  const [open, close] = ['<DL><p>'.repeat(200_000), '</DL>'.repeat(200_000)];
  const file = `${bookmarkFile()}${open}<A HREF="https://example.org/">deep</A>${close}`;
  expect(await read(file)).toMatchObject([{ seed: 'https://example.org/' }]);
});

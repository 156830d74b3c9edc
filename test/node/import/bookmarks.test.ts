import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { bookmarkFile, read } from './support.js';

const URLS = ['https://example.org/?a=1&copy=2', 'javascript:alert(1)', 'https://example.org/Zoë#top'];
const FILE = bookmarkFile(...URLS);
const ENTRIES = [{ seed: URLS[0], private: true }, { skipped: true }, { seed: 'https://example.org/Zo%C3%AB' }];

test.each(
  Object.entries({
    'as exported': FILE,
    'with entities': FILE.replace('&', '&amp;'),
    'with a BOM and CRLF': `\ufeff${FILE.replaceAll('\n', '\r\n')}`,
    'as UTF-16': Buffer.from(`\ufeff${FILE}`, 'utf16le'),
    'as the Latin-1 that it declares': Buffer.from(FILE.replace('UTF-8', 'ISO-8859-1'), 'latin1'),
    'with no doctype': FILE.slice(FILE.indexOf('\n')),
    gzipped: gzipSync(FILE),
    'by Chromium': JSON.stringify(
      { checksum: '0', roots: { bar: { children: URLS.map((url) => ({ url })) } } },
      null,
      3,
    ),
    'by Firefox': JSON.stringify({ guid: 'root________', children: [{ children: URLS.map((uri) => ({ uri })) }] }),
  }),
)('a bookmark file saved %s gives its pages', async (_, content) => {
  for (const chunkBytes of [5, 65_536]) expect(await read(content, { chunkBytes })).toMatchObject(ENTRIES);
});

test('a bad address and a cut are reported with their lines', async () => {
  const file = bookmarkFile('http://[x', URLS[0], URLS[2]);
  expect(await read(file.slice(0, file.indexOf('Zo')))).toMatchObject([
    { place: { line: 7 }, fault: expect.stringMatching(/no http or https URL/) },
    { place: { line: 8 }, seed: URLS[0] },
    { place: { line: 9 }, fault: expect.stringMatching(/cut off/) },
  ]);
  expect(await read('{"guid":"root________","children":[')).toMatchObject([
    { fault: expect.stringMatching(/cut off/) },
  ]);
});

test('a bookmark that is marked private stays so when the file is published', async () => {
  const file = bookmarkFile(URLS[0], URLS[2]).replace('ADD_DATE', 'PRIVATE="1" ADD_DATE');
  expect(await read(file, { publish: true })).toMatchObject([{ private: true }, { private: false }]);
});

test('JSON Lines that speak of other formats are still JSON Lines', async () => {
  const line = JSON.stringify({ checksum: '0', url: URLS[0], text: `WARC/1.0 ${FILE}` });
  expect(await read(line)).toMatchObject([{ page: { url: URLS[0] } }]);
});

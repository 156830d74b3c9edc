import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readJsonLines } from '../../../node/admin/import/json-lines.js';
import { MAX_LINE_BYTES } from '../../../node/admin/import/lines.js';
import { parseLines } from '../../../node/json-lines/line.js';
import { read, startReading } from './support.js';

const line = (fields: object) => JSON.stringify({ url: 'https://example.org/', text: 'plain', ...fields });
const TEXTS = ['<meta charset=koi8-r> ёлка', 'Zoë 🐦 \u2028 北京 \ufffd'];
const LINES = TEXTS.map((text) => line({ text }));
const CLEAN = `${LINES.join('\n')}\n`;

test.each(
  Object.entries({
    clean: CLEAN,
    'with a BOM and CRLF': `\ufeff${LINES.join('\r\n')}\r\n`,
    'with CR alone': LINES.join('\r'),
    'with blank lines and no last break': `\n \t\n${LINES.join('\n\n')}`,
    'joined from files with BOMs': LINES.map((text) => `\ufeff${text}\n`).join(''),
    'as UTF-16LE': Buffer.from(`\ufeff${CLEAN}`, 'utf16le'),
    'as UTF-16BE': Buffer.from(`\ufeff${CLEAN}`, 'utf16le').swap16(),
    'as gzipped UTF-16': gzipSync(Buffer.from(`\ufeff${CLEAN}`, 'utf16le')),
    'as gzip members': Buffer.concat(LINES.map((text) => gzipSync(`${text}\n`))),
  }),
)('a file saved %s reads the same, however it arrives', async (_, content) => {
  for (const chunkBytes of [1, 7, 65_536]) {
    expect(await read(content, { chunkBytes })).toMatchObject(TEXTS.map((text) => ({ page: { text } })));
  }
});

test('colour codes do not stick to the words that they colour', async () => {
  const coloured = '\x1b[1;32mgreengage\x1b[0m [31m';
  const fields = (text: string) => ({ text, title: text, description: text, headings: [text] });
  expect(await read(line(fields(coloured)))).toMatchObject([{ page: fields('greengage [31m') }]);
});

test('optional fields are read, and null is as good as absent', async () => {
  const fields = {
    title: null,
    language: 'pt-BR',
    date: '2024-03-01T12:00:00',
    links: ['/a', { url: 'b', text: 'bee', endorsed: false }, 'javascript:void(0)'],
    images: [{ url: '/i.png', alt: 'eye' }],
    private: true,
  };
  expect(await read(line(fields))).toMatchObject([
    {
      private: true,
      page: {
        title: '',
        language: 'pt',
        date: Date.UTC(2024, 2, 1, 12),
        links: [
          { url: 'https://example.org/a', endorsed: true },
          { url: 'https://example.org/b', text: 'bee', endorsed: false },
        ],
        images: [{ url: 'https://example.org/i.png', alt: 'eye', caption: '' }],
      },
    },
  ]);
});

test.each([
  ['{"url"}', /not JSON/],
  ['[1]', /no JSON object/],
  ['{"url":"https://example.org/"}', /"text" is missing/],
  [line({ url: 'ftp://example.org/' }), /http or https/],
  [line({ date: '01/02/2024' }), /"date" must be an ISO 8601 date/],
  [line({ private: 'yes' }), /"private" must be true or false/],
  [line({ filetype: 'exe' }), /"filetype" must be one of/],
  [line({ aliasOf: 'javascript:alert(1)' }), /"aliasOf" must be an http/],
  [line({ aliasOf: '/' }), /"aliasOf" is the same/],
  [line({ Private: true }), /write "private"/],
  [line({ headings: ['a', 2] }), /"headings\[1\]" must be a string/],
  [line({ links: Array.from({ length: 50_001 }, () => 0) }), /at most 50000/],
  [Buffer.from(line({ text: 'Zoë' }), 'latin1'), /not UTF-8/],
  [Buffer.alloc(MAX_LINE_BYTES + 1, 'x'), /over 16 MiB/],
])('bad line %# is named, and its neighbours come in', async (bad, fault) => {
  const content = Buffer.concat([Buffer.from(`${LINES[0]}\r\n\r\n`), Buffer.from(bad), Buffer.from(`\n${LINES[1]}`)]);
  expect(await read(content)).toMatchObject([
    { place: { line: 1 }, page: {} },
    { place: { line: 3 }, fault: expect.stringMatching(fault) },
    { place: { line: 4 }, page: {} },
  ]);
});

test('a file that is cut off within a line, or anywhere in its gzip stream, is reported', async () => {
  const zipped = gzipSync(CLEAN);
  const cut = { fault: expect.stringMatching(/cut off/) };
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 2, max: zipped.length - 1 }), async (length) => {
      expect((await read(zipped.subarray(0, length))).at(-1)).toMatchObject(cut);
    }),
  );
  expect(await read(zipped.subarray(0, -4))).toMatchObject([{ page: {} }, { page: {} }, cut]);
  expect(await read(CLEAN.slice(0, -5))).toMatchObject([{ page: {} }, cut]);
  const damaged = Buffer.concat([zipped.subarray(0, -8), Buffer.alloc(8)]);
  expect((await read(damaged, { chunkBytes: 16 })).at(-1)).toMatchObject({ fault: expect.stringMatching(/damaged/) });
});

test.each([1, 65_536])('zeros after a gzip file are padding, but zeros within it are damage', async (chunkBytes) => {
  const [first, second] = LINES.map((text) => gzipSync(`${text}\n`));
  const zeros = Buffer.alloc(40);
  expect(await read(Buffer.concat([first, second, zeros]), { chunkBytes })).toMatchObject([{ page: {} }, { page: {} }]);
  expect(await read(Buffer.concat([first, zeros, second]), { chunkBytes })).toMatchObject([
    { page: {} },
    { fault: expect.stringMatching(/damaged/) },
  ]);
});

test.each([
  ['[\n  {\n  }\n]', /one JSON array/],
  ['\x28\xb5\x2f\xfd\n1\n2', /zstd -dc/],
  ['\xfd7zXZ\0\n1\n2', /xz -dc/],
  ['BZh91AY\n1\n2', /bzip2 -dc/],
  ['SQLite format 3\0\n1\n2', /database/],
  ['%PDF-1.7\n1\n2', /PDF/],
  ['mozLz40\0\n1\n2', /Firefox/],
  ['bplist00\n1\n2', /Safari/],
  [gzipSync('%PDF-1.7\n1\n2').toString('latin1'), /PDF/],
  ['<!doctype html>\n<h1>Links</h1><dl><p>\n<a href="https://example.org/">a link</a>', /no bookmark file/],
])('a file of another kind gets one message: %j', async (content, fault) => {
  expect(await read(Buffer.from(content, 'latin1'))).toMatchObject([{ fault: expect.stringMatching(fault) }]);
});

test('a line that happens to start with the signature of a video is still a page', async () => {
  expect(await read(`{"a_wide":1,${line({}).slice(1)}`)).toMatchObject([{ page: { text: 'plain' } }]);
});

test.each([
  '2024-03-01 12:00:00',
  '2024/03/01 12:00',
  '2024-03-01T13:00:00+0100',
  '2024-03-01 07:00:00.000-05',
  ' 2024-03-01 17:30:00 +05:30',
])('the date %j is read as databases mean it', async (date) => {
  expect(await read(line({ date }))).toMatchObject([{ page: { date: Date.UTC(2024, 2, 1, 12) } }]);
});

const block = (start: unknown, end: unknown, more = {}) => ({ kind: 'paragraph', start, end, ...more });

test.each([
  [{ blocks: 'a' }, '"blocks" must be an array'],
  [{ blocks: [7] }, '"blocks[0]" must be an object with a kind'],
  [{ blocks: [block(0, 7, { kind: 'aside' })] }, '"blocks[0].kind" must be one of paragraph, heading'],
  [{ blocks: [block(0.5, 7)] }, '"blocks[0].start" must be a whole number'],
  [{ blocks: [block(0, undefined)] }, '"blocks[0].end" is missing'],
  [{ blocks: [block(0, 7, { level: 0 })] }, '"blocks[0].level" must be a whole number from 1'],
  [{ blocks: [block(0, 8)] }, 'block 0 ends at 8, and the text has 7 UTF-16 units'],
  [{ blocks: [block(0, 5), block(4, 7)] }, 'block 1 starts before the last one ends'],
  [{ blocks: [block(0, 1), block(1, 7)] }, 'block 0 cuts a character in two'],
  [{ blocks: [block(0, 2)] }, 'no block holds the text from offset 2'],
  [{ unquotable: [{ start: 5, end: 3 }] }, '"unquotable[0]" ends before it starts'],
  [{ rest: ['menu'] }, '"rest" must be a string'],
  [{ published: 'spring' }, '"published" must be an ISO 8601 date'],
  [{ maxSnippet: '20' }, '"maxSnippet" must be a whole number'],
])('the structure %j is refused with its cause', async (fields, cause) => {
  expect(await read(line({ text: '🐦 wren', ...fields }))).toMatchObject([{ fault: expect.stringContaining(cause) }]);
});

test('colour codes stay in a text that offsets point into', async () => {
  const fields = { text: '\x1b[1mwren nest', unquotable: [{ start: 9, end: 13 }] };
  expect(await read(line(fields))).toMatchObject([{ page: fields }]);
});

test('the date of publication stands in for a missing date, as it does in a crawl', async () => {
  const entries = await read(line({ published: '2019-05-06', modified: '2022-01-02' }));
  expect(entries).toMatchObject([{ page: { date: Date.UTC(2019, 4, 6) } }]);
});

test('a line is answered while the file pauses after it', async () => {
  async function* file(): AsyncGenerator<Buffer, void> {
    yield Buffer.from('junk\n');
    await new Promise(() => {});
  }
  const entries = readJsonLines(file(), 'UTF-8', await startReading(), (batch) => Promise.resolve(parseLines(batch)));
  expect((await entries.next()).value).toMatchObject({
    place: { line: 1 },
    fault: expect.stringContaining('not JSON'),
  });
  await entries.return(undefined);
});

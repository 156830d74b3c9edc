import { execFile, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { officeFilesOf } from '../../crawl/read/office-files.js';
import { html, plain, redirect, startSite } from '../../support/site.js';
import { read, record, request, response } from './support.js';

const URL = 'https://example.org/';
const HTML = '<title>Ёлка</title><p>walnut\nWARC/1.0\n<a href="/b">pear</a>';
const PAGE = { page: { title: 'Ёлка', links: [{ url: `${URL}b` }] } };
const fault = (pattern: RegExp) => ({ fault: expect.stringMatching(pattern) });
const zipped = (records: Buffer[]) => Buffer.concat(records.map((bytes) => gzipSync(bytes)));

function chunked(body: Buffer): Buffer {
  const chunks = [body.subarray(0, 11), body.subarray(11), Buffer.alloc(0)];
  return Buffer.concat(
    chunks.flatMap((chunk) => [Buffer.from(`${chunk.length.toString(16)};x=1\r\n`), chunk, Buffer.from('\r\n')]),
  );
}

test.each([
  ['plain', Buffer.from(HTML), {}],
  ['in gzip', gzipSync(HTML), { 'Content-Encoding': 'gzip' }],
  ['in Brotli', brotliCompressSync(HTML), { 'Content-Encoding': 'br' }],
  ['in deflate', deflateSync(HTML), { 'Content-Encoding': 'deflate' }],
  ['in bare deflate', deflateRawSync(HTML), { 'Content-Encoding': 'deflate' }],
  ['in chunks', chunked(Buffer.from(HTML)), { 'Transfer-Encoding': 'chunked' }],
  ['in chunked gzip', chunked(gzipSync(HTML)), { 'transfer-encoding': 'Chunked', 'content-encoding': 'gzip' }],
  ['decoded under its old headers', Buffer.from(HTML), { 'Transfer-Encoding': 'chunked', 'Content-Encoding': 'br' }],
])('a body stored %s gives its page', async (_, body, headers) => {
  const records = [record('warcinfo', '', 'software: x'), response(`<${URL}>`, body, { headers })];
  for (const file of [Buffer.concat(records), zipped(records), gzipSync(Buffer.concat(records))]) {
    for (const chunkBytes of [3, 65_536]) {
      expect(await read(file, { chunkBytes })).toMatchObject([{ ...PAGE, place: { record: 2 }, private: true }]);
    }
  }
});

test.each(Object.entries(officeFilesOf('Rooks')))('a %s file is read, whatever its type says', async (type, body) => {
  const file = record(
    'response',
    URL,
    Buffer.concat([Buffer.from('HTTP/1.1 200\r\nContent-Type: application/zip\r\n\r\n'), body]),
  );
  expect(await read(file)).toMatchObject([{ page: { type, text: 'Rooks' } }]);
});

test('an interim response and bare line feeds are no obstacle', async () => {
  const block = `HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\nHTTP/2 200\ncontent-type:\n text/html\n\n${HTML}`;
  expect(await read(record('response', URL, block))).toMatchObject([PAGE]);
});

test('all of many gzip members come in, in their order', async () => {
  const urls = Array.from({ length: 300 }, (_, i) => `${URL}${i}`);
  const entries = await read(zipped(urls.map((url) => response(url, HTML))));
  expect(entries).toMatchObject(urls.map((url) => ({ page: { url } })));
});

test('a file that is cut anywhere but between records is reported, and the records before the cut come in', async () => {
  const records = [response(URL, HTML), response(`${URL}2`, HTML)];
  for (const parts of [records, records.map((bytes) => gzipSync(bytes))]) {
    const file = Buffer.concat(parts);
    for (let length = 5; length < file.length; length++) {
      const entries = await read(file.subarray(0, length));
      if (length >= parts[0].length) expect(entries[0]).toMatchObject(PAGE);
      const faults = entries.filter((entry) => !('page' in entry));
      expect(faults, `${length} bytes`).toMatchObject(length === parts[0].length ? [] : [fault(/cut off/)]);
    }
  }
});

test.each([
  [response(URL, gzipSync(HTML).subarray(0, 30), { headers: { 'Content-Encoding': 'gzip' } }), /gzip stream is broken/],
  [
    response(URL, chunked(Buffer.from(HTML)).subarray(0, 30), { headers: { 'Transfer-Encoding': 'chunked' } }),
    /only in part/,
  ],
  [response(URL, HTML, { headers: { 'Content-Length': 5000 } }), /only in part/],
  [
    response(URL, gzipSync(Buffer.alloc(11 * 2 ** 20, 'a')), { headers: { 'Content-Encoding': 'gzip' } }),
    /limit of 10 MiB/,
  ],
  [response(URL, Buffer.alloc(21 * 2 ** 20, 'a')), /limit of 10 MiB/],
  [response(URL, 'x', { headers: { 'Content-Encoding': 'zstd' } }), /zstd, is not read/],
  [response('http://[x', HTML), /WARC-Target-URI/],
  [record('response', URL, 'hello'), /no HTTP response/],
  [response(URL, '<p>walnut', { warc: { 'Content-Length': 50 } }), /does not end where/],
  [response(URL, '<p>walnut', { warc: { 'Content-Length': 'many' } }), /no Content-Length/],
  [response(URL, '<p>walnut', { warc: { Note: 'x'.repeat(600_000) } }), /over 256 KiB/],
])('bad record %# is named, and its neighbours come in', async (bad, reason) => {
  const good = response(URL, HTML);
  expect(await read(Buffer.concat([good, bad, good]))).toMatchObject([
    PAGE,
    { place: { record: 2 }, ...fault(reason) },
    PAGE,
  ]);
});

test('a wall is no page, and a redirect to one is temporary', async () => {
  const moved = (from: string, to: string) =>
    response(URL + from, '', { status: 301, headers: { Location: `/${to}` } });
  const records = [
    moved('a', 'hop'),
    moved('hop', 'gate'),
    response(`${URL}gate`, '<form><input name=user><input type=password></form>'),
    moved('b', 'gate'),
    moved('c', 'pause'),
    response(`${URL}pause`, '', { status: 503 }),
    moved('d', 'signin'),
    moved('e', 'new'),
    response(`${URL}old`, HTML, { headers: { 'X-Robots-Tag': 'unavailable_after: 2001-01-01' } }),
  ];
  const entries = await read(Buffer.concat(records));
  const kinds = entries.map((entry) =>
    'alias' in entry ? (entry.temporary ? 'held' : 'moved') : Object.keys(entry)[1],
  );
  expect(kinds.join(' ')).toBe('held held skipped held held skipped held moved skipped');
});

test('what the crawler would not index is skipped, and redirects become aliases', async () => {
  const skipped = [
    response(URL, '<meta name=robots content=noindex><p>walnut'),
    response(URL, HTML, { headers: { 'X-Robots-Tag': 'noindex' } }),
    response(URL, HTML, { status: 404 }),
    response(URL, randomBytes(400_000), { headers: { 'Content-Type': 'image/png' } }),
    response(`${URL}robots.txt`, 'User-agent: *', { headers: { 'Content-Type': 'text/plain' } }),
    response(URL, '', { status: 302, headers: { Location: '/?utm_source=x' } }),
    Buffer.concat([response(`${URL}form`, HTML), request(`${URL}form`, {}, 'POST')]),
    record('resource', 'metadata://log', 'walnut', { 'Content-Type': 'text/plain' }),
  ];
  const others = [
    response(`${URL}old`, '', { status: 301, headers: { Location: '/Čačak' } }),
    response(`${URL}long`, `<p>${'word '.repeat(100_000)}last`),
    response(`${URL}start`, HTML, { headers: { 'Content-Length': 5000 }, warc: { 'WARC-Truncated': 'length' } }),
  ];
  expect(await read(Buffer.concat([...skipped, ...others]))).toMatchObject([
    ...skipped.map(() => ({ skipped: true })),
    { alias: { url: `${URL}old`, target: `${URL}%C4%8Ca%C4%8Dak` } },
    { page: { text: expect.stringMatching(/last$/) } },
    PAGE,
  ]);
});

const from = (ip: string) => ({ warc: { 'WARC-IP-Address': ip } });
const PERSONAL = { headers: { 'Cache-Control': 'private, max-age=0' } };

test.each([
  ['a public name', false, [response(URL, HTML)]],
  ['a public address', false, [response(URL, HTML, from('93.184.216.34'))]],
  ['an allowed range', false, [response('http://wiki/', HTML, from('10.9.0.1'))]],
  ['a cookie alone', false, [request(URL, { Cookie: 'a=1' }), response(URL, HTML)]],
  ['a private address', true, [response(URL, HTML, from('192.168.1.5'))]],
  ['a private IPv6 address', true, [response(URL, HTML, from('fd00::1'))]],
  ['a loopback URL', true, [response('http://127.0.0.1:81/', HTML)]],
  ['a local name', true, [response('http://nas.local/', HTML)]],
  ['a bare name', true, [response('http://wiki/', HTML)]],
  ['a login before it', true, [request(URL, { Authorization: 'Basic eA==' }), response(URL, HTML)]],
  ['a login after it', true, [response(URL, HTML), request(URL, { Authorization: 'Basic eA==' })]],
  ['a session', true, [response(URL, HTML, PERSONAL), request(URL, { Cookie: 'a=1' })]],
])('when publishing, a page with %s is private: %s', async (_, isPrivate, records) => {
  expect(await read(Buffer.concat(records), { publish: true, allowNet: ['10.9.0.0/16'] })).toMatchObject([
    { page: {}, private: isPrivate },
  ]);
});

const SAMPLES: Record<string, string[]> = {
  'example-iana.org-chunked.warc': ['Internet Assigned Numbers Authority'],
  'example-resource.warc.gz': ['Example Domain'],
  'example-space-in-target-uri.warc.gz': [],
  'example-wget-bad-target-uri.warc.gz': ['Example Domain'],
  'example.warc': ['Example Domain'],
  'example.warc.gz': ['Example Domain'],
  'post-test.warc.gz': [],
};

test("warcio's sample files are read with no refusal", async ({ skip }) => {
  const data = process.env.ROOKERY_TEST_DATA;
  if (!data) return skip('ROOKERY_TEST_DATA is not set');
  const folder = join(data, 'data', 'warc');
  expect(readdirSync(folder).sort()).toEqual(Object.keys(SAMPLES));
  for (const [name, titles] of Object.entries(SAMPLES)) {
    const entries = (await read(readFileSync(join(folder, name)))).filter((entry) => !('skipped' in entry));
    expect(entries, name).toMatchObject(titles.map((title) => ({ page: { title } })));
  }
});

test('an archive that wget writes gives the pages and redirects of its site', async ({ skip }) => {
  if (spawnSync('wget', ['--version']).error) {
    process.stderr.write('Skipped the archive that wget writes: there is no wget on PATH\n');
    return skip();
  }
  const site = await startSite({
    '/': html('home', '/old', '/notes.txt', '/logo.png'),
    '/old': redirect('/new'),
    '/new': (_, answer) => {
      answer.writeHead(200, { 'content-type': 'text/html', 'transfer-encoding': 'chunked' }).write('<title>in ');
      answer.end('chunks</title>');
    },
    '/notes.txt': plain('notes'),
    '/logo.png': plain('x', 'image/png'),
  });
  const cwd = mkdtempSync(join(tmpdir(), 'rookery-'));
  onTestFinished(() => site.close().then(() => rmSync(cwd, { recursive: true })));
  const flags = ['--no-config', '--no-proxy', '--quiet', '--recursive', '--warc-file=site'];
  await promisify(execFile)('wget', [...flags, site.url('/')], { cwd });
  const entries = await read(readFileSync(join(cwd, 'site.warc.gz')));
  expect(entries.filter((entry) => !('skipped' in entry))).toMatchObject([
    { page: { url: site.url('/'), title: 'home' }, private: true },
    { alias: { url: site.url('/old'), target: site.url('/new') } },
    { page: { title: 'in chunks' } },
    { page: { title: 'notes' } },
  ]);
});

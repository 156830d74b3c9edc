import { gzipSync } from 'node:zlib';
import { Zip, ZipDeflate, ZipPassThrough, zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { archive, faultsIn, pagesIn, read, response, urlsIn } from './support.js';

const WACZ = archive('site.wacz');
const warc = (name: string, more = '') => response(`https://example.org/${name}`, `<p>${name}</p>${more}`);

/** Writes each size after its member, as Browsertrix and ArchiveWeb.page do. */
function streamedZip(members: Record<string, Buffer>, Member: typeof ZipPassThrough | typeof ZipDeflate): Buffer {
  const chunks: Uint8Array[] = [];
  const zip = new Zip((_, chunk) => chunks.push(chunk));
  for (const [name, bytes] of Object.entries(members)) {
    const member = new Member(name);
    zip.add(member);
    member.push(bytes, true);
  }
  zip.end();
  return Buffer.concat(chunks);
}

test('the pages are the same however the file arrives, and are private', async () => {
  const entries = await read(WACZ);
  expect([pagesIn(entries).length, faultsIn(entries)]).toEqual([7, []]);
  expect(entries.every((entry) => 'private' in entry && entry.private)).toBe(true);
  expect(await read(WACZ, { chunkBytes: 7 })).toEqual(entries);
});

test.each([ZipPassThrough, ZipDeflate])(
  'sizes may follow their members, and archives may be nested',
  async (Member) => {
    const inner = streamedZip(
      {
        'archive/a.warc': warc('a', '<!-- PK\x07\x08 is no descriptor here -->'),
        'archive/b.warc.gz': gzipSync(warc('b')),
      },
      Member,
    );
    const file = streamedZip(
      { 'one.wacz': inner, '__MACOSX/._c.warc': Buffer.from('attributes'), 'c.warc': warc('c') },
      Member,
    );
    for (const chunkBytes of [3, 65_536]) {
      const entries = await read(file, { chunkBytes });
      expect([urlsIn(entries), faultsIn(entries)]).toEqual([
        ['a', 'b', 'c'].map((name) => `https://example.org/${name}`),
        [],
      ]);
    }
  },
);

test('the list of pages is never taken for pages to share', async () => {
  const list = Buffer.from('{"url":"https://example.org/secret","text":"secret"}\n');
  const entries = await read(Buffer.from(zipSync({ 'pages/pages.jsonl': list, 'archive/a.warc': warc('a') })), {
    publish: true,
  });
  expect(entries).toMatchObject([{ page: { url: 'https://example.org/a' }, private: false }]);
});

test.each([
  ['with sizes first', WACZ],
  ['with sizes last', streamedZip({ 'a.warc': warc('a'), 'b.warc.gz': gzipSync(warc('b')) }, ZipPassThrough)],
  ['deflated', Buffer.from(zipSync({ 'a.warc': warc('a'), 'b.warc': warc('b') }))],
])('an archive %s, cut anywhere, keeps the pages before the cut and says where it is', async (_, file) => {
  const whole = pagesIn(await read(file));
  const counts = new Set<number>();
  for (let length = file.length - 1; length > 8; length -= Math.ceil(file.length / 60)) {
    const entries = await read(file.subarray(0, length));
    expect(faultsIn(entries)).toEqual([
      expect.stringMatching(`^byte ${length.toLocaleString('en')}: the zip archive is cut off`),
    ]);
    expect(pagesIn(entries)).toEqual(whole.slice(0, pagesIn(entries).length));
    counts.add(pagesIn(entries).length);
  }
  expect(counts.size).toBe(whole.length + 1);
});

test('a changed byte in a member is reported, and the next member is read', async () => {
  const file = Buffer.from(zipSync({ 'a.warc': warc('a', 'Text'), 'b.warc': warc('b') }, { level: 0 }));
  file[file.indexOf('Text')] ^= 1;
  const entries = await read(file);
  expect([pagesIn(entries).length, faultsIn(entries)]).toEqual([2, [expect.stringContaining('checksum of a.warc')]]);
});

test('a bomb is refused', async () => {
  const zeros = gzipSync(Buffer.alloc(16 * 1024 * 1024));
  const members = Buffer.concat([gzipSync(warc('a')), ...Array.from({ length: 200 }, () => zeros)]);
  const entries = await read(Buffer.from(zipSync({ 'a.warc.gz': members })));
  expect(faultsIn(entries).at(-1)).toContain('more than 200 times its size');
});

test('a zip archive of something else gets advice', async () => {
  const file = Buffer.from(zipSync({ 'notes.txt': Buffer.from('notes') }));
  expect(faultsIn(await read(file))).toEqual([expect.stringContaining('holds no WARC file')]);
});

import { describe, expect, test } from 'vitest';
import { formatOf, FORMATS, PAGE_TYPES, type PageType, readResource } from '../../../crawl/mod.js';
import { loopbackFetcher, serve } from '../fetch/loopback.js';
import { officeFilesOf } from './office-files.js';
import { pdfOf } from './pdf.js';
import { H, pageOf } from './served.js';

/** Each format needs a document here whose text is "Rooks nest". */
const SAMPLES: Record<PageType, string | Uint8Array> = {
  html: '<p>Rooks <b>nest</b>',
  txt: 'Rooks nest',
  md: 'Rooks *nest*',
  pdf: pdfOf(['Rooks nest'], ''),
  ...officeFilesOf('Rooks nest'),
};

describe.each(PAGE_TYPES)('the format %s', (type) => {
  const { mediaTypes, extensions, maxBytes, syntax } = FORMATS[type];
  const page = { type, text: 'Rooks nest' };

  test.each(mediaTypes)('is read when served as %s', async (mediaType) => {
    expect(await pageOf(SAMPLES[type], { type: mediaType })).toMatchObject(page);
  });

  test.each(extensions)('is known by the extension %s', async (extension) => {
    const path = `/file.${extension.toUpperCase()}?v=1`;
    expect(await pageOf(SAMPLES[type], { type: 'application/octet-stream', path })).toMatchObject(page);
  });

  test('overrides a wrong media type only if it is binary', async () => {
    expect((await pageOf(SAMPLES[type], { type: 'text/html' })).type).toBe(
      syntax === 'binary' || syntax === 'zip' ? type : 'html',
    );
  });

  test('is neither fetched nor read past its size limit', async () => {
    const headers = { 'content-type': mediaTypes[0] };
    const body = Buffer.alloc(maxBytes + 1, 'a');
    const reason = `it is larger than the limit of ${maxBytes / 2 ** 20} MiB`;
    const { origin } = await serve((_, response) => response.writeHead(200, headers).end(body));
    expect(await loopbackFetcher().fetch({ url: `${origin}/`, trust: 'own' })).toEqual({ kind: 'skipped', reason });
    expect(await readResource({ url: `${H}/`, headers, body })).toEqual({ kind: 'unreadable', reason });
  });
});

test.each(['mediaTypes', 'extensions'] as const)('no two formats share one of their %s', (column) => {
  const values = Object.values(FORMATS).flatMap((format) => format[column]);
  expect([...new Set(values.map((value) => value.toLowerCase()))]).toEqual(values);
});

test.each([
  ['/a', 'application/atom+xml', 'listing'],
  ['/sitemap-1.gz', 'application/x-gzip', 'listing'],
  ['/a.html', 'text/plain', 'txt'],
  ['/a', '', 'unknown'],
  ['/a.gz', 'application/gzip', undefined],
  ['/a.html', 'image/svg+xml', undefined],
])('%s served as "%s" has the format %s', (path, type, format) => {
  expect(formatOf(H + path, { 'content-type': type })).toBe(format);
});

test.each(['%PDFLaTeX is needed', 'BMW owners', 'GIF and PNG', 'ID3 tags', 'MZ motorcycles'])(
  'the text "%s" is not taken for a binary file',
  async (text) => expect(await pageOf(text, { type: 'text/plain' })).toMatchObject({ type: 'txt', text }),
);

test('requests ask for the preferred formats first', async () => {
  const { origin } = await serve((request, response) => response.end(request.headers.accept));
  const outcome = await loopbackFetcher().fetch({ url: `${origin}/`, trust: 'own' });
  expect(outcome.kind === 'response' && Buffer.from(outcome.body).toString()).toBe(
    'text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8',
  );
});

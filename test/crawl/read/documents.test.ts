import { describe, expect, test } from 'vitest';
import { parseDate } from '../../../crawl/read/date.js';
import { pdfOf } from './pdf.js';
import { H, pageOf, readServed } from './served.js';

test.each(['\n', '\r\n', '\r'])('plain text with %j line ends is never markup', async (end) => {
  const text = ['\ufeff=====', '\x1b[1;32mZoë’s  notes\x1b[0m\0', '', '<meta charset=koi8-r> http://a.test/'].join(end);
  expect(await pageOf(text, { type: 'text/plain' })).toMatchObject({
    type: 'txt',
    title: 'Zoë’s notes',
    text: '=====\nZoë’s notes\n<meta charset=koi8-r> http://a.test/',
    links: [],
  });
});

describe('Markdown', () => {
  const body = '# Rooks\n\nThey *nest* in [elms][1].\n\n![A rook](r.png)\n\n|a|b|\n|-|-|\n|c|d|\n\n[1]: elm.md\n';

  test.each(['text/markdown', 'text/plain', 'application/octet-stream'])('served as %s', async (type) => {
    expect(await pageOf(body, { type, path: '/x.md' })).toMatchObject({
      type: 'md',
      title: 'Rooks',
      headings: ['Rooks'],
      text: 'Rooks\n\nThey nest in elms.\n\na\tb\n\nc\td',
      links: [{ url: `${H}/elm.md`, text: 'elms' }],
      images: [{ url: `${H}/r.png`, alt: 'A rook' }],
    });
  });

  test('with front matter', async () => {
    const source = '---\r\ntitle: "Birds: a list"\r\ndate: 2024-01-02\r\nlang: en\r\n---\r\nText';
    const page = await pageOf(source, { type: 'text/markdown' });
    expect(page).toMatchObject({ title: 'Birds: a list', date: Date.UTC(2024, 0, 2), language: 'en', text: 'Text' });
  });
});

describe('PDF', () => {
  const type = 'application/pdf';

  test('gives text, metadata and links', async () => {
    expect(await pageOf(pdfOf(['Rooks nest in colo-', 'nies', 'all year'], 'Birds'), { type })).toMatchObject({
      type: 'pdf',
      title: 'Birds',
      text: 'Rooks nest in colonies\nall year',
      language: 'en',
      date: Date.UTC(2024, 0, 31, 11),
      links: [{ url: 'http://other.test/x' }, { url: `${H}/a/b/next.pdf` }],
    });
  });

  test('is known by its bytes, and titled by its first line if need be', async () => {
    expect(await pageOf(pdfOf(['Rooks'], 'draft.docx'))).toMatchObject({ type: 'pdf', title: 'Rooks' });
  });

  test.each([
    [pdfOf(['Rooks'], '').slice(0, 200), /broken/],
    ['<p>not found', /broken/],
    ['', /broken/],
    [pdfOf([], ''), /no text/],
  ])('that cannot be read says why: %#', async (body, reason) => {
    expect(await readServed(body, { type })).toEqual({ kind: 'unreadable', reason: expect.stringMatching(reason) });
  });
});

test.each([
  ['2024', Date.UTC(2024, 0)],
  ['2024/3/5', Date.UTC(2024, 2, 5)],
  ['2024-03-05 10:00:01.5 -0130', Date.UTC(2024, 2, 5, 11, 30, 1, 500)],
  ['Tue, 05 Mar 2024 10:00:00 +0100', Date.UTC(2024, 2, 5, 9)],
  ['Tue, 05 Mar 2024 10:00 EST', Date.UTC(2024, 2, 5, 15)],
  ['March 5, 2024', Date.UTC(2024, 2, 5)],
  ['01/02/2024', undefined],
  ['2024-13-01', undefined],
  ['1970-01-01', undefined],
  ['version 2', undefined],
])('the date %s', (text, time) => expect(parseDate(text)).toBe(time));

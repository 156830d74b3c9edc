import { describe, expect, test } from 'vitest';
import { parseDate } from '../../../crawl/read/date.js';
import { pdfOf, pdfOfPages } from './pdf.js';
import { H, pageOf, readServed } from './served.js';

test.each(['\n', '\r\n', '\r'])('plain text with %j line ends is never markup', async (end) => {
  const text = ['\ufeff=====', '\x1b[1;32mZoë’s  notes\x1b[0m\0', '', '<meta charset=koi8-r> http://a.test/'].join(end);
  expect(await pageOf(text, { type: 'text/plain' })).toMatchObject({
    type: 'txt',
    title: 'Zoë’s notes',
    text: '=====\n\nZoë’s notes\n\n<meta charset=koi8-r> http://a.test/',
    links: [],
  });
});

test('plain text has paragraphs, headings and items, and keeps what is indented', async () => {
  const wrapped = ['Rooks build their nests close together in the', 'tops of tall trees.'];
  const source = ['Rooks', '=====', '', ...wrapped, '', '    if a:', '        b', '', '* elm', '  or oak', '* ash'];
  const { text, blocks = [] } = await pageOf(source.join('\n'), { type: 'text/plain' });
  expect(blocks.map(({ kind, start, end }) => [kind, text.slice(start, end)])).toEqual([
    ['heading', 'Rooks'],
    ['paragraph', wrapped.join(' ')],
    ['code', '    if a:\n        b'],
    ['item', 'elm or oak'],
    ['item', 'ash'],
  ]);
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
      text: 'Rooks nest in colonies all year',
      language: 'en',
      date: Date.UTC(2024, 0, 31, 11),
      links: [{ url: 'http://other.test/x' }, { url: `${H}/a/b/next.pdf` }],
    });
  });

  test('has pages, headings and paragraphs, and a large first line beats a made-up title', async () => {
    const first = `/F 24 Tf (Rooks of) Tj 0 -28 Td (the north) Tj /F 12 Tf 0 -40 Td
      (They build their nests close together) Tj T* (in tall trees.) Tj T* T* (They eat grubs.) Tj`;
    const {
      title,
      text,
      blocks = [],
    } = await pageOf(pdfOfPages([first, '', '(The end) Tj'], 'PowerPoint-Pr\\344sentation'));
    expect(title).toBe('Rooks of the north');
    expect(blocks.map(({ kind, anchor, start, end }) => `${kind}: ${anchor ?? text.slice(start, end)}`)).toEqual([
      'page: page=1',
      'heading: Rooks of the north',
      'paragraph: They build their nests close together in tall trees.',
      'paragraph: They eat grubs.',
      'page: page=2',
      'page: page=3',
      'paragraph: The end',
    ]);
  });

  test.each([
    [['a frost-', 'hardy penin-', 'sula'], 'a frosthardy peninsula', 'frost-hardy penin-sula'],
    [['frost-hardy or frost-', 'hardy'], 'frost-hardy or frost-hardy', 'frosthardy'],
    [['peninsula or penin-', 'sula'], 'peninsula or peninsula', ''],
    [['frost-', 'resistant self-', 'sown'], 'frost-resistant self-sown', 'frostresistant selfsown'],
    [['the Anglo-', 'Saxon COVID-', '19'], 'the Anglo-Saxon COVID-19', 'AngloSaxon'],
  ])('keeps both readings of a hyphen that ends a line: %j', async (lines, text, rest) => {
    expect(await pageOf(pdfOf(lines, ''))).toMatchObject({ text, rest });
  });

  test.each([
    ['UniJIS-UCS2-H', 'Japan1', '68ee306e9ce5', '森の鳥'],
    ['90ms-RKSJ-H', 'Japan1', '93fa967b', '日本'],
    ['UniGB-UCS2-H', 'GB1', '4e2d6587', '中文'],
    ['UniKS-UCS2-H', 'Korea1', 'd55cae00', '한글'],
  ])('is read in a font that is not embedded and names %s', async (encoding, ordering, codes, text) => {
    const font = `<</Type/Font/Subtype/Type0/BaseFont/M/Encoding/${encoding}/DescendantFonts[<</Type/Font
      /Subtype/CIDFontType0/BaseFont/M/CIDSystemInfo<</Registry(Adobe)/Ordering(${ordering})/Supplement 2>>
      /FontDescriptor<</Type/FontDescriptor/FontName/M/Flags 6>>>>]>>`;
    expect((await pageOf(pdfOfPages([`<${codes}> Tj`], '', font))).text).toBe(text);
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

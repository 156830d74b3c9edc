import { expect, test } from 'vitest';
import {
  docx,
  epub,
  ods,
  openDocument,
  properties,
  withStatedSize,
  wordParagraph,
  xlsx,
  zipOf,
} from './office-files.js';
import { H, pageOf, readServed } from './served.js';

const ZIP = { type: 'application/zip' };
const PLAIN = docx(wordParagraph('Rooks'));

test('a Word file gives its structure, links and properties', async () => {
  const cells = ['elm', '12'].map((text) => `<w:tc>${wordParagraph(text)}</w:tc>`).join('');
  const body = `${wordParagraph('Nests', '<w:pStyle w:val="H"/>')}<w:tbl><w:tr>${cells}</w:tr></w:tbl>
    <w:p><w:hyperlink r:id="r0"><w:r><w:t>Mo</w:t></w:r><w:r><w:t>re</w:t></w:r></w:hyperlink></w:p>`;
  const fields = `<dc:title>Rooks &amp; crows</dc:title><dc:language>de-AT</dc:language>
    <dcterms:created>2019-02-03T00:00:00Z</dcterms:created><dcterms:modified>2020-04-05T00:00:00Z</dcterms:modified>`;
  expect(await pageOf(zipOf({ ...docx(body), ...properties(fields) }), ZIP)).toMatchObject({
    type: 'docx',
    title: 'Rooks & crows',
    language: 'de',
    published: Date.UTC(2019, 1, 3),
    modified: Date.UTC(2020, 3, 5),
    text: 'Nests\n\nelm\t12\n\nMore',
    headings: ['Nests'],
    blocks: [{ kind: 'heading', level: 2 }, { kind: 'row' }, { kind: 'paragraph' }],
    links: [{ url: `${H}/a/b/next.html`, text: 'More' }],
  });
});

test("Word's hidden text is left out", async () => {
  const run = (text: string, style = '') => `<w:r><w:rPr>${style}</w:rPr><w:t xml:space="preserve">${text}</w:t></w:r>`;
  const body = `<w:p>${run('Rooks ')}${run('secret ', '<w:vanish/>')}${run('nest', '<w:vanish w:val="0"/>')}</w:p>
    <w:p><w:pPr><w:rPr><w:vanish/></w:rPr></w:pPr>${run('früh')}</w:p>`;
  expect((await pageOf(zipOf(docx(body)), ZIP)).text).toBe('Rooks nest\n\nfrüh');
});

test('a title that a program made up gives way to the first line', async () => {
  const file = zipOf({ ...PLAIN, ...properties('<dc:title>Word Document</dc:title>') });
  expect((await pageOf(file, ZIP)).title).toBe('Rooks');
});

test('OpenDocument has its own names for dates, and its own base for links', async () => {
  const meta = '<meta:creation-date>2018-01-02</meta:creation-date><dc:date>2021-03-04</dc:date>';
  const file = openDocument('text', '<text:p><text:a xlink:href="../next.odt">Next</text:a></text:p>', meta);
  expect(await pageOf(zipOf(file), ZIP)).toMatchObject({
    published: Date.UTC(2018, 0, 2),
    modified: Date.UTC(2021, 2, 4),
    links: [{ url: `${H}/a/b/next.odt` }],
  });
});

test('a book keeps its lists, quotations and code, though its fonts are encrypted', async () => {
  const body = '<ol><li>one<ul><li>two</li></ul></li></ol><blockquote><p>said</p></blockquote><pre>if a:\n  b</pre>';
  const fonts = { 'META-INF/encryption.xml': '<CipherReference URI="serif.otf"/>' };
  expect(await pageOf(zipOf({ ...epub(body, '<dc:date>2001-02-03</dc:date>'), ...fonts }), ZIP)).toMatchObject({
    published: Date.UTC(2001, 1, 3),
    text: 'one\n\ntwo\n\nsaid\n\nif a:\n  b',
    blocks: [
      { kind: 'item', level: 1, ordered: true },
      { kind: 'item', level: 2 },
      { kind: 'quotation' },
      { kind: 'code' },
    ],
  });
});

test('a sheet with a cell in its far corner is read', async () => {
  expect((await pageOf(zipOf(xlsx({ A1: 'near', XFD1048576: 'far' })), ZIP)).text).toBe('near\n\nfar');
});

test('a cell that is repeated a million times each way is read a few times', async () => {
  expect((await pageOf(zipOf(ods(['pear'], 1_000_000)), ZIP)).text.match(/pear/g)).toHaveLength(16 * 16);
});

const LONG_ROWS = Array.from({ length: 100 }, (_, i) => `row${i}${' '.repeat(100_000)}`);
test.each([
  ['xlsx', xlsx(Object.fromEntries(LONG_ROWS.map((text, i) => [`A${i + 1}`, text])))],
  ['ods', ods(LONG_ROWS)],
])('a long %s keeps its first rows, and says so', async (_, parts) => {
  const { text, cut } = await pageOf(zipOf(parts), ZIP);
  expect([text.includes('row70'), text.includes('row99')]).toEqual([true, false]);
  expect(cut).toMatch(/first 8 MiB/);
});

test('pictures do not count towards the unpacked size', async () => {
  expect((await pageOf(withStatedSize(zipOf({ ...PLAIN, 'word/media/a.png': 'x' }), 2 ** 30), ZIP)).text).toBe('Rooks');
});

const PADDED = zipOf({ ...PLAIN, 'word/more.xml': new Uint8Array(2 ** 20) });
const MANY = Object.fromEntries(Array.from({ length: 10_000 }, (_, i) => [`word/${i}`, '']));
test.each([
  [/64 MiB when unpacked/, withStatedSize(PADDED, 2 ** 30)],
  [/broken: too many bytes/, withStatedSize(PADDED, 100)],
  [/10000 parts/, zipOf({ ...PLAIN, ...MANY })],
  [/larger than a document may be/, zipOf(epub('<div>'.repeat(5000) + '</div>'.repeat(5000)))],
  [/holds no text/, zipOf(docx(''))],
  [/DRM/, zipOf({ ...epub('<p>x</p>'), 'META-INF/encryption.xml': '<enc:CipherReference URI="a.xhtml"/>' })],
  [/password/, zipOf({ ...ods(['x']), 'META-INF/manifest.xml': '<manifest:encryption-data/>' })],
  [/old Office file .* password/, Buffer.from(`d0cf11e0a1b11ae1${'00'.repeat(600)}`, 'hex')],
  [/zip archive, but no/, zipOf({ 'src/main.c': 'int main;' })],
])('a refusal says %s', async (reason, file) => {
  expect(await readServed(file, { type: 'application/epub+zip' })).toEqual({
    kind: 'unreadable',
    reason: expect.stringMatching(reason),
  });
});

test("a footnote's mark does not stick to its word", async () => {
  const book = epub('<p>Saffron<a href="#n"><sup>1</sup></a> is dear.</p><p id="n">From crocuses.</p>');
  expect((await pageOf(zipOf(book), ZIP)).text).toBe('Saffron 1 is dear.\n\nFrom crocuses.');
  const note =
    '<text:note text:note-class="footnote"><text:note-body><text:p>Red.</text:p></text:note-body></text:note>';
  const text = openDocument('text', `<text:p>Saffron${note}, mace${note}and salt</text:p>`);
  expect((await pageOf(zipOf(text), ZIP)).text).toMatch(/^Saffron, mace and salt\n\nRed\./);
});

test.each([
  ['generated by python-docx', ''],
  ['unspecified', ''],
  ['Generated by rooks in the spring', 'Generated by rooks in the spring'],
])('the description "%s" is read as "%s"', async (field, description) => {
  const file = zipOf({ ...PLAIN, ...properties(`<dc:description>${field}</dc:description>`) });
  expect((await pageOf(file, ZIP)).description).toBe(description);
});

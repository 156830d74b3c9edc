import { createHash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { loopbackFetcher, serve } from '../fetch/loopback.js';
import { officeFilesOf } from './office-files.js';
import { pdfOf } from './pdf.js';
import { H, pageOf, readServed } from './served.js';

const PAGE = '<!-- x -->\n<!DOCTYPE html><html><title>Elms</title><p>See <a href="/oaks">oaks</a>.</html>\n';
const BYTES = 'application/octet-stream';

test.each([BYTES, 'application/force-download', 'application/zip', 'application/msword', 'text/plain', ''])(
  'documents without a file name are known by their bytes when served as "%s"',
  async (type) => {
    for (const [format, file] of Object.entries({ ...officeFilesOf('Rooks'), pdf: `\r\n${pdfOf(['Rooks'], '')}` })) {
      expect(await pageOf(file, { type, path: '/get?id=3' })).toMatchObject({ type: format, text: 'Rooks' });
    }
  },
);

test.each(['text/plain', BYTES, 'application/pdf'])('a whole page served as %s is HTML', async (type) => {
  expect(await pageOf(PAGE, { type })).toMatchObject({ type: 'html', title: 'Elms', links: [{ url: `${H}/oaks` }] });
});

test.each([
  `Start with this:\n${PAGE}`,
  `${PAGE}\nThat is a page.`,
  '<html> is the root element.',
  '<b>Bold</b> <p> tags',
])('a text that quotes HTML stays text: %#', async (text) =>
  expect(await pageOf(text, { type: 'text/plain' })).toMatchObject({ type: 'txt', links: [] }),
);

test('other bytes are not read, unless the name of the download says what they are', async () => {
  expect(await readServed('a=1', { type: BYTES })).toEqual({
    kind: 'unreadable',
    reason: `its type, ${BYTES}, is not read`,
  });
  const headers = { 'content-disposition': 'attachment; filename="my notes.txt"' };
  expect((await pageOf('a=1', { type: BYTES, headers })).type).toBe('txt');
});

const NOISE = createHash('shake256', { outputLength: 200_000 }).digest().fill(0, 8, 16);
test.each([
  [/is not read/, { 'content-type': BYTES }, NOISE],
  [/is not read/, { 'content-type': BYTES, 'content-encoding': 'gzip' }, gzipSync(NOISE).subarray(0, 150_000)],
  [/binary data/, { 'content-type': 'text/plain' }, NOISE],
  [/zip archive/, { 'content-type': 'application/zip' }, Buffer.concat([Buffer.from('PK\x03\x04'), NOISE])],
])('a binary that never ends is abandoned after its first bytes: %#', async (reason, headers, start) => {
  const { origin } = await serve((_, response) => void response.writeHead(200, headers).write(start));
  expect(await loopbackFetcher().fetch({ url: `${origin}/`, trust: 'own' })).toEqual({
    kind: 'skipped',
    reason: expect.stringMatching(reason),
  });
});

test('a PDF served as HTML has the size limit of a PDF', async () => {
  const file = pdfOf(['Rooks'], '').replace('trailer', `%${'x'.repeat(11 * 2 ** 20)}\ntrailer`);
  expect((await pageOf(file)).type).toBe('pdf');
});

/** Encodes text by looking each character up among the charset's sequences of one and two bytes. */
function encode(text: string, charset: string): Buffer {
  const decoder = new TextDecoder(charset);
  const table = new Map<string, number[]>();
  for (let code = 0xfefe; code >= 0x8140; code--) {
    table.set(decoder.decode(Uint8Array.of(code >> 8, code & 0xff)), [code >> 8, code & 0xff]);
  }
  for (let byte = 0; byte < 256; byte++) table.set(decoder.decode(Uint8Array.of(byte)), [byte]);
  return Buffer.from(text.split('').flatMap((character) => table.get(character) ?? []));
}

test.each([
  ['latin1', 'Süße Äpfel und Gewürze'],
  ['latin1', 'Le café est très apprécié.'],
  ['latin1', 'perché città più'],
  ['iso-8859-2', 'Wiosną gawrony budują gniazda na wysokich drzewach, które rosną w pobliżu pól.'],
  ['windows-1250', 'Wędrówka po górach była świetna, a śnieg leżał aż do maja.'],
  ['windows-1250', 'Naše škola pořádá ve čtvrtek den otevřených dveří. Těšíme se na vaši návštěvu.'],
  ['iso-8859-2', 'Naše škola pořádá ve čtvrtek den otevřených dveří. Těšíme se na vaši návštěvu.'],
  ['latin1', 'Lunedì è così: ¿qué pasa? 3 m³ di più.'],
  ['windows-1251', 'Грачи вьют гнёзда на высоких деревьях ранней весной.'],
  ['koi8-r', 'Грачи вьют гнёзда на высоких деревьях ранней весной.'],
  ['shift_jis', '春になると、鳥は高い木の上に巣を作ります。'],
  ['gbk', '春天到了，鸟儿在高高的树上筑巢，我们都很喜欢它们。'],
  ['euc-kr', '봄이 오면 새들은 높은 나무 위에 둥지를 짓습니다.'],
])('undeclared %s is detected, also after a long script', async (charset, text) => {
  const bytes = encode(text, charset);
  const script = Buffer.from(`<script>${'var the = and;'.repeat(6000)}</script><p>`);
  expect((await pageOf(Buffer.concat([script, bytes]))).text).toBe(text);
  expect((await pageOf(bytes, { type: 'text/plain' })).text).toBe(text);
});

test.each([
  ['c3a9', 'é'],
  ['4dc3bc6c6c657220ff', 'Müller \ufffd'],
  ['e697a5e69cace8aa', '日本\ufffd'],
  ['497492732035802e', 'It’s 5€.'],
])('the undeclared bytes %s are "%s"', async (hex, text) => {
  expect((await pageOf(Buffer.from(hex, 'hex'), { type: 'text/plain' })).text).toBe(text);
});

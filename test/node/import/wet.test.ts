import { expect, test } from 'vitest';
import { archive, faultsIn, pagesIn, read, record, response } from './support.js';

const URL = 'https://example.org/';
const conversion = (text: string, fields = {}) =>
  record('conversion', URL, text, { 'Content-Type': 'text/plain', ...fields });

test('the first line is the title, and the first language counts', async () => {
  const entries = await read(
    conversion('Krähen\nErste Zeile\r\n\nZweite\x1b Zeile\n', { 'WARC-Identified-Content-Language': 'deu,eng' }),
  );
  expect(entries).toMatchObject([
    { page: { title: 'Krähen', text: 'Erste Zeile\n\nZweite  Zeile', language: 'de' }, private: true },
  ]);
});

test('a page without a title keeps all its text, and one without text is skipped', async () => {
  const long = 'word '.repeat(100).trim();
  const entries = await read(Buffer.concat([conversion('One line'), conversion(`${long}\nMore`), conversion('\n')]));
  expect(entries).toMatchObject([
    { page: { title: '', text: 'One line' } },
    { page: { title: '', text: `${long}\n\nMore` } },
    { skipped: true },
  ]);
});

test('a conversion does not replace the response that it was made from', async () => {
  expect(await read(Buffer.concat([response(URL, '<p>Markup'), conversion('Text')]))).toMatchObject([
    { page: { text: 'Markup' } },
  ]);
});

test('a published file shares only the pages of public hosts', async () => {
  const file = Buffer.concat([conversion('Open'), record('conversion', 'http://wiki.internal/', 'Closed')]);
  expect(await read(file, { publish: true })).toMatchObject([{ private: false }, { private: true }]);
});

test.each(['site.warc.wet', 'site.warc.wet.gz'])('%s, cut off, keeps the records before the cut', async (name) => {
  const file = archive(name);
  const entries = await read(file.subarray(0, file.length - 100));
  expect(pagesIn(entries)).toEqual(pagesIn(await read(file)).slice(0, 6));
  expect(faultsIn(entries)).toEqual([expect.stringMatching(/^record 8: .*cut off/)]);
});

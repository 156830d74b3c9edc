import fc from 'fast-check';
import { expect, test } from 'vitest';
import { importedTime } from '../../../node/json-lines/dates.js';
import { read } from './support.js';

const line = (fields: object) => JSON.stringify({ url: 'https://example.org/', text: 'plain', ...fields });

test.each([
  'Fri, 01 Mar 2024 14:30:00 GMT',
  'Fri, 1 Mar 2024 09:30:00 EST',
  'Fri Mar  1 14:30:00 2024',
  'Fri Mar 01 14:30:00 +0000 2024',
  'Fri Mar  1 15:30:00 CET 2024',
  'Fri Mar 01 2024 15:30:00 GMT+0100 (Central European Standard Time)',
  'Friday, March 1st, 2024 at 2:30 p.m.',
  '01/Mar/2024:20:00:00 +0530',
  '2024-03-01 15:30:00 +0100 CET',
  '2024-03-01T15:30:00+01:00[Europe/Paris]',
  '2024-03-01t14:30:00,000z',
  '2024-03-01 14:30:00 UTC',
  '1.3.2024 14:30',
  '20240301T143000Z',
  '20240301143000',
  '202403011430',
  '1709303400',
  1709303400,
  1709303400_000,
  '1709303400000000',
])('the time %j is read', async (date) => {
  expect(await read(line({ date }))).toMatchObject([{ page: { date: Date.UTC(2024, 2, 1, 14, 30) } }]);
});

test.each([
  ['September 25, 2021', '2021-09-25'],
  ['25 Sept. 2021', '2021-09-25'],
  ['25-SEP-2021', '2021-09-25'],
  ['2021 Sep 25', '2021-09-25'],
  ['2021/9/25', '2021-09-25'],
  ['2021.09.25', '2021-09-25'],
  ['2021年9月25日', '2021-09-25'],
  ['25/09/2021', '2021-09-25'],
  ['9/25/2021', '2021-09-25'],
  ['09/09/2021', '2021-09-09'],
  [20210925, '2021-09-25'],
  ['2021-268', '2021-09-25'],
  ['2021-W38-6', '2021-09-25'],
  ['2020-W01-1', '2019-12-30'],
  ['2021-09', '2021-09-01'],
  ['July 1969', '1969-07-01'],
  [1999, '1999-01-01'],
])('the day %j is %s', async (published, day) => {
  expect(await read(line({ published }))).toMatchObject([{ page: { published: Date.parse(day) } }]);
});

test.each([
  '03/04/2024',
  '03-04-2024',
  '25/12/24',
  '30 February 2024',
  '2023-02-29',
  '2024-13-01',
  '2023-366',
  '2024-03-01 25:00',
  '2024-03-01 13:00 pm',
  '2024-03-01 12:00 IST',
  'maybe 5 2024',
  'before 1 March 2024',
  'March 1',
  'yesterday',
  12345,
  true,
])('%j has no one meaning as a date', async (date) => {
  expect(await read(line({ date }))).toMatchObject([{ fault: expect.stringMatching(/^"date" must be.*one meaning/) }]);
});

test('every spelling that JavaScript writes is read back', () => {
  const seconds = fc.integer({ min: 2e8, max: 4e9 });
  fc.assert(
    fc.property(seconds, (second) => {
      const date = new Date(second * 1000);
      const long = date.toLocaleString('en-US', { dateStyle: 'full', timeStyle: 'long', timeZone: 'UTC' });
      for (const written of [date.toISOString(), date.toUTCString(), date.toString(), long, second])
        expect(importedTime(written), String(written)).toBe(date.getTime());
    }),
  );
});

test.each([
  ['EN_us.UTF-8', 'en'],
  ['deu', 'de'],
  ['German', 'de'],
  ['français', 'fr'],
  ['日本語', 'ja'],
  ['haw', 'haw'],
  ['und', ''],
  [' ', ''],
])('the language %j is %j', async (language, code) => {
  const [entry] = await read(line({ language }));
  expect(entry).toMatchObject({ page: { language: code } });
  expect(entry).not.toHaveProperty('warning');
});

test.each(['e', '12', 'en-!', 'not a language', 'Elvish', '<en>'])(
  'the language %j gets a warning',
  async (language) => {
    expect(await read(line({ language }))).toMatchObject([
      { page: { language: '' }, warning: expect.stringContaining(`"language" is "${language}"`) },
    ]);
  },
);

test('a file type is taken in any case', async () => {
  expect(await read(line({ filetype: 'PDF' }))).toMatchObject([{ page: { type: 'pdf' } }]);
});

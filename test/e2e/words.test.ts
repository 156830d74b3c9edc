import { expect, test } from 'vitest';
import type { SearchAnswer } from '../../node/mod.js';
import { rookeryJson } from '../support/cli.js';
import { html, plain } from '../support/site.js';
import { daemon, site } from './harness.js';

/** Each row has a page's language and markup, the queries that find it, and those that do not. */
const ROWS: [language: string, markup: string, finds: string[], misses?: string[]][] = [
  ['en', 'The fix came with v2.31.7 of the library.', ['2.31.7', 'v2.31.7'], ['2.30.7', '7.31.2']],
  ['en', 'We test against 18.2.9-rc1 as well.', ['18.2.9', 'v18.2.9']],
  ['en', 'The town has 1,348,200 trees and 73,400 lamps.', ['1348200', '73400', '73,400'], ['73500']],
  ['en', 'The hall seats 86400 people.', ['86,400']],
  ['de', 'Die Stadt hat 45.900 Einwohner und ist nicht sehr groß.', ['45900']],
  ['fr', 'La ville a 27\u202f300 habitants et elle est dans le sud.', ['27300']],
  ['en', 'Seen today: a🦔, 👍🏾 and ☂️ in 🇳🇴', ['🦔', '👍', '☂', '🇳🇴'], ['🦡', '🇳🇿']],
  ['en', 'Add cardamom<sup>b</sup> and sumac<sup><a href="#n">12</a></sup> to it.', ['cardamom', 'sumac']],
  ['en', 'It is on the 83<sup>rd</sup> floor.', ['83rd']],
  ['en', 'You shouldn’t dawdle at O’Malley’s.', ['shouldnt dawdle', "shouldn't dawdle", 'omalley'], ['wont dawdle']],
  ['en', 'She left the U.S.S.R. with a Ph.D. in hand.', ['ussr', 'U.S.S.R.', 'phd'], ['uk']],
  ['en', 'He works for UNESCO.', ['U.N.E.S.C.O.']],
  ['de', 'Frau Schröder wohnt in der Bäckerstraße.', ['schroeder', 'schroder', 'baeckerstrasse']],
  ['de', 'Herr Krueger ist nicht mehr in der Stadt.', ['Krüger']],
  ['de', 'Der Kaffeefilter und die Arbeitslampen sind nicht da.', ['filter', 'kaffee', 'lampe']],
  ['de', 'Der Kaffee ist bei der Arbeit.', ['kaffee']],
  ['de', 'Die Lampe und der Filter sind neu.', ['filter', 'lampe']],
  ['pl', 'Rozmawiamy o samochodach, książkami i telefonów nie ma.', ['samochód', 'książka', 'telefon']],
  ['ar', 'ذهبت إلى المطعم بالسيارة والمدرسة قريبة', ['مطعم', 'سيارة', 'مدرسة']],
  ['fa', 'این کشتی یک ماشین دارد، از سال ۱۳۹۸', ['كشتي', 'ماشين', '1398', '١٣٩٨'], ['1399']],
];

test('the words of crawled pages are found as people type them', async () => {
  const pages = ROWS.map(([language, markup], i) => [
    `/p${i}`,
    plain(`<html lang="${language}"><title>—</title><p>${markup}</p>`, 'text/html; charset=utf-8'),
  ]);
  const web = await site({ '/': html('start', ...ROWS.map((_, i) => `/p${i}`)), ...Object.fromEntries(pages) });
  const { data, http } = await daemon(['--allow-net', '127.0.0.1/32', '--crawl-delay', '0']);
  await rookeryJson(['crawl', '--data', data, web.url('/')]);

  const wrong: string[] = [];
  for (const [i, [, , finds, misses = []]] of ROWS.entries()) {
    for (const q of [...finds, ...misses]) {
      const response = await fetch(new URL(`/api/v1/search?match=all&q=${encodeURIComponent(q)}`, http));
      const { results, suggestion } = (await response.json()) as SearchAnswer;
      // A corrected spelling would hide a word that is not found as it was typed.
      const isFound = suggestion === undefined && results.some(({ url }) => url === web.url(`/p${i}`));
      if (isFound !== finds.includes(q)) wrong.push(q);
    }
  }
  expect(wrong).toEqual([]);
});

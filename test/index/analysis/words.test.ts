import { describe, expect, test } from 'vitest';
import { fold } from '../../../index/analysis/fold.js';
import { stemmerOf } from '../../../index/analysis/languages.js';
import { snippet } from '../../../index/analysis/mod.js';
import { stem } from '../../../index/analysis/stemmer.js';
import { correctable, lastWord, parseQuery } from '../../../index/query/mod.js';
import { compile, finds, page, weightIn } from './pages.js';

type Case = [text: string, language: string, found: string[], notFound: string[]];

const CASES: Record<string, Case[]> = {
  versions: [
    ['needs v2.31.7 now', 'en', ['2.31.7', 'v2.31.7', 'V2.31', 'v2', '"needs 2.31.7 now"'], ['2.30.7', '7.31.2']],
    ['needs 2.31.7 now', 'en', ['v2.31.7', '"needs v2.31.7 now"'], ['v2.31.8']],
    ['go1.19.4 and 6.2.0rc1', 'en', ['1.19.4', '1.19', 'go 1.19', 'go1.19.4', '6.2.0'], ['1.19.6']],
    ['at 192.168.100.200', 'en', ['192.168.100.200', '192.168', '168.100'], ['192168100200']],
  ],
  numbers: [
    ['pay 48,300 euros', 'en', ['48300', '48,300', '48.300', '48 300', '"pay 48300 euros"'], ['48,400', '48400']],
    ['pay 48300 euros', 'en', ['48,300', "48'300", '48.300', '48 300', '"pay 48,300 euros"'], ['48,400']],
    ['300 of 48', 'en', [], ['48,300', '48300']],
    ['zahlt 48.300 Euro', 'de', ['48300', '48.300', '48,300', '"48300 euro"'], ['48400']],
    ['harga 48.300 rupiah', 'id', ['48300'], []],
    ['about 2.718 here', 'en', ['2.718'], ['2718', '2,718']],
    ['payer 48\u202f300 euros', 'fr', ['48300', '48,300', '48 300'], ['48301']],
    ['7.250.000 und 9.100,50', 'de', ['7250000', '7,250,000', '9100', '9.100,50'], ['7250']],
    ['$7,250,000.50 or 3,75,000 or 8,000km', 'en', ['7250000.50', '7250000', '375000', '8000 km'], []],
    ['ports 80,443 and 1,2,3', 'en', ['443', '80', '"1 2 3"'], ['123']],
    ['سال ۱۳۹۸ و ٢٠١٧ و ٤٨٬٣٠٠ و ٣٫٥', 'fa', ['1398', '١٣٩٨', '2017', '۲۰۱۷', '48300', '3.5'], ['1399']],
    ['वर्ष १९४७ ปี๒๕๖๐ 1971', 'hi', ['1947', '2560', '১৯৭১'], ['1948']],
  ],
  emoji: [
    ['a🐢b 🐙🐝', 'en', ['🐢', '🐙', '🐝', 'a', 'b', '"🐙🐝"', '🐝 🐙'], ['🐌', '"🐝🐙"']],
    ['I ❤️ it ☀', 'en', ['❤', '❤️', '☀️', '"i ❤ it"'], ['💙']],
    ['👋🏾 👍', 'en', ['👋', '👋🏻', '👍🏿'], ['👎']],
    ['👩🏽‍🚀', 'en', ['👩‍🚀', '🚀', '👩'], ['👨‍🚀']],
    ['👩 🚀', 'en', [], ['👩‍🚀']],
    ['🇩🇪🇸🇮', 'en', ['🇩🇪', '🇸🇮'], ['🇪🇸']],
    ['step 1️⃣ Acme® tools', 'en', ['"step 1"', '"acme tools"'], []],
  ],
  apostrophes: [
    ['it won’t start', 'en', ['wont start', "won't", 'wonʼt', 'won´t', '"it wont start"'], ['cant start']],
    ['it wont start', 'en', ["won't start", '"it won’t start"'], []],
    ["you're sure he's in", 'en', ['youre', 'you', 'hes', '"youre sure"'], []],
    ["Nora O'Keeffe said", 'en', ['okeeffe', 'keeffe', '"nora okeeffe said"', 'O’Keeffe'], []],
    ["de l'Étang bleu", 'fr', ['etang', "l'étang", 'letang', '"étang bleu"', '"de l’étang"'], []],
    ['chez Letang', 'fr', ["l'étang"], []],
    ["rock'n'roll f'max_size'", 'en', ['rocknroll', 'roll', 'max_size'], []],
    ["Ankara'da", 'tr', ['ankara', 'ankarada'], []],
    ['пʼять м’яч', 'uk', ["п'ять", 'пять', 'мʼяч'], []],
    ['Hawaiʻi', 'en', ['hawaii', "hawai'i"], []],
  ],
  abbreviations: [
    ['the U.A.E. team', 'en', ['uae', 'U.A.E.', 'u.a.e', '"the uae team"'], ['U.K.', 'E.A.U.']],
    ['the UAE team', 'en', ['U.A.E.', '"the U.A.E. team"'], ['U.K.']],
    ['by E. M. Forster, Ph.D.', 'en', ['E.M. Forster', 'phd'], []],
    ['by E.M.Forster', 'en', ['E. M. Forster', '"E.M. Forster"'], []],
    ['a.length x.y_z', 'en', ['length', 'y_z', '"a length"'], ['al', 'xy']],
  ],
  umlauts: [
    ['Herr Schröder grüßt', 'de', ['schroeder', 'schroder', 'Schröder', '"herr schroeder gruesst"'], []],
    ['Herr Schroeder', 'de', ['schröder', '"herr schröder"'], []],
    ['Statuen am Feuer, grün', 'de', ['statue', 'feuer', 'gruen', 'gruene'], []],
    ['Mr Schröder of Århus', 'en', ['schroeder', 'schroder', 'aarhus'], []],
    ['Mr Schroeder of Aarhus', 'en', ['schröder', 'Århus'], []],
    ['a poet', 'en', [], ['pot']],
  ],
  'Arabic script and Hebrew': [
    ['في المطار', 'ar', ['مطار', 'بالمطار', 'للمطار', 'مطارات', 'مَطَار'], ['قطار']],
    ['وبالمَدْرَسَةِ', 'ar', ['مدرسة', 'مدرسه', 'مدرستها'], []],
    ['بمطار ولسيارتهم', 'ar', ['مطار', 'السيارة'], []],
    ['الوزير الإلكتروني', 'ar', ['وزير', 'إلكتروني', 'الكترونية'], []],
    ['یک کشتی', 'fa', ['يك', 'كشتي'], []],
    ['يك كشتي', 'ar', ['یک', 'کشتی'], []],
    ['درخت\u200cها می\u200cرویند', 'fa', ['درخت', 'درختها', 'میرویند', 'می رویند'], []],
    ['می رویند', 'fa', ['می\u200cرویند'], []],
    ['והספרייה', 'he', ['ספרייה', 'הספרייה'], []],
  ],
};

describe.each(Object.entries(CASES))('%s', (_, cases) => {
  test.each(cases)('%s', (text, language, found, notFound) => {
    const analysed = page(text, { language });
    expect([...found, ...notFound].filter((query) => finds(query, analysed))).toEqual(found);
  });
});

test('the forms of a Polish word share a stem that other words lack', () => {
  const stems = [
    'rower roweru rowerem rowerze rowery rowerów rowerom rowerami rowerach',
    'książka książki książce książkę książką książek książkami',
    'problem problemu problemem problemie problemy problemów',
    'samochód samochodu samochodzie samochodach',
    'internet internetu internecie',
    'informacja informacji informacje informacjami',
    'zielony zielona zielonego zielonej zielonych zielonymi',
    'mieszkanie mieszkania mieszkaniu mieszkań mieszkaniach',
    'czytać czyta czytam czytamy czytał czytała czytają',
    'pracować pracuje pracujemy pracował pracowali',
    'kot kota kotem koty kotów',
    'ulica ulicy ulice ulicach',
    'historia historii historię',
  ].map((forms) => [...new Set(forms.split(' ').map((form) => stem(fold(form), stemmerOf('pl'))))]);
  expect(stems.filter(({ length }) => length > 1)).toEqual([]);
  expect(new Set(stems.flat()).size).toBe(stems.length);
});

test('a word scores once, however it is spelled', () => {
  expect(weightIn('schroeder', page('Schröder', { language: 'de' }))).toBe(1);
  expect(weightIn('grün', page('grün', { language: 'de' }))).toBe(1);
});

test.each([
  ['48300', '48,300', 'en'],
  ['48300', '48.300', 'de'],
  ['2.31.7', 'v2.31.7', 'en'],
  ['uae', 'U.A.E', 'en'],
  ['wont', "won't", 'en'],
  ['letang', "l'etang", 'fr'],
  ['ärger', 'Aerger', 'de'],
  ['schroeder', 'Schröder', 'en'],
  ['👩‍🚀', '👩🏽‍🚀', 'en'],
  ['🐢', '🐢', 'en'],
  ['مطار', 'بالمطار', 'ar'],
  ['1398', '۱۳۹۸', 'fa'],
  ['rower', 'rowerach', 'pl'],
])('the snippet for %s marks %s', (query, written, language) => {
  const filler = 'Plain words fill this line. '.repeat(40);
  const { text, highlights } = snippet(`${filler}Then ${written} came. ${filler}`, language, compile(query).words);
  expect(highlights.map(([start, end]) => text.slice(start, end))).toEqual([written]);
});

test('spelling and completion know words as they are written, and no aliases or emoji', () => {
  expect(page("Schröder won't l'étang 🐢").words).toEqual(['schroder', 'wont', 'l', 'etang']);
  expect(correctable(parseQuery('🐢🐢 48,300 ۱۳۹۸ v2.31 turtel')).map(({ word }) => word)).toEqual(['turtel']);
  expect(lastWord("l'éta")).toEqual({ word: 'eta', start: 2, end: 5, joinedFrom: 0 });
});

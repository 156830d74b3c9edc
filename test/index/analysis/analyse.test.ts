import { createHash } from 'node:crypto';
import { createRequire } from 'node:module';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_BODY_WORDS } from '../../../index/analysis/analyse.js';
import { kindAt, SEPARATOR } from '../../../index/analysis/characters.js';
import { MAX_TERM_LENGTH } from '../../../index/analysis/filter-terms.js';
import { fold } from '../../../index/analysis/fold.js';
import { analyseAnchors, ANALYSER_VERSION, isNearDuplicate, resemblance } from '../../../index/analysis/mod.js';
import { stemmerOf } from '../../../index/analysis/languages.js';
import { stem } from '../../../index/analysis/stemmer.js';
import { hashString } from '../../../index/model/mod.js';
import { finds, page, positionsOf, weightIn } from './pages.js';

const PIECES = [
  ...Array.from("aAbZ19_.$+#' -é\u0301\u00adßİ北京は서ก้ё𠮷\ud800ｶﾞ"),
  'Host',
  'names',
  'running',
  "'s",
  '++',
  ..."'t ,500 .500 v1. U.S ’ ʼ ü 🦉 🏽 \u200d \u200c 🇩 وال ب ۴ ٫".split(' '),
];
const anyText = fc.oneof(
  fc.string({ unit: 'binary', maxLength: 60 }),
  fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 120, size: 'max' }),
);

describe('a word matches as a person types it', () => {
  test.each([
    ['hy\u00adphen\u200bated wo\u2060rd', 'en', ['hyphenated', 'word'], ['hy', 'rd']],
    ['cafe\u0301 naïve', 'en', ['café', 'cafe', 'nai\u0308ve'], []],
    ['Zoë Søren Łódź Straße', 'en', ['Zoë Søren Łódź Straße', 'zoe soren lodz strasse', 'STRAẞE'], []],
    ['ＦＵＬＬ ﬁle ｶﾞｲﾄﾞ', 'ja', ['full', 'file', 'ガイド'], ['カイト']],
    ['我们在北京大学读书', 'zh', ['北京', '大学', '北京大学', '书', '"北京大学"'], ['南京', '大北']],
    ['Apacheの設定ファイル', 'ja', ['apache', '設定', 'ファイル', '"apacheの設定"'], []],
    ['서버를 설정한다', 'ko', ['서버', '설정', '서버'.normalize('NFD')], ['소바']],
    ['ฉันกินข้าวที่บ้าน', 'th', ['ข้าว', 'บ้าน'], ['ขาว']],
    ['काम किताब', 'hi', ['काम', 'किताब'], ['कम', 'कताब']],
    ['ёлка мой за́мок книги', 'ru', ['елка', 'ЁЛКА', 'замок', 'книга'], []],
    ['йод', 'ru', ['йод'], ['иод']],
    ['كِتَاب', 'ar', ['كتاب'], []],
    ['ΟΔΟΣ', 'el', ['οδός'], []],
    ['İstanbul ışık kitaplar', 'tr', ['istanbul', 'IŞIK', 'isik', 'kitap'], []],
    ['Die Häuser', 'de', ['haus', 'Häusern'], []],
    ['les fonctions développées', 'fr', ['fonction', 'développer', 'developpees'], []],
    ['las configuraciones', 'es', ['configuración', 'configuracion'], []],
    ['running servers', 'ja', ['run', 'server'], []],
    ["Python's parser", 'en', ['python', '"python parser"', 'python’s'], ['s']],
    ['max_open_files limit', 'en', ['files', '"max open files"', '"max_open_files limit"'], ['"max limit"']],
    ['the JavaScript engine', 'en', ['script', 'javascript', '"javascript engine"', 'java script'], []],
    ['XMLHttpRequest URLs sha256 x86', 'en', ['http', 'xml', 'url', 'sha 256', 'x86'], ['ls', 'x', 'sha1']],
    ['version 3.11.2.', 'en', ['3.11.2', '3.11', '"version 3"'], ['3.12']],
    ['std::vector<int> libstdc++', 'en', ['std::vector', 'libstdc', 'libstdc++'], []],
  ])('%s', (text, language, found, notFound) => {
    const analysed = page(text, { language });
    expect([...found, ...notFound].filter((query) => finds(query, analysed))).toEqual(found);
  });

  test('C++, C# and C are three words', () => {
    const pages = ['Learn C++.', 'Learn C#.', 'Learn C.'].map((text) => page(text));
    expect(['c++', 'c#', 'c'].map((query) => pages.flatMap((p, i) => (finds(query, p) ? [i] : [])))).toEqual([
      [0],
      [1],
      [2],
    ]);
  });

  test.each([
    ['max_open_files', 'files open to the max'],
    ['$_ENV', 'env'],
  ])('%s outweighs its parts, and finds them too', (whole, parts) => {
    expect(finds(whole, page(parts))).toBe(true);
    expect(weightIn(whole, page(whole))).toBeGreaterThan(weightIn(whole, page(parts)) + 0.9);
  });

  test('any text is found by itself, quoted', () => {
    fc.assert(
      fc.property(anyText, fc.constantFrom('en', 'fr', 'tr', ''), (text, language) => {
        const analysed = page(text, { language });
        fc.pre(analysed.lengths[3] > 0 && !/["“”＂]/.test(text));
        expect(finds(`"${text}"`, analysed)).toBe(true);
      }),
      { numRuns: 1000 },
    );
  });
});

describe('an analysed page', () => {
  test('has counts and positions by field', () => {
    const analysed = page('Owls\nan owl hunts', {
      title: 'The owl',
      headings: ['Owls'],
      url: 'https://a.org/b/owl.html',
    });
    const owl = analysed.terms.indexOf('owl');
    expect([...analysed.counts.subarray(owl * 6, owl * 6 + 6)]).toEqual([1, 1, 1, 2, 0, 0]);
    expect(positionsOf(analysed)[owl]).toEqual({ title: [1], url: [1], body: [0, 2], rest: [] });
    expect(analysed.lengths).toEqual([2, 1, 2, 4, 0, 0]);
    expect(analysed.words).toEqual(['the', 'owl', 'owls', 'an', 'hunts']);
    expect([...analysed.wordTerms].map((term) => analysed.terms[term])).toEqual(['the', 'owl', 'owl', 'an', 'hunt']);
    const { keyTerms, keyCounts } = analysed.summary;
    expect(new Map(Array.from(keyTerms, (hash, i) => [hash, keyCounts[i]]))).toEqual(
      new Map([
        [hashString('owl') >>> 16, 4],
        [hashString('hunt') >>> 16, 1],
      ]),
    );
  });

  test('keeps its invariants, whatever was analysed before', () => {
    fc.assert(
      fc.property(anyText, anyText, (title, text) => {
        const analysed = page(text, { title });
        expect(new Set(analysed.terms).size).toBe(analysed.terms.length);
        expect(analysed.terms.filter((t) => t === '' || t.length > MAX_TERM_LENGTH || !t.isWellFormed())).toEqual([]);
        const lists = positionsOf(analysed).flatMap((fields) => Object.values(fields));
        expect(lists.flat()).toHaveLength(analysed.positions.length);
        expect(lists.every((list) => list.every((position, i) => i === 0 || position > list[i - 1]))).toBe(true);
        page(title, { title: text });
        expect(structuredClone(page(text, { title }))).toEqual(analysed);
      }),
      { numRuns: 300 },
    );
  });

  test('is bounded, and the same after the caches overflow', () => {
    const before = page('Running maxOpen_files');
    const long = page(`${Array.from({ length: MAX_BODY_WORDS }, (_, i) => i).join(' ')} beyond`);
    expect(long.lengths[3]).toBe(MAX_BODY_WORDS);
    expect(finds('beyond', long)).toBe(false);
    expect(page('Running maxOpen_files')).toEqual(before);
    expect(finds('x'.repeat(5000), page('x'.repeat(5000)))).toBe(true);
  });

  test('is found by its description and pictures, but not by a phrase across them', () => {
    const images = [{ url: 'https://a.org/i/barn-owl.jpg?w=2', alt: 'in flight', caption: '' }];
    const analysed = page('some text', { description: 'birds', images });
    expect(finds('birds "in flight" barn', analysed)).toBe(true);
    expect(finds('"text birds" OR jpg', analysed)).toBe(false);
  });

  test('anchors count as often as they are used', () => {
    const { terms, counts, lengths } = analyseAnchors(
      [
        { text: 'Barn owls', count: 3 },
        { text: 'owl', count: 2 },
      ],
      'en',
    );
    expect(terms).toEqual(['barn', 'owl']);
    expect([...counts]).toEqual([0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 5]);
    expect(lengths).toEqual([0, 0, 0, 0, 0, 8]);
  });

  test('an anchor gains nothing by repeating a word, and loses a word that it stuffs', () => {
    const { terms, counts } = analyseAnchors([{ text: 'owl barn owls barn owl', count: 3 }], 'en');
    expect([terms, [...counts]]).toEqual([['barn'], [0, 0, 0, 0, 0, 3]]);
  });
});

test('the English shortcut skips no word that Snowball changes', () => {
  const snowball = createRequire(import.meta.url)('snowball-stemmers').newStemmer('english');
  const letters = 'abcdefghijklmnopqrstuvwxyz'.split('');
  const endings = letters.flatMap((a) => letters.flatMap((b) => letters.map((c) => a + b + c)));
  const words = ['considera', 'organis'].flatMap((start) => endings.map((ending) => start + ending));
  expect(words.filter((word) => stem(word, 0) !== snowball.stem(word))).toEqual([]);
});

test.each([
  ['en', 'running', 'run'],
  ['eu', 'etxeetan', 'etxe'],
  ['ca', 'informació', 'inform'],
  ['cs', 'knihami', 'knih'],
  ['da', 'husene', 'hus'],
  ['nl', 'boeken', 'boek'],
  ['fi', 'taloissa', 'talo'],
  ['fr', 'activités', 'activ'],
  ['de', 'Häusern', 'haus'],
  ['hu', 'házakban', 'haz'],
  ['ga', 'bádóireacht', 'badoir'],
  ['it', 'velocità', 'veloc'],
  ['no', 'husene', 'hus'],
  ['pt', 'informações', 'inform'],
  ['ro', 'cărților', 'cart'],
  ['sl', 'knjigami', 'knjig'],
  ['es', 'configuración', 'configur'],
  ['sv', 'bilarna', 'bil'],
  ['tr', 'kitapları', 'kitap'],
  ['ru', 'книгами', 'книг'],
  ['hy', 'աղոթարանները', 'աղոթար'],
  ['ar', 'والمكتبات', 'مكتب'],
  ['pl', 'komputerów', 'komputer'],
  ['ta', 'புத்தகங்கள்', 'புத்தகம்'],
])('the stem in %s of %s is %s', (language, word, expected) => {
  expect(stem(fold(word), stemmerOf(language))).toBe(expected);
});

test('every runtime classifies and folds every character alike', () => {
  const digest = createHash('sha256');
  for (let codePoint = 0; codePoint <= 0x10ffff; codePoint++) {
    const character = String.fromCodePoint(codePoint);
    const kind = kindAt(character, 0);
    if (kind !== SEPARATOR) digest.update(`${codePoint} ${kind} ${fold(character)} ${fold(`a${character}`)}\n`);
  }
  // A change here changes terms, and needs a new version.
  expect([ANALYSER_VERSION, digest.digest('hex').slice(0, 16)]).toEqual([3, 'f31cb87f93414e71']);
});

describe('sketches', () => {
  const words = (name: string, count: number) => Array.from({ length: count }, (_, i) => `${name}${i}`).join(' ');
  const sketch = (text: string) => page(text).summary.sketch;

  test.each([0, 0.3, 0.6, 0.8, 0.95, 1])('estimate a resemblance of %d', (jaccard) => {
    const own = Math.round(500 * (1 - jaccard));
    const [a, b] = ['a', 'b'].map((name) => sketch(`${words('s', 1000 - 2 * own)} ${words(name, own)}`));
    expect(Math.abs(resemblance(a, b) - jaccard)).toBeLessThan(0.08);
    expect(isNearDuplicate(a, b)).toBe(jaccard > 0.9);
  });

  test.each([16, 40, 200, 1000])('of %d words are about as exact as stated', (length) => {
    const errors = Array.from({ length: 60 }, (_, seed) => {
      const own = Math.ceil(length / 20);
      const [a, b] = ['a', 'b'].map((name) => sketch(`${words(`s${seed}x`, length - own)} ${words(name, own)}`));
      return resemblance(a, b) - (length - 4 - own) / (length - 4 + own);
    });
    expect(Math.sqrt(errors.reduce((sum, error) => sum + error * error, 0) / errors.length)).toBeLessThan(0.035);
  });

  test('keep apart short pages, and pages that share a template', () => {
    expect(isNearDuplicate(sketch('Learn C.'), sketch('Learn C.'))).toBe(false);
    const [a, b] = ['a', 'b'].map((name) => sketch(`${words('head', 60)} ${words(name, 12)} ${words('foot', 60)}`));
    expect(isNearDuplicate(a, b)).toBe(false);
  });
});

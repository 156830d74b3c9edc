import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { stemEnglish } from '../../../index/analysis/english-stemmer.js';
import { IN_ORAMA } from '../../../index/analysis/stemmer.js';
import { TokenCache } from '../../../index/analysis/token-cache.js';
import { TokenReader } from '../../../index/analysis/token-reader.js';
import { Tokenizer } from '../../../index/analysis/tokenizer.js';
import { snippet, wordOf } from '../../../index/mod.js';

const snowball: { stem(word: string): string } = createRequire(import.meta.url)('snowball-stemmers').newStemmer(
  'english',
);

const joined = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((chosen) => chosen.join(''));

function wordsOfManual(): string[] {
  const folder = new URL('../../../docs/', import.meta.url);
  const names = readdirSync(folder).filter((name) => name.endsWith('.md'));
  const text = names.map((name) => readFileSync(new URL(name, folder), 'utf8')).join(' ');
  return [...new Set(text.toLowerCase().match(/[a-z]{3,}/g))];
}

it.each(IN_ORAMA)('stems %s alike with both packages', (name) => {
  const require = createRequire(import.meta.url);
  const [fast, slow] = [require(`@orama/stemmers/${name}`), require('snowball-stemmers').newStemmer(name)];
  const words = wordsOfManual().filter((_, i) => i % 4 === 0);
  expect(words.map((word) => fast.stemmer(word))).toEqual(words.map((word) => slow.stem(word)));
});

it('highlights a word by any other with its English stem', () => {
  const words = [...wordsOfManual(), 'skies', 'sky', 'sensibility', 'sensible', 'relational', 'relate'];
  const firstWith = new Map(words.toReversed().map((word) => [stemEnglish(word), word]));
  const missed = words.filter((word) => {
    const other = firstWith.get(stemEnglish(word))!;
    return other !== word && snippet(`${word} ${other}`, 'en', [wordOf(other)]).highlights.length < 2;
  });
  expect(missed).toEqual([]);
});

it('stems the words of the manual as Snowball does', () => {
  const words = wordsOfManual();
  expect(words.length).toBeGreaterThan(2000);
  expect(words.map(stemEnglish)).toEqual(words.map((word) => snowball.stem(word)));
});

it('stems words made of suffixes and exceptions as Snowball does', () => {
  const pieces =
    `a e i o u y y b l t s w x c d n g ll tt pp ss us sses ied ies eed eedly ed edly ing ingly at bl iz tional enci
    anci abli entli izer ization ational ation ator alism aliti alli fulness ousli ousness iveness iviti biliti bli ogi fulli
    lessli li ly alize icate iciti ical ful ness ative al ance ence er ic able ible ant ement ment ent ism ate iti ous ive ize
    ion gener commun arsen inning proceed herring sky skies news dying only early bias`.split(/\s+/);
  const words = fc.sample(joined(pieces, 5), { seed: 1, numRuns: 30_000 }).filter((word) => word.length > 2);
  expect(words.filter((word) => stemEnglish(word) !== snowball.stem(word))).toEqual([]);
});

it('reads the tokens that the tokenizer finds', () => {
  const pieces = [
    ...Array.from("aZs_19 .,'`$+#-\n(é’\u0301\u00ad\u066b中😀\ud800"),
    ' ',
    'word',
    '000',
    'x'.repeat(250),
  ];
  const property = fc.property(joined(pieces, 12), (text) => {
    const cache = TokenCache.of(0);
    const units = Uint16Array.from(text.split(''), (unit) => unit.charCodeAt(0));
    const [expected, found]: unknown[][] = [[], []];
    for (const tokens = new Tokenizer(text); tokens.next();) {
      const { start, end, pairEnd, unspaced } = tokens;
      expected.push([start, cache.record(units, start, end, unspaced), pairEnd > end]);
    }
    for (const tokens = new TokenReader(text, cache); tokens.next();)
      found.push([tokens.start, tokens.record, tokens.pair !== undefined]);
    expect(found).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 8000 });
});

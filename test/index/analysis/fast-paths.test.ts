import { readdirSync, readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { stem } from '../../../index/analysis/stemmer.js';
import { TokenCache } from '../../../index/analysis/token-cache.js';
import { TokenReader } from '../../../index/analysis/token-reader.js';
import { Tokenizer } from '../../../index/analysis/tokenizer.js';
import { snippet, wordOf } from '../../../index/mod.js';

const joined = (pieces: string[], maxLength: number) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((chosen) => chosen.join(''));

function wordsOfManual(): string[] {
  const folder = new URL('../../../docs/', import.meta.url);
  const names = readdirSync(folder).filter((name) => name.endsWith('.md'));
  const text = names.map((name) => readFileSync(new URL(name, folder), 'utf8')).join(' ');
  return [...new Set(text.toLowerCase().match(/[a-z]{3,}/g))];
}

it('highlights a word by any other with its English stem', () => {
  const words = [...wordsOfManual(), 'skies', 'sky', 'sensibility', 'sensible', 'relational', 'relate'];
  const firstWith = new Map(words.toReversed().map((word) => [stem(word, 0), word]));
  const missed = words.filter((word) => {
    const other = firstWith.get(stem(word, 0))!;
    return other !== word && snippet(`${word} ${other}`, 'en', [wordOf(other)]).highlights.length < 2;
  });
  expect(missed).toEqual([]);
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

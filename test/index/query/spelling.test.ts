import { expect, test } from 'vitest';
import { applyCorrections, chooseCorrection, correctable, lastWord, parseQuery } from '../../../index/query/mod.js';

test('corrections change words and leave the syntax', () => {
  const text = 'Recieve "the mesage" -spamm site:exmple.org utf8 intitle:servr';
  const words = correctable(parseQuery(text));
  expect(words.map(({ word }) => word)).toEqual(['recieve', 'mesage', 'servr']);
  const corrections = ['receive', 'message', 'server'].map((word, i) => ({ ...words[i], word }));
  expect(applyCorrections(text, corrections)).toBe('receive "the message" -spamm site:exmple.org utf8 intitle:server');
  expect(correctable(parseQuery('https://exmple.org/pth'))).toEqual([]);
});

test.each<[string, number, Record<string, number>, string | undefined]>([
  ['recieve', 0, { receive: 20, relieve: 30 }, 'receive'],
  ['servre', 0, { server: 5, service: 900 }, 'server'],
  ['datbse', 0, { database: 5 }, 'database'],
  ['cart', 0, { cast: 5, card: 5 }, 'card'],
  ['cart', 0, { coat: 500 }, undefined],
  ['fucntion', 1, { fucntion: 1, function: 900 }, 'function'],
  ['stable', 40, { stable: 40, table: 9000 }, undefined],
  ['pythons', 1, { python: 900 }, undefined],
])('%s, in %d pages, among %j', (word, ownPages, vocabulary, expected) => {
  const candidates = Object.entries(vocabulary).map(([candidate, pages]) => ({ word: candidate, pages }));
  expect(chooseCorrection(word, ownPages, candidates)).toBe(expected);
  expect(chooseCorrection(word, ownPages, candidates.toReversed())).toBe(expected);
});

test.each([
  ['barn Ow', { word: 'ow', start: 5, end: 7 }],
  ['"barn ow', { word: 'ow', start: 6, end: 8 }],
  ['intitle:max_op', { word: 'max_op', start: 8, end: 14 }],
  ['barn ', undefined],
  ['"barn"', undefined],
  ['site:exam', undefined],
  ['', undefined],
])('the last word of %j', (text, expected) => {
  expect(lastWord(text)).toEqual(expected);
});

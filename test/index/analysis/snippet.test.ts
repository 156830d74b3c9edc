import fc from 'fast-check';
import { expect, test } from 'vitest';
import { snippet } from '../../../index/analysis/mod.js';
import { compile } from './pages.js';

const FILLER = 'Nothing much happens along this line. '.repeat(40);

function marked(text: string, query: string, language = 'en') {
  const found = snippet(text, language, compile(query).words);
  return found.highlights.map(([start, end]) => found.text.slice(start, end));
}

test('shows the passage where most words stand closest, from the start of its sentence', () => {
  const text = `A barn. ${FILLER}An owl sat, for quite a while, near a barn. ${FILLER}Two barn owls flew. ${FILLER}`;
  expect(snippet(text, 'en', compile('barn owl').words, { maxChars: 100 }).text).toBe(
    `Two barn owls flew. ${FILLER.slice(0, 75)}`,
  );
});

test.each([
  ['by using it', 'use', ['using']],
  ['echo $HOME', '$home', ['$HOME']],
  ['echo $__x__', '$__x__', ['$__x__']],
  ['two copies', 'copy', ['copies']],
  ['set max_open_files high', 'files', ['max_open_files']],
  ['C, C# and C++.', 'c++', ['C++']],
  ['Zoë in Łódź', 'zoe lodz', ['Zoë', 'Łódź']],
  ['hy\u00adphen', 'hyphen', ['hy\u00adphen']],
  ['我们在北京大学读书', '北京大学', ['北京大学']],
  ['Новые КНИГИ', 'книга', ['КНИГИ']],
  ['😀 category cat', 'cat', ['cat']],
  ['to be or not', '"to be"', ['to', 'be']],
  ['the hostname', 'host name', ['hostname']],
  ['the owl in the barn', 'the owl in a barn', ['owl', 'barn']],
  ['owl and mouse', 'owl -mouse site:example.org', ['owl']],
])('finds %s deep in a page', (passage, query, expected) => {
  expect(marked(`${FILLER}${passage}. ${FILLER}`, query)).toEqual(expected);
});

test('finds a rare word beside a common one at the end of a huge page', () => {
  expect(marked(`${'barn door. '.repeat(90_000)}${FILLER}barn owl. ${FILLER}`, 'barn owl')).toEqual(['barn', 'owl']);
});

test('a huge page of symbols is not read again for each of them', () => {
  expect(marked('×'.repeat(1_000_000), 'owl')).toEqual([]);
});

test('shows the start of a page that lacks the words', () => {
  expect(snippet(FILLER, 'en', compile('owl').words, { maxChars: 20 })).toEqual({
    text: 'Nothing much…',
    highlights: [],
  });
});

test('is one bounded line with ordered highlights, whatever the text', () => {
  const unit = fc.constantFrom(
    'owl',
    'barn',
    ' ',
    '\n',
    '\0',
    '\x1b[2J',
    '\u202e',
    '😀',
    '\ud800',
    '北',
    '京',
    '. ',
    'x'.repeat(50),
  );
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 200, size: 'max' }), fc.nat(120), (source, maxChars) => {
      const { text, highlights } = snippet(source, 'en', compile('barn owl 北京').words, { maxChars });
      expect(text.length).toBeLessThanOrEqual(maxChars);
      expect(text).not.toMatch(/[\p{Cc}\p{Cs}\u202e]/u);
      const edges = highlights.flat();
      expect(edges.every((edge, i) => edge > (edges[i - 1] ?? -1) && edge <= text.length)).toBe(true);
      if (maxChars >= 60 && source.includes(' owl ')) expect(highlights).not.toEqual([]);
    }),
    { numRuns: 1000 },
  );
});

import fc from 'fast-check';
import { expect, test } from 'vitest';
import { finds, page, positionsOf } from './pages.js';

test("a title's compound counts as its halves only if the page has both, and neither is a stop word", () => {
  const inTitle = (word: string, title: string, text: string) => finds(`intitle:${word}`, page(text, { title }));
  expect(inTitle('book', 'Handbook', 'A book for every hand.')).toBe(true);
  expect(inTitle('book', 'Handbook', 'A book for everyone.')).toBe(false);
  expect(inTitle('mat', 'Format', 'A mat for the door.')).toBe(false);
});

test('the halves are in no phrase, and split no word of the text alone', () => {
  const handbook = page('The handbook is a book for every hand and notebook. Take note.', {
    title: 'The handbook today',
  });
  const queries = ['"the handbook today"', '"the book"', '"book today"', '"hand book"', 'intitle:note'];
  expect(queries.filter((query) => finds(query, handbook))).toEqual(['"the handbook today"']);
});

test('the halves keep each term’s positions ascending, whatever page was analysed before', () => {
  const word = fc.constantFrom(
    'temp',
    'file',
    'tempfile',
    'TempFile',
    'tempfiles',
    'filetemp',
    'temptemp',
    '--tempfile',
  );
  const text = fc
    .array(fc.tuple(word, fc.constantFrom(' ', '_', '.', '', '\n\n')), { maxLength: 12 })
    .map((parts) => parts.flat().join(''));
  fc.assert(
    fc.property(text, text, text, (title, body, other) => {
      const analysed = page(body, { title });
      for (const positions of positionsOf(analysed).flatMap((fields) => [fields.title, fields.body])) {
        expect(positions).toEqual([...new Set(positions)].sort((a, b) => a - b));
      }
      page(other, { title });
      expect(page(body, { title })).toEqual(analysed);
    }),
    { numRuns: 100 },
  );
});

import { expect, test } from 'vitest';
import { sectionsWithHeadings } from '../../../index/mod.js';
import { structured } from '../../support/structured.js';

function outline(...lines: string[]): string[] {
  const { text, blocks } = structured(...lines);
  return sectionsWithHeadings(text, blocks).map(
    ({ headings, headingEnd, end }) => `${headings.join(' > ')}: ${text.slice(headingEnd, end).trim()}`,
  );
}

test('each section has its own text, and the headings that it stands under', () => {
  expect(outline('Lead.', '# Owls', '## Food', 'Voles.', '### Winter', 'Mice.', '## Nests', 'Barns.')).toEqual([
    ': Lead.',
    'Owls: ',
    'Owls > Food: Voles.',
    'Owls > Food > Winter: Mice.',
    'Owls > Nests: Barns.',
  ]);
});

test('terms in a row share a section, and a term with no anchor lies within one that has one', () => {
  expect(outline('# Options', ': -q', ': --quiet', 'Silent.', ': open() {open}', 'Opens.', ': Returns', 'It.')).toEqual(
    ['Options: ', 'Options > -q\n\n--quiet: Silent.', 'Options > open(): Opens.', 'Options > open() > Returns: It.'],
  );
});

test("a chapter runs on over a PDF's pages", () => {
  expect(outline('\f', '# Owls', 'Voles.', '\f', 'Mice.')).toEqual(['Owls: Voles.', 'Owls: Mice.']);
});

test('a text with no blocks is one section', () => {
  expect(sectionsWithHeadings('owl')).toEqual([{ start: 0, headingEnd: 0, end: 3, depth: 0, headings: [] }]);
});

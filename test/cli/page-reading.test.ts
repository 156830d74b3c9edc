import fc from 'fast-check';
import { DomUtils, parseDocument } from 'htmlparser2';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { readingOf } from '../../cli/terminal/page-reading.js';
import { type Block, paragraph } from '../../crawl/read/blocks.js';
import { copyOf, MANUAL } from '../support/copies.js';

test('a page reads as Markdown, with a list of its sections', () => {
  expect(readingOf(copyOf(MANUAL))).toEqual({
    markdown: [
      '# Kilns',
      'Fire slowly.  \nCool \\*more\\* slowly.',
      '## Loading',
      '1. Stack the shelves\n   - bisque\n   - glaze\n2. Set the timer',
      '```\nif hot:\n    wait()\n```',
      '3. Shut the door',
      '### Cones',
      '| Cone | °C |\n| --- | --- |\n| 04 | 1063 \\| 1070 |',
      '## Firing',
      '> Patience.\n> \n> Then more.',
      '**fire(max_heat)**',
      'Starts the kiln.',
    ].join('\n\n'),
    sections: [
      { id: 'kilns', title: 'Kilns', level: 1 },
      { id: 'load', title: 'Loading', level: 2 },
      { id: 'cones', title: 'Cones', level: 3 },
      { id: 'firing', title: 'Firing', level: 2 },
      { id: 'kiln.fire', title: 'fire(max_heat)' },
    ],
  });
});

test('a section is found by anchor or heading, and runs to the next of its rank', () => {
  for (const name of ['load', '#load', ' LOADING', '## Loading']) {
    const { markdown, sections } = readingOf(copyOf(MANUAL), name);
    expect(markdown).toMatch(/^## Loading\n[^]*1070 \|$/);
    expect(sections).toEqual([{ id: 'cones', title: 'Cones', level: 3 }]);
  }
  expect(readingOf(copyOf(MANUAL), 'kiln.fire')).toEqual({ markdown: '**fire(max_heat)**\n\nStarts the kiln.' });
  expect(() => readingOf(copyOf(MANUAL), 'Glazes')).toThrow(
    /no section "Glazes"; its sections include "kilns", "load"/,
  );
});

test("a PDF's sections are its pages, the empty ones too", () => {
  const mark = (level: number): Block => ({ kind: 'page', level, text: '' });
  const pdf = copyOf([mark(1), paragraph('Clay'), mark(2), mark(3), paragraph('Slip'), mark(4), paragraph('Ash')]);
  for (const name of ['3', 'page 3', 'page=3']) expect(readingOf(pdf, name).markdown).toBe('---\n\n*Page 3*\n\nSlip');
  expect(readingOf(pdf, '2').markdown).toBe('---\n\n*Page 2*');
});

test('sections of one name get different ids, and a long list keeps the outermost', () => {
  const notes = Array<Block>(300).fill({ kind: 'heading', level: 3, text: 'Notes' });
  const page = copyOf([...notes, { kind: 'heading', level: 2, anchor: 'notes-2', text: 'Index' }]);
  expect(new Set(page.sections!.map(({ id }) => id)).size).toBe(301);
  const { sections, unlistedSections } = readingOf(page);
  expect([sections!.at(-1), unlistedSections]).toEqual([{ id: 'notes-2', title: 'Index', level: 2 }, 101]);
});

test('a page without blocks is read whole', () => {
  const old = { url: 'http://a.test/', title: '', text: '# one\n    two\n\n\nthree' };
  expect(readingOf(old)).toEqual({ markdown: '\\# one  \ntwo\n\nthree' });
  expect(() => readingOf(old, 'one')).toThrow(/it has none/);
});

test('no text becomes markup, whatever block holds it', () => {
  const pieces = [
    ...'a1 \n\t#*_`~[]()<>|\\&;:!=+-.'.split(''),
    '```',
    '&amp;',
    '<b>',
    '---',
    '1. ',
    '    ',
    '](x)',
    '<a@b.c>',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((some) => some.join(''));
  const tags = {
    paragraph: 'p',
    heading: 'h2',
    term: 'p strong',
    item: 'ul li p',
    quotation: 'blockquote p',
    code: 'pre code',
    row: 'table thead tbody tr th td',
  };
  const markdown = new MarkdownIt({ html: true });
  const bare = (some: string) => some.replace(/\s/g, '');
  fc.assert(
    fc.property(fc.constantFrom(...(Object.keys(tags) as (keyof typeof tags)[])), text, (kind, content) => {
      const shown = parseDocument(markdown.render(readingOf(copyOf([{ kind, text: content }])).markdown));
      expect(bare(DomUtils.textContent(shown))).toBe(bare(content));
      const allowed = ['br', ...tags[kind].split(' ')];
      expect(DomUtils.findAll(({ name }) => !allowed.includes(name), shown.children)).toEqual([]);
    }),
    { numRuns: 2000 },
  );
});

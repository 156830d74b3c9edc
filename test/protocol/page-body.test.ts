import { deflateRawSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { type Block, joinBlocks, paragraph } from '../../crawl/read/blocks.js';
import { packNumbers } from '../../index/mod.js';
import {
  BLOCK_KINDS,
  blocksFault,
  MAX_BLOCKS,
  packBody,
  type PageBody,
  PageContent,
  peekBlocks,
  peekContent,
  rangeFault,
  type StoredPage,
  unpackContent,
  unpackText,
} from '../../protocol/mod.js';
import { page } from '../support/corpus.js';

const URL = 'http://a.test/';
const header = { url: URL, title: '' };
const packed = (stored: StoredPage) => packBody(stored) as PageBody;
const roundTrip = (stored: StoredPage) => unpackContent({ ...packed(stored), header })!;

/** Unpacks a record whose signer has put other bytes in some of its fields. */
function altered(text: string, fields: Partial<PageContent>) {
  const content = PageContent.encode({ ...peekContent(packed(page(URL, text)))!, ...fields });
  return unpackContent({ content, links: new Uint8Array(), header })!;
}

const anyBlock: fc.Arbitrary<Block> = fc.record(
  {
    kind: fc.constantFrom(...BLOCK_KINDS),
    text: fc.string({ unit: 'grapheme', maxLength: 12 }),
    level: fc.integer({ min: 1, max: 2000 }),
    anchor: fc.string({ unit: 'grapheme', minLength: 1, maxLength: 8 }),
    ordered: fc.constant(true),
    header: fc.constant(true),
  },
  { requiredKeys: ['kind', 'text'] },
);

test('blocks, the rest, dates and versions come back as they were', () => {
  fc.assert(
    fc.property(fc.array(anyBlock, { minLength: 1 }), (found) => {
      const { text, blocks } = joinBlocks(found, '\n\n');
      const more = { blocks, rest: 'Menü\n🦉', published: 1e12, modified: 2e12, extractor: 3, maxSnippet: 0 };
      expect(roundTrip({ ...page(URL, text), ...more })).toMatchObject({ text, ...more });
    }),
  );
});

test('a page with no structure has none of the new fields in its record', () => {
  const bare = page(URL, 'An owl.');
  const empty = { ...bare, blocks: [], unquotable: [], rest: '', extractor: 0, maxSnippet: -1 };
  expect(packed(empty)).toEqual(packed(bare));
  for (const field of ['blocks', 'unquotable', 'rest', 'extractor']) expect(roundTrip(empty)).not.toHaveProperty(field);
});

test('the table leads to a block deep in a page while the chunks before it stay packed', () => {
  const found = [paragraph('é🦉 '.repeat(9000)), { kind: 'heading', level: 2, anchor: 'diet', text: 'Diet' } as const];
  const { text, blocks } = joinBlocks(found, '\n\n');
  const content = peekContent(packed({ ...page(URL, text), blocks }))!;
  content.chunks[0] = Uint8Array.of(0xff);
  const { start, end, anchor } = peekBlocks(content)[1];
  expect([anchor, unpackText(content, start, end)]).toEqual(['diet', 'Diet']);
});

test('unquotable ranges are sorted, joined, and widened to whole characters', () => {
  const unquotable = [
    { start: 8, end: 99 },
    { start: 2, end: 4 },
    { start: 3, end: 5 },
  ];
  expect(roundTrip({ ...page(URL, 'a🦉 b c d e'), unquotable }).unquotable).toEqual([
    { start: 1, end: 5 },
    { start: 8, end: 11 },
  ]);
});

test('the last block that a record can hold takes all that follow it', () => {
  const { text, blocks } = joinBlocks(Array<Block>(MAX_BLOCKS + 5).fill({ kind: 'item', text: 'x' }), '\n');
  const kept = roundTrip({ ...page(URL, text), blocks }).blocks!;
  expect(kept).toHaveLength(MAX_BLOCKS);
  expect(kept.at(-1)).toEqual({ kind: 'paragraph', start: 2 * (MAX_BLOCKS - 1), end: text.length });
});

test.each([
  ['runs past the text', [0, 0, 99]],
  ['cuts a character', [0, 0, 1, 0, 0, 8]],
  ['hides words between its blocks', [0, 0, 2, 0, 5, 2]],
  ['hides the last words', [0, 0, 2]],
  ['is cut short', [0, 0]],
])('a table that %s leaves one paragraph', (_, numbers) => {
  const opened = altered('é and so', { blocks: deflateRawSync(packNumbers(numbers)) });
  expect([opened.text, opened.blocks]).toEqual(['é and so', undefined]);
});

test('a kind from a later version reads as a paragraph', () => {
  const { blocks } = altered('owl', { blocks: deflateRawSync(packNumbers([16 * 40, 0, 3])) });
  expect(blocks).toEqual([{ kind: 'paragraph', start: 0, end: 3 }]);
});

test('a malformed table of unquotable ranges forbids all, and a rest that inflates too far is left out', () => {
  const opened = altered('é owl', { unquotable: Uint8Array.of(2, 99), rest: deflateRawSync(Buffer.alloc(2 ** 20)) });
  expect([opened.unquotable, opened.rest]).toEqual([[{ start: 0, end: 5 }], undefined]);
});

test('whatever the tables hold, the text is read and no range is outside it', () => {
  const bytes = fc.uint8Array({ maxLength: 9, max: 9 });
  fc.assert(
    fc.property(bytes, bytes, fc.uint8Array(), (table, unquotable, rest) => {
      const opened = altered('é 🦉 a', { blocks: deflateRawSync(table), unquotable, rest });
      expect(opened.text).toBe('é 🦉 a');
      expect(opened.blocks && blocksFault(opened.text, opened.blocks)).toBeUndefined();
      expect((opened.unquotable ?? []).filter((range) => rangeFault(opened.text, range))).toEqual([]);
    }),
    { numRuns: 500 },
  );
});

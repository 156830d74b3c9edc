import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { World } from '../../../node/runtime/world.js';
import { inlineWork } from '../../../node/workers/work.js';
import { PageHeader, PageRecord } from '../../../protocol/mod.js';
import { serveApi } from '../../support/api.js';
import { page, publish, urls } from '../../support/corpus.js';
import { settle, startTestNode } from '../../support/swarm.js';

test('the analysis of a prepared page is that of its record', async () => {
  const pieces = ['rooks ', 'Elm_tree', ' ', '\n\n', '.', 'é', '中文', '😀', '\ufeff', '\0', 'x'.repeat(300)];
  const textOf = (all: string[]) => fc.array(fc.constantFrom(...all), { maxLength: 8 }).map((some) => some.join(''));
  const text = fc.oneof({ weight: 20, arbitrary: textOf(pieces) }, textOf([...pieces, '\ud800', '\ufffd']));
  const span = fc.record({ kind: fc.constantFrom('heading', 'code'), start: fc.nat(3), end: fc.nat(12) });
  const fields = fc.record({
    title: text,
    description: text,
    rest: fc.option(text, { nil: undefined }),
    headings: fc.array(text, { maxLength: 2 }),
    images: fc.array(fc.record({ url: fc.constant('https://a.test/rook.png'), alt: text, caption: text }), {
      maxLength: 2,
    }),
    blocks: fc.array(span, { maxLength: 2 }),
    language: fc.constantFrom('en', 'de-AT', ''),
    date: fc.option(fc.double(), { nil: undefined }),
  });
  let analysed = 0;
  const property = fc.asyncProperty(text, fields, async (body, more) => {
    const prepared = await inlineWork.pack(page('https://a.test/b', body, more), true);
    if (typeof prepared === 'string') throw new Error(prepared);
    if (prepared.analysis === undefined) return;
    const record = PageRecord.encode({ ...prepared, header: PageHeader.encode(prepared) });
    expect(prepared.analysis).toEqual(await inlineWork.analyse(record));
    analysed++;
  });
  // Most of these blocks do not fit their text, and such a page is analysed only from its record.
  await fc.assert(property, { seed: 1, numRuns: 800 });
  expect(analysed).toBeGreaterThan(200);
});

test.each(['shared', 'private'] as const)('a node does not unpack the new %s pages that it wrote', async (scope) => {
  let unpacked = 0;
  const world = (plain: World): World => ({
    ...plain,
    work: { ...plain.work, analyse: (record) => (unpacked++, plain.work.analyse(record)) },
  });
  const node = await startTestNode({ world });
  const { load } = await serveApi(node);
  await publish(node, [page('https://a.test/crawled', 'walnut')], scope);
  const line = (text: string) =>
    `${JSON.stringify({ url: 'https://a.test/line', text, private: scope === 'private' })}\n`;
  await load(line('hazel') + line('walnut'));
  await settle(node);
  expect((await urls(node, 'walnut', { private: true })).sort()).toEqual([
    'https://a.test/crawled',
    'https://a.test/line',
  ]);
  expect(await urls(node, 'hazel', { private: true })).toEqual([]);
  expect(unpacked).toBe(0);
});

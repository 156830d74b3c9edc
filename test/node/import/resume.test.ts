import { Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { expect, test, vi } from 'vitest';
import { BLOCK_BYTES } from '../../../node/admin/import/checkpoints.js';
import type { ImportEvent, ImportOptions } from '../../../node/admin/import/events.js';
import { importFile } from '../../../node/admin/import/importer.js';
import type { Node } from '../../../node/assembly/node.js';
import { section } from '../../../node/storage/sections.js';
import { RecordKind } from '../../../protocol/mod.js';
import { jsonLines, serveApi } from '../../support/api.js';
import { settle, startTestNode } from '../../support/swarm.js';
import { record, response } from './support.js';
import { zimOf } from './zim-writer.js';

const PAGES = 200;
/** Padding that costs no indexing makes a block of every 20 pages. */
const PADDING = ' '.repeat(BLOCK_BYTES / 20);
const url = (i: number) => `https://example.org/${i}`;
const textsOf = (changed?: number) =>
  Array.from({ length: PAGES }, (_, i) => `${i === changed ? 'later' : 'first'} text${i}`);
const warcOf = (texts: string[]) => Buffer.concat(texts.map((text, i) => response(url(i), `<p>${text}${PADDING}`)));
const linesOf = (texts: string[]) => jsonLines(texts.map((text, i) => ({ url: url(i), text, PADDING })));

const FORMATS: Record<string, [write: (texts: string[]) => Buffer, options?: ImportOptions]> = {
  'JSON Lines': [(texts) => Buffer.from(linesOf(texts))],
  'gzipped WARC': [(texts) => gzipSync(warcOf(texts), { level: 0 })],
  WET: [(texts) => Buffer.concat(texts.map((text, i) => record('conversion', url(i), text + PADDING)))],
  WACZ: [(texts) => Buffer.from(zipSync({ 'a.warc': warcOf(texts) }, { level: 0, mtime: new Date(2024, 0) }))],
  ZIM: [
    (texts) =>
      zimOf(
        texts.map((text) => `<p>${text}`),
        20,
      ),
    { baseUrl: 'https://example.org/' },
  ],
};

async function finish(node: Node, file: Buffer, options: ImportOptions = {}) {
  const events: ImportEvent[] = [];
  await importFile(node, Readable.from([file]), options, (event) => events.push(event));
  return events.at(-1) as Extract<ImportEvent, { event: 'done' }>;
}

/** Stops an import when it has written two batches of 64 pages. */
async function interrupt(node: Node, file: Buffer, options: ImportOptions = {}): Promise<void> {
  const stop = new AbortController();
  const publish = node.publisher.publish.bind(node.publisher);
  let written = 0;
  const spy = vi.spyOn(node.publisher, 'publish').mockImplementation((writes, ...rest) => {
    if ((written += writes.length) >= 128) stop.abort();
    return publish(writes, ...rest);
  });
  const running = importFile(node, Readable.from([file]), options, () => {}, stop.signal);
  await expect(running).rejects.toMatchObject({ name: 'AbortError' });
  spy.mockRestore();
}

async function totals(node: Node, ...queries: string[]): Promise<number[]> {
  await settle(node);
  const { client } = await serveApi(node);
  return Promise.all(queries.map(async (query) => (await client.search({ query })).total));
}

test.each(Object.entries(FORMATS))(
  'an import of %s goes on after a restart, and then forgets its place',
  async (_, [write, options]) => {
    const [first, file] = [await startTestNode(), write(textsOf())];
    await interrupt(first, file, options);
    const node = await first.restart();
    const done = await finish(node, file, options);
    expect(done.resumed).toBeGreaterThanOrEqual(100);
    expect(done.resumed! + done.private + done.shared).toBe(PAGES);
    expect(await totals(node, 'first')).toEqual([PAGES]);
    expect(await (await section(node.world.store, 'importCheckpoints')).keys().all()).toEqual([]);
  },
);

test.each(Object.entries(FORMATS))(
  'a page that has changed in the stored part of %s is not passed over',
  async (_, [write, options]) => {
    const node = await startTestNode();
    await interrupt(node, write(textsOf()), options);
    const done = await finish(node, write(textsOf(70)), options);
    expect(done.resumed ?? 0).toBeLessThanOrEqual(70);
    expect(await totals(node, 'first', 'later')).toEqual([PAGES - 1, 1]);
  },
);

const LINES = Buffer.from(linesOf(textsOf()));

test.each<[string, (node: Node) => Promise<unknown>, ImportOptions]>([
  ['the pages were removed', async (node) => (await serveApi(node)).client.remove({ site: 'example.org' }), {}],
  ['it is now private', async () => {}, { private: true }],
  ['it is told to restart', async () => {}, { restart: true }],
])('an import starts anew if %s', async (_, change, options) => {
  const node = await startTestNode();
  await interrupt(node, LINES);
  await change(node);
  expect((await finish(node, LINES, options)).resumed).toBeUndefined();
  expect(await totals(node, 'first')).toEqual([PAGES]);
});

test('a large site is deleted while it is being read, so that it is never all in memory', async () => {
  const node = await startTestNode();
  const pages = Array.from({ length: 600 }, (_, i) => ({ url: url(i), text: 'first', private: i >= 10 }));
  await finish(node, Buffer.from(jsonLines([...pages, { url: 'https://example.com/', text: 'first' }])));
  await settle(node);
  const listed = vi.spyOn(node.own.pages, 'record');
  const published = vi.spyOn(node.publisher, 'publish');
  expect(await (await serveApi(node)).client.remove({ site: 'example.org' })).toMatchObject({
    deleted: 600,
    hidden: 0,
  });
  const [firstDeletion] = published.mock.invocationCallOrder;
  const readLater = listed.mock.results.filter(
    ({ value }, i) => listed.mock.invocationCallOrder[i] > firstDeletion && value?.header.kind === RecordKind.page,
  );
  expect(readLater.length).toBeGreaterThanOrEqual(90);
  await settle(node);
  expect([node.own.pages.pages, node.shared.pages.pages]).toEqual([0, 1]);
});

test("a resumed import reports the earlier refusals again, and keeps an archive's list private", async () => {
  const node = await startTestNode();
  const file = Buffer.from(`{"format":"json-pages-1.0"}\njunk\n${linesOf(textsOf())}`);
  await interrupt(node, file);
  expect(await finish(node, file)).toMatchObject({ resumed: expect.any(Number), refused: 1, shared: 0 });
});

test('kept checkpoints pass over a whole file, but not over what was added to it', async () => {
  const node = await startTestNode();
  const file = linesOf(textsOf().slice(0, 30));
  expect(await finish(node, Buffer.from(file), { keep: true })).toMatchObject({
    shared: 30,
    kept: { unchanged: false },
  });
  expect(await finish(node, Buffer.from(file), { keep: true })).toMatchObject({
    shared: 0,
    resumed: 30,
    kept: { unchanged: true },
  });
  const longer = Buffer.from(file + jsonLines([{ url: url(30), text: 'added' }]));
  expect(await finish(node, longer, { keep: true })).toMatchObject({
    resumed: 19,
    shared: 12,
    kept: { unchanged: false },
  });
});

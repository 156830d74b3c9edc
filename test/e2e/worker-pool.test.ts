import { deflateSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import type * as Pool from '../../node/workers/pool.js';
import { inlineWork } from '../../node/workers/work.js';
import { officeFilesOf } from '../crawl/read/office-files.js';
import { pdfOf } from '../crawl/read/pdf.js';

// Threads run built code.
const { createWorkPool, POOL_LIMITS }: typeof Pool = await import(
  new URL('../../dist/node/workers/pool.js', import.meta.url).href
);

function pool(quick: object = {}, slow: object = {}, idleMs = POOL_LIMITS.idleMs) {
  const work = createWorkPool({
    quick: { ...POOL_LIMITS.quick, ...quick },
    slow: { ...POOL_LIMITS.slow, ...slow },
    idleMs,
  });
  onTestFinished(() => work.close());
  return work;
}

const resource = (body: string) => ({
  url: 'https://example.org/',
  headers: { 'content-type': 'text/html' },
  body: Buffer.from(body),
});
const SMALL = resource('<html lang=en><title>Rooks</title><p>They nest in <a href="/elms">elms</a>.');
const LARGE = { ...resource(`<div>${'<b>a</b><i>b</i>'.repeat(250_000)}`), selectors: { keep: ['div'], drop: [] } };

test('threads give what the calling thread would, also after they have ended for being idle', async () => {
  const work = pool({}, {}, 1);
  const reading = await work.read(SMALL);
  expect(reading).toEqual(await inlineWork.read(SMALL));
  if (reading.kind !== 'page') throw new Error(reading.kind);
  await new Promise((resolve) => setTimeout(resolve, 50));
  expect(await work.pack(reading.page)).toEqual(await inlineWork.pack(reading.page));
});

test('a quick batch that overruns is run again in the slow queue', async () => {
  const work = pool({ readMs: 1 });
  expect(await Promise.all([work.read(SMALL), work.read(SMALL)])).toMatchObject([{ kind: 'page' }, { kind: 'page' }]);
});

test('a read that overruns is unreadable, while other tasks have no time limit', async () => {
  const work = pool({ readMs: 1 }, { readMs: 1 });
  const reading = await inlineWork.read(SMALL);
  if (reading.kind !== 'page') throw new Error(reading.kind);
  expect(await Promise.all([work.read(SMALL), work.pack(reading.page)])).toEqual([
    { kind: 'unreadable', reason: expect.stringMatching(/more than 0.001 seconds/) },
    await inlineWork.pack(reading.page),
  ]);
});

test('a read that exhausts its heap is unreadable, and the pool goes on', async () => {
  const work = pool({}, { heapMb: 32 });
  expect(await Promise.all([work.read(LARGE), work.read(SMALL), work.read(resource('%PDF-broken'))])).toMatchObject([
    { kind: 'unreadable', reason: expect.stringMatching(/32 MB of memory/) },
    { kind: 'page' },
    { kind: 'unreadable' },
  ]);
});

test('a PDF that unpacks to fill memory outside the heap is unreadable, and the pool goes on', async () => {
  const stream = deflateSync(Buffer.alloc(400 * 2 ** 20, ' '), { level: 1 }).toString('latin1');
  const content = `<</Filter/FlateDecode/Length ${stream.length}>>\nstream\n${stream}\nendstream`;
  const bomb = Buffer.from(
    pdfOf(['x'], '').replace(/<<\/Length[^]*endstream/, () => content),
    'latin1',
  );
  const work = pool({}, { growthMb: 200 });
  const files = [bomb, officeFilesOf('Rooks').docx];
  expect(await Promise.all(files.map((body) => work.read({ ...SMALL, body })))).toMatchObject([
    { kind: 'unreadable', reason: 'reading it took more than 200 MB of memory' },
    { kind: 'page', page: { type: 'docx' } },
  ]);
});

test('threads read imported lines, and a line that exhausts the heap is refused', async () => {
  const batchOf = (more: string) => {
    const bytes = Buffer.from(`{"url":"https://example.org/","text":"Rooks nest in elms"${more}}`);
    return { bytes, ends: [bytes.length], isCutOff: false, publish: false, allPrivate: true, homes: new Uint8Array() };
  };
  const work = pool({ heapMb: 48 }, { heapMb: 48 });
  const [small, large] = [batchOf(''), batchOf(`,"more":[${'[[0]],'.repeat(499_000)}0]`)];
  const [{ page }] = (await inlineWork.readLines(small)).filter((item) => 'page' in item);
  expect(await Promise.all([work.readLines(large), work.readLines(small)])).toMatchObject([
    [{ fault: expect.stringContaining('48 MB of memory') }],
    [{ page: { content: page.content, analysis: page.analysis } }],
  ]);
});

test('closing blames no page', async () => {
  const work = pool();
  const outcome = expect(work.read(SMALL)).rejects.toThrow(/closed/);
  await work.close();
  await outcome;
});

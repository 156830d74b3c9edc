import { createHash } from 'node:crypto';
import { mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Level } from 'level';
import { expect, onTestFinished, test } from 'vitest';
import { openPageIndex, packPage } from '../../../index/store/mod.js';
import { analyse, pageOf } from './reference.js';
import { storedBytes } from './stores.js';

const BUFFERS = { keyEncoding: 'buffer', valueEncoding: 'buffer' };

test('merged segments leave the disk, also from a nested sublevel', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'rookery-index-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const level = new Level(folder);
  const store = level.sublevel('outer').sublevel<Buffer, Buffer>('inner', BUFFERS);
  const index = await openPageIndex(store);
  const page = analyse(pageOf({ body: ['oak'] }));
  for (let id = 0; id < 6; id++) {
    const incompressible = createHash('shake128', { outputLength: 400_000 }).update(String(id)).digest();
    index.put(id, packPage({ ...page, summary: { ...page.summary, sketch: incompressible } }));
    await index.flush(Uint8Array.of(id));
  }
  await index.merged();
  const live = await storedBytes(store);
  await level.close();
  const files = await Promise.all((await readdir(folder)).map((name) => stat(join(folder, name))));
  expect(files.reduce((bytes, { size }) => bytes + size, 0)).toBeLessThan(1.2 * live);
});

import { MemoryLevel } from 'memory-level';
import { expect, test } from 'vitest';
import { pageId } from '../../../index/mod.js';
import { Outbox, type UnsignedRecord } from '../../../node/pages/outbox.js';
import type { Store } from '../../../node/runtime/world.js';
import { hashBody, NO_BODY, RecordKind } from '../../../protocol/mod.js';

function write(path: string, title = path): UnsignedRecord {
  const url = `https://a.test/${path}`;
  const facts = { counter: 0, kind: RecordKind.page, hash: hashBody(NO_BODY), target: '', time: 0, imported: true };
  return { id: pageId(url), header: { url, title, ...facts }, body: NO_BODY };
}

async function opened() {
  const store = new MemoryLevel({ keyEncoding: 'buffer', valueEncoding: 'buffer' }) as unknown as Store;
  const afterCrash = async () => (await Outbox.open(store)).all().map(({ header }) => header.title);
  return { outbox: await Outbox.open(store), afterCrash };
}

test('writes that may skip the disk reach it only if they still wait at the sync', async () => {
  const { outbox, afterCrash } = await opened();
  const [taken, waiting] = [write('taken'), write('waiting')];
  await outbox.add([taken, waiting], true);
  expect(await afterCrash()).toEqual([]);
  await outbox.remove([taken]);
  await outbox.sync();
  expect(await afterCrash()).toEqual(['waiting']);
  await outbox.remove([waiting]);
  expect(await afterCrash()).toEqual([]);
});

test.each([false, true])('no earlier write outlives the one that replaced it (stored once: %s)', async (isStored) => {
  const { outbox, afterCrash } = await opened();
  const [first, second] = [{ ...write('page', 'first'), counter: 1 }, write('page', 'second')];
  await outbox.add([first]);
  if (isStored) await outbox.markStored([first]);
  await outbox.add([second], true);
  expect(await afterCrash()).toEqual(['second']);
  await outbox.remove([second]);
  expect(await afterCrash()).toEqual([]);
});

test('a write that is promised replaces one that skipped the disk', async () => {
  const { outbox, afterCrash } = await opened();
  const promised = write('page', 'promised');
  await outbox.add([write('page', 'imported')], true);
  await outbox.add([promised]);
  expect(await afterCrash()).toEqual(['promised']);
  await outbox.remove([promised]);
  expect(await afterCrash()).toEqual([]);
});

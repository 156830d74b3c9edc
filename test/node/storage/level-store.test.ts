import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Level } from 'level';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Blocklist } from '../../../node/blocklist/blocklist.js';
import { withStore } from '../../../node/daemon/storage-tools.js';
import { readIdentity } from '../../../node/storage/identity.js';
import { section } from '../../../node/storage/sections.js';
import { NO_BODY, PageHeader, PageRecord, RecordKind } from '../../../protocol/mod.js';

function scratch() {
  const folder = mkdtempSync(join(tmpdir(), 'rookery-level-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

test('a store opens after a kill just as LevelDB has installed its new manifest', async () => {
  const [folder, killed] = [scratch(), scratch()];
  const [key, value] = [Buffer.from('key'), Buffer.from('value')];
  await withStore(folder, (store) => store.put(key, value));
  const prototype = Level.prototype as unknown as { _open: (this: Level, options: object) => Promise<void> };
  const { _open: open } = prototype;
  const spy = vi.spyOn(prototype, '_open').mockImplementation(async function (this: Level, options) {
    await open.call(this, options);
    if (this.location === join(folder, 'store')) cpSync(folder, killed, { recursive: true });
  });
  await withStore(folder, (store) => store.get(key)).finally(() => spy.mockRestore());
  expect(await withStore(killed, (store) => store.get(key))).toEqual(value);
});

test('the identity file counts pages and removed URLs, and follows their changes over restarts', async () => {
  const folder = scratch();
  const counts = async () => (await readIdentity(folder))?.counts;
  await withStore(folder, async (store) => {
    for (const name of ['sharedHidden', 'privateHidden', 'pendingPages', 'outbox'] as const) {
      for (const [i, kind] of [RecordKind.page, RecordKind.alias, RecordKind.removed].entries()) {
        const record = PageRecord.encode({ ...NO_BODY, header: PageHeader.encode({ url: 'http://a.test/', kind }) });
        await (await section(store, name)).put(Buffer.of(0xff, 0xff, i), Buffer.from(record));
      }
    }
    const blocklist = await Blocklist.open(store);
    await blocklist.setBlocked(['b.test'], true);
    await blocklist.hideUrls(['http://a.test/1', 'http://a.test/2']);
  });
  expect(await counts()).toEqual({ hidden: 2, pending: 1, outbox: 1, removals: 2 });
  await withStore(folder, async (store) => (await Blocklist.open(store)).allow(['http://a.test/1']));
  expect(await counts()).toEqual({ hidden: 2, pending: 1, outbox: 1, removals: 1 });
  await withStore(folder, async (store) => (await section(store, 'outbox')).clear());
  expect(await counts()).toEqual({ hidden: 2, pending: 1, outbox: 0, removals: 1 });
});

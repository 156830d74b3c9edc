import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { migrate } from '../../../node/admin/upgrade/migrate.js';
import { type MigrationStep, STEPS } from '../../../node/admin/upgrade/steps.js';
import { openSavedState } from '../../../node/daemon/saved-state.js';
import type { Store } from '../../../node/runtime/world.js';
import { FORMAT } from '../../../node/storage/folder.js';
import { prefixOf, sectionsWhere, SECTIONS } from '../../../node/storage/sections.js';
import { failingLog } from '../../support/log.js';
import { memoryStore, rowsUnder } from '../storage/support.js';

const KEYS = ['a', 'b', 'c', 'd'].map((key) => `!w!${key}`);

/** It appends to each value, one batch for each, so a batch that is applied twice or never would show. */
function appending(text: string, bytesNeeded = 0): MigrationStep {
  return {
    description: `appending ${text}`,
    bytesNeeded: async () => bytesNeeded,
    async batch(store, cursor) {
      const at = Number(cursor ?? 0);
      const key = Buffer.from(KEYS[at]);
      const value = Buffer.from(`${(await store.get(key))!.toString()}${text}`);
      const next = at + 1 < KEYS.length ? { cursor: String(at + 1), share: (at + 1) / KEYS.length } : undefined;
      return { writes: [{ type: 'put', key, value }], next };
    },
  };
}

async function oldFolder(keys = KEYS) {
  const folder = await mkdtemp(join(tmpdir(), 'rookery-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  await writeFile(join(folder, 'rookery.json'), '{"format":1}');
  const store = memoryStore();
  for (const key of keys) await store.put(Buffer.from(key), Buffer.from('0'));
  const lines: string[] = [];
  const log = { ...failingLog().log, info: (_: object, line: string) => void lines.push(line) };
  return {
    folder,
    store,
    lines,
    run: (steps: MigrationStep[], free = Infinity) =>
      migrate(folder, { store, log, disk: async () => ({ used: 0, free }) }, undefined, steps),
    values: async () => (await rowsUnder(store, '!w!')).map(([, value]) => value.toString()),
    format: async () => JSON.parse(await readFile(join(folder, 'rookery.json'), 'utf8')).format,
  };
}

function dieAtWrite(store: Store, n: number, applied: boolean) {
  const inner = store as unknown as { _batch: (...args: unknown[]) => Promise<void> };
  const write = inner._batch.bind(store);
  inner._batch = async (...args) => {
    const dies = n-- === 0;
    if (!dies || applied) await write(...args);
    if (dies) throw new Error('killed');
  };
}

test.each([false, true])('a migration that dies at any write (applied: %s) goes on from there', async (applied) => {
  for (let n = 0; n < 2 * KEYS.length; n++) {
    const { store, run, values, format } = await oldFolder();
    const steps = [appending('x'), appending('y')];
    dieAtWrite(store, n, applied);
    await expect(run(steps)).rejects.toThrow('killed');
    expect(await format()).toBe(1);
    await run(steps);
    expect([await values(), await format()]).toEqual([KEYS.map(() => '0xy'), FORMAT]);
  }
});

test.each([
  [{ publicHttp: true }, '', '127.0.0.1:8090'],
  [{}, '\ufeffpublic-http = true\r\n', '127.0.0.1:8090'],
  [{ publicHttp: true, http: '0.0.0.0:80' }, '', '0.0.0.0:80'],
  [{}, Buffer.from('\ufeffpublic-http = true', 'utf16le'), '127.0.0.1:8090'],
  [{}, '# public-http = true', undefined],
])('an upgrade opens no node to the network: %j with the config %j', async (settings, config, http) => {
  const { folder, store, run } = await oldFolder();
  await (await openSavedState(store)).save({ settings, port: 4701 });
  await writeFile(join(folder, 'config.toml'), config);
  await run([...STEPS]);
  const saved = await openSavedState(store);
  expect([saved.settings, saved.port]).toEqual([{ ...settings, http }, 4701]);
});

test('a step that is added later runs once, and shows its progress', async () => {
  const { run, values, lines } = await oldFolder();
  await run([appending('x')]);
  lines.length = 0;
  for (let starts = 0; starts < 2; starts++) await run([appending('x'), appending('y')]);
  expect(await values()).toEqual(KEYS.map(() => '0xy'));
  expect(lines).toEqual(
    ['', ', 25%', ', 50%', ', 75%'].map((share) => `upgrading the data folder: appending y (step 2 of 2${share})`),
  );
});

test('a step does not start on a disk that lacks room for it', async () => {
  const { run, values, format } = await oldFolder();
  await expect(run([appending('x', 2 ** 30)], 2 ** 30)).rejects.toThrow(/lacks room.*free 64 MiB/);
  expect([await values(), await format()]).toEqual([KEYS.map(() => '0'), 1]);
});

test('a new store needs no step, and one that has taken unknown steps is refused', async () => {
  const { run, lines } = await oldFolder([]);
  await run([appending('x'), appending('y')]);
  expect(lines).toEqual([]);
  await expect(run([appending('x')])).rejects.toMatchObject({ code: 'newer-format' });
});

test('no section holds the keys of another, and only derived ones depend on versions', () => {
  const prefixes = sectionsWhere(() => true).map((name) => prefixOf(name).toString());
  expect(prefixes.filter((a, i) => prefixes.some((b, j) => i !== j && b.startsWith(a)))).toEqual([]);
  expect(Object.values(SECTIONS).filter(({ kind, madeBy }) => madeBy && kind !== 'derived')).toEqual([]);
});

import { DURABLY, type Log, type StoreWrite, type World } from '../../runtime/world.js';
import { FORMAT, newerFormat, readFormat, writeFormat } from '../../storage/folder.js';
import { prefixOf } from '../../storage/sections.js';
import { requireRoom } from './disk-room.js';
import { type MigrationStep, STEPS } from './steps.js';

const POSITION_KEY = Buffer.concat([prefixOf('upgrade'), Buffer.from('position')]);

/** It counts the steps that are finished, and holds the cursor of the one that is under way. */
interface MigrationPosition {
  finished: number;
  cursor?: string;
}

/**
 * Brings the folder's store to this release's format, and raises the folder's format last. Each batch is stored together
 * with the position that it leads to, so after a crash at any point the next call goes on from there.
 */
export async function migrate(
  folder: string,
  world: Pick<World, 'store' | 'disk' | 'log'>,
  signal?: AbortSignal,
  steps: readonly MigrationStep[] = STEPS,
): Promise<void> {
  await migrateStore(folder, world, signal, steps);
  if ((await readFormat(folder)) < FORMAT) await writeFormat(folder);
}

/** Migrates a store that need not be in its place in the folder yet. */
export async function migrateStore(
  folder: string,
  world: Pick<World, 'store' | 'disk'> & { log: Pick<Log, 'info'> },
  signal?: AbortSignal,
  steps: readonly MigrationStep[] = STEPS,
): Promise<void> {
  const { store, log } = world;
  const commit = (writes: StoreWrite[], to: MigrationPosition): Promise<void> =>
    store.batch([...writes, { type: 'put', key: POSITION_KEY, value: Buffer.from(JSON.stringify(to)) }], DURABLY);
  if ((await store.keys({ limit: 1 }).all()).length === 0) await commit([], { finished: steps.length });
  // A store of format 1 has no position.
  let position = JSON.parse((await store.get(POSITION_KEY))?.toString() ?? '{"finished":0}') as MigrationPosition;
  if (position.finished > steps.length) throw newerFormat(folder);

  for (const step of steps.slice(position.finished)) {
    const number = position.finished + 1;
    await requireRoom(world, await step.bytesNeeded(store));
    for (let share = 0, shown = -1; position.finished < number;) {
      signal?.throwIfAborted();
      const percent = Math.floor(share * 100);
      const place = `step ${number} of ${steps.length}${percent > 0 ? `, ${percent}%` : ''}`;
      if (percent > shown) log.info({}, `upgrading the data folder: ${step.description} (${place})`);
      const { writes, next } = await step.batch(store, position.cursor, folder);
      position = next === undefined ? { finished: number } : { finished: number - 1, cursor: next.cursor };
      await commit(writes, position);
      [share, shown] = [next?.share ?? 1, percent];
    }
  }
}

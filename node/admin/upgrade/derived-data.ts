import { INDEX_FORMAT_VERSION } from '../../../index/mod.js';
import { type ProgramVersions, sleep } from '../../../protocol/mod.js';
import type { Node } from '../../assembly/node.js';
import {
  markForReindexing,
  type ReindexingProgress,
  reindexingProgress,
  VISIBILITIES,
} from '../../pages/repository.js';
import { figure } from '../../runtime/figures.js';
import { DURABLY, type Log, type StoreWrite, type World } from '../../runtime/world.js';
import { type DataVersion, eraseSections, prefixOf, type SectionName, sectionsWhere } from '../../storage/sections.js';
import { bytesOfSections, requireRoom } from './disk-room.js';

const STAMP_KEY = Buffer.concat([prefixOf('upgrade'), Buffer.from('stamp')]);
const REPORT_EVERY_MS = 5000;

/** The versions that made the derived data in a store. */
export type DataStamp = Record<DataVersion, number>;

function stampOf({ analyser, scoring }: ProgramVersions): DataStamp {
  return { analyser, scoring, index: INDEX_FORMAT_VERSION };
}

export function stampWrite(stamp: Partial<DataStamp>): StoreWrite {
  return { type: 'put', key: STAMP_KEY, value: Buffer.from(JSON.stringify(stamp)) };
}

export function staleSections(stamp: Partial<DataStamp>, versions: ProgramVersions): SectionName[] {
  const current = stampOf(versions);
  return sectionsWhere(({ madeBy = [] }) => madeBy.some((name) => stamp[name] !== current[name]));
}

/**
 * Erases the derived data that other versions made, without reading it. The node then makes it again from the logs of
 * its stored pages, as it would after any other gap.
 */
export async function eraseStaleData(world: Pick<World, 'store' | 'disk'>, versions: ProgramVersions): Promise<void> {
  const { store } = world;
  const stamp = JSON.parse((await store.get(STAMP_KEY))?.toString() ?? '{}') as Partial<DataStamp>;
  const stale = staleSections(stamp, versions);
  if (stale.length === 0) return;
  // LevelDB frees the space of the old data only later, and the new data takes about as much.
  // A store with no stamp is new, or has passed this check already.
  if (Object.keys(stamp).length > 0) await requireRoom(world, await bytesOfSections(store, stale));
  // An empty stamp matches no versions, so whichever release starts after a crash here erases the rest.
  await store.batch([stampWrite({})], DURABLY);
  for (const visibility of VISIBILITIES) {
    if (stale.includes(`${visibility}Index`)) await markForReindexing(store, visibility);
  }
  await eraseSections(store, stale);
  await store.batch([stampWrite(stampOf(versions))], DURABLY);
}

/** Logs the progress until the indexes have been built again, or until the signal fires. */
export async function followReindexing(
  { world, shared, own }: Pick<Node, 'world' | 'shared' | 'own'>,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  const progress = (): ReindexingProgress | undefined => reindexingProgress([shared, own]);
  if (progress() === undefined) return;
  const ended = new AbortController();
  void Promise.all([shared, own].map((each) => each.indexed(each.unindexed))).then(() => ended.abort());
  const over = AbortSignal.any([signal, ended.signal]);
  while (!over.aborted) {
    const { done, total } = progress() ?? { done: 0, total: 0 };
    if (total > 0) log.info({}, `building the index again from the stored pages: ${figure(done)} of ${figure(total)}`);
    await sleep(world.clock, REPORT_EVERY_MS, over);
  }
  if (!signal.aborted) log.info({}, 'the index has been built again');
}

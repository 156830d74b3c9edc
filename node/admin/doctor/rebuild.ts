import { forgetLost } from '../../../crawl/mod.js';
import { homeOf, openPageIndex, openTermIndex, pageId, PARTITIONS, PartitionSet } from '../../../index/mod.js';
import { Part, RecordSigner } from '../../../protocol/mod.js';
import { pinnedManifest, WHOLE_KEY } from '../../membership/join.js';
import { readId } from '../../pages/entry.js';
import { ENTRY_TABLE, PageStore } from '../../pages/page-store.js';
import { markForReindexing, VISIBILITIES, type Visibility } from '../../pages/repository.js';
import { checkStored, partOf } from '../../pages/stored-entry.js';
import { NodeError } from '../../runtime/errors.js';
import { DURABLY, type Store, type World } from '../../runtime/world.js';
import { eraseSections, section, sectionsWhere } from '../../storage/sections.js';
import { damagedPages, isConsistent } from './check-pages.js';
import { causeOf, REBUILD } from './findings.js';

const REQUEST_KEY = Buffer.from('rebuild');
const ENTRIES_AT_ONCE = 256;

/** Makes the next start rebuild. The request stays until that is done, so a crash only restarts the rebuild. */
export async function requestRebuild(store: Store): Promise<void> {
  await (await section(store, 'rebuild')).put(REQUEST_KEY, Buffer.alloc(0), DURABLY);
}

/** Erases all derived data before the node opens. The node's usual catching up then builds it again. */
export async function rebuildIfRequested({ store, signer }: Pick<World, 'store' | 'signer'>): Promise<void> {
  const requests = await section(store, 'rebuild');
  if ((await requests.get(REQUEST_KEY)) === undefined) return;
  const manifest = await pinnedManifest(await section(store, 'membership'));
  for (const visibility of VISIBILITIES) await markForReindexing(store, visibility);
  const derived = sectionsWhere(({ kind }) => kind === 'derived');
  await eraseSections(store, derived);
  for (const visibility of VISIBILITIES) {
    if (manifest !== undefined) await repairPages(store, visibility, new RecordSigner(signer, manifest.id));
  }
  await crawlLostPagesAgain(store);
  await requests.del(REQUEST_KEY, DURABLY);
}

async function crawlLostPagesAgain(store: Store): Promise<void> {
  const shared = await PageStore.open(await section(store, 'sharedPages'));
  const own = await PageStore.open(await section(store, 'privatePages'));
  const stored = await (await section(store, 'membership')).get(WHOLE_KEY);
  const whole = stored === undefined ? PartitionSet.NONE : PartitionSet.decode(stored);
  await forgetLost(await section(store, 'frontier'), (url, isPrivate) => {
    const id = pageId(url);
    return (isPrivate || whole.has(homeOf(id))) && (isPrivate ? own : shared).version(id, Part.record) === undefined;
  });
}

/** After a node has failed to open, returns an error that names the damaged index, if there is one. */
export async function findDamagedIndex(store: Store): Promise<NodeError | undefined> {
  const indexes = VISIBILITIES.map(
    (visibility) => async () => openPageIndex(await section(store, `${visibility}Index`)),
  );
  const hasPostings = (await pinnedManifest(await section(store, 'membership')))?.layout === 'ifg';
  const postings = hasPostings ? [async () => openTermIndex(await section(store, 'termPartitions'))] : [];
  try {
    for (const open of [...indexes, ...postings]) {
      const { checkpoint } = await open();
      if (checkpoint !== undefined) JSON.parse(Buffer.from(checkpoint).toString());
    }
    return undefined;
  } catch (cause) {
    if (cause instanceof NodeError) return cause;
    return new NodeError('damaged-index', `the index cannot be opened (${causeOf(cause)}); ${REBUILD}`, { cause });
  }
}

/** Counts the quarantined records of which the repository has no other version. */
export async function countQuarantined(store: Store, visibility: Visibility, pages: PageStore): Promise<number> {
  let count = 0;
  for await (const key of (await section(store, `${visibility}Quarantine`)).keys()) {
    count += Number(partOf(key) === Part.record && pages.version(readId(key, 1), Part.record) === undefined);
  }
  return count;
}

/** Quarantines each faulty partition and writes its valid entries back. An entry is always in one of the two places. */
async function repairPages(store: Store, visibility: Visibility, recordSigner: RecordSigner): Promise<void> {
  const stored = await section(store, `${visibility}Pages`);
  const quarantine = await section(store, `${visibility}Quarantine`);
  const pages = await PageStore.open(stored);
  for (let partition = 0; partition < PARTITIONS; partition++) {
    if (
      !(await isValid(recordSigner, pages, visibility, partition)) ||
      (await hasUnlistedEntries(stored, pages, partition))
    ) {
      for await (const rows of entriesOf(stored, partition)) {
        const puts = rows.map(([key, value]) => ({ type: 'put' as const, key, value }));
        await quarantine.batch(puts, DURABLY);
      }
      await pages.drop(partition, () => true);
    }
    for await (const rows of entriesOf(quarantine, partition)) {
      const valid = rows.flatMap(([key, bytes]) => {
        const entry = checkStored(recordSigner, partOf(key), bytes, visibility);
        return entry?.id === readId(key, 1) ? { key, entry } : [];
      });
      await pages.write(valid.map(({ entry }) => entry));
      await quarantine.batch(valid.map(({ key }) => ({ type: 'del', key })));
    }
  }
}

async function isValid(
  recordSigner: RecordSigner,
  pages: PageStore,
  visibility: Visibility,
  partition: number,
): Promise<boolean> {
  try {
    return (
      (await isConsistent(pages, partition)) &&
      (await damagedPages(recordSigner, pages, visibility, partition)).size === 0
    );
  } catch {
    return false;
  }
}

async function hasUnlistedEntries(store: Store, pages: PageStore, partition: number): Promise<boolean> {
  const keys = store.keys({ gte: Buffer.of(ENTRY_TABLE, partition), lt: Buffer.of(ENTRY_TABLE, partition, 0xff) });
  return (await keys.all()).length > pages.summary(partition).entries;
}

async function* entriesOf(store: Store, partition: number): AsyncGenerator<[Buffer, Buffer][]> {
  const rows = store.iterator({ gte: Buffer.of(ENTRY_TABLE, partition), lt: Buffer.of(ENTRY_TABLE, partition, 0xff) });
  try {
    for (let some = await rows.nextv(ENTRIES_AT_ONCE); some.length > 0; some = await rows.nextv(ENTRIES_AT_ONCE))
      yield some;
  } finally {
    await rows.close();
  }
}

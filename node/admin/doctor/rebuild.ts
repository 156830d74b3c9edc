import { openPageIndex, openTermIndex, PARTITIONS } from '../../../index/mod.js';
import { Part, RecordSigner } from '../../../protocol/mod.js';
import { pinnedManifest } from '../../membership/join.js';
import { readId } from '../../pages/entry.js';
import { ENTRY_TABLE, PageStore } from '../../pages/page-store.js';
import { markForReindexing, VISIBILITIES, type Visibility } from '../../pages/repository.js';
import { checkStored, partOf } from '../../pages/stored-entry.js';
import { NodeError } from '../../runtime/errors.js';
import { DURABLY, type Store, type World } from '../../runtime/world.js';
import { eraseSections, section, sectionsWhere } from '../../storage/sections.js';
import { addsUp, damagedPages } from './check-pages.js';
import { causeOf, REBUILD } from './findings.js';

const REQUEST_KEY = Buffer.from('rebuild');
const ENTRIES_AT_ONCE = 256;

/** Has the next start rebuild. The request stays until that is done, so a crash on the way only starts it over. */
export async function askForRebuild(store: Store): Promise<void> {
  await (await section(store, 'rebuild')).put(REQUEST_KEY, Buffer.alloc(0), DURABLY);
}

/**
 * Runs before the node opens. It erases all that is derived from the pages, without reading it, and the node's usual
 * catching up makes it again.
 */
export async function rebuildIfAsked({ store, signer }: Pick<World, 'store' | 'signer'>): Promise<void> {
  const requests = await section(store, 'rebuild');
  if ((await requests.get(REQUEST_KEY)) === undefined) return;
  const manifest = await pinnedManifest(await section(store, 'membership'));
  for (const scope of VISIBILITIES) await markForReindexing(store, scope);
  await eraseSections(
    store,
    sectionsWhere(({ kind }) => kind === 'derived'),
  );
  for (const scope of VISIBILITIES) {
    if (manifest !== undefined) await repairPages(store, scope, new RecordSigner(signer, manifest.id));
  }
  await requests.del(REQUEST_KEY, DURABLY);
}

/** For a node that failed to open: the error that says so, if an index is to blame. */
export async function blameIndex(store: Store): Promise<NodeError | undefined> {
  const indexes = VISIBILITIES.map((scope) => async () => openPageIndex(await section(store, `${scope}Index`)));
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

/** The records that were set aside, and that the shelf has no other version of. */
export async function countAside(store: Store, scope: Visibility, pages: PageStore): Promise<number> {
  let count = 0;
  for await (const key of (await section(store, `${scope}Quarantine`)).keys()) {
    count += Number(partOf(key) === Part.record && pages.bytes(readId(key, 1), Part.record) === undefined);
  }
  return count;
}

/** A faulty partition is moved aside, and its sound entries are written back. No entry is ever in neither place. */
async function repairPages(store: Store, scope: Visibility, recordSigner: RecordSigner): Promise<void> {
  const stored = await section(store, `${scope}Pages`);
  const aside = await section(store, `${scope}Quarantine`);
  const pages = await PageStore.open(stored);
  for (let partition = 0; partition < PARTITIONS; partition++) {
    if (!(await isSound(recordSigner, pages, partition))) {
      for await (const rows of entriesOf(stored, partition)) {
        await aside.batch(
          rows.map(([key, value]) => ({ type: 'put', key, value })),
          DURABLY,
        );
      }
      await pages.drop(partition, () => true);
    }
    for await (const rows of entriesOf(aside, partition)) {
      const sound = rows.flatMap(([key, bytes]) => {
        const entry = checkStored(recordSigner, partOf(key), bytes);
        return entry?.id === readId(key, 1) ? { key, entry } : [];
      });
      await pages.write(sound.map(({ entry }) => entry));
      await aside.batch(sound.map(({ key }) => ({ type: 'del', key })));
    }
  }
}

async function isSound(recordSigner: RecordSigner, pages: PageStore, partition: number): Promise<boolean> {
  try {
    return (await addsUp(pages, partition)) && (await damagedPages(recordSigner, pages, partition)).size === 0;
  } catch {
    return false;
  }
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

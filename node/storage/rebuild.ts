import { openPageIndex, openTermIndex, PARTITIONS } from '../../index/mod.js';
import { Manifest, Notary, Part } from '../../protocol/mod.js';
import { NodeError } from '../errors.js';
import { readId } from '../pages/entry.js';
import { PageStore } from '../pages/page-store.js';
import { DURABLY, section, type Store, type World } from '../world.js';
import { addsUp, damagedPages } from './check-pages.js';
import { causeOf, REBUILD } from './findings.js';
import { ASIDE, ENTRY_TABLE, INDEX, LINKS, META, PAGES, type Scope, SCOPES, shelfSection, TERMS } from './sections.js';
import { checkStored, partOf } from './stored-entry.js';

const REQUESTS = 'r';
const REQUEST_KEY = Buffer.from('rebuild');
const MANIFEST_KEY = Buffer.from('manifest');
const ENTRIES_AT_ONCE = 256;

/** Has the next start rebuild. The request stays until that is done, so a crash on the way only starts it over. */
export async function askForRebuild(store: Store): Promise<void> {
  await (await section(store, REQUESTS)).put(REQUEST_KEY, Buffer.alloc(0), DURABLY);
}

/**
 * Runs before the node opens. It erases all that is derived from the pages, without reading it, and the node's usual
 * catching up makes it again.
 */
export async function rebuildIfAsked({ store, signer }: Pick<World, 'store' | 'signer'>): Promise<void> {
  const requests = await section(store, REQUESTS);
  if ((await requests.get(REQUEST_KEY)) === undefined) return;
  const manifest = await readManifest(store);
  for (const name of [TERMS, LINKS]) await (await section(store, name)).clear();
  for (const scope of SCOPES) {
    await (await shelfSection(store, scope, INDEX)).clear();
    if (manifest !== undefined) await mendShelf(store, scope, new Notary(signer, manifest.id));
  }
  await requests.del(REQUEST_KEY, DURABLY);
}

/** For a node that failed to open: the error that says so, if an index is to blame. */
export async function blameIndex(store: Store): Promise<NodeError | undefined> {
  const indexes = SCOPES.map((scope) => async () => openPageIndex(await shelfSection(store, scope, INDEX)));
  const hasPostings = (await readManifest(store))?.layout === 'ifg';
  const postings = hasPostings ? [async () => openTermIndex(await section(store, TERMS))] : [];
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
export async function countAside(store: Store, scope: Scope, pages: PageStore): Promise<number> {
  let count = 0;
  for await (const key of (await shelfSection(store, scope, ASIDE)).keys()) {
    count += Number(partOf(key) === Part.record && pages.bytes(readId(key, 1), Part.record) === undefined);
  }
  return count;
}

async function readManifest(store: Store): Promise<Manifest | undefined> {
  const stored = await (await section(store, META)).get(MANIFEST_KEY);
  return stored && Manifest.decode(stored);
}

/** A faulty partition is moved aside, and its sound entries are written back. No entry is ever in neither place. */
async function mendShelf(store: Store, scope: Scope, notary: Notary): Promise<void> {
  const stored = await shelfSection(store, scope, PAGES);
  const aside = await shelfSection(store, scope, ASIDE);
  const pages = await PageStore.open(stored);
  for (let partition = 0; partition < PARTITIONS; partition++) {
    if (!(await isSound(notary, pages, partition))) {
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
        const entry = checkStored(notary, partOf(key), bytes);
        return entry?.id === readId(key, 1) ? { key, entry } : [];
      });
      await pages.write(sound.map(({ entry }) => entry));
      await aside.batch(sound.map(({ key }) => ({ type: 'del', key })));
    }
  }
}

async function isSound(notary: Notary, pages: PageStore, partition: number): Promise<boolean> {
  try {
    return (await addsUp(pages, partition)) && (await damagedPages(notary, pages, partition)).size === 0;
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

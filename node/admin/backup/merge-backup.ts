import { hostOf } from '../../../crawl/mod.js';
import { homeOf, type PageId } from '../../../index/mod.js';
import {
  GET_HEADERS,
  isIntact,
  openRecord,
  type OpenRecord,
  Part,
  type PeerId,
  PUSH_ENTRIES,
  RecordKind,
  unanswered,
} from '../../../protocol/mod.js';
import type { Node } from '../../assembly/node.js';
import { HiddenPages } from '../../blocklist/hidden-pages.js';
import type { SavedFolder } from '../../folders/folder-list.js';
import { checkHeader, checkRecord, type Entry, isNewer, recordEntry } from '../../pages/entry.js';
import { ENTRY_TABLE } from '../../pages/page-store.js';
import { VISIBILITIES, type Visibility } from '../../pages/repository.js';
import { partOf } from '../../pages/stored-entry.js';
import { type Write, writeOf } from '../../replication/publisher.js';
import { NodeError } from '../../runtime/errors.js';
import { isFileUrl } from '../../runtime/file-url.js';
import { prefixOf } from '../../storage/sections.js';
import type { Row } from './backup-format.js';

const FOLDERS = prefixOf('folders');
const BATCH_RECORDS = 256;
const BATCH_BYTES = 768 * 1024;

/** Describes a part of the store whose rows are records. */
interface Source {
  prefix: Buffer;
  visibility: Visibility;
  kind: 'stored' | 'waiting' | 'hidden';
}

const SOURCES: Source[] = [
  ...(['outbox', 'pendingPages'] as const).map((name): Source => ({
    prefix: prefixOf(name),
    visibility: 'shared',
    kind: 'waiting',
  })),
  ...VISIBILITIES.flatMap((visibility): Source[] => [
    { prefix: prefixOf(`${visibility}Hidden`), visibility, kind: 'hidden' },
    { prefix: Buffer.concat([prefixOf(`${visibility}Pages`), Buffer.of(ENTRY_TABLE)]), visibility, kind: 'stored' },
  ]),
];

/** Counts the backup's pages by what became of them. */
export interface Merged {
  /** `restored` counts the pages that were brought back, and `private` those of them that are private. */
  restored: number;
  private: number;
  /** These pages were present in the same or a later version, or have been removed or blocked since. */
  kept: number;
  /** These pages were damaged before the backup was made, or no replica accepted them. */
  failed: number;
}

type MergeTarget = Pick<Node, 'world' | 'settings' | 'swarm' | 'own' | 'publisher' | 'blocklist' | 'folders'>;

type HeldEntry = Entry & { removed: boolean };

interface SavedRecord {
  record: OpenRecord;
  bytes: Buffer;
}

/** Brings a backup's pages back to a running node. Whatever is there stays, unless the backup has a later version. */
export async function mergeBackup(node: MergeTarget, rows: AsyncIterable<Row>): Promise<Merged> {
  const merge = new BackupMerge(node);
  let batch: SavedRecord[] = [];
  let bytes = 0;
  let source = SOURCES[0];
  for await (const [key, value] of rows) {
    if (key.subarray(0, FOLDERS.length).equals(FOLDERS)) {
      merge.folders.set(key.toString('utf8', FOLDERS.length), JSON.parse(value.toString()) as SavedFolder);
    }
    const from = sourceOf(key);
    if (from === undefined) continue;
    if (from !== source || batch.length === BATCH_RECORDS || bytes + value.length > BATCH_BYTES) {
      await merge.mergeBatch(batch, source);
      [batch, bytes, source] = [[], 0, from];
    }
    const record = readable(value);
    if (record === undefined) merge.counts.failed++;
    else batch.push({ record, bytes: value });
    bytes += value.length;
  }
  await merge.mergeBatch(batch, source);
  await node.publisher.sync();
  node.folders.scan();
  return merge.counts;
}

class BackupMerge {
  readonly counts: Merged = { restored: 0, private: 0, kept: 0, failed: 0 };
  /** These folders were followed when the backup was made. Their rows come before those of the page stores. */
  readonly folders = new Map<string, SavedFolder>();
  /** These pages were hidden when the backup was made. Their rows come before those of the page stores. */
  private readonly hiddenIds = { shared: new Set<PageId>(), private: new Set<PageId>() };

  constructor(private readonly node: MergeTarget) {}

  async mergeBatch(all: SavedRecord[], { visibility, kind }: Source): Promise<void> {
    const { swarm, own, world, settings } = this.node;
    if (all.length === 0) return;
    if ((await world.disk()).used >= settings.maxDiskBytes) {
      throw new NodeError('disk-full', 'the store has reached its limit; raise --max-disk, and restore again');
    }
    const held = visibility === 'private' ? this.heldPrivately(all) : await this.heldInSwarm(all);
    if (kind === 'hidden') return this.mergeHidden(all, visibility, held);
    const signed: Entry[] = [];
    const foreign: OpenRecord[] = [];
    const files: string[] = [];
    for (const { record, bytes } of all) {
      // The deletion that hid a page must not delete it again.
      if (isRemoval(record) && this.hiddenIds[visibility].has(record.id)) continue;
      const isFile = isFileUrl(record.header.url);
      // Only the disk can say that a file has gone.
      if (isFile && isRemoval(record)) continue;
      const entry = recordEntry(record, bytes);
      // Versions can be compared only within one swarm, and those of private pages only on one node.
      const comparable =
        checkRecord(swarm.recordSigner, bytes, visibility) !== undefined &&
        (visibility === 'shared' || record.signer === swarm.self);
      const current = held.get(record.id);
      const wanted = comparable ? isNewer(entry, current) : current === undefined;
      if (isFile && wanted) files.push(record.header.url);
      if (!held.has(record.id)) this.counts.failed += Number(entry.live);
      else if (!wanted || this.node.blocklist.hides(record.header.url)) this.counts.kept += Number(entry.live);
      else if (comparable) signed.push(entry);
      else if (!isRemoval(record)) foreign.push(record);
    }
    if (files.length > 0) await this.node.folders.adopt(files, this.folders);
    if (visibility === 'shared') await this.replicate(signed);
    else {
      await own.pages.write(signed);
      this.count(signed.filter(({ live }) => live).length, visibility);
    }
    const target = this.visibilityOfUnsigned(visibility);
    const isNew = ({ id }: OpenRecord): boolean => target === 'shared' || !own.pages.version(id, Part.record);
    this.counts.kept += pagesAmong(foreign.filter((record) => !isNew(record)));
    await this.publish(foreign.filter(isNew), target);
    // A scan may have dropped a row before its page was stored.
    if (files.length > 0) await this.node.folders.adopt(files, this.folders);
  }

  /** A block deletes the pages that it hides, so a deletion does not keep a hidden page from coming back. */
  private async mergeHidden(
    all: SavedRecord[],
    from: Visibility,
    held: Map<PageId, HeldEntry | undefined>,
  ): Promise<void> {
    const { world, blocklist } = this.node;
    const target = this.visibilityOfUnsigned(from);
    const heldInTarget = target === from ? held : this.heldPrivately(all);
    const [before, after] = await Promise.all([from, target].map((each) => HiddenPages.open(world.store, each)));
    const blocked: OpenRecord[] = [];
    const free: OpenRecord[] = [];
    for (const { record } of all) {
      const { id, header } = record;
      this.hiddenIds[from].add(id);
      const isThere = [held, heldInTarget].some((versions) => versions.get(id)?.removed === false);
      if (!held.has(id)) this.counts.failed += pagesAmong([record]);
      else if (isThere || before.has(record) || after.has(record) || blocklist.isRemoved(header.url)) {
        this.counts.kept += pagesAmong([record]);
      } else (blocklist.isBlocked(hostOf(header.url)) ? blocked : free).push(record);
    }
    await after.add(blocked.map((body) => ({ id: body.id, header: { ...body.header, imported: true }, body })));
    this.count(pagesAmong(blocked), target);
    await this.publish(free, target);
  }

  /** A page that may be from another swarm becomes private unless this node is alone, so that no other member sees it. */
  private visibilityOfUnsigned(visibility: Visibility): Visibility {
    return this.node.swarm.roster.all().length === 1 ? visibility : 'private';
  }

  private count(pages: number, visibility: Visibility): void {
    this.counts.restored += pages;
    if (visibility === 'private') this.counts.private += pages;
  }

  private heldPrivately(all: SavedRecord[]): Map<PageId, HeldEntry | undefined> {
    const { pages } = this.node.own;
    const heldOf = (id: PageId): HeldEntry | undefined => {
      const version = pages.version(id, Part.record) as Entry | undefined;
      const bytes = version?.live === false ? pages.bytes(id, Part.record) : undefined;
      return version && { ...version, removed: bytes !== undefined && isRemoval(openRecord(bytes)) };
    };
    return new Map(all.map(({ record: { id } }) => [id, heldOf(id)]));
  }

  /** Returns the newest version of each page that the replicas hold. A page is absent if no replica answered. */
  private async heldInSwarm(all: SavedRecord[]): Promise<Map<PageId, HeldEntry | undefined>> {
    const { rpc, recordSigner } = this.node.swarm;
    const held = new Map<PageId, HeldEntry | undefined>();
    const asked = [...this.byReplica(all.map(({ record }) => record))].map(async ([peer, records]) => {
      const answer = await rpc.call(peer, GET_HEADERS, { ids: records.map(({ id }) => id) }).catch(unanswered);
      if (answer?.headers.length !== records.length) return;
      records.forEach(({ id }, i) => {
        const header = answer.headers[i].length > 0 ? checkHeader(recordSigner, answer.headers[i]) : undefined;
        const version =
          header?.id === id ? { ...recordEntry(header, new Uint8Array()), removed: isRemoval(header) } : undefined;
        held.set(id, version !== undefined && isNewer(version, held.get(id)) ? version : held.get(id));
      });
    });
    await Promise.all(asked);
    return held;
  }

  /** Sends records to their replicas with their original signatures. */
  private async replicate(entries: Entry[]): Promise<void> {
    const taken = new Set<Entry>();
    const sent = [...this.byReplica(entries)].map(async ([peer, share]) => {
      const records = share.map(({ bytes }) => bytes as Uint8Array<ArrayBuffer>);
      const answer = await this.node.swarm.rpc
        .call(peer, PUSH_ENTRIES, { records, profiles: [], ranks: [] })
        .catch(unanswered);
      if (answer !== undefined) for (const entry of share) taken.add(entry);
    });
    await Promise.all(sent);
    for (const entry of entries) if (entry.live) this.counts[taken.has(entry) ? 'restored' : 'failed']++;
  }

  /** Signs pages and aliases anew, as this node's imports. Only the pages are counted. */
  private async publish(records: OpenRecord[], visibility: Visibility): Promise<void> {
    const { publisher } = this.node;
    const writes: Write[] = [];
    for (const record of records) {
      const [write] = writeOf(record);
      if (write === undefined) this.counts.failed += pagesAmong([record]);
      else writes.push({ ...write, imported: true });
    }
    const refusals = await Promise.all(await publisher.publish(writes, visibility));
    const ofPages = refusals.filter((_, i) => writes[i].kind === 'page');
    this.counts.failed += ofPages.filter(Boolean).length;
    this.count(ofPages.filter((refusal) => !refusal).length, visibility);
  }

  private byReplica<Item extends { id: PageId }>(items: Item[]): Map<PeerId, Item[]> {
    const { roster, rpc } = this.node.swarm;
    const shares = new Map<PeerId, Item[]>();
    for (const item of items) {
      for (const peer of roster.writers(homeOf(item.id))) {
        if (!rpc.health.isFailing(peer)) shares.set(peer, [...(shares.get(peer) ?? []), item]);
      }
    }
    return shares;
  }
}

/** Returns undefined for a row that holds no record. */
function sourceOf(key: Buffer): Source | undefined {
  const source = SOURCES.find(({ prefix }) => key.subarray(0, prefix.length).equals(prefix));
  return source?.kind === 'stored' && partOf(key) !== Part.record ? undefined : source;
}

function isRemoval({ header }: OpenRecord): boolean {
  return header.kind === RecordKind.removed;
}

function pagesAmong(records: OpenRecord[]): number {
  return records.filter(({ header }) => header.kind === RecordKind.page).length;
}

function readable(bytes: Buffer): OpenRecord | undefined {
  try {
    const record = openRecord(bytes);
    return record.header.kind !== RecordKind.page || isIntact(record) ? record : undefined;
  } catch {
    return undefined;
  }
}

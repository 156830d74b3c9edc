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
import { checkHeader, checkRecord, type Entry, isNewer, recordEntry } from '../../pages/entry.js';
import { ENTRY_TABLE } from '../../pages/page-store.js';
import { VISIBILITIES, type Visibility } from '../../pages/repository.js';
import { partOf } from '../../pages/stored-entry.js';
import { type Write, writeOf } from '../../replication/publisher.js';
import { NodeError } from '../../runtime/errors.js';
import { prefixOf } from '../../storage/sections.js';
import type { Row } from './backup-format.js';

const BATCH_RECORDS = 256;
const BATCH_BYTES = 768 * 1024;
const OUTBOX_PREFIX = prefixOf('outbox');
const ENTRIES = VISIBILITIES.map((visibility) => ({
  visibility,
  prefix: Buffer.concat([prefixOf(`${visibility}Pages`), Buffer.of(ENTRY_TABLE)]),
}));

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

type MergeTarget = Pick<Node, 'world' | 'settings' | 'swarm' | 'own' | 'publisher' | 'blocklist'>;

interface SavedRecord {
  record: OpenRecord;
  bytes: Buffer;
}

/** Brings a backup's pages back to a running node. Whatever is there stays, unless the backup has a later version. */
export async function mergeBackup(node: MergeTarget, rows: AsyncIterable<Row>): Promise<Merged> {
  const merge = new BackupMerge(node);
  let batch: SavedRecord[] = [];
  let bytes = 0;
  let visibility: Visibility = 'private';
  for await (const [key, value] of rows) {
    const from = visibilityOf(key);
    if (from === undefined) continue;
    if (from !== visibility || batch.length === BATCH_RECORDS || bytes + value.length > BATCH_BYTES) {
      await merge.mergeBatch(batch, visibility);
      [batch, bytes, visibility] = [[], 0, from];
    }
    const record = readable(value);
    if (record === undefined) merge.counts.failed++;
    else batch.push({ record, bytes: value });
    bytes += value.length;
  }
  await merge.mergeBatch(batch, visibility);
  await node.publisher.sync();
  return merge.counts;
}

class BackupMerge {
  readonly counts: Merged = { restored: 0, private: 0, kept: 0, failed: 0 };

  constructor(private readonly node: MergeTarget) {}

  async mergeBatch(all: SavedRecord[], visibility: Visibility): Promise<void> {
    const { swarm, own, world, settings } = this.node;
    if (all.length === 0) return;
    if ((await world.disk()).used >= settings.maxDiskBytes) {
      throw new NodeError('disk-full', 'the store has reached its limit; raise --max-disk, and restore again');
    }
    const held = visibility === 'private' ? this.heldPrivately(all) : await this.heldInSwarm(all);
    const signed: Entry[] = [];
    const foreign: OpenRecord[] = [];
    for (const { record, bytes } of all) {
      const entry = recordEntry(record, bytes);
      // Versions can be compared only within one swarm, and those of private pages only on one node.
      const comparable =
        checkRecord(swarm.recordSigner, bytes) !== undefined &&
        (visibility === 'shared' || record.signer === swarm.self);
      const current = held.get(record.id);
      const wanted = comparable ? isNewer(entry, current) : current === undefined;
      if (!held.has(record.id)) this.counts.failed += Number(entry.live);
      else if (!wanted || this.node.blocklist.hides(record.header.url)) this.counts.kept += Number(entry.live);
      else if (comparable) signed.push(entry);
      else if (record.header.kind !== RecordKind.removed) foreign.push(record);
    }
    if (visibility === 'shared') await this.replicate(signed);
    else {
      await own.pages.write(signed);
      this.count(signed.filter(({ live }) => live).length, visibility);
    }
    // Pages from another swarm become private unless this node is alone, so that other members do not see them.
    await this.publish(foreign, swarm.roster.all().length === 1 ? visibility : 'private');
  }

  private count(pages: number, visibility: Visibility): void {
    this.counts.restored += pages;
    if (visibility === 'private') this.counts.private += pages;
  }

  private heldPrivately(all: SavedRecord[]): Map<PageId, Entry | undefined> {
    const { pages } = this.node.own;
    return new Map(all.map(({ record: { id } }) => [id, pages.version(id, Part.record) as Entry | undefined]));
  }

  /** Returns the newest version of each page that the replicas hold. A page is absent if no replica answered. */
  private async heldInSwarm(all: SavedRecord[]): Promise<Map<PageId, Entry | undefined>> {
    const { rpc, recordSigner } = this.node.swarm;
    const held = new Map<PageId, Entry | undefined>();
    const asked = [...this.byReplica(all.map(({ record }) => record))].map(async ([peer, records]) => {
      const answer = await rpc.call(peer, GET_HEADERS, { ids: records.map(({ id }) => id) }).catch(unanswered);
      if (answer?.headers.length !== records.length) return;
      records.forEach(({ id }, i) => {
        const header = answer.headers[i].length > 0 ? checkHeader(recordSigner, answer.headers[i]) : undefined;
        const version = header?.id === id ? recordEntry(header, new Uint8Array()) : undefined;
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
    const { own, publisher } = this.node;
    const writes: Write[] = [];
    for (const record of records) {
      const [write] = writeOf(record);
      const counted = Number(record.header.kind === RecordKind.page);
      const isHeld = visibility === 'private' && own.pages.version(record.id, Part.record) !== undefined;
      if (isHeld || write === undefined) this.counts[isHeld ? 'kept' : 'failed'] += counted;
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

/** Returns undefined for a row that holds no record. The outbox holds shared pages that no replica has yet. */
function visibilityOf(key: Buffer): Visibility | undefined {
  const startsWith = (prefix: Buffer): boolean => key.subarray(0, prefix.length).equals(prefix);
  if (startsWith(OUTBOX_PREFIX)) return 'shared';
  const hidden = VISIBILITIES.find((visibility) => startsWith(prefixOf(`${visibility}Hidden`)));
  if (hidden !== undefined) return hidden;
  return partOf(key) === Part.record ? ENTRIES.find(({ prefix }) => startsWith(prefix))?.visibility : undefined;
}

function readable(bytes: Buffer): OpenRecord | undefined {
  try {
    const record = openRecord(bytes);
    return record.header.kind !== RecordKind.page || isIntact(record) ? record : undefined;
  } catch {
    return undefined;
  }
}

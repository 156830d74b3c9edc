import { mkdir, rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { homeOf, PartitionSet } from '../../index/mod.js';
import {
  AbsenceRecord,
  createSigner,
  generateKey,
  MemberRecord,
  openRecord,
  Part,
  RecordKind,
  RosterRecords,
  systemClock,
  tryDecode,
} from '../../protocol/mod.js';
import { Blocklist } from '../blocklist/blocklist.js';
import { WHOLE_KEY } from '../membership/join.js';
import { revokeOpenTickets } from '../membership/tickets.js';
import { Counters } from '../pages/counters.js';
import { PageStore, type PartitionSummary, readSummary } from '../pages/page-store.js';
import type { Visibility } from '../pages/repository.js';
import { NodeError } from '../runtime/errors.js';
import type { Store } from '../runtime/world.js';
import { readCheckpoint } from '../storage/checkpoint.js';
import { lockFolder } from '../storage/folder-lock.js';
import { syncFolder } from '../storage/folder.js';
import { decodeRows, type Identity, LISTS_KEY, readIdentity } from '../storage/identity.js';
import { hasHadStore, type Inspection, inspectStore, storeFiles } from '../storage/inspect-store.js';
import { diskGauge, openLevel } from '../storage/level-store.js';
import { COUNTED_KINDS, NO_ROWS, RowCounter } from '../storage/row-counts.js';
import {
  installRepaired,
  REPAIRED_FOLDER,
  REPAIRING_FOLDER,
  salvageRows,
  unusedKeepingFolder,
} from '../storage/salvage.js';
import { prefixOf, section, type SectionName } from '../storage/sections.js';
import { rebuildIfRequested, requestRebuild } from './doctor/rebuild.js';
import { type RepairReport, saveReport } from './doctor/repair-report.js';
import { migrateStore } from './upgrade/migrate.js';

const keyIn = (name: SectionName, key: string | Buffer): Buffer => Buffer.concat([prefixOf(name), Buffer.from(key)]);
const NODE_KEY = keyIn('daemon', 'key');
const LOSSES = keyIn('daemon', 'losses');
const ROSTER = keyIn('membership', 'roster');
const WHOLE = keyIn('membership', WHOLE_KEY);
const LISTS = keyIn('blocklist', LISTS_KEY);
const RESERVE_BYTES = 64 * 1024 * 1024;
/** After a crash, a partition's log may have been this far ahead of the identity file. */
const UNRECORDED_POSITIONS = 256;

type RowReader = (key: Buffer) => Buffer | undefined;

/** Says whether, as far as the identity file knows, other members hold every partition that this node does. */
export async function isReplicated(folder: string): Promise<boolean> {
  const rows = (await readIdentity(folder))?.rows ?? {};
  const text = (key: Buffer): string | undefined => rows[key.toString('base64')];
  return copiesOf((key) => (text(key) === undefined ? undefined : Buffer.from(text(key)!, 'base64'))).replicated;
}

/**
 * Builds a new store from all that can be read of a damaged one, which is moved aside unchanged. It returns undefined if
 * the store is not damaged. After a crash, the folder has either the damaged store or the whole new one.
 */
export async function repairStore(folder: string): Promise<RepairReport | undefined> {
  const unlock = await lockFolder(folder);
  const repairing = join(folder, REPAIRING_FOLDER);
  try {
    await installRepaired(folder);
    const checkpoint = await readCheckpoint(folder);
    if (!(await hasHadStore(folder, checkpoint))) return undefined;
    const found = await inspectStore(folder, checkpoint && { ...checkpoint, checked: {} });
    if (found.damage.length === 0) return undefined;
    await rm(repairing, { recursive: true, force: true });
    await requireRoom(folder);
    await mkdir(repairing, { mode: 0o700 });
    const store = await openLevel(repairing, true);
    const report = await fill(store, folder, found, checkpoint?.closed !== undefined).finally(() => store.close());
    await rename(repairing, join(folder, REPAIRED_FOLDER));
    await syncFolder(folder);
    await installRepaired(folder);
    return report;
  } finally {
    await rm(repairing, { recursive: true, force: true }).finally(unlock);
  }
}

async function requireRoom(folder: string): Promise<void> {
  if ((await storeFiles(folder)).length === 0) return;
  const { used, free } = await diskGauge(folder)();
  const lacking = Math.ceil((used + RESERVE_BYTES - free) / 2 ** 20);
  if (lacking <= 0) return;
  throw new NodeError('disk-full', `the disk lacks room to repair the store; free ${lacking} MiB, and try again`);
}

async function fill(store: Store, folder: string, found: Inspection, wasClosed: boolean): Promise<RepairReport> {
  const { damage, complete } = found;
  const identity = await readIdentity(folder);
  await salvageRows(folder, found.files, store);
  const before = await countPages(store);
  // After a clean stop the identity file is as new as the store was. Otherwise it only fills the gaps.
  for (const [key, value] of complete ? [] : decodeRows(identity?.rows)) {
    if (wasClosed || store.getSync(key) === undefined) await store.put(key, value);
    // Either copy may be the later one, and no block may end unasked.
    else if (key.equals(LISTS)) await (await Blocklist.open(store)).include(value);
  }
  const key = store.getSync(NODE_KEY);
  const { whole, elsewhere, replicated } = copiesOf((name) => store.getSync(name));
  if (!complete) {
    await migrateStore(folder, { store, disk: diskGauge(join(folder, REPAIRING_FOLDER)), log: { info() {} } });
    // A partition that another member holds is not whole here until it has been compared with that copy.
    await store.put(WHOLE, Buffer.from(whole.without(elsewhere).encode()));
    if (elsewhere.size > 0) {
      await skipLostCounters(store);
      const margin = wasClosed ? 0 : UNRECORDED_POSITIONS;
      const heads = [...summariesIn(identity, 'shared')].map(([at, { head }]) => [at, head + margin] as const);
      await (await PageStore.open(await section(store, 'sharedPages'))).skipTo(new Map(heads));
    }
    await requestRebuild(store);
    await rebuildIfRequested({ store, signer: createSigner(key ?? (await generateKey())) });
  }
  const after = await countPages(store);
  after.shared += await countComingBack(store, whole);
  const counts = await new RowCounter(store).read(true);
  const lostRows = { ...NO_ROWS };
  for (const kind of complete ? [] : COUNTED_KINDS) {
    lostRows[kind] = Math.max(0, (identity?.counts?.[kind] ?? 0) - counts[kind]);
  }
  const lostOf = (kind: Visibility): number => {
    const recorded = [...summariesIn(identity, kind).values()].reduce((sum, { pages }) => sum + pages, 0);
    return complete ? 0 : Math.max(0, Math.max(before[kind], recorded) - after[kind]);
  };
  const report: RepairReport = {
    damage,
    keptIn: basename(await unusedKeepingFolder(folder)),
    complete,
    saved: after.shared + after.private + counts.hidden + counts.pending,
    lost: { shared: lostOf('shared'), private: lostOf('private'), ...lostRows },
    replicated,
    keyLost: key === undefined,
    revokedInvitations: complete ? 0 : await revokeOpenTickets(store, systemClock),
  };
  await saveReport(store, report);
  return report;
}

async function countPages(store: Store): Promise<Record<Visibility, number>> {
  const pagesIn = async (name: SectionName): Promise<number> =>
    (await PageStore.open(await section(store, name))).pages;
  return { shared: await pagesIn('sharedPages'), private: await pagesIn('privatePages') };
}

/** Counts the outbox's pages that this node's partitions lack, and will get at the next start. */
async function countComingBack(store: Store, held: PartitionSet): Promise<number> {
  const pages = await PageStore.open(await section(store, 'sharedPages'));
  let coming = 0;
  for await (const value of (await section(store, 'outbox')).values()) {
    const record = tryDecode(() => openRecord(value));
    if (record?.header.kind !== RecordKind.page || !held.has(homeOf(record.id))) continue;
    if (pages.version(record.id, Part.record)?.live !== true) coming++;
  }
  return coming;
}

function summariesIn(identity: Identity | undefined, visibility: Visibility): Map<number, PartitionSummary> {
  const prefix = prefixOf(`${visibility}Pages`);
  const rows = decodeRows(identity?.summaries).filter(([key]) => key.subarray(0, prefix.length).equals(prefix));
  return new Map(rows.map(([key, value]) => [key[key.length - 1], readSummary(value)]));
}

/** The counters that were signed last may be lost, so later versions start well above any that they can have reached. */
async function skipLostCounters(store: Store): Promise<void> {
  const losses = Number(store.getSync(LOSSES)?.toString() ?? 0) + 1;
  await store.put(LOSSES, Buffer.from(String(losses)));
  await new Counters(await section(store, 'counters')).skipAfterLoss(losses);
}

/** Reads which partitions this node held whole, and which ones the other members that were present hold. */
function copiesOf(read: RowReader): { whole: PartitionSet; elsewhere: PartitionSet; replicated: boolean } {
  const [key, roster, held] = [NODE_KEY, ROSTER, WHOLE].map(read);
  const { members, absences } = RosterRecords.decode(roster ?? new Uint8Array());
  const excluded = [key && createSigner(key).id, ...absences.map(({ payload }) => AbsenceRecord.decode(payload).peer)];
  const elsewhere = members
    .filter(({ signer }) => !excluded.includes(signer))
    .reduce(
      (all, { payload }) => all.union(PartitionSet.decode(MemberRecord.decode(payload).pages)),
      PartitionSet.NONE,
    );
  const isAlone = members.length <= 1;
  const whole = held ? PartitionSet.decode(held) : isAlone ? PartitionSet.ALL : PartitionSet.NONE;
  return { whole, elsewhere, replicated: elsewhere.size > 0 && elsewhere.contains(whole) };
}

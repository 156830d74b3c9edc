import { homeOf, type PageId } from '../../index/mod.js';
import {
  GET_HEADERS,
  type OpenRecord,
  openRecord,
  PageRecord,
  type PeerId,
  RecordKind,
  signRecord,
  unanswered,
  WRITE_RECORDS,
} from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { Counters } from '../pages/counters.js';
import { checkHeader, isNewer, recordEntry, stampOf } from '../pages/entry.js';
import type { UnsignedRecord } from '../pages/outbox.js';
import { handOff, type SingleCopy } from './hinted-handoff.js';

const HEADERS_TIMEOUT_MS = 5000;

export interface Delivery {
  /** These writes are finished. Each maps to the reason if the replicas refused it. */
  done: Map<UnsignedRecord, string | undefined>;
  /** One member has stored these writes, and a second should. */
  storedOnce: UnsignedRecord[];
  /** Each pair is a replica that missed one of the stored writes, and that write's partition. */
  missed: [PeerId, number][];
}

/** Says whether a write to this partition must be on two members before it leaves the outbox. */
export function needsSecondCopy({ manifest, roster }: Swarm, partition: number): boolean {
  return manifest.replicas > 1 && roster.writers(partition).length > 1;
}

/** Only a holder knows which counter a write must exceed, so without one the write waits. */
export function hasReachableHolder({ roster, rpc }: Swarm, partition: number): boolean {
  return roster.holders('pages', partition).some((peer) => !rpc.health.isFailing(peer));
}

/**
 * Signs a batch of writes and sends them to every reachable replica. The batch must fit in one message.
 * `lastSigned` has what `counters` holds for each page.
 *
 * A version's counter is one more than the highest that the replicas hold or that this node has signed for the URL. A
 * write is finished when every reachable replica has it on disk, and two members at least, one of which holds the whole
 * partition.
 */
export async function deliver(
  swarm: Swarm,
  counters: Counters,
  writes: readonly UnsignedRecord[],
  lastSigned: ReadonlyMap<PageId, number>,
): Promise<Delivery> {
  const { rpc, roster } = swarm;
  const placement = roster.placement.digest;
  const writers = new Map(writes.map((write) => [write, roster.writers(homeOf(write.id))]));
  const shares = new Map<PeerId, UnsignedRecord[]>();
  const holdersOf = ({ id }: UnsignedRecord): readonly PeerId[] => roster.holders('pages', homeOf(id));
  for (const [write, peers] of writers) {
    if (!hasReachableHolder(swarm, homeOf(write.id))) continue;
    // A peer that is failing would hold up every batch. Membership goes on probing it, and it catches up afterwards.
    for (const peer of peers.filter((writer) => !rpc.health.isFailing(writer))) {
      shares.set(peer, shares.get(peer) ?? []);
      shares.get(peer)?.push(write);
    }
  }

  const held = await readHeld(swarm, shares);
  const records = new Map<UnsignedRecord, Uint8Array<ArrayBuffer> | undefined>();
  for (const [write, byPeer] of held) {
    if (!holdersOf(write).some((peer) => byPeer.has(peer))) continue;
    records.set(write, recordToWrite(swarm, write, [...byPeer.values()], lastSigned.get(write.id) ?? 0));
  }
  for (const write of writes) {
    const record = records.get(write);
    write.onSigned?.(record && stampOf(PageRecord.decode(record)));
    write.onSigned = undefined;
  }
  await counters.set(
    writes.flatMap(({ id, counter = 0 }) => (counter > (lastSigned.get(id) ?? 0) ? [[id, counter]] : [])),
  );

  const accepted = new Map<UnsignedRecord, PeerId[]>(writes.map((write) => [write, []]));
  const refusals = new Map<PageId, string>();
  const unconfirmed = new Set<UnsignedRecord>();
  await Promise.all(
    [...shares].map(async ([peer, share]) => {
      const sent = share.filter((write) => held.get(write)?.has(peer) && records.get(write) !== undefined);
      if (sent.length === 0) return;
      const entries = { records: sent.flatMap((write) => records.get(write) ?? []), profiles: [], ranks: [] };
      const receipt = await rpc.call(peer, WRITE_RECORDS, entries).catch(unanswered);
      if (receipt === undefined) return;
      if (receipt.placement !== placement) {
        await swarm.membership.syncWith(peer);
        // The peer may have handed the partition to a member that this node had not heard of.
        if (roster.placement.digest !== placement) for (const write of sent) unconfirmed.add(write);
      }
      const rejections = new Map(receipt.rejections.map(({ id, reason }) => [id, reason]));
      for (const write of sent) {
        const reason = rejections.get(write.id);
        if (reason === undefined) accepted.get(write)?.push(peer);
        else if (reason !== '' && receipt.placement === placement) refusals.set(write.id, reason);
      }
    }),
  );

  const delivery: Delivery = { done: new Map(), storedOnce: [], missed: [] };
  const singles: SingleCopy[] = [];
  for (const [write, record] of records) {
    const peers = accepted.get(write) ?? [];
    // A replica that is still copying may lose its place, and the holders would then not take the write from it.
    const isHeld = holdersOf(write).some((peer) => peers.includes(peer));
    if (record === undefined) delivery.done.set(write, undefined);
    else if (unconfirmed.has(write)) continue;
    else if (isHeld) {
      if (peers.length === 1 && needsSecondCopy(swarm, homeOf(write.id)))
        singles.push({ write, record, peer: peers[0] });
      else delivery.done.set(write, undefined);
      const missing = writers.get(write)?.filter((peer) => !peers.includes(peer)) ?? [];
      for (const peer of missing) delivery.missed.push([peer, homeOf(write.id)]);
    } else if (refusals.has(write.id)) delivery.done.set(write, refusals.get(write.id));
  }
  const copied = await handOff(swarm, singles);
  for (const { write, record } of singles) {
    write.counter = openRecord(record).header.counter;
    if (copied.has(write)) delivery.done.set(write, undefined);
    else delivery.storedOnce.push(write);
  }
  // A refused write is stored nowhere, so no later one has to exceed its counter.
  await counters.set(
    [...delivery.done].flatMap(([{ id, stored }, refusal]) => (refusal === undefined || stored ? [] : [[id, 0]])),
  );
  return delivery;
}

type HeldRecords = Map<UnsignedRecord, Map<PeerId, OpenRecord | undefined>>;

/** Asks the replicas which record they hold for the URL of each write. */
async function readHeld({ rpc, recordSigner }: Swarm, shares: Map<PeerId, UnsignedRecord[]>): Promise<HeldRecords> {
  const held: HeldRecords = new Map();
  await Promise.all(
    [...shares].map(async ([peer, share]) => {
      const ids = share.map(({ id }) => id);
      const answer = await rpc.call(peer, GET_HEADERS, { ids }, { timeoutMs: HEADERS_TIMEOUT_MS }).catch(unanswered);
      if (answer?.headers.length !== share.length) return;
      share.forEach((write, i) => {
        const bytes = answer.headers[i];
        const record =
          bytes.length === 0 ? undefined : peer === rpc.self ? openRecord(bytes) : checkHeader(recordSigner, bytes);
        held.set(write, (held.get(write) ?? new Map<PeerId, OpenRecord | undefined>()).set(peer, record));
      });
    }),
  );
  return held;
}

/** Returns the signed record to write, or undefined if there is nothing to change. */
function recordToWrite(
  swarm: Pick<Swarm, 'roster' | 'recordSigner'>,
  write: UnsignedRecord,
  held: (OpenRecord | undefined)[],
  lastSigned: number,
): Uint8Array<ArrayBuffer> | undefined {
  const versions = held.flatMap((record) =>
    record?.id === write.id ? { record, ...recordEntry(record, new Uint8Array()) } : [],
  );
  const newest = versions.reduce<(typeof versions)[number] | undefined>((a, b) => (isNewer(b, a) ? b : a), undefined);
  const allAnswered = held.length === swarm.roster.writers(homeOf(write.id)).length;
  const neverStored = newest === undefined && lastSigned === 0 && allAnswered;
  if (neverStored && write.header.kind === RecordKind.removed) return undefined;
  // A write that has been stored keeps its place in the order, or its second copy could undo a later removal.
  const isOvertaken = write.stored && newest !== undefined && newest.counter >= (write.counter ?? 0);
  if (isOvertaken && !hasSameContent(newest.record, write)) return undefined;
  if (newest === undefined || newest.counter < lastSigned || !hasSameContent(newest.record, write)) {
    write.counter = Math.max((newest?.counter ?? 0) + 1, write.counter ?? lastSigned + 1);
    return signRecord(swarm.recordSigner, { ...write.header, counter: write.counter }, write.body);
  }
  const everywhere = versions.length === held.length && versions.every(({ stamp }) => stamp === newest.stamp);
  // An earlier try may have reached only some replicas. The others get the same version, not a further one.
  return everywhere && allAnswered
    ? undefined
    : PageRecord.encode({ ...newest.record.wire, content: write.body.content, links: write.body.links });
}

function hasSameContent({ header }: OpenRecord, write: UnsignedRecord): boolean {
  const fields = ['url', 'kind', 'title', 'target', 'imported'] as const;
  return (
    fields.every((field) => header[field] === write.header[field]) &&
    Buffer.compare(header.hash, write.header.hash) === 0
  );
}

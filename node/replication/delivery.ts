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
import { checkHeader, isNewer, recordEntry } from '../pages/entry.js';
import type { UnsignedRecord } from '../pages/outbox.js';

const HEADERS_TIMEOUT_MS = 5000;

export interface Delivery {
  /** The drafts that are dealt with, each with the reason if the replicas refused it. */
  done: Map<UnsignedRecord, string | undefined>;
  /** The replicas that lack one of those, and its partition. */
  missed: [PeerId, number][];
}

/** Gives a batch of drafts their versions, and writes them to every reachable replica. It must fit in one message. */
export async function deliver(swarm: Swarm, counters: Counters, drafts: readonly UnsignedRecord[]): Promise<Delivery> {
  const { rpc, roster } = swarm;
  const placement = roster.placement.digest;
  const writers = new Map(drafts.map((draft) => [draft, roster.writers(homeOf(draft.id))]));
  const shares = new Map<PeerId, UnsignedRecord[]>();
  const holdersOf = ({ id }: UnsignedRecord): readonly PeerId[] => roster.holders('pages', homeOf(id));
  for (const [draft, peers] of writers) {
    if (holdersOf(draft).every((peer) => rpc.health.isFailing(peer))) continue;
    // A peer that is failing would hold up every batch. Membership goes on probing it, and it catches up afterwards.
    for (const peer of peers.filter((writer) => !rpc.health.isFailing(writer))) {
      shares.set(peer, shares.get(peer) ?? []);
      shares.get(peer)?.push(draft);
    }
  }

  const held = await readHeld(swarm, shares);
  const records = new Map<UnsignedRecord, Uint8Array<ArrayBuffer> | undefined>();
  for (const [draft, byPeer] of held) {
    // Only a holder knows which version a write has to pass. Until one answers, the write waits.
    if (!holdersOf(draft).some((peer) => byPeer.has(peer))) continue;
    records.set(draft, version(swarm, draft, [...byPeer.values()], counters.get(draft.id)));
  }
  await counters.set(drafts.flatMap(({ id, counter }) => (counter === undefined ? [] : [[id, counter]])));

  const accepted = new Map<UnsignedRecord, PeerId[]>(drafts.map((draft) => [draft, []]));
  const refusals = new Map<PageId, string>();
  const doubtful = new Set<UnsignedRecord>();
  await Promise.all(
    [...shares].map(async ([peer, share]) => {
      const sent = share.filter((draft) => held.get(draft)?.has(peer) && records.get(draft) !== undefined);
      if (sent.length === 0) return;
      const entries = { records: sent.flatMap((draft) => records.get(draft) ?? []), profiles: [], standings: [] };
      const receipt = await rpc.call(peer, WRITE_RECORDS, entries).catch(unanswered);
      if (receipt === undefined) return;
      if (receipt.placement !== placement) {
        await swarm.membership.syncWith(peer);
        // The peer may have handed the partition to a member that this node had not heard of.
        if (roster.placement.digest !== placement) for (const draft of sent) doubtful.add(draft);
      }
      const rejections = new Map(receipt.rejections.map(({ id, reason }) => [id, reason]));
      for (const draft of sent) {
        const reason = rejections.get(draft.id);
        if (reason === undefined) accepted.get(draft)?.push(peer);
        else if (reason !== '' && receipt.placement === placement) refusals.set(draft.id, reason);
      }
    }),
  );

  const delivery: Delivery = { done: new Map(), missed: [] };
  for (const [draft, record] of records) {
    const peers = accepted.get(draft) ?? [];
    if (record === undefined) delivery.done.set(draft, undefined);
    else if (doubtful.has(draft)) continue;
    else if (peers.length > 0) {
      delivery.done.set(draft, undefined);
      const missing = writers.get(draft)?.filter((peer) => !peers.includes(peer)) ?? [];
      for (const peer of missing) delivery.missed.push([peer, homeOf(draft.id)]);
    } else if (refusals.has(draft.id)) delivery.done.set(draft, refusals.get(draft.id));
  }
  // A refused write is nowhere, so no later one has to pass it.
  await counters.set([...delivery.done].flatMap(([{ id }, refusal]) => (refusal === undefined ? [] : [[id, 0]])));
  return delivery;
}

type Held = Map<UnsignedRecord, Map<PeerId, OpenRecord | undefined>>;

/** What each replica that answers holds for each draft's URL. */
async function readHeld({ rpc, recordSigner }: Swarm, shares: Map<PeerId, UnsignedRecord[]>): Promise<Held> {
  const held: Held = new Map();
  await Promise.all(
    [...shares].map(async ([peer, share]) => {
      const ids = share.map(({ id }) => id);
      const answer = await rpc.call(peer, GET_HEADERS, { ids }, { timeoutMs: HEADERS_TIMEOUT_MS }).catch(unanswered);
      if (answer?.headers.length !== share.length) return;
      share.forEach((draft, i) => {
        const bytes = answer.headers[i];
        const record =
          bytes.length === 0 ? undefined : peer === rpc.self ? openRecord(bytes) : checkHeader(recordSigner, bytes);
        held.set(draft, (held.get(draft) ?? new Map<PeerId, OpenRecord | undefined>()).set(peer, record));
      });
    }),
  );
  return held;
}

/** The record to write, or undefined if there is nothing to change. */
function version(
  swarm: Swarm,
  draft: UnsignedRecord,
  held: (OpenRecord | undefined)[],
  lastSigned: number,
): Uint8Array<ArrayBuffer> | undefined {
  const versions = held.flatMap((record) =>
    record?.id === draft.id ? { record, ...recordEntry(record, new Uint8Array()) } : [],
  );
  const newest = versions.reduce<(typeof versions)[number] | undefined>((a, b) => (isNewer(b, a) ? b : a), undefined);
  if (
    newest === undefined &&
    lastSigned === 0 &&
    draft.header.kind === RecordKind.removed &&
    held.length > 0 &&
    isEveryone(swarm, draft, held)
  ) {
    return undefined;
  }
  if (newest === undefined || newest.counter < lastSigned || !saysTheSame(newest.record, draft)) {
    draft.counter = Math.max((newest?.counter ?? 0) + 1, draft.counter ?? lastSigned + 1);
    return signRecord(swarm.recordSigner, { ...draft.header, counter: draft.counter }, draft.body);
  }
  const everywhere = versions.length === held.length && versions.every(({ stamp }) => stamp === newest.stamp);
  // An earlier try may have reached only some replicas. The others get the same version, not a further one.
  return everywhere && isEveryone(swarm, draft, held)
    ? undefined
    : PageRecord.encode({ ...newest.record.wire, content: draft.body.content, links: draft.body.links });
}

function isEveryone({ roster }: Swarm, draft: UnsignedRecord, held: unknown[]): boolean {
  return held.length === roster.writers(homeOf(draft.id)).length;
}

function saysTheSame({ header }: OpenRecord, draft: UnsignedRecord): boolean {
  const fields = ['url', 'kind', 'title', 'target', 'imported'] as const;
  return (
    fields.every((field) => header[field] === draft.header[field]) &&
    Buffer.compare(header.hash, draft.header.hash) === 0
  );
}

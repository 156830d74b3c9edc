import { homeOf, type PageId, PARTITIONS, PartitionSet } from '../../../index/mod.js';
import {
  GET_ENTRIES,
  LIST_VERSIONS,
  type OpenRecord,
  Part,
  type PeerId,
  Refusal,
  unanswered,
  type Version,
} from '../../../protocol/mod.js';
import type { Node } from '../../assembly/node.js';
import type { Swarm } from '../../membership/swarm.js';
import { checkRecord } from '../../pages/entry.js';
import { wholePartition } from '../../pages/id-ranges.js';
import { VERSIONS_PER_MESSAGE } from '../../replication/replica.js';
import { NodeError } from '../../runtime/errors.js';
import { PendingPages } from '../moving/pending-pages.js';

const RECORDS_PER_REQUEST = 256;

type LastEntry = Pick<Version, 'id' | 'part'>;

export type RecordSources = Pick<Node, 'world' | 'swarm' | 'shared' | 'holdings' | 'publisher'>;

export type ExportedRecord = Omit<OpenRecord, 'wire'>;

/** Yields each shared record once. The outbox and the pending pages come first, as they are later than the replicas. */
export async function* sharedRecords(node: RecordSources, wholeSwarm: boolean): AsyncGenerator<ExportedRecord> {
  const { world, swarm, shared, publisher } = node;
  const seen = new Set<PageId>();
  const pending = await PendingPages.open(world.store);
  for (const { id, header, body, stored } of publisher.waitingWrites(PartitionSet.ALL)) {
    // The replica that has a single copy may have a later version too.
    if (stored && (wholeSwarm || shared.pages.record(id) !== undefined)) continue;
    seen.add(id);
    yield { ...body, id, header, signer: swarm.self };
  }
  for await (const { id, body } of pending.items()) {
    if (!seen.has(id)) yield { ...body, signer: swarm.self };
    seen.add(id);
  }
  for await (const record of wholeSwarm ? swarmRecords(node) : shared.pages.records()) {
    if (!seen.has(record.id)) yield record;
  }
}

/** Yields each of the swarm's records once. If some partitions are unreachable, it throws after yielding the rest. */
async function* swarmRecords(node: RecordSources): AsyncGenerator<OpenRecord> {
  let missing = 0;
  for (let partition = 0; partition < PARTITIONS; partition++) {
    if (node.holdings.ready.has(partition)) yield* node.shared.pages.records([partition]);
    else if (!(yield* fromReplicas(node, partition))) missing++;
  }
  if (missing === 0) return;
  throw new NodeError(
    'no-replica',
    `the export is partial, as no replica of ${missing} of ${PARTITIONS} partitions answers; bring a member back, and export again`,
  );
}

/** Records come in order of id, so the next replica continues where one failed. Returns false if all of them failed. */
async function* fromReplicas(node: RecordSources, partition: number): AsyncGenerator<OpenRecord, boolean> {
  const { roster, rpc, self } = node.swarm;
  const others = roster.holders('pages', partition).filter((peer) => peer !== self);
  const working = others.filter((peer) => !rpc.health.isFailing(peer));
  let after: LastEntry | undefined;
  for (const peer of working) {
    try {
      for await (const record of fromReplica(node.swarm, peer, partition, after)) {
        yield record;
        after = { id: record.id, part: Part.record };
      }
      return true;
    } catch (error) {
      unanswered(error);
    }
  }
  // A copy here that may lack the latest writes is better than none.
  if (!node.holdings.whole.has(partition)) return false;
  for await (const record of node.shared.pages.records([partition])) if (record.id > (after?.id ?? -1)) yield record;
  return true;
}

async function* fromReplica(
  { rpc, recordSigner }: Pick<Swarm, 'rpc' | 'recordSigner'>,
  peer: PeerId,
  partition: number,
  start?: LastEntry,
): AsyncGenerator<OpenRecord> {
  for (let after = start; ;) {
    const request = { ...wholePartition(partition), after: after && { ...after, counter: 0, stamp: 0 } };
    const { versions } = await rpc.call(peer, LIST_VERSIONS, request);
    const wanted = versions.filter(({ part }) => part === Part.record);
    const ascending = wanted.every(
      ({ id }, i) => homeOf(id) === partition && id > ((i > 0 ? wanted[i - 1] : after)?.id ?? -1),
    );
    const more = versions.length === VERSIONS_PER_MESSAGE;
    if (!ascending || (more && wanted.length === 0))
      throw new Refusal('failed', `${peer} listed entries that cannot be`);
    if (more) after = wanted.at(-1);
    while (wanted.length > 0) {
      const { records } = await rpc.call(peer, GET_ENTRIES, { versions: wanted.slice(0, RECORDS_PER_REQUEST) });
      if (records.length === 0) throw new Refusal('failed', `${peer} did not send what it listed`);
      for (const bytes of records) {
        const record = checkRecord(recordSigner, bytes);
        if (record === undefined) rpc.health.distrust(peer);
        if (record === undefined || record.id !== wanted.shift()?.id)
          throw new Refusal('failed', `${peer} sent a record that is forged, or was not asked for`);
        yield record;
      }
    }
    if (!more) return;
  }
}

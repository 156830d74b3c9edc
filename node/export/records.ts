import { homeOf, PARTITIONS } from '../../index/mod.js';
import {
  GET_ENTRIES,
  LIST_VERSIONS,
  type OpenRecord,
  Part,
  type PeerId,
  Refusal,
  unanswered,
  type Version,
} from '../../protocol/mod.js';
import type { Core } from '../core.js';
import { NodeError } from '../errors.js';
import { checkRecord } from '../pages/entry.js';
import type { PageStore } from '../pages/page-store.js';
import { VERSIONS_PER_MESSAGE } from '../pages/replica.js';

const RECORDS_PER_REQUEST = 256;

type Cursor = Pick<Version, 'id' | 'part'>;

export async function* storedRecords(pages: PageStore): AsyncGenerator<OpenRecord> {
  for (const partition of pages.occupied) yield* inPartition(pages, partition);
}

/** Each of the swarm's records once. If partitions cannot be had, it throws after all the others have come. */
export async function* swarmRecords(core: Core): AsyncGenerator<OpenRecord> {
  let missing = 0;
  for (let partition = 0; partition < PARTITIONS; partition++) {
    if (core.holdings.ready.has(partition)) yield* inPartition(core.shared.pages, partition);
    else if (!(yield* fromReplicas(core, partition))) missing++;
  }
  if (missing === 0) return;
  throw new NodeError(
    'no-replica',
    `the export is partial, as no replica of ${missing} of ${PARTITIONS} partitions answers; bring a member back, and export again`,
  );
}

async function* inPartition(pages: PageStore, partition: number, after?: Cursor): AsyncGenerator<OpenRecord> {
  for (let versions; (versions = await pages.versions(partition, after, VERSIONS_PER_MESSAGE)).length > 0;) {
    for (const { id, part } of versions) {
      const record = part === Part.record ? pages.record(id) : undefined;
      if (record !== undefined) yield record;
    }
    after = versions.at(-1);
  }
}

/** Records come in the order of their ids, so the next replica takes over where one failed. False if all did. */
async function* fromReplicas(core: Core, partition: number): AsyncGenerator<OpenRecord, boolean> {
  const { roster, rpc, self } = core.swarm;
  const others = roster.holders('pages', partition).filter((peer) => peer !== self);
  const working = others.filter((peer) => !rpc.health.isFailing(peer));
  let after: Cursor | undefined;
  for (const peer of working) {
    try {
      for await (const record of fromReplica(core, peer, partition, after)) {
        yield record;
        after = { id: record.id, part: Part.record };
      }
      return true;
    } catch (error) {
      unanswered(error);
    }
  }
  // A copy here that may lack the latest writes is better than none.
  if (!core.holdings.whole.has(partition)) return false;
  yield* inPartition(core.shared.pages, partition, after);
  return true;
}

async function* fromReplica(
  { swarm: { rpc, notary } }: Core,
  peer: PeerId,
  partition: number,
  start?: Cursor,
): AsyncGenerator<OpenRecord> {
  for (let after = start; ;) {
    const { versions } = await rpc.call(peer, LIST_VERSIONS, {
      partition,
      after: after && { ...after, counter: 0, stamp: 0 },
    });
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
        const record = checkRecord(notary, bytes);
        if (record === undefined) rpc.health.distrust(peer);
        if (record === undefined || record.id !== wanted.shift()?.id)
          throw new Refusal('failed', `${peer} sent a record that is forged, or was not asked for`);
        yield record;
      }
    }
    if (!more) return;
  }
}

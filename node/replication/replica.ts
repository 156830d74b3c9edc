import { hasCredentials, hostOf } from '../../crawl/mod.js';
import { homeOf, PARTITIONS, PartitionSet } from '../../index/mod.js';
import {
  addDigests,
  COMPARE,
  GET_ENTRIES,
  GET_HEADERS,
  headerOf,
  LIST_VERSIONS,
  openRecord,
  type OpenRecord,
  Part,
  type PeerId,
  PUSH_ENTRIES,
  type Receipt,
  RecordKind,
  Refusal,
  type Roster,
  type Rpc,
  SPLIT_RANGES,
  tryDecode,
  type Version,
  WRITE_HINTED,
  WRITE_RECORDS,
} from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import { checkEntries, checkRecord, type Entry, fillMessage, isNewer, isPageId, recordEntry } from '../pages/entry.js';
import type { Holdings } from '../pages/holdings.js';
import { FAN_OUT, type IdRanges, MAX_LEVEL, split, wholePartition } from '../pages/id-ranges.js';
import type { PageStore } from '../pages/page-store.js';
import { verifiedBytes } from '../pages/stored-entry.js';
import { entitledWrites, type IncomingWrite } from './hinted-handoff.js';
import type { RangeDigests } from './range-digests.js';

export const VERSIONS_PER_MESSAGE = 8192;
/** A counter further ahead than this could only be meant to make the page impossible to replace. */
const MAX_COUNTER_JUMP = 2 ** 20;

/**
 * Answers writers and other replicas. `onHinted` is called after it has stored writes that belong on other members.
 *
 * A replica trusts its fellow replicas, and a member that hands over a second copy, to have checked who may replace a
 * page. So in repair it takes any validly signed newer version from a holder, even past the daily allowance, and only
 * the disk quota bounds that.
 */
export function serveReplica(swarm: Swarm, rangeDigests: RangeDigests, holdings: Holdings, onHinted: () => void): void {
  const { pages } = rangeDigests;
  const { rpc, roster, recordSigner } = swarm;

  rpc.handle(GET_HEADERS, ({ ids }) => ({
    headers: ids.map((id) => {
      const record = isPageId(id) ? pages.record(id) : undefined;
      return record === undefined ? new Uint8Array() : headerOf(record);
    }),
  }));

  const open = (records: Uint8Array[], from: PeerId): IncomingWrite[] => {
    requireAllowance(rpc, from);
    return records.map((bytes) => {
      const record = from === swarm.self ? openRecord(bytes) : checkRecord(recordSigner, bytes);
      if (record === undefined) throw rejectForgery(rpc, from);
      return { record, entry: recordEntry(record, bytes) };
    });
  };

  const write = async (writes: IncomingWrite[], from: PeerId, takes: (entry: Entry) => boolean): Promise<Receipt> => {
    const entries: Entry[] = [];
    const rejections: Receipt['rejections'] = [];
    for (const { record, entry } of writes) {
      // An empty reason means that the partition is not here. The write still succeeds if another replica takes it.
      const reason = takes(entry) ? rejectionReason(roster, pages, record, entry) : '';
      if (reason === undefined) entries.push(entry);
      else rejections.push({ id: record.id, reason });
    }
    chargeFor(rpc, pages, from, entries);
    await pages.write(entries);
    return { placement: roster.placement.digest, rejections };
  };

  rpc.handle(WRITE_RECORDS, ({ records }, from) =>
    write(open(records, from), from, ({ id }) => holdings.takesWrites(homeOf(id))),
  );

  rpc.handle(WRITE_HINTED, async ({ records }, from) => {
    const writes = open(records, from);
    const entitled = await entitledWrites(swarm, writes, from);
    const own = roster.get(swarm.self);
    const takes = (entry: Entry): boolean =>
      entitled.has(entry) && own?.serves === true && !own.declined.has(homeOf(entry.id));
    const receipt = await write(writes, from, takes);
    if (receipt.rejections.length < records.length) onHinted();
    return receipt;
  });

  rpc.handle(COMPARE, (request) => {
    const asked = readPartitions(request.partitions);
    const digests = [...asked].map((partition) => pages.digest(partition));
    const whole = holdings.whole.intersect(asked);
    return {
      whole: whole.encode(),
      current: whole.without(holdings.behind).encode(),
      kept: whole.intersect(holdings.assigned).without(holdings.leaving).encode(),
      digests: digests.reduce(addDigests, 0) === request.digest ? [] : digests,
      placement: roster.placement.digest,
    };
  });

  rpc.handle(SPLIT_RANGES, async (request) => {
    checkRanges(request, MAX_LEVEL - 1);
    const digests = await rangeDigests.of(split(request));
    if (!holdings.whole.has(request.partition)) throw notHeld();
    return { digests };
  });

  rpc.handle(LIST_VERSIONS, async ({ after, ...request }) => {
    const { partition } = request;
    const asked = request.ranges.length === 0 ? wholePartition(partition) : request;
    checkRanges(asked, MAX_LEVEL);
    if (after !== undefined && !(isPageId(after.id) && homeOf(after.id) === partition)) {
      throw new Refusal('failed', 'no such partition');
    }
    const versions: Version[] = [];
    for await (const batch of pages.versionsIn(asked, after)) {
      if (versions.push(...batch) >= VERSIONS_PER_MESSAGE) break;
    }
    if (!holdings.whole.has(partition)) throw notHeld();
    return { versions: versions.slice(0, VERSIONS_PER_MESSAGE) };
  });

  rpc.handle(GET_ENTRIES, ({ versions }) => {
    const isHeld = ({ id, part }: Version): boolean =>
      isPageId(id) && (holdings.whole.has(homeOf(id)) || pages.version(id, part) !== undefined);
    if (!versions.every(isHeld)) throw notHeld();
    return fillMessage(versions, (version) => verifiedBytes(recordSigner, pages, version)).entries;
  });

  rpc.handle(PUSH_ENTRIES, async (request, from) => {
    const entries = checkEntries(recordSigner, request);
    if (entries === undefined) throw rejectForgery(rpc, from);
    if (!entries.every(({ id }) => holdings.takesWrites(homeOf(id)))) throw notHeld();
    // Entries from a peer that is no replica of their partition must pass the same checks as a new write.
    const fromReplica = ({ id }: Entry): boolean => roster.writers(homeOf(id)).includes(from);
    const offered = entries.filter((entry) => {
      if (fromReplica(entry) || entry.part !== Part.record) return false;
      const record = openRecord(entry.bytes);
      // The holder of a hinted copy has checked the signer's right, which may have passed to another member since.
      const witnessed =
        record.signer !== from && roster.get(record.signer) !== undefined && roster.get(from) !== undefined;
      return rejectionReason(roster, pages, record, entry, witnessed) === undefined;
    });
    if (offered.length > 0) requireAllowance(rpc, from);
    chargeFor(rpc, pages, from, offered);
    await pages.write([...entries.filter(fromReplica), ...offered]);
    return {};
  });
}

export function readPartitions(bytes: Uint8Array): PartitionSet {
  const partitions = tryDecode(() => PartitionSet.decode(bytes));
  if (partitions === undefined) throw new Refusal('failed', 'malformed partition set');
  return partitions;
}

function checkRanges({ partition, level, ranges }: IdRanges, maxLevel: number): void {
  if (partition >= PARTITIONS) throw new Refusal('failed', 'no such partition');
  const ascending = ranges.every((range, i) => range > (ranges[i - 1] ?? -1) && range < FAN_OUT ** level);
  if (level > maxLevel || !ascending) throw new Refusal('failed', 'no such ranges');
}

/** Anyone may add a URL. Only its signer, or the member that crawls its host, may replace or remove it. */
function rejectionReason(
  roster: Roster,
  pages: PageStore,
  record: OpenRecord,
  entry: Entry,
  witnessed = false,
): string | undefined {
  const { url, counter } = record.header;
  if (hasCredentials(url)) return 'a URL with a password is never shared';
  const held = pages.version(record.id, Part.record);
  if (counter > (held?.counter ?? 0) + MAX_COUNTER_JUMP) return 'its version is too far ahead';
  if (witnessed || held === undefined || !isNewer(entry, held)) return undefined;
  const { signer, header } = pages.record(record.id) ?? record;
  if (signer === record.signer || roster.placement.crawlerOf(hostOf(url)) === record.signer) return undefined;
  // A URL that was removed is free to be added again. An old version cannot do that, as its counter is too low.
  if (header.kind === RecordKind.removed) return undefined;
  return `${signer} published this URL, and only that node or the host's crawler may change it`;
}

/** The whole message is refused, so that its writer keeps the records and tries again. */
function requireAllowance(rpc: Rpc, from: PeerId): void {
  if (rpc.limits.hasLeft(from, 'records') && rpc.limits.hasLeft(from, 'recordBytes')) return;
  throw new Refusal('over-limit', "this node has stored a day's allowance of your pages; send the rest later");
}

function chargeFor(rpc: Rpc, pages: PageStore, from: PeerId, entries: Entry[]): void {
  if (from === rpc.self) return;
  const fresh = entries.filter((entry) => isNewer(entry, pages.version(entry.id, entry.part)));
  const size = fresh.reduce((sum, { bytes }) => sum + bytes.length, 0);
  rpc.limits.charge(from, 'records', fresh.length);
  rpc.limits.charge(from, 'recordBytes', size);
}

function notHeld(): Refusal {
  return new Refusal('not-ready', 'this node does not hold that partition');
}

function rejectForgery(rpc: Rpc, from: PeerId): Refusal {
  rpc.health.distrust(from);
  return new Refusal('forbidden', 'an entry is malformed, or its signature does not hold');
}

import { homeOf, PartitionSet } from '../../index/mod.js';
import {
  addDigests,
  COMPARE,
  GET_ENTRIES,
  LIST_VERSIONS,
  type PeerId,
  PUSH_ENTRIES,
  Refusal,
  type Rpc,
  SPLIT_RANGES,
  unanswered,
  type Version,
} from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import { checkEntries, fillMessage, isNewer, isPageId } from '../pages/entry.js';
import { FAN_OUT, type IdRanges, RANGES_PER_MESSAGE, split, wholePartition } from '../pages/id-ranges.js';
import type { PageStore } from '../pages/page-store.js';
import { verifiedBytes } from '../pages/stored-entry.js';
import { chunks } from '../runtime/grouping.js';
import type { RangeDigests } from './range-digests.js';
import { readPartitions, VERSIONS_PER_MESSAGE } from './replica.js';

const COMPARE_TIMEOUT_MS = 3000;
const ENTRIES_PER_REQUEST = 256;
/** A peer that lists more entries than this for one partition is lying, as the swarm would hold four billion pages. */
const MAX_VERSIONS = 2 ** 24;
/** A range with this many entries is listed, which takes about as many bytes as splitting it and listing a part. */
const LISTED_ENTRIES = 32;
/** If this share of the ranges differs, splitting them saves little, and they are listed at `FAN_OUT` times that size. */
const MOSTLY_DIFFERENT = 0.75;

export type Direction = 'both' | 'give' | 'give-all';

/** Holds what a peer reported of its partitions. The first three sets are those of `ComparisonResult`. */
export interface Comparison {
  whole: PartitionSet;
  current: PartitionSet;
  kept: PartitionSet;
  /** The peer's entries in these partitions differ from this node's. */
  differing: PartitionSet;
}

/** Compares digests with a peer. It returns undefined if the peer is away, or sees other members than this node. */
export async function compare(
  swarm: Swarm,
  pages: PageStore,
  peer: PeerId,
  partitions: PartitionSet,
): Promise<Comparison | undefined> {
  const asked = [...partitions];
  const ours = asked.map((partition) => pages.digest(partition));
  const request = { partitions: partitions.encode(), digest: ours.reduce(addDigests, 0) };
  try {
    const answer = await swarm.rpc.call(peer, COMPARE, request, { timeoutMs: COMPARE_TIMEOUT_MS });
    // A peer that does not know this node as a replica could accept later writes that never reach this node.
    if (answer.placement !== swarm.roster.placement.digest) {
      await swarm.membership.syncWith(peer);
      return undefined;
    }
    const whole = readPartitions(answer.whole).intersect(partitions);
    const differing = PartitionSet.of(
      asked.filter((_, i) => answer.digests.length > 0 && answer.digests[i] !== ours[i]),
    );
    return {
      whole,
      current: readPartitions(answer.current).intersect(whole),
      kept: readPartitions(answer.kept).intersect(whole),
      differing: differing.intersect(whole),
    };
  } catch (error) {
    return unanswered(error);
  }
}

/**
 * Pushes a partition's newer entries to the peer, and under `both` pulls too. Under `give-all` it pushes every entry,
 * which replaces any that the peer's disk has damaged. It returns false if interrupted.
 */
export async function reconcile(
  swarm: Swarm,
  digests: RangeDigests,
  peer: PeerId,
  partition: number,
  direction: Direction,
): Promise<boolean> {
  try {
    const { level, ranges } =
      direction === 'give-all' ? wholePartition(partition) : await narrow(swarm.rpc, digests, peer, partition);
    for (const some of chunks(ranges, RANGES_PER_MESSAGE)) {
      await exchange(swarm, digests.pages, peer, { partition, level, ranges: some }, direction);
    }
    return true;
  } catch (error) {
    return unanswered(error) ?? false;
  }
}

/** Finds the ranges of a partition in which the peer's entries differ, and splits them until each has few entries. */
async function narrow(rpc: Rpc, digests: RangeDigests, peer: PeerId, partition: number): Promise<IdRanges> {
  let differing = wholePartition(partition);
  for (let perRange = digests.pages.summary(partition).entries; perRange > LISTED_ENTRIES; perRange /= FAN_OUT) {
    const theirs: number[] = [];
    for (const ranges of chunks(differing.ranges, RANGES_PER_MESSAGE)) {
      const answer = await rpc.call(peer, SPLIT_RANGES, { ...differing, ranges }).catch((error: unknown) => {
        if (!(error instanceof Refusal && error.code === 'unknown-method')) throw error;
      });
      // A member that cannot split ranges lists its whole partition.
      if (answer === undefined) return wholePartition(partition);
      if (answer.digests.length !== ranges.length * FAN_OUT) throw new Refusal('failed', `${peer} sent other digests`);
      theirs.push(...answer.digests);
    }
    const parts = split(differing);
    const ours = await digests.of(parts);
    differing = { ...parts, ranges: parts.ranges.filter((_, i) => ours[i] !== theirs[i]) };
    const isMostly = differing.ranges.length > MOSTLY_DIFFERENT * parts.ranges.length;
    if (isMostly && perRange / FAN_OUT <= FAN_OUT * LISTED_ENTRIES) break;
  }
  return differing;
}

async function exchange(
  swarm: Swarm,
  pages: PageStore,
  peer: PeerId,
  ranges: IdRanges,
  direction: Direction,
): Promise<void> {
  const theirs = await listVersions(swarm.rpc, peer, ranges);
  const theirsByName = new Map(theirs.map((version) => [nameOf(version), version]));
  const isDue = (version: Version): boolean =>
    direction === 'give-all' || isNewer(version, theirsByName.get(nameOf(version)));
  let due: Version[] = [];
  for await (const ours of pages.versionsIn(ranges)) due.push(...ours.filter(isDue));
  const lacking = (version: Version): boolean => isNewer(version, pages.version(version.id, version.part));
  if (direction === 'both') await pull(swarm, pages, peer, theirs.filter(lacking), lacking);
  while (due.length > 0) {
    const { entries, taken } = fillMessage(due, (version) => verifiedBytes(swarm.recordSigner, pages, version));
    await swarm.rpc.call(peer, PUSH_ENTRIES, entries);
    due = due.slice(taken);
  }
}

async function listVersions(rpc: Rpc, peer: PeerId, ranges: IdRanges): Promise<Version[]> {
  const { partition } = ranges;
  const all: Version[] = [];
  for (;;) {
    const { versions } = await rpc.call(peer, LIST_VERSIONS, { ...ranges, after: all.at(-1) });
    all.push(...versions);
    if (all.length > MAX_VERSIONS || !versions.every(({ id }) => isPageId(id) && homeOf(id) === partition)) {
      throw new Refusal('failed', `${peer} listed entries that cannot be`);
    }
    if (versions.length < VERSIONS_PER_MESSAGE) return all;
  }
}

async function pull(
  { rpc, recordSigner }: Pick<Swarm, 'rpc' | 'recordSigner'>,
  pages: PageStore,
  peer: PeerId,
  versions: Version[],
  lacking: (version: Version) => boolean,
): Promise<void> {
  for (let start = 0; start < versions.length; start += ENTRIES_PER_REQUEST) {
    let wanted = versions.slice(start, start + ENTRIES_PER_REQUEST).filter(lacking);
    while (wanted.length > 0) {
      const names = new Set(wanted.map(nameOf));
      const entries = checkEntries(recordSigner, await rpc.call(peer, GET_ENTRIES, { versions: wanted }));
      if (entries?.every((entry) => names.has(nameOf(entry))) !== true) {
        rpc.health.distrust(peer);
        throw new Refusal('forbidden', `${peer} sent entries that are forged, or were not asked for`);
      }
      await pages.write(entries);
      const rest = wanted.filter(lacking);
      if (rest.length === wanted.length) throw new Refusal('failed', `${peer} did not send what it listed`);
      wanted = rest;
    }
  }
}

function nameOf({ id, part }: Version): string {
  return `${id}${part}`;
}

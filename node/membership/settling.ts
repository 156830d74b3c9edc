import { PARTITIONS, PartitionSet } from '../../index/mod.js';
import {
  type Activity,
  addDigests,
  CATCH_UP,
  FEED_CHANGED,
  GET_ACTIVITY,
  type PartitionState,
  type PeerId,
  REQUEST_EPOCH,
  unanswered,
} from '../../protocol/mod.js';
import type { Swarm } from './swarm.js';

const POLL_TIMEOUT_MS = 2000;

/** A part of a node that works in the background. */
export interface BackgroundWork {
  /** Whether work is due or running. Work that is planned for later is not due. */
  readonly busy: boolean;
  /** Grows whenever work is done. */
  readonly changes: number;
}

/** What the members say of themselves at about one moment. */
export interface Poll {
  activities: Map<PeerId, Activity>;
  unreachable: PeerId[];
  /** Each partition as one of its replicas has it, or undefined if none answered. */
  partitions: (PartitionState | undefined)[];
  /** The kinds of work still to do anywhere, and the differences between members still to mend. */
  outstanding: Set<string>;
}

export async function poll(
  swarm: Swarm,
  ask = (peer: PeerId): Promise<Activity> => swarm.rpc.call(peer, GET_ACTIVITY, {}, { timeoutMs: POLL_TIMEOUT_MS }),
): Promise<Poll> {
  const { roster, self } = swarm;
  const peers = [...new Set([self, ...roster.active().map(({ id }) => id)])];
  const answers = await Promise.all(peers.map((peer) => ask(peer).catch(unanswered)));
  const activities = new Map<PeerId, Activity>();
  answers.forEach((answer, i) => {
    // A member of other versions that has withdrawn its term partitions may be unable to fill them until it upgrades.
    const excused = roster.runsOtherVersions(peers[i]) && roster.get(peers[i])?.terms.size === 0;
    const postings = excused && { followed: undefined, busy: answer?.busy.filter((kind) => kind !== 'postings') ?? [] };
    if (answer !== undefined) activities.set(peers[i], { ...answer, ...postings });
  });

  const outstanding = new Set([...activities.values()].flatMap(({ busy }) => busy));
  const partitions: Poll['partitions'] = Array.from({ length: PARTITIONS }, () => undefined);
  for (const activity of activities.values()) {
    if (activity.roster !== roster.digest) outstanding.add('membership');
    for (const state of activity.held.filter(({ partition }) => partition < PARTITIONS)) {
      const seen = partitions[state.partition];
      if (seen !== undefined && digestOfState(seen) !== digestOfState(state)) outstanding.add('replication');
      if (seen === undefined || state.pages > seen.pages) partitions[state.partition] = state;
    }
  }
  const result = { activities, unreachable: peers.filter((peer) => !activities.has(peer)), partitions, outstanding };
  if (lagging(result).length > 0) outstanding.add('postings');
  if (linkState(swarm, result)?.sealed === false) outstanding.add('ranking');
  return result;
}

/**
 * The digest of all links and of what was derived from them, and whether an epoch left it so. Undefined while all the
 * holders of some partition are away, however long: an epoch would strip its links, and on their return answers would
 * have full coverage and wrong ranks.
 */
export function linkState({ roster }: Swarm, found: Poll): { digest: number; sealed: boolean } | undefined {
  const { partitions, activities } = found;
  const isHeld = (partition: number): boolean => roster.all().some(({ pages }) => pages.has(partition));
  if (partitions.some((state, at) => state === undefined && isHeld(at))) return undefined;
  const digest = partitions.map((state) => (state ? linkDigestOf(state) : 0)).reduce(addDigests, 0);
  return { digest, sealed: digest === 0 || [...activities.values()].some(({ graphDigest }) => graphDigest === digest) };
}

export function linkDigestOf(state: Pick<PartitionState, 'graphDigest' | 'linkDigest' | 'rankDigest'>): number {
  return addDigests(state.graphDigest, addDigests(state.linkDigest, state.rankDigest));
}

/** The member that drives link analysis. */
export function driverOf({ activities }: Poll): PeerId | undefined {
  return [...activities].flatMap(([peer, { held }]) => (held.length > 0 ? peer : [])).sort()[0];
}

/** Two polls in a row that show no work and no change prove that no message was on its way between them either. */
export function isUnchanged(first: Poll, second: Poll): boolean {
  return (
    first.activities.size === second.activities.size &&
    [...second.activities].every(([peer, { changes }]) => first.activities.get(peer)?.changes === changes)
  );
}

/**
 * Members mend their differences by themselves, but only as often as is cheap for an idle swarm. When a poll shows that
 * nothing else is under way, this has them do it now.
 */
export async function hasten(swarm: Swarm, found: Poll): Promise<void> {
  const { membership, roster, rpc } = swarm;
  // Replicas differ while an epoch writes to them.
  if ([...found.activities.values()].some(({ busy }) => busy.includes('ranking'))) return;
  const calls: Promise<unknown>[] = [];
  for (const [peer, { roster: digest, held, busy }] of found.activities) {
    if (digest !== roster.digest) calls.push(membership.syncWith(peer));
    const odd = held.filter((state) => digestOfState(state) !== digestOfState(found.partitions[state.partition]));
    const partitions = PartitionSet.of(odd.map(({ partition }) => partition)).encode();
    if (odd.length > 0 && busy.length === 0) calls.push(rpc.call(peer, CATCH_UP, { partitions }).catch(unanswered));
  }
  for (const peer of lagging(found)) {
    calls.push(rpc.call(peer, FEED_CHANGED, { partitions: PartitionSet.ALL.encode() }).catch(unanswered));
  }
  await Promise.all(calls);
}

/** Has an epoch that is due start without waiting for further changes. */
export async function hastenRanking(swarm: Swarm, found: Poll): Promise<void> {
  const driver = driverOf(found);
  if (driver === undefined || linkState(swarm, found)?.sealed !== false) return;
  if (found.activities.get(driver)?.busy.includes('ranking') === true) return;
  await swarm.rpc.call(driver, REQUEST_EPOCH, { urgent: true }, { timeoutMs: POLL_TIMEOUT_MS }).catch(unanswered);
}

function lagging({ activities, partitions }: Poll): PeerId[] {
  if (partitions.includes(undefined)) return [];
  const all = partitions.map(followedDigest).reduce(addDigests, 0);
  return [...activities].flatMap(([peer, { followed }]) => (followed !== undefined && followed !== all ? peer : []));
}

function digestOfState(state: PartitionState | undefined): number {
  return addDigests(followedDigest(state), state?.rankDigest ?? 0);
}

function followedDigest(state: PartitionState | undefined): number {
  return state === undefined ? 0 : addDigests(state.pageDigest, state.linkDigest);
}

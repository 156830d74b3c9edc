import { PARTITIONS, PartitionSet } from '../../index/mod.js';
import {
  type Activity,
  addDigests,
  CATCH_UP,
  type EpochDigests,
  FEED_CHANGED,
  GET_ACTIVITY,
  type PartitionState,
  type PeerId,
  REQUEST_EPOCH,
  unanswered,
} from '../../protocol/mod.js';
import type { Swarm } from './swarm.js';

const POLL_TIMEOUT_MS = 2000;
/** After this many failed epochs in a row, as when two members cannot connect, link analysis counts as stalled. */
export const STALLED_AFTER_EPOCHS = 3;

/** Each part of a node that works in the background reports its progress in this form. */
export interface BackgroundWork {
  /** It is true while work is due or running. Work that is scheduled for later is not due. */
  readonly busy: boolean;
  /** This count grows whenever work is done. */
  readonly changes: number;
}

/** A poll holds the activity that all members reported at about the same moment. */
export interface Poll {
  activities: Map<PeerId, Activity>;
  unreachable: PeerId[];
  /** Each partition has the state that one of its replicas reported, or undefined if none answered. */
  partitions: (PartitionState | undefined)[];
  /** These are the kinds of work left on any member, and the kinds of difference between members left to repair. */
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
    const exempt = roster.runsOtherVersions(peers[i]) && roster.get(peers[i])?.terms.size === 0;
    const postings = exempt && { followed: undefined, busy: answer?.busy.filter((kind) => kind !== 'postings') ?? [] };
    if (answer !== undefined) activities.set(peers[i], { ...answer, ...postings });
  });

  const outstanding = new Set([...activities.values()].flatMap(({ busy }) => busy));
  const compared = comparedDigest(activities);
  const partitions: Poll['partitions'] = Array.from({ length: PARTITIONS }, () => undefined);
  for (const activity of activities.values()) {
    if (activity.roster !== roster.digest) outstanding.add('membership');
    if (activity.embedding) outstanding.add('embedding');
    for (const state of activity.held.filter(({ partition }) => partition < PARTITIONS)) {
      const seen = partitions[state.partition];
      if (seen !== undefined && compared(seen) !== compared(state)) outstanding.add('replication');
      if (seen === undefined || state.pages > seen.pages) partitions[state.partition] = state;
    }
  }
  const result = { activities, unreachable: peers.filter((peer) => !activities.has(peer)), partitions, outstanding };
  if (lagging(result).length > 0) outstanding.add('postings');
  const links = linkState(swarm, result);
  if (links?.anchored === false) outstanding.add('anchors');
  if (links?.ranked === false) outstanding.add('ranking');
  return result;
}

export interface LinkState {
  pages: number;
  /** The anchor digest covers all links and profiles, and the graph digest covers the ranks too. */
  anchorDigest: number;
  graphDigest: number;
  /** These say whether epochs of link analysis ended with the first digest, and with both. */
  anchored: boolean;
  ranked: boolean;
}

/** Compares the state of some partitions with the digests that epochs have left. */
export function linkStateOf(
  states: Pick<PartitionState, 'pages' | 'graphDigest' | 'linkDigest' | 'rankDigest'>[],
  left: EpochDigests[],
): LinkState {
  const sum = (digests: number[]): number => digests.reduce(addDigests, 0);
  const anchorDigest = sum(states.flatMap((state) => [state.graphDigest, state.linkDigest]));
  const graphDigest = addDigests(anchorDigest, sum(states.map((state) => state.rankDigest)));
  const anchored = graphDigest === 0 || left.some((digests) => digests.anchorDigest === anchorDigest);
  const ranked = graphDigest === 0 || (anchored && left.some((digests) => digests.graphDigest === graphDigest));
  return { pages: states.reduce((all, { pages }) => all + pages, 0), anchorDigest, graphDigest, anchored, ranked };
}

/** Returns the state of the swarm's link analysis, or undefined while no epoch can run. */
export function linkState(swarm: Swarm, found: Poll): LinkState | undefined {
  if (awaitsPartition(swarm, found) || holdersToUpgrade(found).length > 0) return undefined;
  return linkStateOf(
    found.partitions.filter((state) => state !== undefined),
    [...found.activities.values()],
  );
}

/**
 * Says whether all holders of some partition are away, however long that lasts. An epoch would drop that partition's
 * links, and after its return answers would have full coverage but wrong ranks.
 */
function awaitsPartition({ roster }: Swarm, { partitions }: Poll): boolean {
  const isHeld = (partition: number): boolean => roster.all().some(({ pages }) => pages.has(partition));
  return partitions.some((state, at) => state === undefined && isHeld(at));
}

/** Lists the holders of partitions whose release runs epochs in another way. */
export function holdersToUpgrade({ activities }: Poll): PeerId[] {
  return [...activities].flatMap(([peer, { held, anchorDigest }]) =>
    held.length > 0 && anchorDigest === undefined ? peer : [],
  );
}

/** Says why link analysis cannot finish, if it cannot. */
export function linkStall(swarm: Swarm, found: Poll): string | undefined {
  const { roster } = swarm;
  const outdated = holdersToUpgrade(found).map((peer) => roster.label(peer));
  if (outdated.length > 0) return `it waits for an upgrade of ${outdated.join(', ')}`;
  if (awaitsPartition(swarm, found)) return 'it waits for partitions that have no reachable copy';
  if (!found.outstanding.has('ranking')) return undefined;
  for (const [peer, { failedEpochs, epochFailure }] of found.activities) {
    if (failedEpochs < STALLED_AFTER_EPOCHS) continue;
    const cause = epochFailure.slice(0, 300).replaceAll(/[\p{Cc}\p{Cf}]/gu, ' ');
    return `it has failed ${failedEpochs} times in a row on ${roster.label(peer)}: ${cause}`;
  }
  return undefined;
}

/** Returns the member that drives link analysis, which is the holder of partitions with the lowest id. */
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
 * Has the members repair the differences that a poll found. Left alone, they look for differences only rarely, to keep
 * an idle swarm cheap.
 */
export async function requestRepair(swarm: Swarm, found: Poll): Promise<void> {
  const { membership, roster, rpc } = swarm;
  // Replicas differ while an epoch writes to them.
  if (isBusyWith(found.activities, 'anchors')) return;
  const compared = comparedDigest(found.activities);
  const calls: Promise<unknown>[] = [];
  for (const [peer, { roster: digest, held, busy }] of found.activities) {
    if (digest !== roster.digest) calls.push(membership.syncWith(peer));
    const differing = held.filter((state) => compared(state) !== compared(found.partitions[state.partition]));
    const partitions = PartitionSet.of(differing.map(({ partition }) => partition)).encode();
    if (differing.length > 0 && busy.every((kind) => kind === 'ranking'))
      calls.push(rpc.call(peer, CATCH_UP, { partitions }).catch(unanswered));
  }
  for (const peer of lagging(found)) {
    calls.push(rpc.call(peer, FEED_CHANGED, { partitions: PartitionSet.ALL.encode() }).catch(unanswered));
  }
  await Promise.all(calls);
}

/** Has the members make their copies at once, where they would wait to see whether more members join. */
export async function expediteCopies({ rpc, roster }: Swarm, found: Poll): Promise<void> {
  const request = { partitions: PartitionSet.NONE.encode() };
  const copying = [...found.activities].filter(([peer, { busy, held }]) => {
    const whole = PartitionSet.of(held.flatMap(({ partition }) => (partition < PARTITIONS ? partition : [])));
    return busy.includes('repair') && !whole.contains(roster.placement.partitionsOf(peer));
  });
  await Promise.all(
    copying.map(([peer]) => rpc.call(peer, CATCH_UP, request, { timeoutMs: POLL_TIMEOUT_MS }).catch(unanswered)),
  );
}

/** Starts an epoch that is due, without waiting for further changes. With `ranks`, the ranking takes no rests either. */
export async function requestDueEpoch(swarm: Swarm, found: Poll, ranks: boolean): Promise<void> {
  const driver = driverOf(found);
  const state = linkState(swarm, found);
  if (driver === undefined || state === undefined || (ranks ? state.ranked : state.anchored)) return;
  if (found.activities.get(driver)?.busy.includes('anchors') === true) return;
  await swarm.rpc
    .call(driver, REQUEST_EPOCH, { urgent: true, ranks }, { timeoutMs: POLL_TIMEOUT_MS })
    .catch(unanswered);
}

function lagging({ activities, partitions }: Poll): PeerId[] {
  if (partitions.includes(undefined)) return [];
  const all = partitions.map(followedDigest).reduce(addDigests, 0);
  return [...activities].flatMap(([peer, { followed }]) => (followed !== undefined && followed !== all ? peer : []));
}

function isBusyWith(activities: Poll['activities'], kind: string): boolean {
  return [...activities.values()].some(({ busy }) => busy.includes(kind));
}

/** Ranking may take long, and the replicas' ranks differ while it stores them. Other differences must not wait for it. */
function comparedDigest(activities: Poll['activities']): (state: PartitionState | undefined) => number {
  return isBusyWith(activities, 'ranking') ? followedDigest : digestOfState;
}

function digestOfState(state: PartitionState | undefined): number {
  return addDigests(followedDigest(state), state?.rankDigest ?? 0);
}

function followedDigest(state: PartitionState | undefined): number {
  return state === undefined ? 0 : addDigests(state.pageDigest, state.linkDigest);
}

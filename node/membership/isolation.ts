import { isActive, isGivenUp, type Member, type PeerId } from '../../protocol/mod.js';
import { BackgroundTask, Backoff } from '../runtime/background-task.js';
import type { Store, World } from '../runtime/world.js';
import type { Swarm } from './swarm.js';

const STATE_KEY = Buffer.from('state');
const REVIEW_EVERY_MS = 10_000;
const SAVE_EVERY_MS = 60_000;
/** Members probe each other far more often than this, so such a silence means that this node was asleep or cut off. */
const LONGEST_SILENCE_MS = 30_000;
/** A search probes some members if it has heard from none for this long. */
const RECENT_MS = 3000;
const SEARCH_WAIT_MS = 1500;
const SEARCH_PROBES = 3;
/** When a member fails, this many others are probed, to learn whether they are out of reach too. */
const SURVEY_PROBES = 8;

/** Says that a node is cut off from its swarm, and so may lack writes and removals. */
export interface Staleness {
  /** This is when it last reached a majority of the members, in ISO 8601. */
  since: string;
}

/** Says whether this node has fetched all that it had missed when the check was made. */
export type ConvergenceCheck = () => Promise<boolean>;

interface SavedIsolation {
  members: PeerId[];
  contactAt: number;
}

/** Says whether a member may still take writes. One that has left, or that an operator has given up, does not. */
export function isExpected(member: Member): boolean {
  return (member.serves || member.pages.size > 0) && !isGivenUp(member);
}

/**
 * Tells whether this node is cut off, which it is unless it reaches a majority of the members, itself included. An
 * absent member stops counting only while a majority answers, so a minority cannot declare itself the whole swarm.
 *
 * The mark outlasts restarts and the grace period. On the smaller side of a split it is set only once a probe of the
 * other side has failed. A search's probes say nothing of its query, and a local search sends none. Any member can give
 * an unreachable one up, which can end another node's mark.
 */
export class Isolation {
  private readonly task: BackgroundTask;
  private readonly counted: Set<PeerId>;
  private contactAt: number;
  private cutOff = false;
  /** It is set from the moment that a node that was cut off reaches a majority again, until it has caught up. */
  private hasConverged: ConvergenceCheck | undefined;
  private readonly backoff = new Backoff(REVIEW_EVERY_MS);
  /** These members were silent at the last survey in which all others answered. It is undefined before the first. */
  private surveyed: string | undefined;

  private constructor(
    private readonly world: Pick<World, 'clock' | 'log' | 'random'>,
    private readonly swarm: Swarm,
    private readonly store: Store,
    private saved: SavedIsolation,
    private readonly newCheck: () => ConvergenceCheck,
  ) {
    this.counted = new Set(saved.members);
    this.contactAt = saved.contactAt;
    this.task = new BackgroundTask(world, 'watching for isolation', () => this.review());
  }

  /** A node that was cut off stays stale until a check from `newCheck` has passed. */
  static async open(
    world: Pick<World, 'clock' | 'log' | 'random'>,
    swarm: Swarm,
    store: Store,
    newCheck: () => ConvergenceCheck,
  ): Promise<Isolation> {
    const stored = await store.get(STATE_KEY);
    const saved = stored
      ? (JSON.parse(stored.toString()) as SavedIsolation)
      : { members: [], contactAt: world.clock.now() };
    return new Isolation(world, swarm, store, saved, newCheck);
  }

  get busy(): boolean {
    return this.cutOff && this.staleness() !== undefined && this.hasConverged !== undefined;
  }

  start(): void {
    this.swarm.rpc.health.onRecovery(() => this.cutOff && this.task.wake());
    this.swarm.membership.onChange(() => this.task.wake(RECENT_MS));
    this.task.wake();
  }

  async stop(): Promise<void> {
    await this.task.stop();
    this.staleness();
    await this.save(0);
  }

  /** Lists the members that this node expects to reach, and does not. */
  silent(): PeerId[] {
    return this.others().filter((peer) => this.isSilent(peer));
  }

  /** Judges by what this node has heard so far, and asks nobody. */
  staleness(longestSilenceMs: number = LONGEST_SILENCE_MS): Staleness | undefined {
    const now = this.world.clock.now();
    const others = this.others();
    const lastHeard = this.lastHeard(others);
    const isAlone = others.length > 0 ? now - lastHeard > longestSilenceMs : this.awaitsRoster();
    if (isAlone || !this.hasMajority(others)) {
      const lostAt = isAlone ? lastHeard : this.lastHeard(this.silent());
      if (!this.cutOff && lostAt > -Infinity) this.contactAt = lostAt;
      this.cutOff = true;
      this.hasConverged = undefined;
    } else if (this.cutOff && others.length > 0) {
      if (this.hasConverged === undefined) this.task.wake();
      this.hasConverged ??= this.newCheck();
    } else {
      this.cutOff = false;
      this.hasConverged = undefined;
      this.contactAt = others.length > 0 ? lastHeard : now;
    }
    return this.cutOff ? { since: new Date(this.contactAt).toISOString() } : undefined;
  }

  /** Judges after a search. One that needed no peer has learnt nothing of the network, so a few members are probed. */
  async check(): Promise<Staleness | undefined> {
    const { clock } = this.world;
    const others = this.others();
    if (clock.now() - this.lastHeard(others) <= RECENT_MS) return this.staleness();
    const probes = this.probe(others, SEARCH_PROBES);
    if (probes.length === 0) return this.staleness();
    let cancel: (() => void) | undefined;
    const answered = await new Promise<boolean>((resolve, reject) => {
      cancel = clock.after(SEARCH_WAIT_MS, () => resolve(false));
      for (const probe of probes) probe.then((up) => up && resolve(true), reject);
      Promise.all(probes).then((ups) => resolve(ups.includes(true)), reject);
    }).finally(cancel);
    return this.staleness(answered ? LONGEST_SILENCE_MS : RECENT_MS);
  }

  private async review(): Promise<number> {
    const { roster } = this.swarm;
    const silent = this.silent();
    const absent = silent.filter((peer) => roster.get(peer)?.absence !== undefined);
    const state = `${silent.join()} ${absent.length}`;
    if (silent.length > 0 && state !== this.surveyed) {
      if ((await Promise.all(this.probe(this.others(), SURVEY_PROBES))).includes(false)) return RECENT_MS;
    }
    this.surveyed = state;
    this.staleness();
    const { hasConverged } = this;
    if ((await hasConverged?.()) && hasConverged === this.hasConverged) this.cutOff = false;
    if (this.staleness() === undefined) for (const peer of absent) this.counted.delete(peer);
    await this.save(this.cutOff ? 0 : SAVE_EVERY_MS);
    if (this.hasConverged !== undefined) return this.backoff.next();
    this.backoff.reset();
    return REVIEW_EVERY_MS;
  }

  /** Lists the other members that count towards a majority. */
  private others(): PeerId[] {
    const { roster, self } = this.swarm;
    const expected = roster.all().filter((member) => member.id !== self && isExpected(member));
    const others = expected.filter((member) => isActive(member) || this.counted.has(member.id));
    // With nobody else left, the absent members may be the swarm.
    const ids = (others.length > 0 ? others : expected).map(({ id }) => id);
    this.counted.clear();
    for (const id of ids) this.counted.add(id);
    return ids;
  }

  /** A node whose join was cut short can start again while its contact is away. It knows nobody, but is no lone node. */
  private awaitsRoster(): boolean {
    const { roster, manifest, self } = this.swarm;
    return manifest.founder !== self && roster.all().length === 1 && roster.get(self)?.pages.size === 0;
  }

  private hasMajority(others: PeerId[]): boolean {
    const { roster, rpc, self } = this.swarm;
    const own = roster.get(self);
    const ownVote = Number(own !== undefined && isExpected(own));
    // Just after a start, the members that have been tried stand for the rest.
    const isTried = (peer: PeerId): boolean => this.isSilent(peer) || rpc.health.heardAt(peer) !== undefined;
    const judged = this.surveyed === undefined ? others.filter(isTried) : others;
    const silent = judged.filter((peer) => this.isSilent(peer)).length;
    return silent === 0 || 2 * silent < judged.length + ownVote;
  }

  private isSilent(peer: PeerId): boolean {
    const { roster, rpc } = this.swarm;
    return roster.get(peer)?.absence !== undefined || rpc.health.isFailing(peer);
  }

  private lastHeard(peers: PeerId[]): number {
    return Math.max(...peers.map((peer) => this.swarm.rpc.health.heardAt(peer) ?? -Infinity));
  }

  /** Probes a random sample of those members that are not known to be silent. */
  private probe(peers: PeerId[], count: number): Promise<boolean>[] {
    const keyed = peers.filter((peer) => !this.isSilent(peer)).map((peer) => ({ peer, key: this.world.random() }));
    const sample = keyed.sort((a, b) => a.key - b.key).slice(0, count);
    return sample.map(({ peer }) => this.swarm.membership.syncWith(peer));
  }

  /** Saves the state if the members have changed, or the time of contact has by more than `toleranceMs`. */
  private async save(toleranceMs: number): Promise<void> {
    const state = { members: [...this.counted].sort(), contactAt: this.contactAt };
    const moved = state.members.length > 0 && Math.abs(state.contactAt - this.saved.contactAt) > toleranceMs;
    if (!moved && state.members.join() === this.saved.members.join()) return;
    await this.store.put(STATE_KEY, Buffer.from(JSON.stringify(state)));
    this.saved = state;
  }
}

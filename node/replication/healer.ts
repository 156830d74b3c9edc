import { homeOf, PARTITIONS, PartitionSet } from '../../index/mod.js';
import { GET_ENTRIES, isGivenUp, type PeerId, unanswered, type Version } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import { checkEntries, isNewer } from '../pages/entry.js';
import type { Holdings } from '../pages/holdings.js';
import type { StoredVersion } from '../pages/page-store.js';
import type { PageRepository } from '../pages/repository.js';
import { BackgroundTask, Backoff } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';

/** The scrub reads this many entries at a time, and rests between those steps and between its passes. */
const SCRUB_ENTRIES = 256;
const SCRUB_STEP_MS = 10_000;
const SCRUB_REST_MS = 60_000;
const LONGEST_RETRY_MS = 10_000;
/** Damaged entries beyond this many are found again by a later read or scrub. */
const MAX_REMEMBERED = 10_000;

/** Finds the shared entries that the disk has damaged, and fetches them again from other replicas. */
export class Healer {
  private readonly fetching: BackgroundTask;
  private readonly scrubbing: BackgroundTask;
  private readonly backoff = new Backoff(LONGEST_RETRY_MS);
  private readonly wanted = new Map<string, StoredVersion>();
  /** No other holder had these entries. They are asked for again, but their partitions do not wait for that. */
  private readonly lost = new Set<string>();
  private nextPartition = 0;
  /** The scrub has read that partition up to this entry. */
  private scrubbed: StoredVersion | undefined;
  changes = 0;

  constructor(
    private readonly world: Pick<World, 'clock' | 'log'>,
    private readonly swarm: Pick<Swarm, 'self' | 'roster' | 'rpc' | 'recordSigner'>,
    private readonly repository: Pick<PageRepository, 'pages' | 'indexed'>,
    private readonly holdings: Pick<Holdings, 'healing'>,
  ) {
    this.fetching = new BackgroundTask(world, 'fetching damaged pages again', () => this.fetchWanted());
    this.scrubbing = new BackgroundTask(world, 'checking the stored pages', () => this.scrub());
    repository.pages.onDamage((version) => this.notice(version));
    this.scrubbing.wake(SCRUB_REST_MS);
  }

  get busy(): boolean {
    return this.holdings.healing.size > 0;
  }

  async stop(): Promise<void> {
    await Promise.all([this.fetching.stop(), this.scrubbing.stop()]);
  }

  private notice(version: StoredVersion): boolean {
    const name = nameOf(version);
    const isExpected = !this.lost.has(name) && this.otherHolders(version).length > 0;
    if (isExpected) this.holdings.healing = this.holdings.healing.union(PartitionSet.of([homeOf(version.id)]));
    if (!this.wanted.has(name) && this.wanted.size < MAX_REMEMBERED) {
      this.wanted.set(name, version);
      this.fetching.wake(isExpected || !this.lost.has(name) ? 0 : SCRUB_REST_MS);
    }
    return isExpected;
  }

  private async scrub(): Promise<number> {
    const { pages } = this.repository;
    for (let left = SCRUB_ENTRIES; this.nextPartition < PARTITIONS && !this.scrubbing.stopped; this.nextPartition++) {
      const isEmpty = pages.summary(this.nextPartition).entries === 0;
      const versions = isEmpty ? [] : await pages.versions(this.nextPartition, this.scrubbed, left);
      // Reading a damaged entry reports it to `notice`.
      pages.damaged(versions);
      left -= versions.length;
      this.scrubbed = left === 0 ? versions.at(-1) : undefined;
      if (left === 0) return SCRUB_STEP_MS;
    }
    this.nextPartition = 0;
    return SCRUB_REST_MS;
  }

  private async fetchWanted(): Promise<number | undefined> {
    for (const [name, version] of this.wanted) {
      if (this.fetching.stopped) return undefined;
      const outcome = await this.fetch(version);
      if (outcome === 'unanswered' && !this.lost.has(name)) continue;
      this.wanted.delete(name);
      if (outcome === 'healed') this.lost.delete(name);
      else if (!this.lost.has(name) && this.lost.size < MAX_REMEMBERED) {
        this.lost.add(name);
        this.world.log.warn(
          { page: version.id },
          'a stored page is damaged and has no other copy; run "rookery doctor"',
        );
      }
    }
    await this.repository.indexed();
    const waiting = [...this.wanted].flatMap(([name, { id }]) => (this.lost.has(name) ? [] : homeOf(id)));
    this.holdings.healing = this.holdings.healing.intersect(PartitionSet.of(waiting));
    if (waiting.length > 0) return this.backoff.next();
    this.backoff.reset();
    return undefined;
  }

  private async fetch(version: StoredVersion): Promise<'healed' | 'lost' | 'unanswered'> {
    const { roster, rpc, recordSigner, self } = this.swarm;
    const { pages } = this.repository;
    const { id, part } = version;
    if (pages.version(id, part)?.stamp !== version.stamp || pages.bytes(id, part) !== undefined) return 'healed';
    let allAnswered = true;
    const holders = this.otherHolders(version);
    // A member that is no holder may have the second copy of a write that a replica missed.
    const others = roster.placement.members.filter((peer) => peer !== self && !rpc.health.isDistrusted(peer));
    for (const peer of new Set([...holders, ...others])) {
      const answer = rpc.health.isFailing(peer)
        ? undefined
        : await rpc.call(peer, GET_ENTRIES, { versions: [version] }).catch(unanswered);
      if (answer === undefined && holders.includes(peer)) allAnswered = false;
      const entry = answer && checkEntries(recordSigner, answer)?.find((sent) => sent.id === id && sent.part === part);
      if (entry === undefined || isNewer(version, entry)) continue;
      // The partition may have been handed over meanwhile.
      if (pages.version(id, part) !== undefined) await pages.write([entry]);
      this.world.log.warn({ page: id, peer }, 'a stored page was damaged on disk, and another replica sent it again');
      this.changes++;
      return 'healed';
    }
    return allAnswered ? 'lost' : 'unanswered';
  }

  /** A member that is absent counts until it is given up, as it may return with the only good copy. */
  private otherHolders({ id }: Version): PeerId[] {
    const { roster, rpc, self } = this.swarm;
    const holders = roster
      .all()
      .flatMap((member) => (member.pages.has(homeOf(id)) && !isGivenUp(member) ? member.id : []));
    return holders.filter((peer) => peer !== self && !rpc.health.isDistrusted(peer));
  }
}

function nameOf({ id, part, stamp }: Version): string {
  return `${id} ${part} ${stamp}`;
}

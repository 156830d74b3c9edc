import { PARTITIONS, PartitionSet } from '../../index/mod.js';
import { FEED_CHANGED, type PeerId, READ_FEED, Refusal, unanswered } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { Holdings } from '../pages/holdings.js';
import { readPartitions } from '../replication/replica.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import type { FeedReader } from './feed.js';

/** Serves the feed of this node's home partitions, and notifies each follower once when there is more to read. */
export class FeedSource {
  /** Maps each follower to the homes that it has read since it was last notified of them. */
  private readonly followers = new Map<PeerId, PartitionSet>();
  private readonly notifying: BackgroundTask;
  private changed = PartitionSet.NONE;
  private firstChange = 0;
  private lastChange = 0;

  constructor(
    private readonly world: World,
    private readonly swarm: Swarm,
    holdings: Holdings,
    private readonly reader: FeedReader,
  ) {
    this.notifying = new BackgroundTask(world, 'telling followers', () => this.notify());
    swarm.rpc.handle(READ_FEED, async ({ terms, cursors }, from) => {
      if (swarm.roster.get(from) === undefined) throw new Refusal('not-ready', 'this node has not heard of you yet');
      if (cursors.some(({ home }) => home >= PARTITIONS)) throw new Refusal('failed', 'no such partition');
      const homes = PartitionSet.of(cursors.map(({ home }) => home));
      holdings.requireReady(homes);
      this.followers.set(from, homes.union(this.followers.get(from) ?? PartitionSet.NONE));
      const response = await reader.read(readPartitions(terms), cursors);
      holdings.requireReady(homes);
      return response;
    });
    // A follower of other versions may have no other source, and must not go on answering as if it were up to date.
    swarm.rpc.onVersionMismatch((peer, method) => {
      const member = method === READ_FEED.id ? swarm.roster.get(peer) : undefined;
      if (member !== undefined && member.terms.size > 0) void swarm.membership.reportMissedWrites(member);
    });
  }

  get busy(): boolean {
    return this.notifying.pending;
  }

  announce(homes: PartitionSet): void {
    this.lastChange = this.world.clock.now();
    if (this.changed.size === 0) this.firstChange = this.lastChange;
    this.changed = this.changed.union(homes);
    this.notifying.wake(this.reader.debounceMs);
  }

  stop(): Promise<void> {
    return this.notifying.stop();
  }

  private async notify(): Promise<number | undefined> {
    const { debounceMs, maxWaitMs } = this.reader;
    const wait = Math.min(this.lastChange + debounceMs, this.firstChange + maxWaitMs) - this.world.clock.now();
    if (wait > 1 && wait <= debounceMs) return wait;
    const { changed } = this;
    this.changed = PartitionSet.NONE;
    // Members of other versions cannot read from here, and still must learn that they have something to read.
    for (const { id, terms } of this.swarm.roster.active()) {
      if (terms.size > 0 && this.swarm.roster.runsOtherVersions(id)) this.followers.set(id, changed);
    }
    await Promise.all(
      [...this.followers].map(async ([peer, homes]) => {
        const unread = homes.intersect(changed);
        if (unread.size === 0) return;
        if (unread.equals(homes)) this.followers.delete(peer);
        else this.followers.set(peer, homes.without(unread));
        // A follower that misses this reads again by itself before long.
        const request = { partitions: unread.encode() };
        await this.swarm.rpc.call(peer, FEED_CHANGED, request, { timeoutMs: 2000 }).catch(unanswered);
      }),
    );
    return undefined;
  }
}

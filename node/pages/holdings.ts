import { PartitionSet } from '../../index/mod.js';
import { Refusal } from '../../protocol/mod.js';
import { WHOLE_KEY } from '../membership/join.js';
import type { Swarm } from '../membership/swarm.js';
import { DURABLY, type Store } from '../runtime/world.js';

/** Which home partitions this node can answer for. */
export class Holdings {
  /** Whole partitions that may lack writes, because this node was away. They wait for a comparison with a replica. */
  behind: PartitionSet;
  /** Partitions that this node is about to drop, so no other may count on its copy. */
  leaving: PartitionSet = PartitionSet.NONE;

  private constructor(
    private readonly swarm: Swarm,
    private readonly store: Store,
    private wholeNow: PartitionSet,
  ) {
    this.behind = wholeNow;
  }

  static async open(swarm: Swarm, store: Store): Promise<Holdings> {
    const stored = await store.get(WHOLE_KEY);
    return new Holdings(swarm, store, stored === undefined ? PartitionSet.NONE : PartitionSet.decode(stored));
  }

  /** Partitions that were copied in full, and have been written to since as a replica. */
  get whole(): PartitionSet {
    return this.wholeNow;
  }

  get ready(): PartitionSet {
    return this.wholeNow.without(this.behind);
  }

  /** The partitions that placement gives this node. */
  get assigned(): PartitionSet {
    return this.swarm.roster.placement.partitionsOf(this.swarm.self);
  }

  takesWrites(partition: number): boolean {
    return this.wholeNow.has(partition) || this.swarm.roster.placement.replicasOf(partition).includes(this.swarm.self);
  }

  requireReady(partitions: PartitionSet): void {
    if (!this.ready.contains(partitions)) throw new Refusal('not-ready', 'this node does not hold those partitions');
  }

  async gain(partitions: PartitionSet): Promise<void> {
    if (partitions.size === 0) return;
    await this.save(this.wholeNow.union(partitions));
    this.wholeNow = this.wholeNow.union(partitions);
    this.swarm.membership.advertise({ pages: this.wholeNow });
  }

  async lose(partitions: PartitionSet): Promise<void> {
    if (this.wholeNow.intersect(partitions).size === 0) return;
    this.wholeNow = this.wholeNow.without(partitions);
    this.behind = this.behind.without(partitions);
    this.swarm.membership.advertise({ pages: this.wholeNow });
    await this.save(this.wholeNow);
  }

  private save(whole: PartitionSet): Promise<void> {
    return this.store.put(WHOLE_KEY, Buffer.from(whole.encode()), DURABLY);
  }
}

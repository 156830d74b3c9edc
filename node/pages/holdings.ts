import { PartitionSet } from '../../index/mod.js';
import { Refusal } from '../../protocol/mod.js';
import { WHOLE_KEY } from '../membership/join.js';
import type { Swarm } from '../membership/swarm.js';
import { DURABLY, type Store } from '../runtime/world.js';

/** Tracks the home partitions that this node can answer for. */
export class Holdings {
  /** These partitions may lack writes because this node was away. They wait for a comparison with another replica. */
  behind: PartitionSet;
  /** This node is about to drop these partitions, so no other member may count on its copy. */
  leaving: PartitionSet = PartitionSet.NONE;
  /** These partitions have a damaged entry that is being fetched again, so other replicas answer for them. */
  healing: PartitionSet = PartitionSet.NONE;

  private constructor(
    private readonly swarm: Pick<Swarm, 'self' | 'roster' | 'membership'>,
    private readonly store: Store,
    /** These partitions were copied in full, and have taken writes since. Change them with `gain` and `lose`. */
    public whole: PartitionSet,
  ) {
    this.behind = whole;
  }

  static async open(swarm: Pick<Swarm, 'self' | 'roster' | 'membership'>, store: Store): Promise<Holdings> {
    const stored = await store.get(WHOLE_KEY);
    return new Holdings(swarm, store, stored === undefined ? PartitionSet.NONE : PartitionSet.decode(stored));
  }

  get ready(): PartitionSet {
    return this.whole.without(this.behind).without(this.healing);
  }

  get assigned(): PartitionSet {
    return this.swarm.roster.placement.partitionsOf(this.swarm.self);
  }

  takesWrites(partition: number): boolean {
    return this.whole.has(partition) || this.swarm.roster.placement.replicasOf(partition).includes(this.swarm.self);
  }

  requireReady(partitions: PartitionSet): void {
    if (!this.ready.contains(partitions)) throw new Refusal('not-ready', 'this node does not hold those partitions');
  }

  async gain(partitions: PartitionSet): Promise<void> {
    if (partitions.size === 0) return;
    await this.save(this.whole.union(partitions));
    this.whole = this.whole.union(partitions);
    this.swarm.membership.advertise({ pages: this.whole });
  }

  async lose(partitions: PartitionSet): Promise<void> {
    if (this.whole.intersect(partitions).size === 0) return;
    this.whole = this.whole.without(partitions);
    this.behind = this.behind.without(partitions);
    this.swarm.membership.advertise({ pages: this.whole });
    await this.save(this.whole);
  }

  private save(whole: PartitionSet): Promise<void> {
    return this.store.put(WHOLE_KEY, Buffer.from(whole.encode()), DURABLY);
  }
}

import { mix, PARTITIONS, PartitionSet, spread } from '../index/mod.js';
import { digestOf } from './digest.js';
import type { PeerId } from './transport.js';

const PARTITION_KEYS = Int32Array.from({ length: PARTITIONS }, (_, partition) => mix(partition + PARTITIONS));

/** Rendezvous hashing: every node that knows the same members finds the same owners, and a change moves the least. */
export class Placement {
  readonly members: readonly PeerId[];
  private readonly seeds: number[];
  private readonly owners: PeerId[][] = [];
  private readonly shares = new Map<PeerId, PartitionSet>();
  private cachedDigest: number | undefined;

  constructor(
    members: Iterable<PeerId>,
    private readonly replicas: number,
  ) {
    this.members = [...members].sort();
    this.seeds = this.members.map((member) => spread(member) | 0);
  }

  get digest(): number {
    return (this.cachedDigest ??= digestOf(this.members.join()));
  }

  /** The members that should hold a partition. Home partition p and term partition p lie on the same ones. */
  replicasOf(partition: number): readonly PeerId[] {
    return (this.owners[partition] ??= this.best(PARTITION_KEYS[partition], this.replicas));
  }

  partitionsOf(member: PeerId): PartitionSet {
    let share = this.shares.get(member);
    if (share === undefined) {
      const index = this.members.indexOf(member);
      share = index < 0 ? PartitionSet.NONE : PartitionSet.where((p) => this.isAmongBest(index, PARTITION_KEYS[p]));
      this.shares.set(member, share);
    }
    return share;
  }

  /** The one member that crawls a `URL.host`. */
  crawlerOf(host: string): PeerId | undefined {
    return this.best(spread(host), 1)[0];
  }

  /** All members, in the order in which a host is offered to them. */
  crawlersOf(host: string): PeerId[] {
    return this.best(spread(host), this.members.length);
  }

  /** Every node asks this of every partition whenever a member comes or goes. Mostly a few rivals settle it. */
  private isAmongBest(index: number, key: number): boolean {
    const own = mix(this.seeds[index] ^ key);
    let ahead = 0;
    for (let i = 0; i < this.seeds.length && ahead < this.replicas; i++) {
      const weight = mix(this.seeds[i] ^ key);
      if (weight > own || (weight === own && i < index)) ahead++;
    }
    return ahead < this.replicas;
  }

  private best(key: number, count: number): PeerId[] {
    const top: { weight: number; member: PeerId }[] = [];
    for (let i = 0; i < this.seeds.length; i++) {
      const weight = mix(this.seeds[i] ^ key);
      let place = top.length;
      while (place > 0 && top[place - 1].weight < weight) place--;
      if (place === count) continue;
      top.splice(place, 0, { weight, member: this.members[i] });
      if (top.length > count) top.pop();
    }
    return top.map(({ member }) => member);
  }
}

import { mix, PARTITIONS, PartitionSet, spread } from '../index/mod.js';
import { digestOf } from './digest.js';
import type { PeerId } from './transport.js';

/** Rendezvous hashing: every node that knows the same members finds the same owners, and a change moves the least. */
export class Placement {
  readonly members: readonly PeerId[];
  readonly digest: number;
  private readonly seeds: number[];
  private readonly owners: PeerId[][] = [];

  constructor(
    members: Iterable<PeerId>,
    private readonly replicas: number,
  ) {
    this.members = [...members].sort();
    this.digest = digestOf(this.members.join());
    this.seeds = this.members.map(spread);
  }

  /** The members that should hold a partition. Home partition p and term partition p lie on the same ones. */
  replicasOf(partition: number): readonly PeerId[] {
    return (this.owners[partition] ??= this.best(mix(partition + PARTITIONS), this.replicas));
  }

  partitionsOf(member: PeerId): PartitionSet {
    return PartitionSet.where((partition) => this.replicasOf(partition).includes(member));
  }

  /** The one member that crawls a `URL.host`. */
  crawlerOf(host: string): PeerId | undefined {
    return this.best(spread(host), 1)[0];
  }

  /** All members, in the order in which a host is offered to them. */
  crawlersOf(host: string): PeerId[] {
    return this.best(spread(host), this.members.length);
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

import { hashString, mixBits, PARTITIONS, PartitionSet } from '../../index/mod.js';
import { digestOf } from '../model/digest.js';
import type { PeerId } from '../model/transport.js';

const PARTITION_KEYS = Int32Array.from({ length: PARTITIONS }, (_, partition) => mixBits(partition + PARTITIONS));
/** This is subtracted from a member's weight for a partition that it declines, which ranks it behind all others. */
const DECLINE_PENALTY = 2 ** 32;

export interface PlacementCandidate {
  readonly id: PeerId;
  readonly declined: PartitionSet;
}

/** Places by rendezvous hashing, so nodes that know the same members agree, and a change of members moves little. */
export class Placement {
  readonly members: readonly PeerId[];
  private readonly seeds: number[];
  private readonly declined: PartitionSet[];
  private readonly owners: PeerId[][] = [];
  private readonly shares = new Map<PeerId, PartitionSet>();
  private cachedDigest: number | undefined;

  constructor(
    candidates: readonly PlacementCandidate[],
    private readonly replicas: number,
  ) {
    const sorted = candidates.toSorted((a, b) => (a.id < b.id ? -1 : 1));
    this.members = sorted.map(({ id }) => id);
    this.seeds = sorted.map(({ id }) => hashString(id) | 0);
    this.declined = sorted.map(({ declined }) => declined);
  }

  get digest(): number {
    return (this.cachedDigest ??= digestOf(this.members.map((id, i) => [id, ...this.declined[i]].join(' ')).join()));
  }

  /** Returns the members that should hold a partition. Home partition p and term partition p have the same ones. */
  replicasOf(partition: number): readonly PeerId[] {
    return (this.owners[partition] ??= this.best((i) => this.weightFor(i, partition), this.replicas));
  }

  partitionsOf(member: PeerId): PartitionSet {
    let share = this.shares.get(member);
    if (share === undefined) {
      const index = this.members.indexOf(member);
      share = index < 0 ? PartitionSet.NONE : PartitionSet.where((partition) => this.isAmongBest(index, partition));
      this.shares.set(member, share);
    }
    return share;
  }

  /** Returns the one member that crawls a `URL.host`. */
  crawlerOf(host: string): PeerId | undefined {
    return this.crawlersOf(host, 1)[0];
  }

  /** Lists the members in the order in which a host is offered to them. */
  crawlersOf(host: string, count: number): PeerId[] {
    const key = hashString(host);
    return this.best((i) => mixBits(this.seeds[i] ^ key), count);
  }

  private weightFor(index: number, partition: number): number {
    return (
      mixBits(this.seeds[index] ^ PARTITION_KEYS[partition]) -
      (this.declined[index].has(partition) ? DECLINE_PENALTY : 0)
    );
  }

  /** This runs for every partition whenever a member comes or goes, so it stops once enough members rank higher. */
  private isAmongBest(index: number, partition: number): boolean {
    const own = this.weightFor(index, partition);
    let ahead = 0;
    for (let i = 0; i < this.seeds.length && ahead < this.replicas; i++) {
      const weight = this.weightFor(i, partition);
      if (weight > own || (weight === own && i < index)) ahead++;
    }
    return ahead < this.replicas;
  }

  private best(weightOf: (index: number) => number, count: number): PeerId[] {
    const top: { weight: number; member: PeerId }[] = [];
    for (let i = 0; i < this.seeds.length; i++) {
      const weight = weightOf(i);
      let place = top.length;
      while (place > 0 && top[place - 1].weight < weight) place--;
      if (place === count) continue;
      top.splice(place, 0, { weight, member: this.members[i] });
      if (top.length > count) top.pop();
    }
    return top.map(({ member }) => member);
  }
}

import { homeOf, type PageId, PartitionSet } from '../../index/mod.js';
import { type Clock, type EpochDelivery, type PeerId, Refusal } from '../../protocol/mod.js';
import type { Entry } from '../pages/entry.js';
import type { PageStore } from '../pages/page-store.js';
import type { SearchPriority } from '../runtime/search-priority.js';
import type { Store } from '../runtime/world.js';

export type DeliveryKind = 'links' | 'sources' | 'shares';

/** A graph store holds the shared or the private pages, with what link analysis stores about them. */
export interface GraphStore {
  pages: PageStore;
  /** This holds the `LinkTables`. */
  tables: Store;
  /** This holds the edges while the pages are ranked. */
  edges: Store;
  /** A worker holds about this many bytes of links before it writes them to disk. */
  bufferBytes: number;
  priority: SearchPriority;
}

/** A worker needs these to run an epoch, either on the shared pages with other members or on the private ones alone. */
export interface WorkerContext extends GraphStore {
  self: PeerId;
  clock: Clock;
  holds(partition: number): boolean;
  /** It rejects only when trying again has not helped. */
  deliver(peer: PeerId, kind: DeliveryKind, delivery: EpochDelivery): Promise<unknown>;
  /** Stores entries here and at the other replicas. */
  write(entries: Entry[]): Promise<void>;
}

/** Says which worker has each partition in an epoch. A worker's number is its first partition. */
export class Assignment {
  readonly own: number;
  readonly partitions: PartitionSet;
  private readonly numbers: number[];

  constructor(
    private readonly context: Pick<WorkerContext, 'self' | 'holds'>,
    readonly workers: readonly PeerId[],
  ) {
    this.own = workers.indexOf(context.self);
    this.partitions = PartitionSet.where((partition) => workers[partition] === context.self);
    this.numbers = workers.map((peer) => (peer === '' ? -1 : workers.indexOf(peer)));
  }

  /** Gives -1 for a partition that is lost. */
  workerOf(id: PageId): number {
    return this.numbers[homeOf(id)];
  }

  numberOf(peer: PeerId): number {
    const number = this.workers.indexOf(peer);
    if (number < 0) throw new Refusal('forbidden', 'you are no worker in this epoch');
    return number;
  }

  requireHeld(): void {
    if (this.own < 0 || ![...this.partitions].every((partition) => this.context.holds(partition))) {
      throw new Refusal('not-ready', 'this node does not hold those partitions');
    }
  }
}

export function wrongPhase(): Refusal {
  return new Refusal('failed', 'that is not what this phase of the epoch takes');
}

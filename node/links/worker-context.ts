import type { Clock, LinkDelivery, PeerId, ResolvedTargets, ShareDelivery, TargetLookup } from '../../protocol/mod.js';
import type { Entry } from '../pages/entry.js';
import type { PageStore } from '../pages/page-store.js';
import type { ExtractCache } from './extracts.js';
import type { GraphDigest } from './graph-digest.js';

/** One worker makes these calls to another. A call rejects only when trying again has not helped. */
export interface RemoteWorker {
  lookUp(request: TargetLookup): Promise<ResolvedTargets>;
  deliverLinks(request: LinkDelivery): Promise<unknown>;
  deliverShares(request: ShareDelivery): Promise<unknown>;
}

/** A graph store holds the shared or the private pages, with what link analysis stores about them. */
export interface GraphStore {
  pages: PageStore;
  extracts: ExtractCache;
  graphDigest: GraphDigest;
}

/** A worker needs these to run an epoch, either on the shared pages with other members or on the private ones alone. */
export interface WorkerContext extends GraphStore {
  self: PeerId;
  clock: Clock;
  holds(partition: number): boolean;
  remoteWorker(peer: PeerId): RemoteWorker;
  /** Stores entries here and at the other replicas. */
  write(entries: Entry[]): Promise<void>;
}

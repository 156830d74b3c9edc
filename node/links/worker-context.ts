import type { Clock, LinkDelivery, Lookup, LookupResult, PeerId, ShareDelivery } from '../../protocol/mod.js';
import type { Entry } from '../pages/entry.js';
import type { PageStore } from '../pages/page-store.js';
import type { Extracts } from './extracts.js';

/** What one worker asks of another. A call rejects only when trying again has not helped. */
export interface RemoteWorker {
  lookUp(request: Lookup): Promise<LookupResult>;
  deliverLinks(request: LinkDelivery): Promise<unknown>;
  deliverShares(request: ShareDelivery): Promise<unknown>;
}

/** Where a worker works: on the shared pages among other members, or on the private ones alone. */
export interface WorkerContext {
  self: PeerId;
  clock: Clock;
  pages: PageStore;
  extracts: Extracts;
  holds(partition: number): boolean;
  remoteWorker(peer: PeerId): RemoteWorker;
  /** Stores entries here and at the other replicas. */
  write(entries: Entry[]): Promise<void>;
}

import { PROGRAM_VERSIONS, type ProgramVersions, type SwarmShape } from '../../protocol/mod.js';

/** What a node's logic needs to be told. Addresses, the address guard and the like belong to its world. */
export interface NodeSettings {
  /** For a new swarm. A joiner takes the swarm's. */
  shape: Partial<SwarmShape>;
  bootstrap: string[];
  /** The node has run with these addresses before. */
  bootstrapIsOld?: boolean;
  /** The id of the only swarm that a new node may join at those addresses. */
  invitedTo?: string;
  /** The text of the key that the transport uses, for invitations. */
  swarmKey?: string;
  /**
   * - `member` takes its share of hosts and partitions.
   * - `client` searches, and holds and crawls nothing.
   * - `visitor` runs for one command. It keeps what is still placed on it, and takes over nothing.
   */
  role: 'member' | 'client' | 'visitor';
  /** How long a member may be unreachable before its hosts and partitions go to others. */
  graceMs: number;
  /** How long a new node tries its bootstrap addresses before it gives up. */
  joinTimeoutMs: number;
  crawlFor: 'all' | 'self';
  crawlDelayMs: number;
  /** Crawling and imports pause while the store is larger. */
  maxDiskBytes: number;
  /** Bytes a second that the crawler may fetch. */
  maxBandwidth: number;
  /** Fetches a day for each other member's jobs. */
  peerPagesPerDay: number;
  /** Refresh fetches a day. */
  refreshPagesPerDay: number;
  /** Only the simulator sets these, so that one process can run members of different releases. */
  versions: ProgramVersions;
}

export const DEFAULT_SETTINGS: NodeSettings = {
  shape: {},
  bootstrap: [],
  role: 'member',
  graceMs: 600_000,
  joinTimeoutMs: 10_000,
  crawlFor: 'all',
  crawlDelayMs: 1000,
  maxDiskBytes: 20 * 1024 ** 3,
  maxBandwidth: Infinity,
  peerPagesPerDay: 100_000,
  refreshPagesPerDay: 5000,
  versions: PROGRAM_VERSIONS,
};

/** What a node gives to its swarm. */
export interface Quotas {
  client: boolean;
  /** Fetches a day for each other member. */
  peerQuota: number;
  refreshQuota: number;
  maxDiskBytes: number;
}

export function quotasOf(settings: NodeSettings): Quotas {
  const { role, crawlFor, peerPagesPerDay, refreshPagesPerDay: refreshQuota, maxDiskBytes } = settings;
  const client = role === 'client';
  return { client, peerQuota: client || crawlFor === 'self' ? 0 : peerPagesPerDay, refreshQuota, maxDiskBytes };
}

import { PROGRAM_VERSIONS, type ProgramVersions, type SwarmShape } from '../../protocol/mod.js';

/** A joiner shows this to be admitted. */
export interface Ticket {
  inviter: string;
  secret: string;
}

/** These settings steer a node's logic. Those for the network and the fetcher are used to make its `World`. */
export interface NodeSettings {
  /** The shape applies only to a new swarm. A node that joins one takes that swarm's shape. */
  shape: Partial<SwarmShape>;
  bootstrap: string[];
  /** This is true if the node was last started with the same bootstrap addresses. */
  bootstrapIsOld?: boolean;
  /** If this is set, a new node joins only the swarm with this id. */
  invitedTo?: string;
  ticket?: Ticket;
  /** This says who may join through the node: anyone, anyone while its addresses are all on loopback, or the invited. */
  access: 'open' | 'loopback' | 'invited';
  /** Other members show this beside the node's peer id. */
  name: string;
  /** This is the text of the swarm key that the transport uses. Invitations include it. */
  swarmKey?: string;
  /**
   * - `member` takes its share of hosts and partitions.
   * - `client` searches, and holds and crawls nothing.
   * - `visitor` runs for one command. It keeps what is still placed on it, and takes over nothing.
   */
  role: 'member' | 'client' | 'visitor';
  /** A member may be unreachable for this long before its hosts and partitions go to others. */
  graceMs: number;
  /** A new node tries its bootstrap addresses for this long before it fails. */
  joinTimeoutMs: number;
  crawlFor: 'all' | 'self';
  /** This says for whose jobs the node runs pages' scripts. */
  renderFor: 'all' | 'self';
  crawlDelayMs: number;
  /** Crawling and imports pause while the store is larger. */
  maxDiskBytes: number;
  /** The crawler fetches at most this many bytes a second. */
  maxBandwidth: number;
  /** The crawler makes at most this many fetches a day for each other member's jobs. */
  peerPagesPerDay: number;
  /** The crawler makes at most this many fetches a day to refresh stored pages. */
  refreshPagesPerDay: number;
  /** At most this many of other members' pages are checked a day, with two fetches each. */
  spotChecksPerDay: number;
  /** A followed folder that holds this one is read without it. */
  dataFolder?: string;
  /** A node that runs for one command watches no folder, and scans them when it is asked. */
  watchesFolders: boolean;
  /** Link analysis holds about this many bytes of links before it writes them to disk. Only tests change it. */
  linkBufferBytes: number;
  /** Only the simulator sets these, so that one process can run members of different releases. */
  versions: ProgramVersions;
}

export const DEFAULT_SETTINGS: NodeSettings = {
  shape: {},
  bootstrap: [],
  access: 'loopback',
  name: '',
  role: 'member',
  graceMs: 600_000,
  joinTimeoutMs: 10_000,
  crawlFor: 'all',
  renderFor: 'self',
  crawlDelayMs: 1000,
  maxDiskBytes: 20 * 1024 ** 3,
  maxBandwidth: Infinity,
  peerPagesPerDay: 100_000,
  refreshPagesPerDay: 5000,
  spotChecksPerDay: 200,
  watchesFolders: true,
  linkBufferBytes: 4 * 1024 ** 2,
  versions: PROGRAM_VERSIONS,
};

/** These are the limits on what a node contributes to its swarm. */
export interface Quotas {
  client: boolean;
  /** Both quotas count fetches a day. The first applies to each other member separately. */
  peerQuota: number;
  refreshQuota: number;
  maxDiskBytes: number;
}

export function quotasOf(settings: NodeSettings): Quotas {
  const { role, crawlFor, peerPagesPerDay, refreshPagesPerDay: refreshQuota, maxDiskBytes } = settings;
  const client = role === 'client';
  return { client, peerQuota: client || crawlFor === 'self' ? 0 : peerPagesPerDay, refreshQuota, maxDiskBytes };
}

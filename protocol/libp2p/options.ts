export const DEFAULT_RELAY_BANDWIDTH = 2 * 1024 * 1024;

export interface TransportOptions {
  /** The node's private key, as `generateKey` makes it. */
  key: Uint8Array;
  /** If this list is empty, others reach the node through a relay. */
  listen: string[];
  /** These addresses are advertised in place of `listen`. */
  announce?: string[];
  /** A key from `generateSwarmKey`. Only nodes with the same key can connect. */
  swarmKey?: string;
  /** Carries connections for members that cannot be dialled, whatever `inviteOnly` is. */
  relay?: boolean;
  /** The most bytes that the node relays in a second, for all members together. With 0 it relays nothing. */
  relayBandwidth?: number;
  /** Asks the router by UPnP to forward the port that the node listens on. */
  portMapping?: boolean;
  /** Finds nodes on the local network by mDNS and connects to them, so that gossip reaches them. */
  lan?: boolean;
  /** A client serves no DHT lookups and reserves no slot on a relay. */
  client?: boolean;
  /** Only invited peers can join through this node. */
  inviteOnly?: boolean;
  /** No peer is served until the transport's gate has been given its policy. */
  gated?: boolean;
  /** Receives the errors that reach no caller. A pino logger fits. */
  log?: { debug(details: object, message: string): void };
}

/** Returns the most bytes a second that a node relays when it is reachable. Only an invite-only one does so unasked. */
export function relayBandwidthOf({ relay, relayBandwidth, inviteOnly, client }: TransportOptions): number {
  if (relay) return relayBandwidth ?? Infinity;
  return inviteOnly && !client ? (relayBandwidth ?? DEFAULT_RELAY_BANDWIDTH) : 0;
}

export interface TransportOptions {
  /** From `generateKey`. */
  key: Uint8Array;
  /** May be empty: others then reach the node through a relay. */
  listen: string[];
  /** Told to others in place of `listen`. */
  announce?: string[];
  /** From `generateSwarmKey`. Only nodes with the same key can connect. */
  swarmKey?: string;
  /** Carries connections for members that cannot be dialled. */
  relay?: boolean;
  /** Finds nodes on the local network by mDNS and connects to them, so that gossip reaches them. */
  lan?: boolean;
  /** Only asks: it serves no DHT lookups and takes no place on a relay. */
  client?: boolean;
  /** Hears of faults that no caller sees. A pino logger fits. */
  log?: TransportLog;
}

export interface TransportLog {
  debug(details: object, message: string): void;
}

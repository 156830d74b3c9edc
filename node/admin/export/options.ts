export interface ExportOptions {
  /** Exports every shared page of the swarm, and not only this node's share. */
  swarm?: boolean;
  /** Whether this node's private pages are included. By default they are, unless `swarm` is set. */
  withPrivate?: boolean;
}

/** This header of an export's response says how many private pages the file holds. */
export const PRIVATE_PAGES_HEADER = 'rookery-private-pages';

/** This header says how many of this node's pages the file lacks because their hosts are blocked. */
export const BLOCKED_PAGES_HEADER = 'rookery-blocked-pages';

export function includesPrivate({ swarm, withPrivate }: ExportOptions): boolean {
  return withPrivate ?? swarm !== true;
}

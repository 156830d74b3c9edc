export interface ImportOptions {
  /** Keeps every page on this node. */
  private?: boolean;
  /** Shares the pages of a WARC or bookmark file, which are private otherwise. */
  publish?: boolean;
}

/** A position in the imported file, counted from 1. */
export type Place = { line: number } | { record: number };

export interface ImportCounts {
  /** Counts the pages that are on the disk of every reachable replica. */
  shared: number;
  private: number;
  /** Counts the redirects and copies, which stand for other pages. */
  aliases: number;
  /** Counts the entries that are on this node's disk and wait for a replica. */
  queued: number;
  /** Counts the valid entries that are not pages to index, such as an image, a 404 or a bookmarklet. */
  skipped: number;
  refused: number;
}

export type ImportEvent =
  | ({ event: 'progress' } & ImportCounts)
  | ({ event: 'refused'; reason: string } & Place)
  /** The page has come in, but without one of its fields. */
  | ({ event: 'warning'; reason: string } & Place)
  | ({
      event: 'done';
      /** The ids of the jobs that crawl a bookmark file's pages. */
      jobs: string[];
      /** Counts the pages that this node had imported as shared, and that a private import took back. */
      withdrawn?: number;
      /** Counts the pages with a warning, of which only the first are reported. */
      warnings?: number;
      /** Says why the import ended before everything was read and stored. */
      stopped?: string;
    } & ImportCounts);

export function describePlace(place: Place): string {
  return 'line' in place ? `line ${place.line}` : `record ${place.record}`;
}

export interface ImportOptions {
  /** Keeps every page on this node. */
  private?: boolean;
  /** Shares the pages of a WARC or bookmark file, which are private otherwise. */
  publish?: boolean;
}

/** Counted from 1. */
export type Place = { line: number } | { record: number };

export interface ImportCounts {
  /** Pages on the disk of every reachable replica. */
  shared: number;
  private: number;
  /** Redirects and copies, which stand for other pages. */
  aliases: number;
  /** On this node's disk, and waiting for a replica. */
  queued: number;
  /** Sound entries that are no page to index, such as an image, a 404 or a bookmarklet. */
  skipped: number;
  refused: number;
}

export type ImportEvent =
  | ({ event: 'progress' } & ImportCounts)
  | ({ event: 'refused'; reason: string } & Place)
  | ({
      event: 'done';
      /** The ids of the jobs that crawl a bookmark file's pages. */
      jobs: string[];
      /** Why the import ended before all was read and stored. */
      stopped?: string;
    } & ImportCounts);

export function describePlace(place: Place): string {
  return 'line' in place ? `line ${place.line}` : `record ${place.record}`;
}

export interface ImportOptions {
  /** Keeps every page on this node. */
  private?: boolean;
  /** Shares the pages of an archive or a bookmark file, which are private otherwise. */
  publish?: boolean;
  /** The paths of a ZIM archive's pages are put after this URL, whatever the archive says. */
  baseUrl?: string;
  /** Reads the whole file, even if an interrupted import has stored its start. */
  restart?: boolean;
  /** The node reads the file at this path, and not the one that is sent. That spares it a copy of a ZIM archive. */
  path?: string;
  /** Keeps the checkpoints after the end, for a caller that may be interrupted in a later file. */
  keep?: boolean;
}

/** A position in the imported file. Lines and records count from 1, and bytes from 0. */
export type Place = { line: number } | { record: number } | { byte: number };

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
  /** `fraction` says how much of a ZIM archive has been read. */
  | ({ event: 'progress'; resumed?: number; fraction?: number } & ImportCounts)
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
      /** Counts the lines or records that were passed over, because an interrupted import had stored them. */
      resumed?: number;
      /** With `keep`, this names the file's checkpoints, and says whether an earlier import had stored all of the file. */
      kept?: { id: string; unchanged: boolean };
      /** Says why the import ended before everything was read and stored. */
      stopped?: string;
    } & ImportCounts);

export function describePlace(place: Place): string {
  if ('byte' in place) return `byte ${place.byte.toLocaleString('en')}`;
  return 'line' in place ? `line ${place.line}` : `record ${place.record}`;
}

/** Tells whether a file that starts with these bytes is a ZIM archive. */
export function isZim(head: Buffer): boolean {
  return head.toString('latin1', 0, 4) === 'ZIM\x04';
}

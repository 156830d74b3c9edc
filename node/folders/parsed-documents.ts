import { LRUCache } from 'lru-cache';
import type { OpenRecord } from '../../protocol/mod.js';
import type { FileRow, FileTable } from './file-table.js';

/** The old name of a file mostly goes before the new one is read, so its record is held for a while. */
const REMOVED = { maxSize: 64 * 2 ** 20, ttl: 600_000, ttlAutopurge: true };

/** Finds the page of a document by the digest of its file, so that a renamed one is not parsed again. */
export class ParsedDocuments {
  private readonly stored = new Map<string, FileRow>();
  private readonly removed = new LRUCache<string, OpenRecord>({ ...REMOVED, sizeCalculation: sizeOf });

  constructor(private readonly table: FileTable) {
    for (const row of table.within(() => true)) this.add(row, row.digest);
  }

  find(digest: string): OpenRecord | undefined {
    const row = this.stored.get(digest);
    return (row?.digest === digest ? this.table.recordOf(row.url) : undefined) ?? this.removed.get(digest);
  }

  /** Notes that a row's page, which has just been stored, came from a file with this digest. */
  add(row: FileRow, digest: string | undefined): void {
    if (digest === undefined || this.table.get(row.url) !== row) return;
    row.digest = digest;
    this.stored.set(digest, row);
  }

  /** This must be called before a row's page is replaced or removed. */
  forget(row: FileRow): void {
    if (row.digest !== undefined && this.stored.get(row.digest) === row) this.stored.delete(row.digest);
    row.digest = undefined;
  }

  /** Holds the records of files that have gone, as many as there is room for. */
  hold(rows: FileRow[]): void {
    let room = REMOVED.maxSize;
    for (const { url, digest } of rows) {
      const record = digest !== undefined && room > 0 && this.table.recordOf(url);
      if (!record) continue;
      this.removed.set(digest, record);
      room -= sizeOf(record);
    }
  }
}

/** The constant stands for the record's header and its objects. */
function sizeOf({ content, links }: OpenRecord): number {
  return 2000 + content.length + links.length;
}

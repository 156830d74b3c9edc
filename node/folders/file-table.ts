import { pageId } from '../../index/mod.js';
import { type OpenRecord, Part } from '../../protocol/mod.js';
import type { PageStore } from '../pages/page-store.js';
import { splitFileUrl } from '../runtime/file-url.js';
import type { Store } from '../runtime/world.js';

/** The table is kept in memory, so the folders of a node may hold this many documents in all. */
export const MAX_FILES = 500_000;
const ROWS_AT_ONCE = 1000;

/** What is known of one document in a followed folder. */
export interface FileRow {
  readonly url: string;
  /** This is the file's stamp when it was parsed. It is empty if the file has yet to be, or must be tried again. */
  stamp: string;
  /** This says why the file could not be read. */
  problem?: string;
  /** This stands for all that the stored page was parsed from. Only the formats that are slow to parse have one. */
  digest?: string;
  hasPage: boolean;
}

/** Lists the documents of all folders by directory. Every stored page of a file has a row, or it would never be removed. */
export class FileTable {
  readonly directories = new Map<string, Map<string, FileRow>>();
  size = 0;

  private constructor(
    private readonly store: Store,
    private readonly pages: PageStore,
  ) {}

  static async open(store: Store, pages: PageStore): Promise<FileTable> {
    const table = new FileTable(store, pages);
    await table.readRows();
    return table;
  }

  get(url: string): FileRow | undefined {
    return this.directories.get(splitFileUrl(url)[0])?.get(url);
  }

  add(url: string): FileRow {
    const [directory] = splitFileUrl(url);
    const row = { url, stamp: '', hasPage: this.isStored(url) };
    this.directories.set(directory, (this.directories.get(directory) ?? new Map<string, FileRow>()).set(url, row));
    this.size++;
    return row;
  }

  delete({ url }: FileRow): void {
    const [directory] = splitFileUrl(url);
    const rows = this.directories.get(directory);
    if (rows?.delete(url)) this.size--;
    if (rows?.size === 0) this.directories.delete(directory);
  }

  /** Lists the rows of the directories that pass a test. */
  within(isWanted: (directory: string) => boolean): FileRow[] {
    return [...this.directories].flatMap(([directory, rows]) => (isWanted(directory) ? [...rows.values()] : []));
  }

  isStored(url: string): boolean {
    return this.pages.version(pageId(url), Part.record)?.live === true;
  }

  recordOf(url: string): OpenRecord | undefined {
    return this.pages.readableRecord(pageId(url));
  }

  /** Writes rows to the store, and erases those of the `gone` URLs. A crash that loses this only has files parsed again. */
  async save(rows: Omit<FileRow, 'hasPage'>[], gone: string[] = []): Promise<void> {
    await this.store.batch([
      ...gone.map((url) => ({ type: 'del' as const, key: Buffer.from(url) })),
      ...rows.map(({ url, stamp, problem, digest }) => ({
        type: 'put' as const,
        key: Buffer.from(url),
        value: Buffer.from(JSON.stringify({ stamp, problem, digest })),
      })),
    ]);
  }

  private async readRows(): Promise<void> {
    const stored = this.store.iterator();
    try {
      for (let some = await stored.nextv(ROWS_AT_ONCE); some.length > 0; some = await stored.nextv(ROWS_AT_ONCE)) {
        for (const [key, value] of some) {
          const { stamp, problem, digest } = JSON.parse(value.toString()) as FileRow;
          const row = this.add(key.toString());
          // A page that a repair of the store has lost is read again.
          if (row.hasPage || problem !== undefined) Object.assign(row, { stamp, problem, digest });
        }
      }
    } finally {
      await stored.close();
    }
  }
}

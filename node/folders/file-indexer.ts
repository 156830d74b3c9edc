import { sleep } from '../../protocol/mod.js';
import type { Publisher, Write } from '../replication/publisher.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import type { PreparedPage } from '../workers/prepared-page.js';
import { type FileOutcome, readFilePage } from './file-page.js';
import type { FileRow, FileTable } from './file-table.js';
import { ParsedDocuments } from './parsed-documents.js';

/** Each queue has this many files between the disk and the store at most, which bounds the memory that they take. */
const FILES_AT_ONCE = 16;
/** Outcomes wait this long to be stored with others, since each batch costs a flush to disk. */
const BATCH_DELAY_MS = 10;
/** A file that changes faster than it is read, as a log does, rests this long between two reads. */
const REST_MS = 1000;
const WRITES_AT_ONCE = 256;
const DISK_FULL = 'the store has reached its limit; raise --max-disk';

/** A file that has just been edited has a queue of its own, so that it never waits for the reading of a whole folder. */
export type Urgency = 'edited' | 'found';

interface ReadQueue {
  /** Maps each row to the folder that it lies in. */
  waiting: Map<FileRow, string>;
  running: number;
}

/** A change without an outcome removes the file. */
interface FileChange {
  row: FileRow;
  outcome?: FileOutcome;
  onStored?: () => void;
}

/** Parses the files that it is told of, and keeps their private pages and their rows in step. */
export class FileIndexer {
  /** Counts the files that have been parsed since the node started. */
  parsed = 0;
  private readonly queues: Record<Urgency, ReadQueue> = {
    edited: { waiting: new Map(), running: 0 },
    found: { waiting: new Map(), running: 0 },
  };
  private readonly reading = new Set<FileRow>();
  private readonly changes: FileChange[] = [];
  private readonly storing: BackgroundTask;
  private readonly documents: ParsedDocuments;

  constructor(
    private readonly world: Pick<World, 'work' | 'clock' | 'log' | 'disk'>,
    private readonly maxDiskBytes: number,
    private readonly table: FileTable,
    private readonly publisher: Pick<Publisher, 'publish'>,
  ) {
    this.storing = new BackgroundTask(world, 'storing the pages of files', () => this.store());
    this.documents = new ParsedDocuments(table);
  }

  get busy(): boolean {
    return this.reading.size + this.changes.length > 0;
  }

  get isRemoving(): boolean {
    return this.changes.some(({ outcome }) => outcome === undefined);
  }

  isDue(row: FileRow): boolean {
    return this.reading.has(row) || this.queues.edited.waiting.has(row) || this.queues.found.waiting.has(row);
  }

  read(row: FileRow, root: string, urgency: Urgency): void {
    this.queues.found.waiting.delete(row);
    this.queues[urgency].waiting.set(row, root);
    this.startReads();
  }

  remove(rows: FileRow[]): void {
    this.documents.hold(rows);
    for (const row of rows) {
      this.documents.forget(row);
      this.table.delete(row);
      for (const { waiting } of Object.values(this.queues)) waiting.delete(row);
      this.changes.push({ row });
    }
    if (rows.length > 0) this.storing.wake();
  }

  /** It does not wait for the files that are being parsed. They are parsed again at the next start. */
  stop(): Promise<void> {
    return this.storing.stop();
  }

  private startReads(): void {
    for (const queue of Object.values(this.queues)) {
      for (const [row, root] of queue.waiting) {
        if (queue.running === FILES_AT_ONCE || this.storing.stopped) break;
        // A file that changed while it was read waits for that read, so that the older text is never stored last.
        if (this.reading.has(row)) continue;
        queue.waiting.delete(row);
        queue.running++;
        this.reading.add(row);
        void this.readAndStore(row, root).then(() => {
          queue.running--;
          this.reading.delete(row);
          this.startReads();
        });
      }
    }
  }

  private async readAndStore(row: FileRow, root: string): Promise<void> {
    const outcome = await this.outcomeOf(row, root).catch((error: Error) => ({ stamp: '', problem: error.message }));
    if (outcome === undefined) return;
    await new Promise<void>((onStored) => {
      this.changes.push({ row, outcome, onStored });
      this.storing.wake(BATCH_DELAY_MS);
    });
    if (this.queues.edited.waiting.has(row)) await sleep(this.world.clock, REST_MS);
  }

  private async outcomeOf({ url }: FileRow, root: string): Promise<FileOutcome | undefined> {
    if ((await this.world.disk()).used >= this.maxDiskBytes) return { stamp: '', problem: DISK_FULL };
    const outcome = await readFilePage(this.world, url, root, this.documents);
    if (outcome?.stamp && !outcome.isReused) this.parsed++;
    return outcome;
  }

  private async store(): Promise<void> {
    while (this.changes.length > 0 && !this.storing.stopped) {
      const batch = this.changes.slice(0, WRITES_AT_ONCE);
      await this.storeBatch(batch.filter(({ row, outcome }) => !outcome || this.table.get(row.url) === row));
      for (const { onStored } of this.changes.splice(0, batch.length)) onStored?.();
    }
  }

  private async storeBatch(batch: FileChange[]): Promise<void> {
    const writes = batch.flatMap(({ row: { url }, outcome }): Write<PreparedPage>[] => {
      if (outcome && 'page' in outcome) return [{ kind: 'page', page: outcome.page }];
      // A problem that may pass says nothing about the file's text, so the page stays.
      return outcome?.stamp !== '' && this.table.isStored(url) ? [{ kind: 'removed', url }] : [];
    });
    const read = batch.flatMap(({ row, outcome }) => (outcome ? { row, outcome } : []));
    for (const { row } of read) this.documents.forget(row);
    // The rows go first, so that a crash leaves no page without one.
    await this.table.save(read.map(({ row }) => ({ url: row.url, stamp: '' })));
    await Promise.all(await this.publisher.publish(writes, 'private'));
    for (const { row, outcome } of read) {
      row.stamp = outcome.stamp;
      row.problem = 'problem' in outcome ? outcome.problem : undefined;
      row.hasPage = this.table.isStored(row.url);
      if ('page' in outcome) this.documents.add(row, outcome.digest);
    }
    await this.table.save(
      read.map(({ row }) => row),
      batch.flatMap(({ row, outcome }) => (outcome ? [] : row.url)),
    );
  }
}

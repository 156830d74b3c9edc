import { PARTITIONS } from '../../index/mod.js';
import { hashBody, NO_BODY, openRecord, type OpenRecord, Part, RecordKind, signRecord } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import { type Entry, recordEntry } from '../pages/entry.js';
import type { Holdings } from '../pages/holdings.js';
import type { PageStore } from '../pages/page-store.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { Store, World } from '../runtime/world.js';

const PROGRESS_KEY = Buffer.from('dropped');
const CHANGES_AT_ONCE = 256;
const RETRY_MS = 1000;

/** The logs have been read up to these positions for the pages of these signers. */
interface DropProgress {
  signers: string;
  positions: number[];
}

/**
 * Withdraws the pages that members signed who were expelled with `--drop-pages`. Each holder follows its own logs and
 * signs a removal for each such page, so the work needs no coordinator, and a page that turns up late goes too.
 */
export class DroppedPages {
  private readonly task: BackgroundTask;
  private progress: DropProgress = { signers: '', positions: [] };
  changes = 0;

  /** `onRemoval` must have the replicas compared, since each of them has signed removals of its own. */
  constructor(
    private readonly world: Pick<World, 'clock' | 'log'>,
    private readonly swarm: Pick<Swarm, 'admissions' | 'recordSigner'>,
    private readonly pages: PageStore,
    private readonly holdings: Pick<Holdings, 'ready' | 'whole'>,
    private readonly store: Store,
    private readonly onRemoval: () => void,
  ) {
    this.task = new BackgroundTask(world, "withdrawing an expelled member's pages", () => this.step());
  }

  get busy(): boolean {
    return [...this.holdings.whole].some((partition) => this.isUnread(partition));
  }

  async start(): Promise<void> {
    const stored = await this.store.get(PROGRESS_KEY);
    if (stored !== undefined) this.progress = JSON.parse(stored.toString()) as DropProgress;
    const wake = (): void => {
      const signers = [...this.swarm.admissions.tree.dropped].sort().join();
      if (signers !== this.progress.signers) this.progress = { signers, positions: Array<number>(PARTITIONS).fill(0) };
      if (signers !== '') this.task.wake();
    };
    this.swarm.admissions.onChange(wake);
    this.pages.onChange(wake);
    wake();
  }

  stop(): Promise<void> {
    return this.task.stop();
  }

  private isUnread(partition: number): boolean {
    const { signers, positions } = this.progress;
    return signers !== '' && positions[partition] !== this.pages.summary(partition).head;
  }

  private async step(): Promise<number | undefined> {
    const { progress, changes } = this;
    // In a partition that is behind, a removal could outrank a newer page that an honest member has written.
    for (const partition of this.holdings.ready) {
      while (this.progress === progress && this.isUnread(partition) && !this.task.stopped) {
        const read = progress.positions[partition];
        // A log is shorter than it was if its partition has been rebuilt.
        const found = this.pages.changes(
          partition,
          read > this.pages.summary(partition).head ? 0 : read,
          CHANGES_AT_ONCE,
        );
        const records = found.changes.flatMap(({ id, part }) => (part === Part.record && this.pages.record(id)) || []);
        const removals = records.filter((record) => this.isDropped(record)).map((record) => this.removalOf(record));
        await this.pages.write(removals);
        progress.positions[partition] = found.position;
        this.changes += removals.length;
      }
    }
    await this.store.put(PROGRESS_KEY, Buffer.from(JSON.stringify(progress)));
    if (this.changes > changes) this.onRemoval();
    return [...this.pages.occupied].some((each) => this.isUnread(each)) ? RETRY_MS : undefined;
  }

  private isDropped({ signer, header }: OpenRecord): boolean {
    const { admissions, recordSigner } = this.swarm;
    // An expelled node keeps what it has.
    if (admissions.isExpelled(recordSigner.id)) return false;
    return header.kind !== RecordKind.removed && admissions.tree.dropped.has(signer);
  }

  private removalOf({ header: { url, counter } }: OpenRecord): Entry {
    const time = Math.max(0, Math.floor(this.world.clock.now() / 1000));
    const empty = { title: '', target: '', imported: false, hash: hashBody(NO_BODY) };
    const header = { ...empty, url, time, counter: counter + 1, kind: RecordKind.removed };
    const bytes = signRecord(this.swarm.recordSigner, header, NO_BODY);
    return recordEntry(openRecord(bytes), bytes);
  }
}

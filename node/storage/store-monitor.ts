import { open, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import type { Store } from '../runtime/world.js';
import { ifMissing } from './checked-file.js';
import { type StoreCheckpoint, writeCheckpoint } from './checkpoint.js';
import type { GuardedStore } from './guarded-store.js';
import { identityOf, writeIdentity } from './identity.js';
import { damagedStore, type Inspection, inspectStore, isDataFile, STORE_FOLDER, storeFiles } from './inspect-store.js';
import { RowCounter, type RowCounts } from './row-counts.js';

/** A compaction that deletes files during an inspection looks like damage, but not to this many in a row. */
const INSPECTIONS = 3;
/** No key of the store starts with this byte, so compacting it only writes LevelDB's memory out to a table. */
const NO_KEY = Buffer.of(0);

const monitors = new WeakMap<Store, StoreMonitor>();

/** A store in memory has no monitor. */
export function monitorOf(store: Store): StoreMonitor | undefined {
  return monitors.get(store);
}

/** Checks the files of an open store, and keeps the checkpoint and the identity file beside it up to date. */
export class StoreMonitor {
  private readonly turns = new Mutex();
  private readonly counter: RowCounter;
  private savedIdentity = '';
  private savedCheckpoint = '';
  private scrubbed = '';
  /** It is called when damage is first found. */
  onDamage: (() => void) | undefined;

  constructor(
    readonly folder: string,
    private readonly store: GuardedStore,
    private checkpoint: StoreCheckpoint,
    counts: RowCounts | undefined,
  ) {
    this.counter = new RowCounter(store, counts);
    store.onWrite = (keys) => this.counter.noteWrite(keys);
    monitors.set(store, this);
  }

  /** Checks the logs and the tables that are new or changed, and besides `all` others or the `next` one in turn. */
  check(tables: 'changed' | 'next' | 'all'): Promise<string[]> {
    return this.turns.runExclusive(async () => {
      if (this.checkpoint.damage === undefined && this.store.status === 'open') {
        const checked = tables === 'all' ? {} : { ...this.checkpoint.checked };
        if (tables === 'next') {
          this.scrubbed = Object.keys(checked).find((name) => name > this.scrubbed) ?? '';
          delete checked[this.scrubbed];
        }
        await this.record(await this.inspect(checked));
      }
      return this.checkpoint.damage ?? [];
    });
  }

  /** Reads every file, and throws if one is damaged. */
  async requireIntact(): Promise<void> {
    const damage = await this.check('all');
    if (damage.length > 0) throw damagedStore(this.folder, damage);
  }

  /** Copies the node's key, membership, blocks and counts out of the store, if they have changed. */
  saveIdentity({ exact = false } = {}): Promise<void> {
    return this.turns.runExclusive(async () => {
      if (this.checkpoint.damage !== undefined) return;
      const identity = await identityOf(this.store, await this.counter.read(exact));
      const text = JSON.stringify(identity);
      if (text !== this.savedIdentity) await writeIdentity(this.folder, identity);
      this.savedIdentity = text;
    });
  }

  /** Checks and records the last writes. If the disk is too full for that, the older records stay. */
  async finish(): Promise<void> {
    this.onDamage = undefined;
    await this.check('changed')
      .then(() => this.saveIdentity({ exact: true }))
      .catch(() => {});
  }

  /** Records a clean stop once LevelDB is closed. Without that record, the next start reads every table. */
  async recordStop(): Promise<void> {
    try {
      const closed: Record<string, number> = {};
      for (const name of (await storeFiles(this.folder)).filter(isDataFile)) {
        closed[name] = (await stat(join(this.folder, STORE_FOLDER, name))).size;
      }
      this.checkpoint = { ...this.checkpoint, closed };
      await this.saveCheckpoint();
    } catch (error) {
      if (!(error instanceof Error && 'syscall' in error)) throw error;
    }
  }

  async saveCheckpoint(): Promise<void> {
    const text = JSON.stringify(this.checkpoint);
    if (text === this.savedCheckpoint) return;
    // The checkpoint must never be ahead of what would survive a power cut.
    for (const name of await storeFiles(this.folder)) {
      if (!/\.log$|^MANIFEST-/.test(name)) continue;
      const file = await open(join(this.folder, STORE_FOLDER, name), 'r+').catch(ifMissing);
      if (file !== undefined) await file.datasync().finally(() => file.close());
    }
    await writeCheckpoint(this.folder, this.checkpoint);
    this.savedCheckpoint = text;
  }

  private async inspect(checked: StoreCheckpoint['checked']): Promise<Inspection> {
    let found = await inspectStore(this.folder, { ...this.checkpoint, checked });
    for (let agreeing = 1; found.damage.length > 0 && agreeing < INSPECTIONS; agreeing++) {
      // The writes of a damaged log are still in memory. Once they are in a table, the log is not needed.
      if (found.damage.every((item) => !item.includes('.ldb'))) await this.store.compactRange(NO_KEY, NO_KEY, {});
      const before = found.damage;
      found = await inspectStore(this.folder, { ...this.checkpoint, checked: found.checked });
      if (!found.damage.some((item) => before.includes(item))) agreeing = 0;
    }
    return found;
  }

  private async record({ sequence, checked, damage }: Inspection): Promise<void> {
    this.checkpoint = damage.length === 0 ? { sequence, checked } : { ...this.checkpoint, checked, damage };
    if (damage.length > 0) this.onDamage?.();
    // On a full disk the older checkpoint stays, which is still true.
    await this.saveCheckpoint().catch(() => {});
  }
}

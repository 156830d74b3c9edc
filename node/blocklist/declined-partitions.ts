import { hostOf } from '../../crawl/mod.js';
import { type PageId, pageId, PARTITIONS, PartitionSet } from '../../index/mod.js';
import { digestOf, Part, RecordKind } from '../../protocol/mod.js';
import type { Membership } from '../membership/membership.js';
import type { Holdings } from '../pages/holdings.js';
import type { PageStore } from '../pages/page-store.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { Store, World } from '../runtime/world.js';
import type { Blocklist } from './blocklist.js';

const KEY = Buffer.from('findings');
/** The scan waits this long after a write, so that one step covers many of a crawl's writes. */
const AFTER_WRITE_MS = 1000;
const RECORDS_PER_STEP = 256;

/** A partition's result is the URL of a blocked page found in it, or else the position that its log was read to. */
type ScanResult = string | number;

interface SavedScan {
  blocks: number;
  findings: ScanResult[];
}

/**
 * Finds the partitions that hold a page of a blocked host, and asks the swarm to place them on other members. Replicas
 * of a partition must be equal, so a node cannot drop just those pages.
 *
 * One host lies in up to 16 of the 256 partitions. No replica is given up for a block, so where too few members are
 * willing, the pages stay stored and hidden.
 */
export class DeclinedPartitions {
  private results: ScanResult[] = Array.from({ length: PARTITIONS }, () => 0);
  /** The digest of the blocked hosts that the logs were read for. */
  private blocksDigest = 0;
  private readonly task: BackgroundTask;

  constructor(
    world: Pick<World, 'clock' | 'log'>,
    private readonly membership: Pick<Membership, 'decline'>,
    private readonly pages: PageStore,
    private readonly holdings: Holdings,
    private readonly store: Store,
    private readonly blocklist: Blocklist,
  ) {
    this.task = new BackgroundTask(world, 'looking for pages of blocked hosts', () => this.step());
  }

  get busy(): boolean {
    return this.task.pending;
  }

  async load(): Promise<void> {
    const stored = await this.store.get(KEY);
    if (stored !== undefined)
      ({ blocks: this.blocksDigest, findings: this.results } = JSON.parse(stored.toString()) as SavedScan);
    this.announce();
  }

  start(): void {
    // The process may have ended after a host was blocked and before the scan restarted.
    this.resetIfChanged();
    this.pages.onChange(() => {
      if (this.blocklist.hasBlocks) this.task.wake(AFTER_WRITE_MS);
    });
    if (this.blocklist.hasBlocks || this.declined.size > 0) this.task.wake();
  }

  stop(): Promise<void> {
    return this.task.stop();
  }

  /** Restarts the scan if the blocked hosts have changed. */
  rescan(): Promise<void> {
    this.resetIfChanged();
    this.task.wake();
    return this.save();
  }

  private resetIfChanged(): void {
    const blocks = digestOf(this.blocklist.blockedHosts().join());
    if (blocks === this.blocksDigest) return;
    this.blocksDigest = blocks;
    this.results = this.results.map((result) => (typeof result === 'string' ? result : 0));
  }

  private get declined(): PartitionSet {
    return PartitionSet.where((partition) => typeof this.results[partition] === 'string');
  }

  private async step(): Promise<number | undefined> {
    const { pages, holdings } = this;
    let left = this.blocklist.hasBlocks ? RECORDS_PER_STEP : 0;
    let unread = false;
    this.results = this.results.map((result, partition) => {
      if (typeof result === 'string') {
        // A node that has handed the partition over cannot see the page being deleted, so only an unblock clears it.
        if (holdings.whole.has(partition) ? this.blockedUrl(pageId(result)) : this.isBlocked(result)) return result;
        result = 0;
      }
      const { changes, position } = pages.changes(partition, result, left);
      left -= changes.length;
      for (const { id, part } of changes) {
        const url = part === Part.record ? this.blockedUrl(id) : undefined;
        if (url !== undefined) return url;
      }
      unread ||= position < pages.summary(partition).head;
      return position;
    });
    const done = !unread || !this.blocklist.hasBlocks;
    if (done) this.announce();
    await this.save();
    return done ? undefined : 0;
  }

  private blockedUrl(id: PageId): string | undefined {
    const header = this.pages.record(id)?.header;
    return header?.kind === RecordKind.page && this.isBlocked(header.url) ? header.url : undefined;
  }

  private isBlocked(url: string): boolean {
    return this.blocklist.isBlocked(hostOf(url));
  }

  private announce(): void {
    this.membership.decline(this.declined);
  }

  private save(): Promise<void> {
    const saved: SavedScan = { blocks: this.blocksDigest, findings: this.results };
    return this.store.put(KEY, Buffer.from(JSON.stringify(saved)));
  }
}

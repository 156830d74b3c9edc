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
/** Lets the writes of a crawl gather. */
const AFTER_WRITE_MS = 1000;
const RECORDS_PER_STEP = 256;

/** For a partition: the URL of a blocked host that was found in it, or else how far its log has been read. */
type ScanResult = string | number;

interface SavedScan {
  blocks: number;
  findings: ScanResult[];
}

/**
 * Has the swarm place elsewhere the partitions that hold a page of a blocked host. Replicas of a partition must be equal,
 * so a node cannot drop those pages alone.
 */
export class DeclinedPartitions {
  private findings: ScanResult[] = Array.from({ length: PARTITIONS }, () => 0);
  /** The digest of the blocked hosts that the logs were read for. */
  private blocks = 0;
  private readonly task: BackgroundTask;

  constructor(
    world: World,
    private readonly membership: Pick<Membership, 'decline'>,
    private readonly pages: PageStore,
    private readonly holdings: Holdings,
    private readonly store: Store,
    private readonly hidden: Blocklist,
  ) {
    this.task = new BackgroundTask(world, 'looking for pages of blocked hosts', () => this.step());
  }

  get busy(): boolean {
    return this.task.pending;
  }

  async load(): Promise<void> {
    const stored = await this.store.get(KEY);
    if (stored !== undefined)
      ({ blocks: this.blocks, findings: this.findings } = JSON.parse(stored.toString()) as SavedScan);
    this.announce();
  }

  start(): void {
    // The process may have ended between a block and its review.
    this.rewind();
    this.pages.onChange(() => {
      if (this.hidden.hasBlocks) this.task.wake(AFTER_WRITE_MS);
    });
    if (this.hidden.hasBlocks || this.declined.size > 0) this.task.wake();
  }

  stop(): Promise<void> {
    return this.task.stop();
  }

  /** Reads all pages again, if the blocked hosts have changed. */
  review(): Promise<void> {
    this.rewind();
    this.task.wake();
    return this.save();
  }

  private rewind(): void {
    const blocks = digestOf(this.hidden.blockedHosts().join());
    if (blocks === this.blocks) return;
    this.blocks = blocks;
    this.findings = this.findings.map((finding) => (typeof finding === 'string' ? finding : 0));
  }

  private get declined(): PartitionSet {
    return PartitionSet.where((partition) => typeof this.findings[partition] === 'string');
  }

  private async step(): Promise<number | undefined> {
    const { pages, holdings } = this;
    let left = this.hidden.hasBlocks ? RECORDS_PER_STEP : 0;
    let unread = false;
    this.findings = this.findings.map((finding, partition) => {
      if (typeof finding === 'string') {
        // Once the partition has gone, this node cannot see the page go, and only the end of the block counts.
        if (holdings.whole.has(partition) ? this.blockedUrl(pageId(finding)) : this.isBlocked(finding)) return finding;
        finding = 0;
      }
      const { changes, position } = pages.changes(partition, finding, left);
      left -= changes.length;
      for (const { id, part } of changes) {
        const url = part === Part.record ? this.blockedUrl(id) : undefined;
        if (url !== undefined) return url;
      }
      unread ||= position < pages.summary(partition).head;
      return position;
    });
    const done = !unread || !this.hidden.hasBlocks;
    if (done) this.announce();
    await this.save();
    return done ? undefined : 0;
  }

  private blockedUrl(id: PageId): string | undefined {
    const header = this.pages.record(id)?.header;
    return header?.kind === RecordKind.page && this.isBlocked(header.url) ? header.url : undefined;
  }

  private isBlocked(url: string): boolean {
    return this.hidden.isBlocked(hostOf(url));
  }

  private announce(): void {
    this.membership.decline(this.declined);
  }

  private save(): Promise<void> {
    const saved: SavedScan = { blocks: this.blocks, findings: this.findings };
    return this.store.put(KEY, Buffer.from(JSON.stringify(saved)));
  }
}

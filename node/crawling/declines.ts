import { hostOf } from '../../crawl/mod.js';
import { type PageId, pageId, PARTITIONS, PartitionSet } from '../../index/mod.js';
import { digestOf, Part, RecordKind } from '../../protocol/mod.js';
import { Chore } from '../chore.js';
import type { Core } from '../core.js';
import type { Store } from '../world.js';
import type { Hidden } from './hidden.js';

const KEY = Buffer.from('findings');
/** Lets the writes of a crawl gather. */
const AFTER_WRITE_MS = 1000;
const RECORDS_PER_STEP = 256;

/** For a partition: the URL of a blocked host that was found in it, or else how far its log has been read. */
type Finding = string | number;

interface Saved {
  blocks: number;
  findings: Finding[];
}

/**
 * Has the swarm place elsewhere the partitions that hold a page of a blocked host. Replicas of a partition must be equal,
 * so a node cannot drop those pages alone.
 */
export class Declines {
  private findings: Finding[] = Array.from({ length: PARTITIONS }, () => 0);
  /** The digest of the blocked hosts that the logs were read for. */
  private blocks = 0;
  private readonly chore: Chore;

  constructor(
    private readonly core: Core,
    private readonly store: Store,
    private readonly hidden: Hidden,
  ) {
    this.chore = new Chore(core.world, 'looking for pages of blocked hosts', () => this.step());
  }

  get busy(): boolean {
    return this.chore.pending;
  }

  async load(): Promise<void> {
    const stored = await this.store.get(KEY);
    if (stored !== undefined)
      ({ blocks: this.blocks, findings: this.findings } = JSON.parse(stored.toString()) as Saved);
    this.announce();
  }

  start(): void {
    // The process may have ended between a block and its review.
    this.rewind();
    this.core.shared.pages.onChange(() => {
      if (this.hidden.hasBlocks) this.chore.wake(AFTER_WRITE_MS);
    });
    if (this.hidden.hasBlocks || this.declined.size > 0) this.chore.wake();
  }

  stop(): Promise<void> {
    return this.chore.stop();
  }

  /** Reads all pages again, if the blocked hosts have changed. */
  review(): Promise<void> {
    this.rewind();
    this.chore.wake();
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
    const { shared, holdings } = this.core;
    let left = this.hidden.hasBlocks ? RECORDS_PER_STEP : 0;
    let unread = false;
    this.findings = this.findings.map((finding, partition) => {
      if (typeof finding === 'string') {
        // Once the partition has gone, this node cannot see the page go, and only the end of the block counts.
        if (holdings.whole.has(partition) ? this.blockedUrl(pageId(finding)) : this.isBlocked(finding)) return finding;
        finding = 0;
      }
      const { changes, position } = shared.pages.changes(partition, finding, left);
      left -= changes.length;
      for (const { id, part } of changes) {
        const url = part === Part.record ? this.blockedUrl(id) : undefined;
        if (url !== undefined) return url;
      }
      unread ||= position < shared.pages.ledger(partition).head;
      return position;
    });
    const done = !unread || !this.hidden.hasBlocks;
    if (done) this.announce();
    await this.save();
    return done ? undefined : 0;
  }

  private blockedUrl(id: PageId): string | undefined {
    const header = this.core.shared.pages.record(id)?.header;
    return header?.kind === RecordKind.page && this.isBlocked(header.url) ? header.url : undefined;
  }

  private isBlocked(url: string): boolean {
    return this.hidden.isBlocked(hostOf(url));
  }

  private announce(): void {
    this.core.swarm.membership.decline(this.declined);
  }

  private save(): Promise<void> {
    const saved: Saved = { blocks: this.blocks, findings: this.findings };
    return this.store.put(KEY, Buffer.from(JSON.stringify(saved)));
  }
}

import { hasCredentials, type Page } from '../../crawl/mod.js';
import type { Node } from '../node.js';
import type { Outcome } from '../pages/publisher.js';

const BATCH_PAGES = 128;
const BATCH_CHARACTERS = 1024 * 1024;
const PROGRESS_MS = 250;
/** How long the replicas may take nothing before the import stops waiting for them. */
const PATIENCE_MS = 10_000;
/** It waits this many times longer while every member answers. */
const MAX_STALLS = 6;
/** Further refusals are only counted. */
const MAX_REPORTED = 1000;
/** LevelDB needs room to compact. */
const SPARE_DISK_BYTES = 64 * 1024 * 1024;

export type Entry = { line: number } & ({ page: Page; private: boolean } | { fault: string });
type PageEntry = Extract<Entry, { page: Page }>;

export interface ImportCounts {
  /** On the disk of every reachable replica. */
  shared: number;
  private: number;
  /** On this node's disk, and waiting for a replica. */
  queued: number;
  refused: number;
}

export type ImportEvent =
  | ({ event: 'progress' } & ImportCounts)
  | { event: 'refused'; line: number; reason: string }
  /** `stopped` says why the import ended before all was read and stored. */
  | ({ event: 'done'; stopped?: string } & ImportCounts);

/** Publishes the entries in their order, and returns when they are stored, or when it is clear that they will not be. */
export async function importPages(
  node: Node,
  entries: AsyncIterable<Entry>,
  options: { private: boolean },
  emit: (event: ImportEvent) => void,
): Promise<void> {
  const run = new Import(node, options.private, emit);
  try {
    const stopped = await run.take(entries);
    await node.core.publisher.sync();
    emit({ event: 'done', ...run.counts, stopped });
  } finally {
    run.end();
  }
}

class Import {
  readonly counts: ImportCounts = { shared: 0, private: 0, queued: 0, refused: 0 };
  private onDelivered = (): void => {};
  private cancelReport = (): void => {};

  constructor(
    private readonly node: Node,
    private readonly allPrivate: boolean,
    private emit: (event: ImportEvent) => void,
  ) {
    this.reportAfter({ ...this.counts });
  }

  /** Returns why it stopped early, if it did. */
  async take(entries: AsyncIterable<Entry>): Promise<string | undefined> {
    for await (const batch of this.batches(entries)) {
      const unread = `import the file again for the pages from line ${batch[0].line} on`;
      const full = await this.lackOfRoom();
      if (full !== undefined) return `${full}, then ${unread}`;
      if (!(await this.patiently(this.publish(batch))))
        return `${this.noReplica()}; bring a member back, then ${unread}`;
    }
    const delivered = new Promise<void>((resolve) =>
      this.counts.queued === 0 ? resolve() : (this.onDelivered = resolve),
    );
    if (await this.patiently(delivered)) return undefined;
    return `${this.noReplica()}; keep this node running, and they are sent when a member is back`;
  }

  end(): void {
    this.cancelReport();
    this.emit = () => {};
  }

  private async *batches(entries: AsyncIterable<Entry>): AsyncGenerator<PageEntry[]> {
    let batch: PageEntry[] = [];
    let characters = 0;
    for await (const entry of entries) {
      if ('fault' in entry) this.refuse(entry.line, entry.fault);
      else if (this.node.crawling.hides(entry.page.url)) {
        this.refuse(entry.line, 'the page was removed here or its host is blocked; crawl it again or unblock it');
      } else {
        batch.push(entry);
        characters += entry.page.text.length + entry.page.description.length + 100 * entry.page.links.length;
      }
      if (batch.length < BATCH_PAGES && characters < BATCH_CHARACTERS) continue;
      yield batch;
      [batch, characters] = [[], 0];
    }
    if (batch.length > 0) yield batch;
  }

  private async publish(batch: PageEntry[]): Promise<void> {
    const isPrivate = (entry: PageEntry): boolean => this.allPrivate || entry.private || hasCredentials(entry.page.url);
    for (const scope of ['private', 'shared'] as const) {
      const chosen = batch.filter((entry) => isPrivate(entry) === (scope === 'private'));
      const writes = chosen.map(({ page }) => ({ kind: 'page' as const, page, imported: true }));
      const outcomes = await this.node.core.publisher.publish(writes, scope);
      outcomes.forEach((outcome, i) => void this.follow(outcome, chosen[i].line, scope));
    }
  }

  private async follow(outcome: Outcome, line: number, scope: 'shared' | 'private'): Promise<void> {
    this.counts.queued++;
    const refusal = await outcome;
    if (refusal === undefined) this.counts[scope]++;
    else this.refuse(line, refusal);
    if (--this.counts.queued === 0) this.onDelivered();
  }

  private refuse(line: number, reason: string): void {
    if (++this.counts.refused <= MAX_REPORTED) this.emit({ event: 'refused', line, reason });
  }

  /** False if the outbox stands still and members do not answer. Slowness alone is no reason to give up. */
  private patiently(step: Promise<void>): Promise<boolean> {
    const { publisher, world } = this.node.core;
    return new Promise((resolve, reject) => {
      let cancel: () => void;
      const watch = (sent: number, stalls: number): void => {
        cancel = world.clock.after(PATIENCE_MS, () => {
          if (publisher.changes !== sent || this.counts.queued === 0) watch(publisher.changes, 0);
          else if (stalls < MAX_STALLS && !this.someMemberFails()) watch(sent, stalls + 1);
          else resolve(false);
        });
      };
      watch(publisher.changes, 0);
      step.finally(() => cancel()).then(() => resolve(true), reject);
    });
  }

  private someMemberFails(): boolean {
    const { roster, rpc } = this.node.core.swarm;
    const { members } = roster.placement;
    return members.length === 0 || members.some((member) => rpc.health.isFailing(member));
  }

  private noReplica(): string {
    return `no replica takes ${this.counts.queued} of the pages, which wait on this node's disk`;
  }

  private async lackOfRoom(): Promise<string | undefined> {
    const { world, settings } = this.node.core;
    const { used, free } = await world.disk();
    if (used > settings.maxDiskBytes) return 'the store has reached its limit; raise --max-disk or remove pages';
    return free < SPARE_DISK_BYTES ? 'the disk is full; free some space' : undefined;
  }

  private reportAfter(last: ImportCounts): void {
    this.cancelReport = this.node.core.world.clock.after(PROGRESS_MS, () => {
      if (JSON.stringify(last) !== JSON.stringify(this.counts)) this.emit({ event: 'progress', ...this.counts });
      this.reportAfter({ ...this.counts });
    });
  }
}

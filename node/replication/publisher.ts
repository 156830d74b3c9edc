import { Mutex } from 'async-mutex';
import { hasCredentials, hostOf, type Page, type PageType } from '../../crawl/mod.js';
import { homeOf, type PageId, pageId, PartitionSet } from '../../index/mod.js';
import {
  CATCH_UP,
  hashBody,
  isActive,
  NO_BODY,
  openRecord,
  type OpenRecord,
  type PageHeader,
  Part,
  type PeerId,
  RecordKind,
  signRecord,
  unanswered,
  unpackContent,
  unpackLinks,
} from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { Counters } from '../pages/counters.js';
import { recordEntry } from '../pages/entry.js';
import type { OutboxIndex } from '../pages/outbox-index.js';
import { type Outbox, sizeOf, type UnsignedRecord } from '../pages/outbox.js';
import type { PageRepository, Visibility } from '../pages/repository.js';
import { BackgroundTask, Backoff } from '../runtime/background-task.js';
import { NodeError } from '../runtime/errors.js';
import { isFileUrl } from '../runtime/file-url.js';
import type { World } from '../runtime/world.js';
import type { PreparedPage } from '../workers/prepared-page.js';
import { deliver, hasReachableHolder, needsSecondCopy } from './delivery.js';

/** Writes wait this long to be batched with others, since each batch costs every replica a flush to disk. */
const BATCH_DELAY_MS = 50;
/** Signing a batch, or storing one, holds up searches for a few milliseconds. */
const BATCH_RECORDS = 64;
const BATCH_BYTES = 768 * 1024;
const LONGEST_RETRY_MS = 5000;

export type Write<AnyPage = Page> =
  /** `time` is set, in epoch seconds, for a page that was fetched earlier and is signed again. */
  | { kind: 'page'; page: AnyPage; imported?: boolean; time?: number }
  | { kind: 'alias'; url: string; target: string; imported?: boolean }
  | { kind: 'removed'; url: string };

/**
 * Resolves with why the write was refused, or with undefined once every reachable replica has it on disk. By then two
 * members have it, unless no second one takes it. In that case it stays in the outbox until one does.
 */
export type WriteOutcome = Promise<string | undefined>;

/** Signs this node's writes and delivers them to their replicas. Private ones go to the private page store. */
export class Publisher {
  private readonly sending: BackgroundTask;
  private readonly backoff = new Backoff(LONGEST_RETRY_MS);
  private readonly outboxWrites = new Mutex();
  private readonly privateWrites = new Mutex();
  /** These replicas must be told that they lack writes to these partitions. */
  private readonly missed = new Map<PeerId, PartitionSet>();
  private waitingForRoom: (() => void)[] = [];
  private readonly refusalListeners: ((url: string) => void)[] = [];
  private screen?: (records: UnsignedRecord[]) => Promise<UnsignedRecord[]>;
  private inProgress = 0;
  changes = 0;

  constructor(
    private readonly world: World,
    private readonly swarm: Swarm,
    private readonly outbox: Outbox,
    private readonly outboxIndex: OutboxIndex,
    private readonly counters: Counters,
    private readonly repositories: Record<Visibility, Pick<PageRepository, 'pages' | 'analyses'>>,
  ) {
    this.sending = new BackgroundTask(world, 'publishing', () => this.send());
    const resume = (): void => {
      if (outbox.size > 0 || outbox.singleCopies.size > 0 || this.missed.size > 0) this.sending.wake();
    };
    swarm.rpc.health.onRecovery(resume);
    swarm.membership.onChange(resume);
  }

  /** Counts the writes that no replica has yet. */
  get backlog(): number {
    return this.outbox.size + this.inProgress;
  }

  get busy(): boolean {
    return this.unfinished > 0;
  }

  /** Counts the writes that no replica has yet, and those that wait for their second copy. */
  get unfinished(): number {
    return this.backlog + this.outbox.singleCopies.size;
  }

  /** It is true if every write can be found, on a replica or else on this node, where it waits for one. */
  get searchable(): boolean {
    if (this.inProgress > 0 && !this.outbox.full) return false;
    return this.outbox.all().every((record) => this.isWaiting(record) && this.outboxIndex.get(record.id) === record);
  }

  /** Counts the pages in the outbox that no replica has yet, and those that one replica has and the others lack. */
  pagesAtRisk(): { waiting: number; storedOnce: number } {
    const { roster } = this.swarm;
    const waiting = this.outbox
      .all()
      .filter((record) => record.header.kind === RecordKind.page && this.isWaiting(record));
    let storedOnce = 0;
    for (const [id, kind] of this.outbox.singleCopies) {
      if (kind === RecordKind.page && roster.holders('pages', homeOf(id)).length > 1) storedOnce++;
    }
    return { waiting: waiting.length, storedOnce };
  }

  /** Makes the writes that have no reachable holder searchable on this node. */
  indexWaiting(): Promise<void> {
    return this.outboxIndex.replaceWith(this.outbox.all().filter((record) => this.isWaiting(record)));
  }

  /**
   * Resolves when the writes will survive the end of this process, and waits first while the outbox is full. URLs must
   * be normalised. A write that changes nothing makes no new version. A caller that `syncsLater` promises nothing
   * until it has called `sync`, which spares most of its writes a copy in the outbox on disk.
   */
  async publish(
    writes: readonly Write<Page | PreparedPage>[],
    scope: Visibility,
    { syncsLater = false } = {},
  ): Promise<WriteOutcome[]> {
    this.inProgress += writes.length;
    try {
      const records = await Promise.all(writes.map((write) => this.toRecord(write, scope)));
      const valid = records.filter((record) => typeof record !== 'string');
      const shared = new Set(valid.filter(({ header }) => visibilityOf(header.url, scope) === 'shared'));
      const outcomes = records.map((record): WriteOutcome => {
        if (typeof record === 'string') return Promise.resolve(record);
        return shared.has(record) ? new Promise((resolve) => (record.onOutcome = resolve)) : Promise.resolve(undefined);
      });
      await this.storePrivate(valid.filter((record) => !shared.has(record)));
      await this.enqueue([...shared], syncsLater);
      return outcomes;
    } finally {
      this.inProgress -= writes.length;
    }
  }

  /** Every version of these pages has had a single copy, so deleting one takes nothing from a second member. */
  get unshared(): ReadonlySet<PageId> {
    return this.outbox.unshared;
  }

  /** Yields the outbox's writes to these partitions or pages, whether they are unsent or have a single copy. */
  *waitingWrites(among: PartitionSet | readonly PageId[]): Generator<UnsignedRecord> {
    const { outbox } = this;
    const ids =
      among instanceof PartitionSet
        ? [...outbox.all().map(({ id }) => id), ...outbox.singleCopies.keys()].filter((id) => among.has(homeOf(id)))
        : among;
    for (const id of ids) {
      const unsent = outbox.get(id);
      yield* unsent ? [unsent] : outbox.readSingleCopies([id]);
    }
  }

  /** Lists the headers of the imported pages and aliases among the waiting writes. */
  waitingImports(among: PartitionSet | readonly PageId[]): PageHeader[] {
    const headers: PageHeader[] = [];
    for (const { header } of this.waitingWrites(among)) if (header.imported) headers.push(header);
    return headers;
  }

  /** Lists the crawled URLs of a host whose writes are still in the outbox. */
  unsent(host: string): string[] {
    return this.outbox.all().flatMap(({ header: { url, imported } }) => (!imported && hostOf(url) === host ? url : []));
  }

  /** The listener is called when the replicas refuse a crawled URL's write, before it leaves the outbox. */
  onRefusal(listener: (url: string) => void): void {
    this.refusalListeners.push(listener);
  }

  /** `screen` sees the writes before they are sent. It returns those that it has stored, which are not sent. */
  screenWith(screen: (records: UnsignedRecord[]) => Promise<UnsignedRecord[]>): void {
    this.screen = screen;
  }

  /** Takes the writes that the screen keeps out of the outbox, and returns those of `records` that may be sent. */
  screenOutbox(records?: UnsignedRecord[]): Promise<UnsignedRecord[]> {
    return this.outboxWrites.runExclusive(async () => {
      const offered = records?.filter((record) => this.outbox.get(record.id) === record) ?? this.outbox.all();
      const kept = new Set(await this.screen?.(offered));
      if (kept.size === 0) return offered;
      await this.outbox.remove([...kept]);
      for (const record of kept) record.onOutcome?.(undefined);
      this.wakeWriters();
      return offered.filter((record) => !kept.has(record));
    });
  }

  /** Makes the writes so far survive a power cut too, whether or not a replica has them yet. */
  sync(): Promise<void> {
    return this.outboxWrites.runExclusive(() => this.outbox.sync());
  }

  /** Stops sending, and fails the writes that wait for room in the outbox. */
  interrupt(): void {
    void this.sending.stop();
    this.wakeWriters();
  }

  async stop(): Promise<void> {
    this.interrupt();
    await Promise.all([this.sending.stop(), this.outboxWrites.waitForUnlock(), this.privateWrites.waitForUnlock()]);
    await this.save().catch((error: unknown) =>
      this.world.log.warn({ err: error }, 'the last pages of an import were not saved'),
    );
    await this.outboxIndex.stop();
  }

  private save(): Promise<void> {
    return this.outboxWrites.runExclusive(() => this.outbox.save());
  }

  private isWaiting({ id }: UnsignedRecord): boolean {
    return !hasReachableHolder(this.swarm, homeOf(id));
  }

  private async toRecord(write: Write<Page | PreparedPage>, scope: Visibility): Promise<UnsignedRecord | string> {
    const url = write.kind === 'page' ? write.page.url : write.url;
    const id = pageId(url);
    const visibility = visibilityOf(url, scope);
    const { pages, analyses } = this.repositories[visibility];
    // A page that is stored already has most likely not changed, and then needs no analysis.
    const isNewHere = (): boolean =>
      (visibility === 'private' || this.swarm.roster.placement.replicasOf(homeOf(id)).includes(this.swarm.self)) &&
      pages.version(id, Part.record) === undefined;
    const given = write.kind === 'page' ? write.page : undefined;
    const page = given && ('hash' in given ? given : await this.world.work.pack(given, isNewHere()));
    if (typeof page === 'string') return page;
    const header = {
      url,
      counter: 0,
      kind: RecordKind[write.kind],
      title: page?.title ?? '',
      hash: page?.hash ?? hashBody(NO_BODY),
      target: write.kind === 'alias' ? write.target : '',
      time: (write.kind === 'page' ? write.time : undefined) ?? Math.max(0, Math.floor(this.world.clock.now() / 1000)),
      imported: write.kind !== 'removed' && write.imported === true,
    };
    const body = page ? { content: page.content, links: page.links } : NO_BODY;
    return { id, header, body, onSigned: page?.analysis && analyses.early.hold(page.analysis) };
  }

  private async storePrivate(records: UnsignedRecord[]): Promise<void> {
    if (records.length === 0) return;
    await this.privateWrites.runExclusive(async () => {
      const { pages } = this.repositories.private;
      const latest = new Map(records.map((record) => [record.id, record]));
      const entries = [...latest.values()].map(({ id, header, body, onSigned }) => {
        const counter = (pages.version(id, Part.record)?.counter ?? 0) + 1;
        const bytes = signRecord(this.swarm.recordSigner, { ...header, counter }, body);
        const entry = recordEntry(openRecord(bytes), bytes);
        onSigned?.(entry.stamp);
        return entry;
      });
      await pages.write(entries);
    });
  }

  private async enqueue(records: UnsignedRecord[], maySkipDisk: boolean): Promise<void> {
    if (records.length === 0) return;
    while (this.outbox.full && !this.sending.stopped)
      await new Promise<void>((resolve) => this.waitingForRoom.push(resolve));
    if (this.sending.stopped) throw new NodeError('stopping', 'the node is stopping; start it and try again');
    await this.outboxWrites.runExclusive(() => this.outbox.add(records, maySkipDisk));
    this.sending.wake(this.outbox.size >= BATCH_RECORDS ? 0 : BATCH_DELAY_MS);
  }

  private async send(): Promise<number | undefined> {
    const copyable = this.copyable();
    let stuck = false;
    for (const queued of batches(this.outbox.all())) {
      const batch = await this.screenOutbox(queued);
      if (this.sending.stopped) return undefined;
      if (!(await this.sendBatch(batch))) stuck = true;
    }
    if (stuck) await this.save();
    await this.indexWaiting();
    for (const batch of batches(this.outbox.readSingleCopies(copyable))) {
      if (this.sending.stopped) return undefined;
      // The rest would most likely fail too, and new writes must not wait behind them.
      if (!(await this.sendBatch(batch))) break;
    }
    await this.requestCatchUp();
    if (stuck || this.outbox.singleCopies.size > 0 || this.missed.size > 0) return this.backoff.next();
    this.backoff.reset();
    return undefined;
  }

  /** Lists the writes with a single copy that can get their second one, or that need none any more. */
  private copyable(): PageId[] {
    const { swarm, outbox } = this;
    if (outbox.singleCopies.size === 0) return [];
    const hasSecond = swarm.roster.active().filter(({ id }) => !swarm.rpc.health.isFailing(id)).length > 1;
    const open = PartitionSet.where(
      (partition) => hasReachableHolder(swarm, partition) && (hasSecond || !needsSecondCopy(swarm, partition)),
    );
    return open.size === 0 ? [] : [...outbox.singleCopies.keys()].filter((id) => open.has(homeOf(id)));
  }

  /** Returns whether any of the writes has left the outbox, and none is left unsent. */
  private async sendBatch(batch: UnsignedRecord[]): Promise<boolean> {
    const lastSigned = this.counters.get(batch.map(({ id }) => id));
    const { done, storedOnce, missed } = await deliver(this.swarm, this.counters, batch, lastSigned);
    for (const [peer, partition] of missed) {
      this.missed.set(peer, PartitionSet.of([partition, ...(this.missed.get(peer) ?? [])]));
    }
    const newlyStored = storedOnce.filter(({ stored }) => !stored);
    for (const record of newlyStored) record.unshared = isUnshared(record, lastSigned.get(record.id) ?? 0);
    this.changes += done.size + newlyStored.length;
    for (const [{ header }, refusal] of done) {
      if (refusal !== undefined && !header.imported) for (const listener of this.refusalListeners) listener(header.url);
    }
    await this.outboxWrites.runExclusive(async () => {
      await this.outbox.remove([...done.keys()]);
      await this.outbox.markStored(newlyStored);
    });
    for (const [record, refusal] of done) {
      if (refusal !== undefined) this.world.log.warn({ url: record.header.url, refusal }, 'the swarm refused a write');
      record.onOutcome?.(refusal);
    }
    for (const record of newlyStored) record.onOutcome?.();
    this.wakeWriters();
    return done.size > 0 && batch.every((record) => record.stored || done.has(record) || newlyStored.includes(record));
  }

  private async requestCatchUp(): Promise<void> {
    const { roster, rpc } = this.swarm;
    await Promise.all(
      [...this.missed].map(async ([peer, partitions]) => {
        const member = roster.get(peer);
        // A member that was declared absent catches up on its return without being told.
        if (member !== undefined && isActive(member)) {
          if (rpc.health.isFailing(peer)) return;
          const told = await rpc.call(peer, CATCH_UP, { partitions: partitions.encode() }).catch(unanswered);
          if (told === undefined) return;
        }
        this.missed.delete(peer);
      }),
    );
  }

  private wakeWriters(): void {
    for (const resolve of this.waitingForRoom.splice(0)) resolve();
  }
}

function visibilityOf(url: string, scope: Visibility): Visibility {
  return hasCredentials(url) || isFileUrl(url) ? 'private' : scope;
}

/** Judges a write that one member has just stored. A gap in the counters is a version that another member wrote. */
function isUnshared({ counter = 0, unshared }: UnsignedRecord, lastSigned: number): boolean {
  return (lastSigned === 0 || unshared === true) && counter <= lastSigned + 1;
}

function* batches(records: Iterable<UnsignedRecord>): Generator<UnsignedRecord[]> {
  let batch: UnsignedRecord[] = [];
  let bytes = 0;
  for (const record of records) {
    if (batch.length === BATCH_RECORDS || (batch.length > 0 && bytes + sizeOf(record) > BATCH_BYTES)) {
      yield batch;
      [batch, bytes] = [[], 0];
    }
    batch.push(record);
    bytes += sizeOf(record);
  }
  if (batch.length > 0) yield batch;
}

/** Gives the write that publishes a page or an alias again. It gives none if the record's body cannot be read. */
export function writeOf(record: OpenRecord): Exclude<Write, { kind: 'removed' }>[] {
  const { header } = record;
  if (header.kind === RecordKind.alias) return [{ kind: 'alias', url: header.url, target: header.target }];
  const content = unpackContent(record);
  if (content === undefined) return [];
  const page = { ...content, type: content.type as PageType, links: unpackLinks(record) };
  return [{ kind: 'page', page, imported: header.imported }];
}

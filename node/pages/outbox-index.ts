import { Mutex } from 'async-mutex';
import { homeOf, type PageId, PartitionSet } from '../../index/mod.js';
import { hashBody, NO_BODY, openRecord, RecordKind, type RecordSigner, signRecord } from '../../protocol/mod.js';
import type { World } from '../runtime/world.js';
import { section } from '../storage/sections.js';
import { type Entry, recordEntry } from './entry.js';
import type { UnsignedRecord } from './outbox.js';
import { PageRepository } from './repository.js';

/** Makes the writes that no replica can take yet searchable on this node. No request from a peer can reach it. */
export class OutboxIndex {
  /** These partitions have a write here that none of their replicas has. */
  homes = PartitionSet.NONE;
  private indexed = new Map<PageId, UnsignedRecord>();
  private opened: PageRepository | undefined;
  private readonly updates = new Mutex();
  private counter = 0;
  private stopped = false;

  private constructor(
    private readonly world: World,
    private readonly recordSigner: RecordSigner,
  ) {}

  /** It starts empty, as the outbox has all that it held. */
  static async open(world: World, recordSigner: RecordSigner): Promise<OutboxIndex> {
    const store = await section(world.store, 'outboxIndex');
    await store.clear();
    return new OutboxIndex({ ...world, store }, recordSigner);
  }

  /** It is undefined while no write waits. */
  get repository(): PageRepository | undefined {
    return this.indexed.size > 0 ? this.opened : undefined;
  }

  get(id: PageId): UnsignedRecord | undefined {
    return this.indexed.get(id);
  }

  /** Resolves when these writes, and no others, can be found. */
  replaceWith(records: readonly UnsignedRecord[]): Promise<void> {
    return this.updates.runExclusive(async () => {
      if (this.stopped) return;
      const wanted = new Map(records.map((record) => [record.id, record]));
      const added = records.filter((record) => this.indexed.get(record.id) !== record);
      const gone = [...this.indexed.values()].filter(({ id }) => !wanted.has(id));
      if (added.length + gone.length === 0) return;
      const repository = (this.opened ??= await PageRepository.open(this.world, 'shared', 0));
      const kept = PartitionSet.of(records.map(({ id }) => homeOf(id)));
      const removals = gone.filter(({ id }) => kept.has(homeOf(id))).map(removalOf);
      await repository.pages.write([...added, ...removals].map((record) => this.entryOf(record)));
      await repository.drop(PartitionSet.ALL.without(kept), () => true);
      await repository.indexed();
      this.indexed = wanted;
      this.homes = kept;
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.updates.runExclusive(() => this.opened?.stop());
  }

  private entryOf({ header, body }: UnsignedRecord): Entry {
    const bytes = signRecord(this.recordSigner, { ...header, counter: ++this.counter }, body);
    return recordEntry(openRecord(bytes), bytes);
  }
}

function removalOf({ id, header }: UnsignedRecord): UnsignedRecord {
  const emptied = { kind: RecordKind.removed, title: '', target: '', hash: hashBody(NO_BODY) };
  return { id, header: { ...header, ...emptied }, body: NO_BODY };
}

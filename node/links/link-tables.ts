import { LinkWriter, type PageId, PARTITIONS } from '../../index/mod.js';
import { addDigests, digestOf, Refusal } from '../../protocol/mod.js';
import { ID_BYTES, readId, writeId } from '../pages/entry.js';
import { DURABLY, type Store, type StoreWrite } from '../runtime/world.js';

/** Every key starts with one of these bytes. The state follows the in-links, so that it ends every search among them. */
export const IN_LINK_TABLE = 1;
const STATE_KEY = Buffer.of(2);
const SOURCE_TABLE = 3;
const BLOCK_TABLE = 4;
/** A block of links ends when it has this size, which keeps it under that of a message. */
const BLOCK_BYTES = 512 * 1024;

/**
 * There are four kinds of queue, and 256 of each. `outgoing` holds changed links for each other worker, and `incoming`
 * those for each partition here. `stale` lists the pages of each partition whose profiles may have changed, and
 * `deferred` those among them that wait for an epoch that ranks.
 */
const QUEUES = { outgoing: 0, incoming: PARTITIONS, stale: 2 * PARTITIONS, deferred: 3 * PARTITIONS };
const QUEUE_COUNT = 4 * PARTITIONS;
export type QueueKind = keyof typeof QUEUES;

export interface QueuedBlock {
  queue: number;
  /** Numbers rise along a queue. */
  number: number;
  next: number;
  bytes: Buffer;
}

/** This is what link analysis last read in a record. */
export interface LinkSource {
  /** It is the record's `graphStamp`. */
  stamp: number;
  /** Only a page has a host, and only an alias stands for another id. */
  host?: number;
  standsFor?: PageId;
}

interface State {
  /** This is the epoch that last reset the tables of all workers, or 0 if the tables cannot be used. */
  generation: number;
  /** This is a digest of the workers for which the tables were made. */
  workers: number;
  /** This is the digest of the blocks queued for other workers, less that of the blocks taken from them. */
  balance: number;
  /** Each other worker has the number of the last block that was taken from it, plus 1. */
  taken: number[];
  /** Each partition has a position in its log, the digest of its sources, and that of its profiles when last right. */
  cursors: number[];
  graphDigests: number[];
  profileDigests: number[];
  /** These records were damaged when their turn came. */
  unread: PageId[];
  /** A queue is a linked list of blocks. Its tail is the number that its next block will have. */
  heads: number[];
  tails: number[];
  blocks: number;
}

/**
 * Holds what a worker keeps on disk between epochs. Changes gather in memory, and `commit` stores them in one batch with
 * the state, so an epoch that is cut short anywhere leaves tables from which the next one can go on.
 *
 * The tables take about 30 bytes a link beside its texts. After a bulk import the queues take as much again, until
 * LevelDB compacts them. The first epoch after the workers have changed sends all links again.
 */
export class LinkTables {
  readonly state: State;
  /** This estimates the size of the changes that wait for a commit. */
  pendingBytes = 0;
  private writes: StoreWrite[] = [];
  private readonly sources = new Map<PageId, Buffer | undefined>();
  private readonly writers: (LinkWriter | undefined)[] = [];
  private committed: Promise<void> = Promise.resolve();
  private closed = false;

  constructor(readonly store: Store) {
    const stored = store.getSync(STATE_KEY);
    this.state = stored === undefined ? emptyState() : (JSON.parse(stored.toString()) as State);
  }

  async reset(generation: number, workers: number): Promise<void> {
    if (this.store.getSync(STATE_KEY) !== undefined) await this.store.del(STATE_KEY, DURABLY);
    await this.store.clear();
    Object.assign(this.state, emptyState(), { generation, workers });
    await this.commit();
  }

  source(id: PageId): LinkSource | undefined {
    const bytes = this.sourceBytes(id);
    if (bytes === undefined) return undefined;
    const [stamp, host, standsFor] = [bytes.readDoubleLE(0), bytes.readDoubleLE(8), bytes.readDoubleLE(16)];
    return { stamp, host: host < 0 ? undefined : host, standsFor: standsFor < 0 ? undefined : standsFor };
  }

  /** Lists the ids to which a page's links were sent. */
  targetsOf(id: PageId): PageId[] {
    const bytes = this.sourceBytes(id) ?? Buffer.alloc(0);
    return Array.from({ length: bytes.length / 8 - 3 }, (_, i) => bytes.readDoubleLE(24 + 8 * i));
  }

  setSource(id: PageId, source: LinkSource | undefined, targets: PageId[]): void {
    const key = sourceKey(id);
    if (source === undefined) {
      this.sources.set(id, undefined);
      return this.write({ type: 'del', key });
    }
    const numbers = [source.stamp, source.host ?? -1, source.standsFor ?? -1, ...targets];
    const value = Buffer.allocUnsafe(8 * numbers.length);
    numbers.forEach((number, i) => value.writeDoubleLE(number, 8 * i));
    this.sources.set(id, value);
    this.write({ type: 'put', key, value });
  }

  /** Lists the committed sources of a partition. */
  async sourceIds(partition: number): Promise<PageId[]> {
    const range = { gte: Buffer.of(SOURCE_TABLE, partition), lt: Buffer.of(SOURCE_TABLE, partition, 0xff) };
    return (await this.store.keys(range).all()).map((key) => readId(key, 1));
  }

  /** Returns the writer of a queue of links, to which the caller adds one row. */
  links(kind: 'outgoing' | 'incoming', index: number, rowBytes: number): LinkWriter {
    const queue = QUEUES[kind] + index;
    const writer = (this.writers[queue] ??= new LinkWriter());
    if (writer.length >= BLOCK_BYTES) this.push(queue, writer.take());
    this.pendingBytes += rowBytes;
    return writer;
  }

  addId(kind: 'stale' | 'deferred', partition: number, id: PageId): void {
    (this.writers[QUEUES[kind] + partition] ??= new LinkWriter()).varint(id);
  }

  /** Yields the committed blocks of a queue, oldest first. */
  *blocks(kind: QueueKind, index: number): Generator<QueuedBlock> {
    const queue = QUEUES[kind] + index;
    for (let number = this.state.heads[queue], end = this.state.tails[queue]; number !== end;) {
      const stored = this.store.getSync(blockKey(number));
      if (stored === undefined) throw new Error('a block of links is missing; run "rookery doctor --rebuild"');
      const next = stored.readDoubleLE(0);
      yield { queue, number, next, bytes: stored.subarray(8) };
      number = next;
    }
  }

  hasBlocks(kind: QueueKind, index: number): boolean {
    return this.state.heads[QUEUES[kind] + index] !== this.state.tails[QUEUES[kind] + index];
  }

  /** The block must be the first of its queue. */
  remove({ queue, number, next }: QueuedBlock): void {
    this.state.heads[queue] = next;
    this.write({ type: 'del', key: blockKey(number) });
  }

  /** Says whether committed links wait to be sent or merged. */
  get hasQueuedLinks(): boolean {
    const { heads, tails } = this.state;
    return heads.slice(0, QUEUES.stale).some((head, queue) => head !== tails[queue]);
  }

  write(operation: StoreWrite): void {
    this.writes.push(operation);
    this.pendingBytes += operation.type === 'put' ? operation.value.length + 64 : 64;
  }

  /** Commits are stored in order, and none after one that failed. With `DURABLY`, all so far are on disk afterwards. */
  async commit(options: object = {}): Promise<void> {
    if (this.closed) throw new Refusal('not-ready', 'that epoch was given up');
    this.writers.forEach((writer, queue) => writer && writer.length > 0 && this.push(queue, writer.take()));
    this.writers.length = 0;
    const writes = this.writes;
    writes.push({ type: 'put', key: STATE_KEY, value: Buffer.from(JSON.stringify(this.state)) });
    this.writes = [];
    this.pendingBytes = 0;
    await (this.committed = this.committed.then(() => this.store.batch(writes, options)));
    this.sources.clear();
  }

  /** Drops what was not committed. Resolves when the commits under way have ended. */
  async close(): Promise<void> {
    this.closed = true;
    await this.committed.catch(() => {});
  }

  private push(queue: number, bytes: Buffer): void {
    const { state } = this;
    const value = Buffer.concat([Buffer.alloc(8), bytes]);
    value.writeDoubleLE(state.blocks);
    this.writes.push({ type: 'put', key: blockKey(state.tails[queue]), value });
    state.tails[queue] = state.blocks++;
    if (queue < QUEUES.incoming) state.balance = addDigests(state.balance, digestOf(bytes));
  }

  private sourceBytes(id: PageId): Buffer | undefined {
    return this.sources.has(id) ? this.sources.get(id) : this.store.getSync(sourceKey(id));
  }
}

function emptyState(): State {
  const zeros = (): number[] => Array.from({ length: PARTITIONS }, () => 0);
  const queues = (): number[] => Array.from({ length: QUEUE_COUNT }, (_, queue) => queue);
  const partitions = { cursors: zeros(), graphDigests: zeros(), profileDigests: zeros() };
  const blocks = { heads: queues(), tails: queues(), blocks: QUEUE_COUNT };
  return { generation: 0, workers: 0, balance: 0, taken: zeros(), unread: [], ...partitions, ...blocks };
}

function sourceKey(id: PageId): Buffer {
  const key = Buffer.allocUnsafe(1 + ID_BYTES);
  key[0] = SOURCE_TABLE;
  writeId(key, 1, id);
  return key;
}

/** Blocks are written in about the order of their keys, which spares LevelDB most of its compaction. */
function blockKey(number: number): Buffer {
  const key = Buffer.alloc(7, BLOCK_TABLE);
  key.writeUIntBE(number, 1, 6);
  return key;
}

import { firstId, homeOf, type PageId, PartitionSet } from '../../index/mod.js';
import {
  COMPARE_VECTORS,
  GET_VECTORS,
  LIST_VECTORS,
  openVectors,
  type PeerId,
  PUSH_VECTORS,
  Refusal,
  unanswered,
  type VectorRecord,
} from '../../protocol/mod.js';
import { sharesByPeer } from '../membership/shares.js';
import type { Swarm } from '../membership/swarm.js';
import { isPageId } from '../pages/entry.js';
import type { Holdings } from '../pages/holdings.js';
import type { VectorStore } from '../pages/vector-store.js';
import { readPartitions } from '../replication/replica.js';
import { BackgroundTask, Backoff } from '../runtime/background-task.js';
import { chunks } from '../runtime/grouping.js';
import type { World } from '../runtime/world.js';

/** These match the limits of the wire messages. */
const RECORDS_PER_MESSAGE = 256;
const STAMPS_PER_MESSAGE = 1024;
const AFTER_CHANGE_MS = 250;
const AUDIT_EVERY_MS = 60_000;
const LONGEST_RETRY_MS = 10_000;
/** After this many rounds that leave a difference, the rest waits for the next audit, and the swarm may settle. */
const MAX_ROUNDS = 6;

/**
 * Keeps the vectors of each partition the same on all its holders. Vectors have digests and requests of their own, so
 * that pages replicate as before with members that know nothing of them.
 */
export class VectorRepair {
  private readonly task: BackgroundTask;
  private readonly backoff = new Backoff(LONGEST_RETRY_MS);
  private roundsLeft = 0;
  private woken = false;
  /** It is true until the first comparison after a change of members has ended. */
  isComparing = false;

  constructor(
    world: Pick<World, 'clock' | 'log'>,
    private readonly swarm: Swarm,
    private readonly vectors: VectorStore,
    private readonly holdings: Holdings,
    private readonly onCompared: () => void,
  ) {
    this.task = new BackgroundTask(world, 'repairing vectors', () => this.step());
    swarm.membership.onChange(() => this.wake(true));
    swarm.rpc.health.onRecovery(() => this.wake());
    this.serve();
  }

  get busy(): boolean {
    return this.roundsLeft > 0;
  }

  /** With `first`, nothing is embedded until the comparison has shown which vectors the others have. */
  wake(first = false): void {
    const { roster } = this.swarm;
    const isUsed =
      !this.vectors.isLoaded || this.vectors.embedded > 0 || roster.active().some(({ model }) => model > 0);
    if (!isUsed) return;
    this.roundsLeft = MAX_ROUNDS;
    this.woken = true;
    this.isComparing ||= first;
    this.backoff.reset();
    this.task.wake(AFTER_CHANGE_MS);
  }

  stop(): Promise<void> {
    return this.task.stop();
  }

  /** Sends new records to the other holders. A holder that misses them gets them in the next round. */
  async spread(records: VectorRecord[]): Promise<void> {
    const homes = new Set(records.map(({ id }) => homeOf(id)));
    const sending = [...sharesByPeer(homes, (partition) => this.otherHolders(partition))].map(async ([peer, share]) => {
      const sent = this.push(
        peer,
        records.filter(({ id }) => share.has(homeOf(id))),
      );
      if (!(await sent.then(() => true, unanswered)) && !this.busy) this.wake();
    });
    await Promise.all(sending);
  }

  /** Gives the other holders the vectors of partitions that this node is about to drop. */
  async handOver(partitions: PartitionSet): Promise<void> {
    await this.vectors.settled();
    await this.reconcile(PartitionSet.of([...partitions].filter((at) => this.vectors.embeddedIn(at) > 0)));
  }

  /** Exchanges these partitions' vectors with their other holders, and returns whether they were the same already. */
  private async reconcile(partitions: PartitionSet): Promise<boolean> {
    await this.vectors.settled();
    let alike = true;
    for (const [peer, share] of sharesByPeer(partitions, (partition) => this.otherHolders(partition))) {
      const request = { model: this.vectors.model.id, partitions: share.encode() };
      try {
        const { digests } = await this.swarm.rpc.call(peer, COMPARE_VECTORS, request);
        // A member that keeps another model's vectors sends no digests.
        const differing = [...share].filter((at, i) => i < digests.length && digests[i] !== this.vectors.digest(at));
        alike &&= differing.length === 0;
        for (const partition of differing) if (!this.task.stopped) await this.exchange(peer, partition);
      } catch (error) {
        alike &&= error instanceof Refusal && error.code === 'unknown-method';
        unanswered(error);
      }
    }
    return alike;
  }

  private async step(): Promise<number | undefined> {
    this.woken = false;
    const alike = await this.reconcile(this.holdings.whole);
    if (!this.woken) {
      this.roundsLeft = alike ? 0 : Math.max(0, this.roundsLeft - 1);
      this.isComparing = false;
      this.onCompared();
    }
    return this.busy ? this.backoff.next() : AUDIT_EVERY_MS;
  }

  /** Walks both lists of a partition in step, so that neither is ever in memory whole. */
  private async exchange(peer: PeerId, partition: number): Promise<void> {
    const { rpc } = this.swarm;
    for (let from: PageId | undefined = firstId(partition); from !== undefined && homeOf(from) === partition;) {
      const start: PageId = from;
      const { ids, stamps } = await rpc.call(peer, LIST_VECTORS, { from: start });
      const ascending = ids.every(
        (id, i) => isPageId(id) && homeOf(id) === partition && id > (ids[i - 1] ?? start - 1),
      );
      if (!ascending || stamps.length !== ids.length) throw new Refusal('failed', `${peer} listed impossible vectors`);
      const ours = await this.vectors.list(start, STAMPS_PER_MESSAGE);
      const end = Math.min(ids.at(STAMPS_PER_MESSAGE - 1) ?? Infinity, ours.at(STAMPS_PER_MESSAGE - 1)?.id ?? Infinity);
      const theirStamps = new Map(ids.map((id, i) => [id, stamps[i]]));
      const ourStamps = new Map(ours.map(({ id, stamp }) => [id, stamp]));
      const wanted = ids.filter((id, i) => id <= end && stamps[i] > (ourStamps.get(id) ?? -1));
      for (const some of chunks(wanted, RECORDS_PER_MESSAGE)) {
        await this.vectors.write(this.checked((await rpc.call(peer, GET_VECTORS, { ids: some })).records, peer));
      }
      const due = ours.filter(({ id, stamp }) => id <= end && stamp > (theirStamps.get(id) ?? -1));
      // The peer keeps what it can use, and the next round shows what is left.
      await this.push(peer, due).catch(unanswered);
      // A peer that invents ids must not keep the walk going for ever.
      const isBelievable = ours.length > 0 || wanted.some((id) => this.vectors.get(id) !== undefined);
      from = end === Infinity || !isBelievable ? undefined : end + 1;
    }
  }

  private async push(peer: PeerId, records: VectorRecord[]): Promise<void> {
    for (const some of chunks(records, RECORDS_PER_MESSAGE)) {
      await this.swarm.rpc.call(peer, PUSH_VECTORS, { records: some.map(({ bytes }) => new Uint8Array(bytes)) });
    }
  }

  private serve(): void {
    const { vectors, holdings } = this;
    const { rpc, roster } = this.swarm;
    const requireLoaded = (partitions: PartitionSet): void => {
      if (vectors.isLoaded && holdings.whole.contains(partitions)) return;
      throw new Refusal('not-ready', 'this node does not hold the vectors of those partitions');
    };
    const homesOf = (ids: PageId[]): PartitionSet => {
      if (!ids.every(isPageId)) throw new Refusal('over-limit', 'a page id is out of range');
      return PartitionSet.of(ids.map(homeOf));
    };
    rpc.handle(COMPARE_VECTORS, ({ model, partitions }) => {
      const asked = readPartitions(partitions);
      requireLoaded(asked);
      return { digests: model === vectors.model.id ? [...asked].map((partition) => vectors.digest(partition)) : [] };
    });
    rpc.handle(LIST_VECTORS, async ({ from }) => {
      requireLoaded(homesOf([from]));
      const records = await vectors.list(from, STAMPS_PER_MESSAGE);
      return { ids: records.map(({ id }) => id), stamps: records.map(({ stamp }) => stamp) };
    });
    rpc.handle(GET_VECTORS, ({ ids }) => {
      requireLoaded(homesOf(ids));
      const records = ids.slice(0, RECORDS_PER_MESSAGE).flatMap((id) => vectors.get(id) ?? []);
      return { records: records.map(({ bytes }) => new Uint8Array(bytes)) };
    });
    rpc.handle(PUSH_VECTORS, async (request, from) => {
      const records = this.checked(request.records, from).filter((record) => vectors.fits(record));
      if (!records.every(({ id }) => roster.writers(homeOf(id)).includes(from))) {
        throw new Refusal('not-ready', 'only a replica of a page may send its vectors');
      }
      if (await vectors.write(records)) return {};
      throw new Refusal('not-ready', 'this node does not have those versions of the pages');
    });
  }

  private checked(records: Uint8Array[], from: PeerId): VectorRecord[] {
    return records.map((bytes) => {
      const record = openVectors(bytes, this.swarm.recordSigner);
      if (record !== undefined) return record;
      this.swarm.rpc.health.distrust(from);
      throw new Refusal('forbidden', 'a record of vectors is malformed, or its signature does not hold');
    });
  }

  private otherHolders(partition: number): PeerId[] {
    return usableHolders(this.swarm, partition).filter((peer) => peer !== this.swarm.self);
  }
}

/** Lists the holders of a partition that this node can exchange vectors with, which may include itself. */
export function usableHolders(swarm: Swarm, partition: number): PeerId[] {
  return swarm.roster.holders('pages', partition).filter((peer) => isUsable(swarm, peer));
}

export function isUsable({ roster, rpc }: Swarm, peer: PeerId): boolean {
  return !roster.runsOtherVersions(peer) && !rpc.health.isDistrusted(peer) && !rpc.health.isFailing(peer);
}

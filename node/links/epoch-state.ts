import { setImmediate } from 'node:timers/promises';
import {
  type EdgeBatch,
  homeOf,
  InGraph,
  OutGraph,
  OutLinkWriter,
  packNumbers,
  type PageId,
  PartitionSet,
  unpackAscending,
  unpackNumbers,
} from '../../index/mod.js';
import { addDigests, type LinkDelivery, type PeerId, Phase, Refusal } from '../../protocol/mod.js';
import type { Entry } from '../pages/entry.js';
import { EMPTY_RESULT, entriesFor } from './link-entries.js';
import { IDS_PER_LOOKUP, resolveTargets } from './resolve.js';
import type { RemoteWorker, WorkerContext } from './worker-context.js';

const PAGES_AT_ONCE = 64;
const ENTRIES_PER_WRITE = 512;

/** Holds one worker's part in one epoch. The driver has every worker end a phase before any starts the next. */
export class EpochState {
  private readonly partitions: PartitionSet;
  /** A worker's number is its first partition. */
  private readonly numbers: number[];
  /** Maps the id of each live page to its index in the graphs. */
  private readonly pages = new Map<PageId, number>();
  private readonly aliases = new Map<PageId, PageId>();
  private readonly removed: PageId[] = [];
  private readonly targets = new Set<PageId>();
  private readonly received = new Map<PeerId, number>();
  private graphDigest = 0;
  private incoming = new InGraph(this.pages, []);
  private outgoing = new OutGraph(this.pages, () => -1);
  /** This worker accepts only this kind of message from others in the current phase. */
  private expects: 'nothing' | 'links' | 'shares' = 'nothing';
  private abandoned = false;

  constructor(
    private readonly context: WorkerContext,
    readonly epoch: number,
    private readonly workers: readonly PeerId[],
  ) {
    this.partitions = PartitionSet.where((partition) => workers[partition] === context.self);
    this.numbers = workers.map((peer) => (peer === '' ? -1 : workers.indexOf(peer)));
  }

  async run(phase: Phase): Promise<number> {
    await this.pause();
    if (phase === Phase.iterate) return this.iterate();
    if (phase === Phase.commit) return this.commit();
    await (phase === Phase.load ? this.load() : phase === Phase.send ? this.send() : this.sort());
    return 0;
  }

  /** Makes the running phase fail at its next pause. */
  abandon(): void {
    this.abandoned = true;
  }

  lookUp(packed: Uint8Array): Uint8Array<ArrayBuffer> {
    const ids = unpackAscending(packed);
    if (ids.length > IDS_PER_LOOKUP) throw new Refusal('over-limit', `a look-up has at most ${IDS_PER_LOOKUP} ids`);
    const pairs: PageId[] = [];
    for (const id of ids) {
      const alias = this.aliases.get(id);
      if (this.pages.has(id)) pairs.push(id, id);
      else if (alias !== undefined && alias !== id) pairs.push(id, alias);
    }
    return packNumbers(pairs);
  }

  takeLinks(from: PeerId, { sequence, batch }: LinkDelivery): void {
    const next = this.received.get(from) ?? 0;
    if (sequence < next) return;
    if (sequence > next || batch === undefined || this.expects !== 'links') throw wrongPhase();
    this.incoming.add(this.numberOf(from), batch);
    this.received.set(from, next + 1);
  }

  takeShares(from: PeerId, shares: Uint8Array): void {
    if (this.expects !== 'shares') throw wrongPhase();
    this.incoming.receiveShares(this.numberOf(from), shares);
  }

  private async load(): Promise<void> {
    const writer = new OutLinkWriter();
    const hosts: number[] = [];
    await this.context.extracts.prune();
    for (const partition of this.partitions) {
      const extract = await this.context.extracts.refresh(partition, writer);
      this.graphDigest = addDigests(this.graphDigest, extract.digest);
      const pages = unpackNumbers(extract.pages);
      for (let i = 0; i < pages.length; i += 2) this.pages.set(pages[i], hosts.push(pages[i + 1]) - 1);
      const aliases = unpackNumbers(extract.aliases);
      for (let i = 0; i < aliases.length; i += 2) this.aliases.set(aliases[i], aliases[i + 1]);
      for (const id of unpackNumbers(extract.removed)) this.removed.push(id);
      for (const id of extract.links ? unpackNumbers(extract.links.targets) : []) this.targets.add(id);
      if (pages.length > 0) await this.pause();
    }
    this.requireHeld();
    this.incoming = new InGraph(this.pages, hosts);
    this.outgoing = new OutGraph(this.pages, (id) => this.workerOf(id));
    this.expects = 'links';
  }

  private async send(): Promise<void> {
    const { epoch } = this;
    const resolve = await resolveTargets(
      this.targets,
      (id) => this.workerOf(id),
      async (worker, ids) => (await this.remoteWorker(worker).lookUp({ epoch, ids })).pairs,
    );
    this.targets.clear();
    const sent = new Uint32Array(this.workers.length);
    const deliver = async ([worker, batch]: [number, EdgeBatch]): Promise<void> => {
      await this.remoteWorker(worker).deliverLinks({ epoch, sequence: sent[worker]++, batch });
      await this.pause();
    };
    for (const partition of this.partitions) {
      const { links } = this.context.extracts.get(partition);
      if (links === undefined) continue;
      for (const full of this.outgoing.route(links, resolve)) await deliver(full);
      await this.pause();
    }
    await Promise.all(this.outgoing.partialBatches().map(deliver));
  }

  private async sort(): Promise<void> {
    if (this.expects !== 'links') throw wrongPhase();
    this.expects = 'nothing';
    for (const _ of this.incoming.sort()) await this.pause();
    this.expects = 'shares';
  }

  /** Returns the number of messages sent. After a round in which no worker sent any, the ranks are final. */
  private async iterate(): Promise<number> {
    const { epoch } = this;
    for (const _ of this.incoming.updateRanks()) await this.pause();
    const messages = this.outgoing.risenShares(this.incoming.ranks);
    await Promise.all(messages.map(([worker, shares]) => this.remoteWorker(worker).deliverShares({ epoch, shares })));
    return messages.length;
  }

  /** Stores each page's anchors, rank and in-links. Returns a digest of the links read and the entries now stored. */
  private async commit(): Promise<number> {
    const { context, incoming } = this;
    if (this.expects !== 'shares') throw wrongPhase();
    const entries: Entry[] = [];
    const write = (): Promise<void> => {
      this.requireHeld();
      return context.write(entries.splice(0));
    };
    for (const [i, id] of [...this.pages.keys(), ...this.aliases.keys(), ...this.removed].entries()) {
      const result =
        i < this.pages.size
          ? { anchors: incoming.anchors(i), rank: incoming.ranks[i], inLinks: incoming.inLinks(i) }
          : EMPTY_RESULT;
      entries.push(...entriesFor(context.pages, id, result));
      if (entries.length >= ENTRIES_PER_WRITE) await write();
      if (i % PAGES_AT_ONCE === 0) await this.pause();
    }
    await write();
    return [...this.partitions]
      .map((partition) => context.pages.summary(partition))
      .reduce((sum, summary) => addDigests(sum, addDigests(summary.linkDigest, summary.rankDigest)), this.graphDigest);
  }

  private workerOf(id: PageId): number {
    return this.numbers[homeOf(id)] ?? -1;
  }

  private numberOf(peer: PeerId): number {
    const number = this.workers.indexOf(peer);
    if (number < 0) throw new Refusal('forbidden', 'you are no worker in this epoch');
    return number;
  }

  private remoteWorker(worker: number): RemoteWorker {
    return this.context.remoteWorker(this.workers[worker]);
  }

  private requireHeld(): void {
    if (![...this.partitions].every((partition) => this.context.holds(partition))) {
      throw new Refusal('not-ready', 'this node does not hold those partitions');
    }
  }

  /** Yields to the event loop so that searches can run, and throws if the epoch was abandoned. */
  private async pause(): Promise<void> {
    await setImmediate();
    if (this.abandoned) throw new Refusal('not-ready', 'that epoch was given up');
  }
}

function wrongPhase(): Refusal {
  return new Refusal('failed', 'that is not what this phase of the epoch takes');
}

import { homeOf, InGraph, type LinkKey, OutGraph, PARTITIONS, roundRank } from '../../index/mod.js';
import { addDigests, type EpochDelivery, Part, type PeerId, Phase } from '../../protocol/mod.js';
import type { Entry } from '../pages/entry.js';
import type { StoreWrite } from '../runtime/world.js';
import { InLinkCursor } from './in-link-table.js';
import { ENTRIES_PER_WRITE, reviseRank, versionsIn } from './link-entries.js';
import { LinkTables } from './link-tables.js';
import { Pacer } from './pacer.js';
import { type Assignment, type WorkerContext, wrongPhase } from './worker-context.js';

/** PageRank takes at most this share of one core, unless a caller is waiting for it. */
export const RANKING_SHARE = 0.1;
const STEPS = { row: 1, target: 25, edgeByte: 1 / 100, list: 4000, page: 100 };

/**
 * Holds one worker's part in ranking. It reads the in-links once, and their edges from disk in each round. A ranking
 * sums the whole graph again, however little has changed. It holds about 100 bytes for each of the worker's pages, and
 * for each page that links to one.
 */
export class RankEpoch {
  private readonly pacer: Pacer;
  private readonly incoming: InGraph;
  private readonly outgoing: OutGraph;
  private readonly unwritten: StoreWrite[] = [];
  private blocks = 0;
  private round = 0;
  /** This is the last of the phases that set the graphs up to have ended. */
  private ended: Phase = Phase.prepare;

  /** `isCurrent` says whether the worker's tables are still as this epoch's own phases left them. */
  constructor(
    private readonly context: WorkerContext,
    private readonly epoch: number,
    private readonly assignment: Assignment,
    private readonly isCurrent: () => boolean,
  ) {
    this.pacer = new Pacer(context.clock, context.priority);
    const pages = [...assignment.partitions].reduce((sum, at) => sum + context.pages.summary(at).pages, 0);
    this.incoming = new InGraph(pages, context.bufferBytes / 16, (block) =>
      this.unwritten.push({ type: 'put', key: edgeKey(this.blocks++), value: Buffer.from(block.buffer) }),
    );
    // Pages may be added while the epoch runs.
    this.outgoing = new OutGraph(this.incoming.pages, 2 * pages + 65_536);
  }

  hurry(hurried: boolean): void {
    this.pacer.share = hurried ? 1 : RANKING_SHARE;
  }

  /** `rankPages` says what the result of each phase means. */
  async run(phase: Phase): Promise<number> {
    this.pacer.resume();
    if (phase === Phase.prepare) return 0;
    const before = phase === Phase.scan ? Phase.prepare : phase === Phase.count ? Phase.scan : Phase.count;
    if (this.ended !== before) throw wrongPhase();
    if (phase === Phase.iterate) return this.iterate();
    if (phase === Phase.commit) return this.commit();
    await (phase === Phase.scan ? this.scan() : this.count());
    this.ended = phase;
    return Number(this.isCurrent());
  }

  takeSources(from: PeerId, { sequence, block }: EpochDelivery): void {
    if (this.ended === Phase.prepare) throw wrongPhase();
    this.outgoing.addSources({ worker: this.assignment.numberOf(from), sequence, sources: block });
  }

  takeShares(from: PeerId, { round, sequence, block }: EpochDelivery): void {
    if (this.ended !== Phase.count || round > this.round + 1) throw wrongPhase();
    this.incoming.enter(round);
    this.incoming.receiveShares(this.assignment.numberOf(from), sequence, block);
  }

  close(): Promise<void> {
    this.pacer.abandon();
    return Promise.resolve();
  }

  private async scan(): Promise<void> {
    const { context, incoming, pacer } = this;
    await context.edges.clear();
    const tables = new LinkTables(context.tables);
    let target = NaN;
    let host: number | undefined;
    const visit = (row: LinkKey): boolean => {
      if (row.target !== target) {
        host = tables.source((target = row.target))?.host;
        pacer.spend(STEPS.target);
      }
      if (host !== undefined) incoming.add(row, host);
      return true;
    };
    const between = async (rows: number): Promise<void> => {
      if (this.unwritten.length > 0) await context.edges.batch(this.unwritten.splice(0));
      if (pacer.spend(rows * STEPS.row)) await pacer.pause();
    };
    const cursor = new InLinkCursor(context.tables);
    await cursor.scan(0, Infinity, visit, between).finally(() => cursor.close());
    incoming.close();
    await between(0);
  }

  private async count(): Promise<void> {
    const lists = this.incoming.listSources((id) => this.assignment.workerOf(id));
    await this.deliverAll('sources', lists, (list) => list?.sources);
  }

  private async iterate(): Promise<number> {
    const { context, incoming, pacer } = this;
    incoming.enter(++this.round);
    if (incoming.stale) {
      for (let number = 0; number < this.blocks; number++) {
        const block = context.edges.getSync(edgeKey(number));
        if (block === undefined) throw new Error('a block of edges is missing');
        incoming.sum(block);
        if (pacer.spend(block.length * STEPS.edgeByte)) await pacer.pause();
      }
    }
    return this.deliverAll('shares', this.outgoing.risenShares(incoming.ranks), ({ shares }) => shares);
  }

  /** Sends each list that has a block to its worker, and returns how many it sent. */
  private async deliverAll<List extends { worker: number; sequence: number } | undefined>(
    kind: 'sources' | 'shares',
    lists: Iterable<List>,
    blockOf: (list: List) => Uint8Array<ArrayBuffer> | undefined,
  ): Promise<number> {
    const { context, epoch, round, pacer } = this;
    const waiting: (() => Promise<unknown>)[] = [];
    const send = (): Promise<unknown> => Promise.all(waiting.splice(0).map((deliver) => deliver()));
    let [sent, bytes] = [0, 0];
    for (const list of lists) {
      const block = blockOf(list);
      if (list !== undefined && list.worker >= 0 && block !== undefined && block.length > 0) {
        const peer = this.assignment.workers[list.worker];
        const deliver = (): Promise<unknown> =>
          context.deliver(peer, kind, { epoch, round, sequence: list.sequence, block });
        sent++;
        bytes += block.length;
        if (peer === context.self) await deliver();
        else waiting.push(deliver);
      }
      if (bytes >= context.bufferBytes || waiting.length === PARTITIONS) {
        await send();
        bytes = 0;
      }
      if (pacer.spend(STEPS.list)) await pacer.pause();
    }
    await send();
    return sent;
  }

  private async commit(): Promise<number> {
    const { context, assignment, pacer } = this;
    const { pages, ranks } = this.incoming;
    const entries: Entry[] = [];
    const write = (): Promise<void> => {
      assignment.requireHeld();
      return context.write(entries.splice(0));
    };
    let digest = 0;
    let page = 0;
    for (const partition of assignment.partitions) {
      const versions =
        context.pages.summary(partition).rankDigest === 0 ? [] : await versionsIn(context.pages, partition, pacer);
      const held = new Map(versions.flatMap((version) => (version.part === Part.rank ? [[version.id, version]] : [])));
      const wanted = new Map([...held.keys()].map((id) => [id, 0]));
      for (; page < ranks.length && homeOf(pages.ids[page]) === partition; page++) {
        wanted.set(pages.ids[page], roundRank(ranks[page]));
      }
      for (const [id, rank] of wanted) {
        const entry = reviseRank(id, held.get(id), rank);
        digest = addDigests(digest, (entry ?? held.get(id))?.stamp ?? 0);
        if (entry !== undefined && entries.push(entry) === ENTRIES_PER_WRITE) await write();
        if (pacer.spend(STEPS.page)) await pacer.pause();
      }
    }
    await write();
    await context.edges.clear();
    return digest;
  }
}

function edgeKey(number: number): Buffer {
  const key = Buffer.alloc(4);
  key.writeUInt32BE(number);
  return key;
}

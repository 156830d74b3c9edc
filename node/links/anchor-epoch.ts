import { LinkReader, PARTITIONS } from '../../index/mod.js';
import { addDigests, digestOf, type EpochDelivery, type EpochStep, type PeerId, Phase } from '../../protocol/mod.js';
import { DURABLY } from '../runtime/world.js';
import type { AnchorWork } from './anchor-work.js';
import { LinkRouter } from './link-router.js';
import { LinkTables } from './link-tables.js';
import { mergeChanges } from './merge-changes.js';
import { Pacer } from './pacer.js';
import { readChanges } from './read-changes.js';
import { type Assignment, type WorkerContext, wrongPhase } from './worker-context.js';
import { writeProfiles } from './write-profiles.js';

/**
 * A page with more in-links than this, and more than the links that the epoch changed, gets its new profile only with the
 * ranks. So the cost of one more link does not follow the size of its target, to which it makes little difference.
 */
export const DEFERRED_IN_LINKS = 1024;

/** Holds one worker's part in bringing anchors and in-links up to date. Its cost follows the changes. */
export class AnchorEpoch {
  private readonly pacer: Pacer;
  private work: AnchorWork | undefined;
  private merged = 0;
  /** A delivery commits the tables, so it is taken only while no phase that has half changed them runs. */
  private takesLinks = false;

  constructor(
    private readonly context: WorkerContext,
    private readonly assignment: Assignment,
    private readonly opening: EpochStep,
  ) {
    this.pacer = new Pacer(context.clock, context.priority);
  }

  /** `runEpoch` says what the result of each phase means. */
  async run(phase: Phase): Promise<number> {
    const { assignment, pacer, opening } = this;
    pacer.resume();
    assignment.requireHeld();
    const work = (this.work ??= this.open());
    const { tables } = work;
    const workers = digestOf(opening.workers.join());
    if (phase === Phase.open) return tables.state.workers === workers ? tables.state.generation : 0;
    if (phase === Phase.send) return this.send(tables);
    this.takesLinks = false;
    if (phase === Phase.check) return tables.state.balance;
    if (phase === Phase.profile) {
      return writeProfiles(work, opening.ranks ? Infinity : Math.max(DEFERRED_IN_LINKS, this.merged));
    }
    if (phase === Phase.reset) await tables.reset(opening.epoch, workers);
    // A merge that was cut short must end before an alias changes, or some of its rows would stay at the old target.
    else this.merged += await mergeChanges(work);
    if (phase === Phase.read) await readChanges(work);
    this.takesLinks = true;
    return Number(tables.hasQueuedLinks);
  }

  /** Resolves when the links are on disk. Throws a RangeError if they are malformed. */
  async takeLinks(from: PeerId, { sequence, block }: EpochDelivery): Promise<void> {
    const sender = this.assignment.numberOf(from);
    if (this.work === undefined || !this.takesLinks) throw wrongPhase();
    const { tables, router } = this.work;
    const { state } = tables;
    if (sequence >= state.taken[sender]) {
      const bytes = Buffer.from(block);
      for (const row = new LinkReader(bytes); row.next();) {
        const valid = isField(row.target) && isField(row.host) && isField(row.source) && isField(row.path);
        if (!valid || this.assignment.workerOf(row.target) !== this.assignment.own) {
          throw new RangeError('a link is malformed, or leads to no page here');
        }
      }
      for (const row = new LinkReader(bytes); row.next();) router.send(row);
      state.taken[sender] = sequence + 1;
      state.balance = addDigests(state.balance, -digestOf(block));
    }
    await tables.commit(DURABLY);
  }

  /** Makes the running phase fail at its next pause. Resolves when nothing more will be written to the tables. */
  async close(): Promise<void> {
    this.pacer.abandon();
    await this.work?.tables.close();
  }

  private open(): AnchorWork {
    const { context, assignment, pacer } = this;
    const tables = new LinkTables(context.tables);
    return { context, assignment, pacer, tables, router: new LinkRouter(tables, assignment) };
  }

  private async send(tables: LinkTables): Promise<number> {
    const { context, assignment, opening } = this;
    const waiting = Array.from({ length: PARTITIONS }, (_, worker) => worker).filter((worker) =>
      tables.hasBlocks('outgoing', worker),
    );
    if (waiting.length === 0) return 0;
    // Another worker must never hold links that this one could forget having sent.
    await tables.commit(DURABLY);
    await Promise.all(
      waiting.map(async (worker) => {
        for (const block of tables.blocks('outgoing', worker)) {
          const delivery = {
            epoch: opening.epoch,
            round: 0,
            sequence: block.number,
            block: new Uint8Array(block.bytes),
          };
          await context.deliver(assignment.workers[worker], 'links', delivery);
          tables.remove(block);
          await this.pacer.pause();
        }
      }),
    );
    await tables.commit();
    return 0;
  }
}

/** As a key, -0 would sort after every other number. */
function isField(value: number): boolean {
  return Number.isSafeInteger(value) && value >= 0 && !Object.is(value, -0);
}

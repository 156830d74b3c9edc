import { PARTITIONS, PartitionSet } from '../../index/mod.js';
import { type LinkState, linkStateOf } from '../membership/settling.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import { EpochWorker } from './epoch-worker.js';
import { Epochs } from './epochs.js';
import type { SealedDigests } from './graph-digest.js';
import type { GraphStore } from './worker-context.js';

const SELF = 'private';

/** Ranks the private pages by their own links alone. It runs ordinary epochs, with one worker and no network. */
export class PrivateLinks {
  readonly epochs: Epochs;
  private readonly worker: EpochWorker;
  private readonly task: BackgroundTask;

  constructor(
    world: Pick<World, 'clock' | 'log' | 'random'>,
    private readonly store: GraphStore,
    private readonly sealed: SealedDigests,
    private readonly isQuiet: () => boolean,
  ) {
    this.worker = new EpochWorker({
      self: SELF,
      clock: world.clock,
      ...store,
      holds: () => true,
      deliver: (_, kind, delivery) => this.worker.take(SELF, kind, delivery),
      write: (entries) => store.pages.write(entries),
    });
    this.task = new BackgroundTask(world, 'ranking private pages', () => this.step());
    this.epochs = new Epochs(
      world,
      (_, step) => this.worker.step(step),
      () => this.task.wake(),
    );
  }

  get state(): LinkState {
    const summaries = [...PartitionSet.ALL].map((partition) => this.store.pages.summary(partition));
    return linkStateOf(summaries, [this.sealed.digests]);
  }

  notify(): void {
    if (!this.task.pending || this.task.running) this.task.wake();
  }

  expedite(ranks: boolean): void {
    if (this.state.ranked) return;
    this.epochs.expedite(ranks);
    this.task.wake();
  }

  async stop(): Promise<void> {
    await Promise.all([this.epochs.stop(), this.task.stop().then(() => this.epochs.stop()), this.worker.stop()]);
  }

  private async step(): Promise<number | undefined> {
    const { state } = this;
    if (state.ranked) {
      this.epochs.clear();
      return undefined;
    }
    const workers = Array.from({ length: PARTITIONS }, () => SELF);
    return this.epochs.advance({ ...state, quiet: this.isQuiet(), workers, announce: (left) => this.sealed.set(left) });
  }
}

import { PARTITIONS, PartitionSet } from '../../index/mod.js';
import { addDigests } from '../../protocol/mod.js';
import { linkDigestOf } from '../membership/settling.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import { EpochScheduler } from './epoch-scheduler.js';
import { EpochWorker } from './epoch-worker.js';
import { runEpoch } from './epoch.js';
import type { GraphStore } from './worker-context.js';

const SELF = 'private';

/** Ranks the private pages by their own links alone. It runs ordinary epochs, with one worker and no network. */
export class PrivateLinks {
  private readonly worker: EpochWorker;
  private readonly task: BackgroundTask;
  private readonly scheduler: EpochScheduler;

  constructor(
    private readonly world: Pick<World, 'clock' | 'log' | 'random'>,
    private readonly store: GraphStore,
    private readonly isQuiet: () => boolean,
  ) {
    this.worker = new EpochWorker({
      self: SELF,
      clock: world.clock,
      ...store,
      holds: () => true,
      remoteWorker: () => ({
        lookUp: (request) => Promise.resolve(this.worker.lookUp(request)),
        deliverLinks: (request) => Promise.resolve(this.worker.takeLinks(request, SELF)),
        deliverShares: (request) => Promise.resolve(this.worker.takeShares(request, SELF)),
      }),
      write: (entries) => store.pages.write(entries),
    });
    this.scheduler = new EpochScheduler(world.clock);
    this.task = new BackgroundTask(world, 'ranking private pages', () => this.step());
  }

  get busy(): boolean {
    return this.digest !== this.store.graphDigest.digest;
  }

  notify(): void {
    if (!this.task.pending || this.task.running) this.task.wake();
  }

  expedite(): void {
    if (!this.busy) return;
    this.scheduler.expedite();
    this.task.wake();
  }

  async stop(): Promise<void> {
    await Promise.all([this.task.stop(), this.worker.stop()]);
  }

  private get digest(): number {
    return [...PartitionSet.ALL]
      .map((partition) => linkDigestOf(this.store.pages.summary(partition)))
      .reduce(addDigests, 0);
  }

  private async step(): Promise<number | undefined> {
    if (!this.busy) {
      this.scheduler.clear();
      return undefined;
    }
    const wait = this.scheduler.wait(this.digest, this.isQuiet());
    if (wait > 0) return wait;
    const workers = Array.from({ length: PARTITIONS }, () => SELF);
    const { graphDigest } = await this.scheduler.run(() =>
      runEpoch(workers, this.world.random, (_, step) => this.worker.step(step)),
    );
    await this.store.graphDigest.set(graphDigest);
    return 0;
  }
}

import { PARTITIONS, PartitionSet } from '../../index/mod.js';
import { addDigests } from '../../protocol/mod.js';
import { linkDigestOf } from '../membership/settling.js';
import type { PageStore } from '../pages/page-store.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import { EpochWorker } from './epoch-worker.js';
import { runEpoch } from './epoch.js';
import type { Extracts } from './extracts.js';
import type { GraphDigest } from './graph-digest.js';
import { Pace } from './pace.js';

const SELF = 'private';

/** Ranks the private pages by their own links alone: the same epochs, with one worker and no network. */
export class PrivateLinks {
  private readonly analyst: EpochWorker;
  private readonly task: BackgroundTask;
  private readonly pace: Pace;

  constructor(
    private readonly world: World,
    private readonly pages: PageStore,
    extracts: Extracts,
    private readonly graphDigest: GraphDigest,
    private readonly isQuiet: () => boolean,
  ) {
    this.analyst = new EpochWorker({
      self: SELF,
      clock: world.clock,
      pages,
      extracts,
      holds: () => true,
      remoteWorker: () => ({
        lookUp: (request) => Promise.resolve(this.analyst.lookUp(request)),
        deliverLinks: (request) => Promise.resolve(this.analyst.takeLinks(request, SELF)),
        deliverShares: (request) => Promise.resolve(this.analyst.takeShares(request, SELF)),
      }),
      write: (entries) => pages.write(entries),
    });
    this.pace = new Pace(world.clock);
    this.task = new BackgroundTask(world, 'ranking private pages', () => this.step());
  }

  get busy(): boolean {
    return this.digest !== this.graphDigest.digest;
  }

  notice(): void {
    if (!this.task.pending || this.task.running) this.task.wake();
  }

  hurry(): void {
    if (!this.busy) return;
    this.pace.hurry();
    this.task.wake();
  }

  async stop(): Promise<void> {
    await Promise.all([this.task.stop(), this.analyst.stop()]);
  }

  private get digest(): number {
    return [...PartitionSet.ALL].map((partition) => linkDigestOf(this.pages.summary(partition))).reduce(addDigests, 0);
  }

  private async step(): Promise<number | undefined> {
    if (!this.busy) {
      this.pace.clear();
      return undefined;
    }
    const wait = this.pace.wait(this.digest, this.isQuiet());
    if (wait > 0) return wait;
    const workers = Array.from({ length: PARTITIONS }, () => SELF);
    const { graphDigest } = await this.pace.run(() =>
      runEpoch(workers, this.world.random, (_, s) => this.analyst.step(s)),
    );
    await this.graphDigest.set(graphDigest);
    return 0;
  }
}

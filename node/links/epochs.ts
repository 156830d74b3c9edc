import { addDigests, type EpochDigests, type PeerId, Refusal, TransportError } from '../../protocol/mod.js';
import type { LinkState } from '../membership/settling.js';
import { Backoff } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import { DEBOUNCE_MS, EpochScheduler } from './epoch-scheduler.js';
import { type AskWorker, Epoch } from './epoch.js';

/** Up to this many pages take only a moment to rank, so they get their ranks together with their anchors. */
export const SMALL_GRAPH_PAGES = 1000;
/** A caller that waits for the ranks says so again well within this time. */
const HURRIED_FOR_MS = 3000;
const LONGEST_RETRY_MS = 30_000;

export interface DueEpoch extends LinkState {
  /** It is true if nothing is being crawled, published, indexed or replicated. */
  quiet: boolean;
  workers: PeerId[];
  /** Tells every member which digests the epoch has left. */
  announce(digests: EpochDigests): Promise<void>;
}

/** Starts the epochs of one graph when they are due. The ranking goes on in the background, beside later epochs. */
export class Epochs {
  /** This describes the last epoch that ranked the pages. */
  last: { rounds: number } | undefined;
  updatingAnchors = false;
  private ranking: Promise<void> | undefined;
  private readonly schedulers: Record<'anchors' | 'ranks', EpochScheduler>;
  private readonly failures = { anchors: 0, ranks: 0 };
  private cause = '';
  private readonly backoff = new Backoff(LONGEST_RETRY_MS);
  private retryAt = 0;
  private hurriedUntil = 0;
  private stopped = false;

  /** `onRanked` is called when a ranking in the background has ended, well or badly. */
  constructor(
    private readonly world: Pick<World, 'clock' | 'log' | 'random'>,
    private readonly ask: AskWorker,
    private readonly onRanked: () => void,
  ) {
    this.schedulers = { anchors: new EpochScheduler(world.clock), ranks: new EpochScheduler(world.clock) };
  }

  get isRanking(): boolean {
    return this.ranking !== undefined;
  }

  /** Counts the epochs in a row that were cut short, and says why the last one was. */
  get failure(): { count: number; cause: string } {
    return { count: Math.max(this.failures.anchors, this.failures.ranks), cause: this.cause };
  }

  /** Call this when a caller waits for the anchors, or for the ranks too. */
  expedite(ranks: boolean): void {
    this.schedulers.anchors.expedite();
    if (!ranks) return;
    if (!this.isRanking) this.schedulers.ranks.expedite();
    this.hurriedUntil = this.world.clock.now() + HURRIED_FOR_MS;
  }

  /** Call this when no epoch is due any more. */
  clear(): void {
    this.schedulers.anchors.clear();
    this.schedulers.ranks.clear();
    this.failures.anchors = this.failures.ranks = 0;
    this.backoff.reset();
  }

  /** Runs an epoch if its time has come. Returns the delay until the next call, or undefined to wait for `onRanked`. */
  async advance(due: DueEpoch): Promise<number | undefined> {
    const { schedulers, world } = this;
    const retryIn = this.retryAt - world.clock.now();
    // The clock may have been set back.
    if (retryIn > 0 && retryIn <= LONGEST_RETRY_MS) return retryIn;
    if (due.anchored) schedulers.anchors.clear();
    const forAnchors = due.anchored ? Infinity : schedulers.anchors.wait(due.anchorDigest, due.quiet);
    const forRanks = this.isRanking ? Infinity : schedulers.ranks.wait(due.graphDigest, due.quiet);
    const wait = Math.min(forAnchors, forRanks);
    if (wait > 0) return wait === Infinity ? undefined : wait;

    const small = due.pages <= SMALL_GRAPH_PAGES && !this.isRanking;
    const ranks = small || forRanks === 0;
    const isHurried = (): boolean => small || world.clock.now() < this.hurriedUntil;
    const epoch = new Epoch(1 + Math.floor(world.random() * 2 ** 48), due.workers, ranks, this.ask, isHurried);
    this.updatingAnchors = true;
    await this.attempt('anchors', async () => {
      const anchorDigest = await schedulers.anchors.run(() => epoch.updateAnchors());
      const rank = async (): Promise<void> => {
        const { digest, rounds } = await schedulers.ranks.run(() => epoch.rankPages());
        this.last = { rounds };
        const graphDigest = digest === undefined ? undefined : addDigests(anchorDigest, digest);
        await due.announce({ graphDigest, anchorDigest: small ? anchorDigest : undefined });
      };
      if (small) return rank();
      await due.announce({ anchorDigest });
      if (!ranks) return;
      this.ranking = this.attempt('ranks', rank).finally(() => {
        this.ranking = undefined;
        this.onRanked();
      });
    });
    this.updatingAnchors = false;
    return this.failures.anchors > 0 ? 0 : DEBOUNCE_MS;
  }

  /** The workers must be stopped too, or this waits for a whole ranking. */
  async stop(): Promise<void> {
    this.stopped = true;
    await this.ranking;
  }

  private async attempt(part: 'anchors' | 'ranks', task: () => Promise<void>): Promise<void> {
    const { world, failures } = this;
    try {
      await task();
      failures[part] = 0;
      if (this.failure.count === 0) this.backoff.reset();
    } catch (error) {
      failures[part]++;
      this.cause = error instanceof Error ? error.message : String(error);
      this.retryAt = world.clock.now() + this.backoff.next();
      const level = error instanceof Refusal || error instanceof TransportError ? 'info' : 'error';
      if (!this.stopped) world.log[level]({ err: error }, 'link analysis was cut short and will be tried again');
    }
  }
}

import { Mutex } from 'async-mutex';
import { PARTITIONS } from '../../index/mod.js';
import {
  type EpochStep,
  type LinkDelivery,
  type PeerId,
  Phase,
  Refusal,
  type ResolvedTargets,
  type ShareDelivery,
  sleep,
  type StepResult,
  type TargetLookup,
} from '../../protocol/mod.js';
import { EpochState } from './epoch-state.js';
import type { WorkerContext } from './worker-context.js';

/** A step that takes longer is answered as unfinished and asked for again, so that a busy worker causes no timeout. */
const ANSWER_WITHIN_MS = 4000;
/** A worker frees an epoch's state when the driver has been silent for this long. */
const FORGET_AFTER_MS = 30 * 60_000;

/** Runs the steps that a driver asks for. It works on the latest epoch only, and keeps nothing between epochs. */
export class EpochWorker {
  private state: EpochState | undefined;
  private last: { epoch: number; number: number; result: Promise<number> } | undefined;
  private readonly mutex = new Mutex();
  private cancelForgetting: (() => void) | undefined;
  private stopped = false;

  constructor(private readonly context: WorkerContext) {}

  async step(step: EpochStep): Promise<StepResult> {
    const { last } = this;
    const result = last?.epoch === step.epoch && last.number === step.number ? last.result : this.begin(step);
    const answered = new AbortController();
    const waiting = sleep(this.context.clock, ANSWER_WITHIN_MS, answered.signal).then(() => undefined);
    return { value: await Promise.race([result, waiting]).finally(() => answered.abort()) };
  }

  lookUp({ epoch, ids }: TargetLookup): ResolvedTargets {
    return { pairs: this.within(epoch, (state) => state.lookUp(ids)) };
  }

  takeLinks(delivery: LinkDelivery, from: PeerId): object {
    this.within(delivery.epoch, (state) => state.takeLinks(from, delivery));
    return {};
  }

  takeShares({ epoch, shares }: ShareDelivery, from: PeerId): object {
    this.within(epoch, (state) => state.takeShares(from, shares));
    return {};
  }

  forget(): void {
    this.cancelForgetting?.();
    this.state?.abandon();
    this.state = undefined;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.forget();
    await this.mutex.waitForUnlock();
  }

  private begin({ epoch, number, phase, workers }: EpochStep): Promise<number> {
    if (this.stopped) throw new Refusal('not-ready', 'this node is stopping');
    if (phase === Phase.load && this.last?.epoch !== epoch) {
      if (workers.length !== PARTITIONS) throw new Refusal('failed', 'an epoch names a worker for each partition');
      this.forget();
      this.state = new EpochState(this.context, epoch, workers);
    } else if (this.last?.epoch !== epoch || number !== this.last.number + 1) {
      throw new Refusal('not-ready', 'this node has not taken the step before that one');
    }
    const state = this.within(epoch, (current) => current);
    this.cancelForgetting?.();
    this.cancelForgetting = this.context.clock.after(FORGET_AFTER_MS, () => this.forget());
    const result = this.mutex.runExclusive(async () => {
      let continues = false;
      try {
        const value = await state.run(phase);
        continues = phase !== Phase.commit;
        return value;
      } finally {
        if (!continues && this.state === state) this.forget();
      }
    });
    this.last = { epoch, number, result };
    return result;
  }

  private within<Result>(epoch: number, task: (state: EpochState) => Result): Result {
    if (this.state?.epoch !== epoch) throw new Refusal('not-ready', 'this node is not working on that epoch');
    try {
      return task(this.state);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.forget();
      throw new Refusal('failed', error.message);
    }
  }
}

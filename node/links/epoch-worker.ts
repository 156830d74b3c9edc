import { Mutex } from 'async-mutex';
import { PARTITIONS } from '../../index/mod.js';
import {
  type LinkDelivery,
  type Lookup,
  type LookupResult,
  type PeerId,
  Phase,
  Refusal,
  type ShareDelivery,
  sleep,
  type Step,
  type StepResult,
} from '../../protocol/mod.js';
import { EpochState } from './epoch-state.js';
import type { WorkerContext } from './worker-context.js';

/** A longer step is asked for again, so that no request times out on a worker that is only busy. */
const ANSWER_WITHIN_MS = 4000;
/** A graph is let go when its driver has been silent for this long. */
const FORGET_AFTER_MS = 30 * 60_000;

/** A node as a worker of epochs. It works for the latest one that was begun, and keeps nothing between them. */
export class EpochWorker {
  private shift: EpochState | undefined;
  private last: { epoch: number; number: number; result: Promise<number> } | undefined;
  private readonly mutex = new Mutex();
  private cancelForgetting: (() => void) | undefined;
  private stopped = false;

  constructor(private readonly site: WorkerContext) {}

  async step(step: Step): Promise<StepResult> {
    const { last } = this;
    const result = last?.epoch === step.epoch && last.number === step.number ? last.result : this.begin(step);
    const answered = new AbortController();
    const waiting = sleep(this.site.clock, ANSWER_WITHIN_MS, answered.signal).then(() => undefined);
    return { value: await Promise.race([result, waiting]).finally(() => answered.abort()) };
  }

  lookUp({ epoch, ids }: Lookup): LookupResult {
    return { pairs: this.within(epoch, (shift) => shift.lookUp(ids)) };
  }

  takeLinks(delivery: LinkDelivery, from: PeerId): object {
    this.within(delivery.epoch, (shift) => shift.takeLinks(from, delivery));
    return {};
  }

  takeShares({ epoch, shares }: ShareDelivery, from: PeerId): object {
    this.within(epoch, (shift) => shift.takeShares(from, shares));
    return {};
  }

  forget(): void {
    this.cancelForgetting?.();
    this.shift?.abandon();
    this.shift = undefined;
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.forget();
    await this.mutex.waitForUnlock();
  }

  private begin({ epoch, number, phase, workers }: Step): Promise<number> {
    if (this.stopped) throw new Refusal('not-ready', 'this node is stopping');
    if (phase === Phase.load && this.last?.epoch !== epoch) {
      if (workers.length !== PARTITIONS) throw new Refusal('failed', 'an epoch names a worker for each partition');
      this.forget();
      this.shift = new EpochState(this.site, epoch, workers);
    } else if (this.last?.epoch !== epoch || number !== this.last.number + 1) {
      throw new Refusal('not-ready', 'this node has not taken the step before that one');
    }
    const shift = this.within(epoch, (current) => current);
    this.cancelForgetting?.();
    this.cancelForgetting = this.site.clock.after(FORGET_AFTER_MS, () => this.forget());
    const result = this.mutex.runExclusive(async () => {
      let goesOn = false;
      try {
        const value = await shift.run(phase);
        goesOn = phase !== Phase.commit;
        return value;
      } finally {
        if (!goesOn && this.shift === shift) this.forget();
      }
    });
    this.last = { epoch, number, result };
    return result;
  }

  private within<Result>(epoch: number, task: (shift: EpochState) => Result): Result {
    if (this.shift?.epoch !== epoch) throw new Refusal('not-ready', 'this node is not working on that epoch');
    try {
      return task(this.shift);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      this.forget();
      throw new Refusal('failed', error.message);
    }
  }
}

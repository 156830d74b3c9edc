import { Mutex } from 'async-mutex';
import { type Clock, type EpochStep, type Phase, Refusal, sleep, type StepResult } from '../../protocol/mod.js';

/** A step that takes longer is answered as unfinished and asked for again, so that a busy worker causes no timeout. */
const ANSWER_WITHIN_MS = 2000;
/** A worker frees an epoch's state when the driver has been silent for this long. */
const FORGET_AFTER_MS = 30 * 60_000;

interface EpochState {
  run(phase: Phase): Promise<number>;
  close(): Promise<void>;
}

/** Runs the steps of the latest epoch, each once and in order, from phase `first` to phase `last`. */
export class StepRunner<State extends EpochState> {
  private state: State | undefined;
  private latest: { epoch: number; number: number; result: Promise<number> } | undefined;
  private readonly mutex = new Mutex();
  private cancelForgetting: (() => void) | undefined;
  private stopped = false;

  constructor(
    private readonly clock: Clock,
    private readonly phases: { first: Phase; last: Phase },
    private readonly start: (step: EpochStep) => State,
  ) {}

  /** This is the epoch that was started last, even if it has ended. */
  get epoch(): number | undefined {
    return this.latest?.epoch;
  }

  /** Gives the state of an epoch while it runs. */
  stateOf(epoch: number): State | undefined {
    return this.latest?.epoch === epoch ? this.state : undefined;
  }

  async step(step: EpochStep): Promise<StepResult> {
    const { latest } = this;
    const result = latest?.epoch === step.epoch && latest.number === step.number ? latest.result : this.begin(step);
    this.cancelForgetting?.();
    if (this.state !== undefined) this.cancelForgetting = this.clock.after(FORGET_AFTER_MS, () => this.forget());
    const answered = new AbortController();
    const waiting = sleep(this.clock, ANSWER_WITHIN_MS, answered.signal).then(() => undefined);
    return { value: await Promise.race([result, waiting]).finally(() => answered.abort()) };
  }

  /** Gives a delivery to its epoch. One that is malformed ends the epoch. */
  async deliver(epoch: number, take: (state: State) => Promise<void> | void): Promise<void> {
    const state = this.stateOf(epoch);
    if (state === undefined) throw new Refusal('not-ready', 'this node is not working on that epoch');
    try {
      await take(state);
    } catch (error) {
      if (!(error instanceof Refusal) && this.state === state) this.forget();
      throw error instanceof RangeError ? new Refusal('failed', error.message) : error;
    }
  }

  forget(): void {
    const closing = this.state?.close();
    this.cancelForgetting?.();
    this.state = undefined;
    if (closing !== undefined) void this.mutex.runExclusive(() => closing);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.forget();
    await this.mutex.waitForUnlock();
  }

  private begin(step: EpochStep): Promise<number> {
    const { epoch, number, phase } = step;
    if (this.stopped) throw new Refusal('not-ready', 'this node is stopping');
    if (phase === this.phases.first && this.latest?.epoch !== epoch) {
      const state = this.start(step);
      this.forget();
      this.state = state;
    } else if (this.latest?.epoch !== epoch || number !== this.latest.number + 1) {
      throw new Refusal('not-ready', 'this node has not taken the step before that one');
    }
    const { state } = this;
    if (state === undefined) throw new Refusal('not-ready', 'this node is not working on that epoch');
    const result = this.mutex.runExclusive(async () => {
      let continues = false;
      try {
        const value = await state.run(phase);
        continues = phase !== this.phases.last;
        return value;
      } finally {
        if (!continues && this.state === state) this.forget();
      }
    });
    this.latest = { epoch, number, result };
    return result;
  }
}

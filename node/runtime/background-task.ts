import type { World } from './world.js';

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 30_000;

/** Gives retry delays that double after each failure. */
export class Backoff {
  private delay = FIRST_RETRY_MS;

  constructor(private readonly longestMs: number = LAST_RETRY_MS) {}

  next(): number {
    const delay = Math.min(this.delay, this.longestMs);
    this.delay = delay * 2;
    return delay;
  }

  reset(): void {
    this.delay = FIRST_RETRY_MS;
  }
}

/**
 * Runs background work that never overlaps itself. `step` may return the milliseconds until it should run again. A step
 * that throws is logged and tried again.
 */
export class BackgroundTask {
  private due = Infinity;
  private cancel: (() => void) | undefined;
  private current: Promise<void> | undefined;
  private readonly backoff = new Backoff();
  /** A long step should check this regularly and end early. */
  stopped = false;

  constructor(
    private readonly world: Pick<World, 'clock' | 'log'>,
    private readonly name: string,
    private readonly step: () => Promise<number | void>,
  ) {}

  /** This is true while a step is running or scheduled. */
  get pending(): boolean {
    return this.current !== undefined || this.due !== Infinity;
  }

  get running(): boolean {
    return this.current !== undefined;
  }

  /** Schedules a step to start within `ms`, or after the running one if that ends later. */
  wake(ms = 0): void {
    const due = this.world.clock.now() + ms;
    if (this.stopped || due >= this.due) return;
    this.due = due;
    if (this.current === undefined) this.arm();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.cancel?.();
    await this.current;
  }

  private arm(): void {
    this.cancel?.();
    this.cancel = this.world.clock.after(Math.max(0, this.due - this.world.clock.now()), () => {
      this.due = Infinity;
      // A step may wake its own task before its first `await`, and must count as running by then.
      this.current = Promise.resolve();
      this.current = this.run().finally(() => {
        this.current = undefined;
        if (!this.stopped && this.due !== Infinity) this.arm();
      });
    });
  }

  private async run(): Promise<void> {
    let next: number | void;
    try {
      next = await this.step();
      this.backoff.reset();
    } catch (error) {
      if (!this.stopped) this.world.log.error({ err: error }, `${this.name} failed and will be tried again`);
      next = this.backoff.next();
    }
    if (next !== undefined) this.due = Math.min(this.due, this.world.clock.now() + next);
  }
}

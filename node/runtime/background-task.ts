import type { World } from './world.js';

const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 30_000;

/** Delays that double while something keeps failing. */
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
 * Background work that never overlaps itself. `step` returns the milliseconds until it wants to run again, if it does.
 * A step that throws is logged and tried again.
 */
export class BackgroundTask {
  private due = Infinity;
  private cancel: (() => void) | undefined;
  private current: Promise<void> | undefined;
  private readonly backoff = new Backoff();
  private ended = false;

  constructor(
    private readonly world: Pick<World, 'clock' | 'log'>,
    private readonly name: string,
    private readonly step: () => Promise<number | undefined>,
  ) {}

  /** Whether a step is running or planned. */
  get pending(): boolean {
    return this.current !== undefined || this.due !== Infinity;
  }

  get running(): boolean {
    return this.current !== undefined;
  }

  /** A long step checks this between its parts. */
  get stopped(): boolean {
    return this.ended;
  }

  /** Has a step start within `ms`, or after the running one if that ends later. */
  wake(ms = 0): void {
    const due = this.world.clock.now() + ms;
    if (this.ended || due >= this.due) return;
    this.due = due;
    if (this.current === undefined) this.arm();
  }

  async stop(): Promise<void> {
    this.ended = true;
    this.cancel?.();
    await this.current;
  }

  private arm(): void {
    this.cancel?.();
    this.cancel = this.world.clock.after(Math.max(0, this.due - this.world.clock.now()), () => {
      this.due = Infinity;
      this.current = this.run().finally(() => {
        this.current = undefined;
        if (!this.ended && this.due !== Infinity) this.arm();
      });
    });
  }

  private async run(): Promise<void> {
    let next: number | undefined;
    try {
      next = await this.step();
      this.backoff.reset();
    } catch (error) {
      if (!this.ended) this.world.log.error({ err: error }, `${this.name} failed and will be tried again`);
      next = this.backoff.next();
    }
    if (next !== undefined) this.due = Math.min(this.due, this.world.clock.now() + next);
  }
}

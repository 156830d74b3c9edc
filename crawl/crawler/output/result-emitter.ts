import { type CrawlerWorld, type CrawlResult, pause } from '../model/ports.js';
import type { BufferedStore } from '../state/buffered-store.js';

const MAX_PENDING = 64;
const RETRY_MS = 5000;

/** Emits results in the background. The store waits for them, so it never records as done what is not durable. */
export class ResultEmitter {
  /** This maps each URL to its last unfinished emit. */
  private readonly pending = new Map<string, Promise<void>>();
  private readonly byJob = new Map<string, number>();

  constructor(
    private readonly store: Pick<BufferedStore, 'dependOn'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'emit' | 'onError'>,
    private readonly signal: AbortSignal,
  ) {}

  emit(result: CrawlResult): void {
    const { url, job } = result;
    const before = this.pending.get(url);
    const work = before ? before.then(() => this.deliver(result)) : this.deliver(result);
    const done = (): void => {
      if (this.pending.get(url) === work) this.pending.delete(url);
      this.byJob.set(job, this.pendingFor(job) - 1);
    };
    this.pending.set(url, work);
    this.byJob.set(job, this.pendingFor(job) + 1);
    work.then(done, done);
    this.store.dependOn(work);
  }

  pendingFor(job: string): number {
    return this.byJob.get(job) ?? 0;
  }

  async waitForCapacity(): Promise<void> {
    while (this.pending.size >= MAX_PENDING) await this.pending.values().next().value;
  }

  private async deliver(result: CrawlResult): Promise<void> {
    for (;;) {
      try {
        return await this.world.emit(result);
      } catch (error) {
        if (this.signal.aborted) throw error;
        this.world.onError(error);
        await pause(this.world.clock, RETRY_MS, this.signal);
      }
    }
  }
}

import type { Clock } from '../../protocol/mod.js';
import { NodeError } from './errors.js';

export interface QueueBounds {
  /** This names the requests in a refusal, in the plural. */
  what: string;
  running: number;
  waiting: number;
}

/** A request that has not started after this long is refused. */
export const LONGEST_WAIT_MS = 30_000;

/**
 * Runs requests in the order of their arrival, a bounded number at once. At most one starts in a turn of the event loop,
 * because a request that waits for nothing runs to its end, and a crowd of those would keep the node from its sockets.
 */
export class RequestQueue {
  private running = 0;
  private startedThisTurn = false;
  /** Each function starts a waiting request. */
  private readonly starters = new Set<() => void>();

  constructor(
    private readonly clock: Clock,
    private readonly limits: QueueBounds,
  ) {}

  get waiting(): number {
    return this.starters.size;
  }

  /** Rejects with `busy` if the queue is full or the wait too long. A request whose signal fires gives up its place. */
  async run<Answer>(request: () => Answer | Promise<Answer>, signal?: AbortSignal): Promise<Answer> {
    signal?.throwIfAborted();
    if (this.mayStart && this.waiting === 0) this.takePlace();
    else await this.wait(signal);
    try {
      return await request();
    } finally {
      this.running--;
      this.startNext();
    }
  }

  private get mayStart(): boolean {
    return this.running < this.limits.running && !this.startedThisTurn;
  }

  private takePlace(): void {
    this.running++;
    this.startedThisTurn = true;
    setImmediate(() => {
      this.startedThisTurn = false;
      this.startNext();
    });
  }

  private startNext(): void {
    if (this.mayStart) this.starters.values().next().value?.();
  }

  private wait(signal?: AbortSignal): Promise<void> {
    const { what, waiting } = this.limits;
    const busy = (cause: string): NodeError => new NodeError('busy', `${cause}; try again in a moment`);
    if (this.waiting >= waiting) throw busy(`${waiting} ${what} are waiting at this node already`);
    return new Promise((resolve, reject) => {
      const leave = (): void => {
        this.starters.delete(start);
        cancelDeadline();
        signal?.removeEventListener('abort', drop);
      };
      const start = (): void => {
        leave();
        this.takePlace();
        resolve();
      };
      const drop = (): void => {
        leave();
        reject(signal?.reason);
      };
      const cancelDeadline = this.clock.after(LONGEST_WAIT_MS, () => {
        leave();
        reject(busy(`this request has waited ${LONGEST_WAIT_MS / 1000} seconds behind other ${what}`));
      });
      signal?.addEventListener('abort', drop);
      this.starters.add(start);
    });
  }
}

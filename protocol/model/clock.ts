/** A node reads the time and sets timers only through a clock, so that the simulator can replace it. */
export interface Clock {
  /** Returns epoch milliseconds, with a fraction. The time may be wrong, so it never orders writes. */
  now(): number;
  /** Runs `task` once after `ms`. The returned function cancels it. */
  after(ms: number, task: () => void): () => void;
}

/** Returns a uniform number in [0, 1). It must not be used for secrets. */
export type Random = () => number;

/** `setTimeout` fires at once for anything longer. */
const LONGEST_TIMER = 2 ** 31 - 1;

export const systemClock: Clock = {
  // The monotonic clock is finer but stops while a laptop sleeps, so it is used only while the two agree.
  now: () => {
    const wall = Date.now();
    const fine = performance.timeOrigin + performance.now();
    return Math.abs(fine - wall) < 2 ? fine : wall;
  },
  after(ms, task) {
    let timer: NodeJS.Timeout;
    const wait = (left: number): void => {
      timer = left > LONGEST_TIMER ? setTimeout(wait, LONGEST_TIMER, left - LONGEST_TIMER) : setTimeout(task, left);
    };
    wait(ms);
    return () => clearTimeout(timer);
  },
};

/** Resolves after `ms`, or as soon as the signal fires. */
export function sleep(clock: Clock, ms: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const wake = (): void => {
      cancel();
      signal?.removeEventListener('abort', wake);
      resolve();
    };
    const cancel = clock.after(ms, wake);
    signal?.addEventListener('abort', wake);
  });
}

import { type Clock, sleep } from '../../protocol/model/clock.js';

const START = Date.UTC(2030, 0, 1);
const DEFAULT_LIMIT_MS = 24 * 60 * 60 * 1000;

interface Timer {
  readonly at: number;
  readonly order: number;
  /** Unset once cancelled. */
  task: (() => void) | undefined;
}

interface Run {
  readonly limitMs: number;
  readonly deadline: number;
  /** Set once the promise has settled; hands its outcome to the caller. */
  finish?: () => void;
  readonly fail: (error: unknown) => void;
}

const earlier = (a: Timer, b: Timer): boolean => a.at < b.at || (a.at === b.at && a.order < b.order);

/** A binary heap. Timers of the same instant leave in the order in which they were set. */
class TimerQueue {
  private readonly heap: Timer[] = [];

  push(timer: Timer): void {
    const { heap } = this;
    let i = heap.length;
    while (i > 0 && earlier(timer, heap[(i - 1) >> 1])) {
      heap[i] = heap[(i - 1) >> 1];
      i = (i - 1) >> 1;
    }
    heap[i] = timer;
  }

  /** The earliest timer that was not cancelled. */
  peek(): Timer | undefined {
    while (this.heap.length > 0 && !this.heap[0].task) this.pop();
    return this.heap[0];
  }

  pop(): void {
    const { heap } = this;
    const last = heap.pop();
    if (!last || heap.length === 0) return;
    let i = 0;
    for (let child = 1; child < heap.length; child = 2 * i + 1) {
      if (child + 1 < heap.length && earlier(heap[child + 1], heap[child])) child++;
      if (!earlier(heap[child], last)) break;
      heap[i] = heap[child];
      i = child;
    }
    heap[i] = last;
  }
}

/** Immediates that clocks have set for themselves. Two clocks must not wait for each other's. */
let ownImmediates = 0;

/** Calls `task` once no promise job and no `setImmediate` is pending. */
function whenQuiet(task: () => void): void {
  ownImmediates++;
  setImmediate(() => {
    ownImmediates--;
    let immediates = 0;
    for (const resource of process.getActiveResourcesInfo()) if (resource === 'Immediate') immediates++;
    if (immediates > ownImmediates) whenQuiet(task);
    else task();
  });
}

/**
 * Virtual time, which moves only inside `run` and `advance`. Computing takes no time: after each timer, promise chains
 * and `setImmediate` yields finish before the next. Real timers, files and threads are not waited for.
 */
export class SimClock implements Clock {
  private time = START;
  private timersSet = 0;
  private readonly timers = new TimerQueue();
  private runs: Run[] = [];

  now(): number {
    return this.time;
  }

  after(ms: number, task: () => void): () => void {
    const timer: Timer = { at: this.time + (ms > 0 ? ms : 0), order: this.timersSet++, task };
    this.timers.push(timer);
    return () => {
      timer.task = undefined;
    };
  }

  /** Moves time until `promise` settles. Rejects on a deadlock, after `limitMs` of virtual time, or if a timer throws. */
  run<T>(promise: Promise<T>, limitMs = DEFAULT_LIMIT_MS): Promise<T> {
    return new Promise((resolve, reject) => {
      const run: Run = { limitMs, deadline: this.time + limitMs, fail: reject };
      promise.then(
        (value) => (run.finish = () => resolve(value)),
        (error: unknown) => (run.finish = () => reject(error)),
      );
      if (this.runs.push(run) === 1) whenQuiet(this.step);
    });
  }

  advance(ms: number): Promise<void> {
    return this.run(sleep(this, ms), Infinity);
  }

  /** A clock that shows `ms` more than this one, and runs at its pace. */
  skewed(ms: number): Clock {
    return { now: () => this.time + ms, after: (delay, task) => this.after(delay, task) };
  }

  private readonly step = (): void => {
    try {
      if (!this.endRuns()) this.fireNext();
    } catch (error) {
      for (const run of this.runs.splice(0)) run.fail(error);
    }
    if (this.runs.length > 0) whenQuiet(this.step);
  };

  /** Whether any run ended. If so, its caller goes on before time does. */
  private endRuns(): boolean {
    if (!this.runs.some((run) => run.finish)) return false;
    for (const run of this.runs) run.finish?.();
    this.runs = this.runs.filter((run) => !run.finish);
    return true;
  }

  private fireNext(): void {
    const timer = this.timers.peek();
    if (!timer) throw new Error(`Deadlock at ${this.time - START} ms: the promise is pending and no timer is set`);
    const late = this.runs.find((run) => timer.at > run.deadline);
    if (late) throw new Error(`The promise is still pending after ${late.limitMs} ms of virtual time`);
    this.timers.pop();
    this.time = timer.at;
    timer.task?.();
  }
}

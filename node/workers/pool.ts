import { availableParallelism } from 'node:os';
import { Tinypool } from 'tinypool';
import type { FetchedResource, ReadResult } from '../../crawl/mod.js';
import type { Work } from './work.js';
import type { WorkerTask } from './worker.js';

/** Past this size in bytes, a file is expected to be slow to read. */
const LARGE = 1024 * 1024;
const MIB = 2 ** 20;
const MEMORY_CHECK_MS = 50;

interface QueueLimits {
  threads: number;
  batch: number;
  heapMb: number;
  /** The process may grow by this much during a read. Buffers and WebAssembly lie outside the heap and its limit. */
  growthMb?: number;
  /** Only batches that read a file have a time limit. The other tasks take linear time on input of bounded size. */
  readMs: number;
}

export interface PoolLimits {
  quick: QueueLimits;
  slow: QueueLimits;
  /** A thread with no task for this long ends. An import's wait for a flush must be shorter, as a new thread starts cold. */
  idleMs: number;
}

export const POOL_LIMITS: PoolLimits = {
  // One core is left to the main thread, which keeps up with no more than two workers.
  quick: { threads: Math.max(1, Math.min(2, availableParallelism() - 1)), batch: 16, heapMb: 192, readMs: 5000 },
  slow: { threads: 1, batch: 1, heapMb: 512, growthMb: 768, readMs: 60_000 },
  idleMs: 15_000,
};

export interface WorkPool extends Work {
  close(): Promise<void>;
}

/**
 * Runs `Work` on threads, from a quick queue and a slow one. PDFs, archives and large files go to the slow queue, so that they
 * hold up no other page. So does each task of a quick batch that crashed or timed out, and a task fails only if it
 * fails there too.
 */
export function createWorkPool({ quick: quickLimits, slow: slowLimits, idleMs }: PoolLimits = POOL_LIMITS): WorkPool {
  const quick = new TaskQueue(quickLimits, idleMs);
  const slow = new TaskQueue(slowLimits, idleMs);
  const run = <T>(task: WorkerTask, isSlow = false): Promise<T> =>
    (isSlow ? slow.run(task) : quick.run(task).catch(() => slow.run(task))) as Promise<T>;
  const faultOfInput = (error: Error): string => {
    // The input is not at fault when the node stops.
    if (slow.closed) throw error;
    return reasonFor(error, slowLimits);
  };
  return {
    read: (resource) =>
      run<ReadResult>(
        { name: 'read', input: { ...resource, body: compact(resource.body) } },
        isSlowToRead(resource),
      ).catch((error: Error) => ({ kind: 'unreadable', reason: faultOfInput(error) })),
    pack: (page, isIndexedHere) => run({ name: 'pack', input: page, option: isIndexedHere }),
    readLines: (lines) =>
      run<Awaited<ReturnType<Work['readLines']>>>({
        name: 'readLines',
        input: { ...lines, bytes: compact(lines.bytes) },
      }).catch((error: Error) =>
        lines.ends.map(() => ({ fault: `${faultOfInput(error)}; shorten the longest line near it` })),
      ),
    analyse: (record) => run({ name: 'analyse', input: compact(record) }),
    keywords: (record) => run({ name: 'keywords', input: compact(record) }),
    async close() {
      await Promise.all([quick.close(), slow.close()]);
    },
  };
}

function isSlowToRead({ body }: FetchedResource): boolean {
  const magic = String.fromCharCode(...body.subarray(0, 64));
  return body.length > LARGE || ['%PDF-', 'PK\x03\x04', '\x1f\x8b'].some((start) => magic.includes(start));
}

class GrowthError extends Error {}

function reasonFor(error: NodeJS.ErrnoException, { readMs, heapMb, growthMb }: QueueLimits): string {
  if (error instanceof GrowthError) return `reading it took more than ${growthMb} MB of memory`;
  if (error.name === 'AbortError') return `reading it took more than ${readMs / 1000} seconds`;
  if (error.code === 'ERR_WORKER_OUT_OF_MEMORY') return `reading it took more than ${heapMb} MB of memory`;
  return `its reader crashed: ${error.message}`;
}

/** Copies a view out of a larger buffer, since sending the view to a thread would copy that whole buffer. */
function compact(bytes: Uint8Array): Uint8Array {
  return bytes.byteLength === bytes.buffer.byteLength ? bytes : new Uint8Array(bytes);
}

/** Calls `exceeded` once the process has grown by `limitMb`. It counts as swollen after a quarter of that. */
function watchGrowth(limitMb: number, exceeded: () => void): { stop(): 'swollen' | 'lean' } {
  const before = process.memoryUsage.rss();
  let peakMb = 0;
  const timer = setInterval(() => {
    peakMb = Math.max(peakMb, (process.memoryUsage.rss() - before) / MIB);
    if (peakMb > limitMb) exceeded();
  }, MEMORY_CHECK_MS);
  return {
    stop() {
      clearInterval(timer);
      return peakMb > limitMb / 4 ? 'swollen' : 'lean';
    },
  };
}

interface QueuedTask {
  task: WorkerTask;
  resolve: (result: unknown) => void;
  reject: (error: unknown) => void;
}

/** Hands a thread its next batch only when it is free, so that the time limit never counts time in the queue. */
class TaskQueue {
  closed = false;
  /** The queue needs no limit of its own, because each caller awaits its results. */
  private readonly queue: QueuedTask[] = [];
  private running = 0;
  private pool: Tinypool | undefined;
  private idle: NodeJS.Timeout | undefined;

  constructor(
    private readonly limits: QueueLimits,
    private readonly idleMs: number,
  ) {}

  run(task: WorkerTask): Promise<unknown> {
    return new Promise((resolve, reject) => {
      if (this.closed) return reject(new Error('the worker pool is closed'));
      // Tasks that arrive in the same turn of the event loop share a batch.
      if (this.queue.push({ task, resolve, reject }) === 1) queueMicrotask(() => this.dispatch());
    });
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const { reject } of this.queue.splice(0)) reject(new Error('the worker pool is closed'));
    await this.endThreads();
  }

  private dispatch(): void {
    clearTimeout(this.idle);
    while (this.queue.length > 0 && this.running < this.limits.threads) {
      void this.runBatch(this.queue.splice(0, this.limits.batch));
    }
    if (this.running === 0) this.idle = setTimeout(() => void this.endThreads(), this.idleMs).unref();
  }

  private async runBatch(batch: QueuedTask[]): Promise<void> {
    const tasks = batch.map(({ task }) => task);
    const overrun = new AbortController();
    const reads = tasks.some(({ name }) => name === 'read');
    const timer = reads ? setTimeout(() => overrun.abort(), this.limits.readMs) : undefined;
    const growthMb = reads ? this.limits.growthMb : undefined;
    const watch = growthMb === undefined ? undefined : watchGrowth(growthMb, () => overrun.abort(new GrowthError()));
    this.running++;
    try {
      const results = (await this.threads().run(tasks, { signal: overrun.signal })) as unknown[];
      batch.forEach(({ resolve }, i) => resolve(results[i]));
    } catch (error) {
      const cause: unknown = overrun.signal.reason;
      for (const { reject } of batch) reject(cause instanceof GrowthError ? cause : error);
    } finally {
      clearTimeout(timer);
      // WebAssembly never gives memory back, and the next read must not start from there.
      if (watch?.stop() === 'swollen') await this.endThreads();
      this.running--;
      this.dispatch();
    }
  }

  private threads(): Tinypool {
    return (this.pool ??= new Tinypool({
      filename: new URL('./worker.js', import.meta.url).href,
      minThreads: 0,
      maxThreads: this.limits.threads,
      idleTimeout: this.idleMs,
      // A thread that waits in Atomics runs no timers and collects no garbage.
      useAtomics: false,
      resourceLimits: { maxOldGenerationSizeMb: this.limits.heapMb, maxYoungGenerationSizeMb: 24 },
      // The host program's own flags, such as --input-type, could keep a thread from starting.
      execArgv: [],
      // A thread that fails before it has a task would leave that task waiting. Ending the pool rejects it.
    }).on('error', () => void this.endThreads()));
  }

  private async endThreads(): Promise<void> {
    const { pool } = this;
    this.pool = undefined;
    clearTimeout(this.idle);
    await pool?.destroy();
  }
}

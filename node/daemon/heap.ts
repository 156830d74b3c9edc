import { Session } from 'node:inspector';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/** On a machine with much memory, V8 would let the heap grow to four times what is live before it collects. */
const GROWTH_PERCENT = 80;
const LOOK_EVERY_MS = 10_000;
/** A node whose event loop was busy for less than this share of the time is at rest. */
const RESTING_SHARE = 0.02;
/** A collection holds the event loop for about 100 ms, which less garbage than this is not worth. */
const WORTH_BYTES = 16 * 1024 * 1024;

/**
 * Keeps the memory of a process that does nothing but run a node near what it needs. V8 collects when it allocates, so
 * a node at rest would otherwise keep all the garbage of its last crawl.
 */
export function keepHeapSmall(lookEveryMs: number = LOOK_EVERY_MS): void {
  setFlagsFromString(`--heap-growing-percent=${GROWTH_PERCENT}`);
  let lastLook = performance.eventLoopUtilization();
  let tidyBytes = 0;
  setInterval(() => {
    const { utilization } = performance.eventLoopUtilization(lastLook);
    lastLook = performance.eventLoopUtilization();
    if (utilization > RESTING_SHARE || heldBytes() < tidyBytes + WORTH_BYTES) return;
    // Unlike `gc()`, this also compacts and gives the free pages back. The session opens no port.
    const session = new Session();
    session.connect();
    session.post('HeapProfiler.collectGarbage', () => {
      tidyBytes = heldBytes();
      setImmediate(() => session.disconnect());
    });
  }, lookEveryMs).unref();
}

function heldBytes(): number {
  const { total_physical_size: heap, external_memory: external } = getHeapStatistics();
  return heap + external;
}

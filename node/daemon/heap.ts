import { Session } from 'node:inspector';
import { getHeapStatistics, setFlagsFromString } from 'node:v8';

/**
 * On a machine with much memory, V8 would let the heap grow to four times what is live before it collects. The buffers that
 * have left the index's cache wait for the same collection.
 */
const GROWTH_PERCENT = 50;
const CHECK_EVERY_MS = 10_000;
/** A node counts as idle if its event loop was busy for less than this share of the time. */
const IDLE_UTILIZATION = 0.02;
/** A collection blocks the event loop for about 100 ms, so it is skipped when the heap has grown by less than this. */
const MIN_GROWTH_BYTES = 16 * 1024 * 1024;

/**
 * Collects garbage while the node is idle. V8 collects only when it allocates, so an idle node would otherwise keep all
 * the garbage of its last crawl. Call it only in a process that does nothing but run a node.
 */
export function keepHeapSmall(checkEveryMs: number = CHECK_EVERY_MS): void {
  setFlagsFromString(`--heap-growing-percent=${GROWTH_PERCENT}`);
  let lastCheck = performance.eventLoopUtilization();
  let bytesAfterCollection = 0;
  setInterval(() => {
    const { utilization } = performance.eventLoopUtilization(lastCheck);
    lastCheck = performance.eventLoopUtilization();
    if (utilization > IDLE_UTILIZATION || heldBytes() < bytesAfterCollection + MIN_GROWTH_BYTES) return;
    // Unlike `gc()`, this also compacts and gives the free pages back. The session opens no port.
    const session = new Session();
    session.connect();
    session.post('HeapProfiler.collectGarbage', () => {
      bytesAfterCollection = heldBytes();
      setImmediate(() => session.disconnect());
    });
  }, checkEveryMs).unref();
}

function heldBytes(): number {
  const { total_physical_size: heap, external_memory: external } = getHeapStatistics();
  return heap + external;
}

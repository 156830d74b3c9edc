import { type Client, NodeError, type Status } from '../node/mod.js';
import { interrupted } from './interruption.js';
import { count, progress } from './terminal.js';

/** A wait is asked for in slices, to show progress between them. */
const SLICE_MS = 5000;
/** How many slices in a row pages may wait for members that do not answer. */
const MAX_STUCK_SLICES = 4;

/** What keeps the swarm from settling. */
export function outstanding({ pending, unreachable }: Status): string {
  const absent = unreachable.length > 0 ? [`${count(unreachable.length, 'member')} not answering`] : [];
  return [...pending, ...absent].join(', ') || 'changes just made';
}

export async function untilSettled(client: Client, timeoutMs: number): Promise<Status> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const slice = Math.ceil(Math.max(0, Math.min(SLICE_MS, deadline - Date.now())));
    const { reached, ...status } = await client.wait('settled', slice);
    if (reached) return status;
    if (Date.now() >= deadline) return slice === 0 ? client.status() : status;
    progress(`Waiting for: ${outstanding(status)}`);
  }
}

export async function untilSearchable(client: Client): Promise<void> {
  for (let stuck = 0; ;) {
    const status = await client.wait('searchable', SLICE_MS, interrupted());
    if (status.reached) return;
    progress(`Stored, and not yet searchable. Waiting for: ${outstanding(status)}`);
    stuck = status.partitions.lost > 0 && status.pending.includes('publishing') ? stuck + 1 : 0;
    if (stuck < MAX_STUCK_SLICES) continue;
    throw new NodeError(
      'no-replica',
      `no replica of ${count(status.partitions.lost, 'partition')} is reachable, so some pages wait on disk; ` +
        'keep a node running, and they are sent when a member is back',
    );
  }
}

import { type Client, figure, NodeError, type Status } from '../../node/mod.js';
import { interruptSignal } from '../terminal/interruption.js';
import { count, progress } from '../terminal/output.js';

/** A long wait is split into requests of this length, so that progress can be shown between them. */
const POLL_MS = 5000;
/** The wait fails after this many polls in a row find pages waiting for unreachable members. */
const MAX_STALLED_POLLS = 4;

export function describeReindexing({ done, total }: { done: number; total: number }): string {
  return `building its index again, and has done ${figure(done)} of ${count(total, 'page')}`;
}

/** Lists what keeps the swarm from settling. */
export function describePending({ pending, unreachable, upgrade }: Status): string {
  const absent = unreachable.length > 0 ? [`${count(unreachable.length, 'member')} not answering`] : [];
  const rebuild = upgrade?.reindexing ? ` (this node is ${describeReindexing(upgrade.reindexing)})` : '';
  return ([...pending, ...absent].join(', ') || 'changes just made') + rebuild;
}

export async function untilSettled(client: Client, timeoutMs: number): Promise<Status> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const slice = Math.ceil(Math.max(0, Math.min(POLL_MS, deadline - Date.now())));
    const { reached, ...status } = await client.wait('settled', slice);
    if (reached) return status;
    if (Date.now() >= deadline) return slice === 0 ? client.status() : status;
    progress(`Waiting for: ${describePending(status)}`);
  }
}

export async function untilSearchable(client: Client): Promise<void> {
  for (let stuck = 0; ;) {
    const status = await client.wait('searchable', POLL_MS, interruptSignal());
    if (status.reached) return;
    progress(`Stored, and not yet searchable. Waiting for: ${describePending(status)}`);
    stuck = status.partitions.lost > 0 && status.pending.includes('publishing') ? stuck + 1 : 0;
    if (stuck < MAX_STALLED_POLLS) continue;
    throw new NodeError(
      'no-replica',
      `no replica of ${count(status.partitions.lost, 'partition')} is reachable, so some pages wait on disk; ` +
        'keep a node running, and they are sent when a member is back',
    );
  }
}

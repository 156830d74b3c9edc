import { type Client, figure, type Status } from '../../node/mod.js';
import { interruptSignal } from '../terminal/interruption.js';
import { count, note, progress } from '../terminal/output.js';

/** A long wait is split into requests of this length, so that progress can be shown between them. */
const POLL_MS = 5000;
const MAX_MEMBERS_NAMED = 5;

export function describeReindexing({ done, total }: { done: number; total: number }): string {
  return `building its index again, and has done ${figure(done)} of ${count(total, 'page')}`;
}

export function describeStaleness({ since }: { since: string }): string {
  return `this node has been cut off from its swarm since ${since.slice(0, 19).replace('T', ' ')} UTC`;
}

/** Names members as `rookery peers` does. */
export function describeMembers(peers: string[]): string {
  const named = peers.slice(0, MAX_MEMBERS_NAMED).map((peer) => `…${peer.slice(-8)}`);
  return named.join(', ') + (peers.length > named.length ? ` and ${figure(peers.length - named.length)} more` : '');
}

/** Lists what keeps the swarm from settling. */
export function describePending({ pending, unreachable, upgrade, linksStalled }: Status): string {
  const absent =
    unreachable.length > 0
      ? [`${count(unreachable.length, 'member')} not answering (${describeMembers(unreachable)})`]
      : [];
  const rebuild = upgrade?.reindexing ? ` (this node is ${describeReindexing(upgrade.reindexing)})` : '';
  const stall = linksStalled === undefined ? '' : `; link analysis cannot finish: ${linksStalled}`;
  return ([...pending, ...absent].join(', ') || 'changes just made') + rebuild + stall;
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

/** Waits until this node can find what was written, and warns of pages that wait for other members. */
export async function untilSearchable(client: Client): Promise<void> {
  for (;;) {
    const status = await client.wait('searchable', POLL_MS, interruptSignal());
    if (status.reached) return warnOfSingleCopies(status);
    progress(`Stored, and not yet searchable. Waiting for: ${describePending(status)}`);
  }
}

function warnOfSingleCopies({ copies, replicas }: Partial<Status>): void {
  if (copies === undefined || copies.waitingFor.length === 0) return;
  const pages = replicas === 1 ? copies.waiting : copies.single;
  if (pages === 0) return;
  note(
    `warning: waiting for ${describeMembers(copies.waitingFor)} to answer, with a single copy of ${count(pages, 'page')}. ` +
      'What was written is on disk and searchable here, and is sent while this node runs and a member is back.',
  );
}

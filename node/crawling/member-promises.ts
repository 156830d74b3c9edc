import { isNearBest } from '../../crawl/mod.js';
import type { PeerId } from '../../protocol/mod.js';

/** While only one member has URLs, it gets this many fetches at a time. Otherwise it gets one. */
const LONE_LEASE = 8;

/** Tracks the promise of each member's best URL, so that a job with a topic leases its budget to the best of them. */
export class MemberPromises {
  private readonly promises = new Map<PeerId, number>();
  /** These members were refused a lease, and ask again only when they are polled. */
  private readonly refused = new Set<PeerId>();

  /** A member that has no promise has nothing that it could fetch, or does not answer. */
  note(member: PeerId, promise: number | undefined): void {
    if (promise === undefined) this.promises.delete(member);
    else this.promises.set(member, promise);
  }

  /** Forgets the members that are not among these. */
  retain(members: Pick<Set<PeerId>, 'has'>): void {
    for (const member of this.promises.keys()) if (!members.has(member)) this.promises.delete(member);
  }

  /** Returns how many fetches the member may have now. */
  grant(member: PeerId): number {
    const others = [...this.promises].flatMap(([other, promise]) => (other === member ? [] : promise));
    // A member whose hosts are all failing has no promise, and may still try them again.
    const own = this.promises.get(member);
    const isDue = own === undefined || isNearBest(own, Math.max(0, ...others));
    this.refused[isDue ? 'delete' : 'add'](member);
    if (!isDue) return 0;
    return others.length === 0 ? LONE_LEASE : 1;
  }

  /** Whether a member that was refused has come to have one of the best URLs. It says so once for each refusal. */
  takeDueRefusal(): boolean {
    const best = Math.max(0, ...this.promises.values());
    const due = [...this.refused].filter((member) => isNearBest(this.promises.get(member) ?? -Infinity, best));
    for (const member of due) this.refused.delete(member);
    return due.length > 0;
  }
}

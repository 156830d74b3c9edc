import { homeOf } from '../../index/mod.js';
import { type PeerId, unanswered, WRITE_HINTED } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { UnsignedRecord } from '../pages/outbox.js';

const MAX_MEMBERS_TRIED = 4;
const TIMEOUT_MS = 5000;

/** A signed write that only `peer` has stored. */
export interface SingleCopy {
  write: UnsignedRecord;
  record: Uint8Array<ArrayBuffer>;
  peer: PeerId;
}

/**
 * Stores second copies on members that are no replicas of them, and returns the writes that got one. Repair on such a
 * member gives its copy to the replicas when they answer again, and then drops it.
 */
export async function handOff({ roster, rpc, self }: Swarm, copies: SingleCopy[]): Promise<Set<UnsignedRecord>> {
  const copied = new Set<UnsignedRecord>();
  if (copies.length === 0) return copied;
  const candidates = roster.placement.members
    .filter((peer) => !rpc.health.isFailing(peer) && !rpc.health.isDistrusted(peer))
    .sort((a, b) => Number(b === self) - Number(a === self));
  for (const peer of candidates.slice(0, MAX_MEMBERS_TRIED)) {
    const sent = copies.filter(({ write }) => !copied.has(write) && !roster.writers(homeOf(write.id)).includes(peer));
    if (sent.length === 0) continue;
    const entries = { records: sent.map(({ record }) => record), profiles: [], ranks: [] };
    const receipt = await rpc.call(peer, WRITE_HINTED, entries, { timeoutMs: TIMEOUT_MS }).catch(unanswered);
    if (receipt === undefined) continue;
    const rejected = new Set(receipt.rejections.map(({ id }) => id));
    for (const copy of sent) if (copy.peer !== peer && !rejected.has(copy.write.id)) copied.add(copy.write);
  }
  return copied;
}

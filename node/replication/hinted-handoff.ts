import { hostOf } from '../../crawl/mod.js';
import { homeOf } from '../../index/mod.js';
import { GET_HEADERS, type OpenRecord, type PeerId, unanswered, WRITE_HINTED } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import { checkHeader, type Entry, recordEntry } from '../pages/entry.js';
import type { UnsignedRecord } from '../pages/outbox.js';

const MAX_MEMBERS_TRIED = 4;
const TIMEOUT_MS = 5000;
const CHECK_TIMEOUT_MS = 2000;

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

export interface IncomingWrite {
  record: OpenRecord;
  entry: Entry;
}

/**
 * Returns the writes whose signer may make them. A member that is asked to keep a second copy has no earlier version to
 * judge by, so unless a write comes from a replica or from its host's crawler, a holder must have accepted it.
 */
export async function entitledWrites(swarm: Swarm, writes: IncomingWrite[], from: PeerId): Promise<Set<Entry>> {
  const { roster, rpc, recordSigner } = swarm;
  const entitled = new Set<Entry>();
  const doubtful = new Map<PeerId, Entry[]>();
  for (const { record, entry } of writes) {
    const home = homeOf(entry.id);
    const isCrawler = roster.placement.crawlerOf(hostOf(record.header.url)) === record.signer;
    if (isCrawler || from === rpc.self || roster.writers(home).includes(from)) entitled.add(entry);
    else {
      for (const holder of roster.holders('pages', home)) {
        if (!doubtful.has(holder)) doubtful.set(holder, []);
        doubtful.get(holder)?.push(entry);
      }
    }
  }
  await Promise.all(
    [...doubtful].map(async ([holder, entries]) => {
      const request = { ids: entries.map(({ id }) => id) };
      const answer = await rpc.call(holder, GET_HEADERS, request, { timeoutMs: CHECK_TIMEOUT_MS }).catch(unanswered);
      answer?.headers.slice(0, entries.length).forEach((bytes, i) => {
        const held = bytes.length === 0 ? undefined : checkHeader(recordSigner, bytes);
        if (held && recordEntry(held, new Uint8Array()).stamp === entries[i].stamp) entitled.add(entries[i]);
      });
    }),
  );
  return entitled;
}

import {
  EXCHANGE_ROSTERS,
  type Manifest,
  type PeerId,
  RosterRecords,
  type Rpc,
  unanswered,
} from '../../protocol/mod.js';
import type { Store } from '../runtime/world.js';
import { contactLost, ROSTER_KEY } from './membership.js';

/**
 * Completes the manifest of a swarm from release 0.1.0, which has no admissions. Its roster is its first list of
 * members. A joiner copies its contact's roster in order before it adds itself, so every roster starts with the founder.
 */
export async function withFirstMembers(
  manifest: Manifest,
  store: Store,
  rpc: Rpc,
  contact: PeerId | undefined,
): Promise<Manifest> {
  const stored = await store.get(ROSTER_KEY);
  const nothing: RosterRecords = { members: [], absences: [] };
  let roster: RosterRecords | undefined = stored ? RosterRecords.decode(stored) : nothing;
  if (stored === undefined && contact !== undefined) {
    roster = await rpc.call(contact, EXCHANGE_ROSTERS, nothing).catch(unanswered);
  }
  if (roster === undefined) throw contactLost();
  const firstMembers = [...new Set([...roster.members.map(({ signer }) => signer), rpc.self])];
  return { ...manifest, founder: firstMembers[0], firstMembers };
}

import { ExpulsionRecord, isActive, type PeerId, readStatement } from '../../protocol/mod.js';
import { NodeError } from '../runtime/errors.js';
import type { Swarm } from './swarm.js';

const SHORTEST_ID_SUFFIX = 8;

export interface NamedPeer {
  peerId: PeerId;
  /** This is the member's name, if it has one, with the end of its peer id. */
  label: string;
}

export interface ExpelRequest {
  /** This is a name, a peer id, or the end of a peer id. */
  member: string;
  dropPages: boolean;
  /** Unless this is set, nothing happens if others would go with the member. */
  confirmed: boolean;
}

export interface Expulsion {
  expelled: boolean;
  member: NamedPeer;
  /** These are the members that it admitted, and so on down their chains. */
  followers: NamedPeer[];
  /** This counts the partitions of which no other member that answers has a copy. */
  lostPartitions: number;
  /** It is true if the expulsion was issued, there are other members, and none of them could be told. */
  unheard: boolean;
}

type ExpulsionParts = Pick<
  Swarm,
  'self' | 'manifest' | 'recordSigner' | 'rpc' | 'roster' | 'admissions' | 'membership'
>;

/** Shuts a member out of the whole swarm. Expelling it again with `dropPages` withdraws its pages later. */
export async function expel(swarm: ExpulsionParts, request: ExpelRequest): Promise<Expulsion> {
  const { self, recordSigner, rpc, roster, admissions, membership } = swarm;
  requireMembership(swarm);
  const peer = findMember(swarm, request.member);
  if (peer === self) throw new NodeError('bad-request', 'that is this node itself; "rookery leave" takes it out');
  const payload = ExpulsionRecord.encode({ peer, dropPages: request.dropPages });
  const statement = readStatement(recordSigner, 'expulsion', recordSigner.sign('expulsion', payload))!;
  const after = admissions.set.treeWith(statement);
  if (!after.expelled.has(peer) || (request.dropPages && !after.dropped.has(peer))) throw notAllowed(swarm, peer);

  const named = (peerId: PeerId): NamedPeer => ({ peerId, label: roster.label(peerId) });
  const followers = [...after.expelled.keys()].filter((other) => other !== peer && admissions.tree.isMember(other));
  const held = roster
    .all()
    .flatMap((member) => (isActive(member) && after.expelled.has(member.id) ? [...member.pages] : []));
  const staying = roster.active().filter(({ id }) => !after.expelled.has(id) && !rpc.health.isFailing(id));
  const lostPartitions = new Set(held.filter((partition) => !staying.some(({ pages }) => pages.has(partition)))).size;
  const outcome = { member: named(peer), followers: followers.sort().map(named), lostPartitions };
  if (!request.confirmed && followers.length + lostPartitions > 0)
    return { expelled: false, ...outcome, unheard: false };
  await admissions.issue('expulsion', payload);
  const heard = await membership.syncWithSome();
  const hasOthers = roster.all().some(({ id, serves, pages }) => id !== self && (serves || pages.size > 0));
  return { expelled: true, ...outcome, unheard: hasOthers && !heard };
}

/** Tells the operator of an expelled node what has happened. It returns undefined for any other node. */
export function expulsionNotice({
  self,
  roster,
  admissions,
}: Pick<Swarm, 'self' | 'roster' | 'admissions'>): string | undefined {
  const expulsion = admissions.tree.expelled.get(self);
  if (expulsion === undefined) return undefined;
  const [by, peer] = [roster.label(expulsion.signer), expulsion.peers[0]];
  return peer === self
    ? `${by} has expelled this node from the swarm; "rookery leave" makes it a lone node`
    : `${by} has expelled ${roster.label(peer)}, through whom this node joined; ` +
        'join with a new invitation, or become a lone node with "rookery leave"';
}

export function requireMembership(swarm: Pick<Swarm, 'self' | 'roster' | 'admissions'>): void {
  const notice = expulsionNotice(swarm);
  if (notice !== undefined) throw new NodeError('expelled', notice);
}

function findMember({ roster, admissions }: ExpulsionParts, text: string): PeerId {
  const { places, expelled } = admissions.tree;
  const known = new Set([...places.keys(), ...expelled.keys(), ...roster.all().map(({ id }) => id)]);
  const wanted = text.trim().replace(/^\/.*\/p2p\//, '');
  const suffix = /^(?:.* \()?(?:…|\.{3})?([\w-]+)\)?$/.exec(wanted)?.[1] ?? '';
  const matches = [...known].filter(
    (id) =>
      (wanted !== '' && roster.get(id)?.name === wanted) ||
      (suffix.length >= SHORTEST_ID_SUFFIX && id.endsWith(suffix)),
  );
  if (known.has(wanted)) return wanted;
  if (matches.length === 1) return matches[0];
  const name = JSON.stringify(wanted.slice(0, 100));
  if (matches.length === 0)
    throw new NodeError('bad-request', `no member is called ${name}; "rookery peers" lists them`);
  const labels = matches.map((id) => roster.label(id)).join(', ');
  throw new NodeError('bad-request', `${name} could be any of ${labels}; give the end of the peer id`);
}

function notAllowed({ manifest, roster, admissions }: ExpulsionParts, peer: PeerId): NodeError {
  const superiors = admissions.tree.places.get(peer)?.superiors ?? [
    admissions.tree.expelled.get(peer)?.signer ?? manifest.founder,
  ];
  const cause =
    peer === manifest.founder
      ? `${roster.label(peer)} founded the swarm, and nobody can expel it`
      : `only ${superiors.map((id) => roster.label(id)).join(' or ')} may expel ${roster.label(peer)}`;
  return new NodeError('not-your-member', `${cause}; "rookery ban" shuts it out of this node alone`);
}

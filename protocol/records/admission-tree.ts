import type { PeerId } from '../model/transport.js';
import type { Manifest } from '../wire/swarm.js';
import type { Statement, StatementKind } from './admission-record.js';

export type TreeRoots = Pick<Manifest, 'founder' | 'firstMembers'>;

interface TreePlace {
  /** These members may expel the peer, starting with the founder. */
  superiors: PeerId[];
  /** These statements lead from a root to the peer. */
  chain: Statement[];
}

/**
 * Works out who belongs to the swarm. The result depends only on the set of statements, and not on their order or on
 * any clock. The tree is built from the founder down and stops at each expelled peer, so nothing that such a peer has
 * signed counts, whenever it signed it.
 */
export class AdmissionTree {
  readonly places: Map<PeerId, TreePlace> = new Map();
  /** Each peer that is shut out maps to the expulsion that did it, which may name someone above it on its chain. */
  readonly expelled: Map<PeerId, Statement> = new Map();
  /** The pages of these expelled peers are withdrawn. */
  readonly dropped: Set<PeerId> = new Set();
  /** A peer that has come back may also be expelled by the member that invited it back, and by those above that one. */
  private readonly laterSuperiors = new Map<PeerId, PeerId[]>();
  private readonly bySigner = new Map<string, Statement[]>();
  private readonly byPeer = new Map<string, Statement[]>();

  constructor(
    private readonly roots: TreeRoots,
    statements: readonly Statement[],
  ) {
    for (const statement of statements.toSorted((a, b) => a.stamp - b.stamp)) {
      append(this.bySigner, `${statement.kind} ${statement.signer}`, statement);
      for (const peer of statement.peers) append(this.byPeer, `${statement.kind} ${peer}`, statement);
    }
    this.placeAll();
    this.findLaterSuperiors(statements);
    if (this.laterSuperiors.size > 0) this.placeAll();
    this.expelFollowers();
  }

  isMember(peer: PeerId): boolean {
    const term = this.termOf(peer);
    return this.places.has(peer) && (term === 0 || this.readmission(peer, term) !== undefined);
  }

  /** Counts the times that a peer has left. It keeps its place meanwhile, so those whom it admitted stay. */
  termOf(peer: PeerId): number {
    return this.about('resignation', peer).reduce((most, { term }) => Math.max(most, term + 1), 0);
  }

  /** Lists the statements that prove a peer's membership to a member that has not heard of it. */
  proofOf(peer: PeerId): Statement[] {
    const again = this.readmission(peer, this.termOf(peer));
    const chainOf = (member: PeerId): Statement[] => this.places.get(member)?.chain ?? [];
    return [...new Set([...chainOf(peer), ...(again ? [...chainOf(again.signer), again] : [])])];
  }

  private placeAll(): void {
    const { roots } = this;
    for (const found of [this.places, this.expelled, this.dropped]) found.clear();
    this.places.set(roots.founder, { superiors: [], chain: [] });
    // The founder's word holds even for a peer that has no place, or has contrived to lose it.
    for (const { peers } of this.signedBy('expulsion', roots.founder)) {
      this.place(peers[0], { superiors: [roots.founder], chain: [] });
    }
    for (const peer of roots.firstMembers.toSorted()) this.placeWithoutConsent(peer, []);
    // A map's iteration also visits what is added meanwhile, so this is a breadth-first walk.
    for (const [member, { superiors, chain }] of this.places) {
      for (const admission of this.signedBy('admission', member)) {
        this.place(admission.peers[0], { superiors: [...superiors, member], chain: [...chain, admission] });
      }
      for (const sponsorship of this.signedBy('sponsorship', member)) {
        for (const peer of sponsorship.peers) this.placeWithoutConsent(peer, [...chain, sponsorship]);
      }
    }
  }

  /** The earlier superiors keep their right, or a member could escape an expulsion by leaving and coming back. */
  private findLaterSuperiors(statements: readonly Statement[]): void {
    for (const { kind, term, signer, peers } of statements) {
      const above = kind === 'admission' && term > 0 ? this.places.get(signer)?.superiors : undefined;
      // Nobody gains a right over a member through whom it joined itself.
      if (above === undefined || [...above, signer].includes(peers[0])) continue;
      this.laterSuperiors.set(peers[0], [...(this.laterSuperiors.get(peers[0]) ?? []), ...above, signer].sort());
    }
  }

  private readmission(peer: PeerId, least: number): Statement | undefined {
    return this.about('admission', peer).find(({ term, signer }) => term >= least && this.places.has(signer));
  }

  /** A peer that joined by its own consent stands or falls with its inviter, whoever else speaks for it. */
  private placeWithoutConsent(peer: PeerId, chain: Statement[]): void {
    if (this.about('admission', peer).some(({ term }) => term === 0)) return;
    this.place(peer, { superiors: [this.roots.founder], chain });
  }

  private place(peer: PeerId, place: TreePlace): void {
    if (this.places.has(peer) || this.expelled.has(peer)) return;
    const superiors = [...new Set([...place.superiors, ...(this.laterSuperiors.get(peer) ?? [])])];
    const valid = this.about('expulsion', peer).filter(({ signer }) => superiors.includes(signer));
    if (valid.length === 0) this.places.set(peer, { ...place, superiors });
    else this.expelled.set(peer, valid[0]);
    if (valid.some(({ dropPages }) => dropPages)) this.dropped.add(peer);
  }

  private expelFollowers(): void {
    for (const [peer, expulsion] of this.expelled) {
      // A peer that came back through this one has a place from before, which alone does not make it a member.
      for (const {
        peers: [returned],
        term,
      } of this.signedBy('admission', peer)) {
        if (returned === this.roots.founder || term < this.termOf(returned) || this.isMember(returned)) continue;
        this.places.delete(returned);
      }
      const followers = [...this.signedBy('admission', peer), ...this.signedBy('sponsorship', peer)];
      for (const follower of followers.flatMap(({ peers }) => peers)) {
        if (!this.places.has(follower) && !this.expelled.has(follower)) this.expelled.set(follower, expulsion);
      }
    }
    // A sponsorship needs no consent, so an expelled peer could use one to have another's pages dropped.
    for (const peer of this.dropped) {
      for (const { peers } of this.signedBy('admission', peer))
        if (this.expelled.has(peers[0])) this.dropped.add(peers[0]);
    }
  }

  private signedBy(kind: StatementKind, signer: PeerId): Statement[] {
    return this.bySigner.get(`${kind} ${signer}`) ?? [];
  }

  private about(kind: StatementKind, peer: PeerId): Statement[] {
    return this.byPeer.get(`${kind} ${peer}`) ?? [];
  }
}

function append(lists: Map<string, Statement[]>, key: string, statement: Statement): void {
  const list = lists.get(key);
  if (list === undefined) lists.set(key, [statement]);
  else list.push(statement);
}

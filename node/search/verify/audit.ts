import { homeOf, type PageId, type PartitionSet, type Scatter } from '../../../index/mod.js';
import { type Caller, type PeerId, remotePageShard, remoteTermShard, unanswered } from '../../../protocol/mod.js';
import type { Swarm } from '../../membership/swarm.js';
import type { Fault, Verification } from '../coordinator/answer.js';
import { cover } from '../coordinator/cover.js';
import type { OtherReplicas } from './claim.js';
import { type CheckedProof, fetchProof, type ReferencePage } from './proofs.js';
import type { RecordedClaim, Transcript } from './transcript.js';

/** These limits bound what one audit fetches, since a record can take 3 MiB. */
const MAX_PAGES = 200;
const PAGES_AT_ONCE = 10;
const RECHECKS_PER_PEER = 4;

/**
 * Checks the answers that a search got against second replicas and the signed records.
 * Honest members differ while a write spreads, so a difference alone proves nothing. A peer is caught only if it
 * repeats the wrong answer, reports the same digest of the partition before and after doing so, and the page as it is
 * at that digest contradicts the answer.
 *
 * A liar that vouches for no digest stays disputed. So does a home that denies holding a page, unless two other
 * replicas outvote it. Under IFG a holder of term lists answers for them, even if a lying home fed it. No record can
 * bear out a route, so a swarm with routing is verified under `broadcast`. Similarities of vectors are not checked.
 */
export class Audit {
  private readonly report: Verification = { records: 0, answers: 0, compared: 0, caught: [], disputed: [] };
  private readonly rechecks = new Map<PeerId, number>();

  constructor(
    private readonly swarm: Swarm,
    private readonly referenceOf: (id: PageId, proof: CheckedProof) => Promise<ReferencePage>,
    private readonly transcript: Transcript,
    private readonly caller: (peer: PeerId) => Caller,
    /** Tells whether the search may contact a peer. A local search may not. */
    private readonly reaches: (peer: PeerId) => boolean,
    private readonly hides: (url: string) => boolean,
  ) {}

  async run(): Promise<Verification> {
    const statements = [...this.transcript.statements];
    const toCheck = await Promise.all(statements.map((statement) => this.compare(statement)));
    // The pages to be shown were asked for last, so the order is reversed to keep them within the limit.
    const ids = [...new Set(toCheck.toReversed().flat())].slice(0, MAX_PAGES);
    const namedBy = (id: PageId): RecordedClaim[] => statements.filter((_, i) => toCheck[i].includes(id));
    for (let start = 0; start < ids.length; start += PAGES_AT_ONCE) {
      await Promise.all(ids.slice(start, start + PAGES_AT_ONCE).map((id) => this.examine(id, namedBy(id))));
    }
    return this.report;
  }

  /** Puts the same question to other replicas. Their answers enter the transcript too, and are also checked. */
  private async compare({ peer, claim }: RecordedClaim): Promise<PageId[]> {
    const { roster, rpc } = this.swarm;
    const rounds: boolean[] = [];
    const scatter =
      <Shard>(kind: RecordedClaim['source'], connect: (other: PeerId) => Shard): Scatter<Shard> =>
      async <Answer>(partitions: PartitionSet, ask: (shard: Shard, share: PartitionSet) => Promise<Answer>) => {
        const shares = cover(
          partitions,
          (partition) =>
            roster
              .holders(kind, partition)
              .filter((other) => other !== peer && this.usable(other) && !roster.runsOtherVersions(other)),
          (other) => rpc.health.penalty(other),
        );
        const answers: Answer[] = [];
        let answered = 0;
        await Promise.all(
          [...shares].map(([other, share]) =>
            ask(connect(other), share).then((answer) => {
              answers.push(answer);
              answered += share.size;
            }, unanswered),
          ),
        );
        if (partitions.size > 0) rounds.push(answered === partitions.size);
        return answers;
      };
    const others: OtherReplicas = {
      pages: scatter('pages', (other) => this.transcript.pages(remotePageShard(this.caller(other)), other)),
      terms: scatter('terms', (other) => this.transcript.terms(remoteTermShard(this.caller(other)), other)),
    };
    const toCheck = await claim.pagesToCheck(others);
    if (rounds.length > 0) this.report.answers++;
    if (rounds.length > 0 && rounds.every(Boolean)) this.report.compared++;
    return toCheck;
  }

  private async examine(id: PageId, namedBy: RecordedClaim[]): Promise<void> {
    const holders = this.holders(id).filter((peer) => this.usable(peer));
    const fetched = await Promise.all(holders.map((peer) => this.proof(peer, id)));
    const proofs = fetched.flatMap((proof) => (proof?.ready ? proof : []));
    const references = new Map<string, ReferencePage>();
    for (const proof of proofs.sort((a, b) => (b.opened?.header.counter ?? 0) - (a.opened?.header.counter ?? 0))) {
      if (!references.has(proof.stamp)) references.set(proof.stamp, await this.referenceOf(id, proof));
    }
    const versions = [...references.values()];
    const newest = versions.at(0);
    if (newest?.record !== undefined) this.report.records++;
    const url = newest?.record?.header.url;
    const about = url === undefined || this.hides(url) ? {} : { url };

    const suspects = this.transcript.statements.filter(({ claim }) =>
      versions.some((reference) => claim.faultFor(reference)),
    );
    let proved = false;
    for (const statement of suspects) {
      const fault = await this.prove(statement, id, proofs, references);
      if (fault === undefined || !this.usable(statement.peer)) continue;
      this.swarm.rpc.health.distrust(statement.peer);
      this.report.caught.push({ peer: statement.peer, fault, ...about });
      proved = true;
    }
    const disputed = newest === undefined ? namedBy : suspects;
    if (proved || disputed.length === 0) return;
    this.report.disputed.push({ peers: [...new Set(disputed.map(({ peer }) => peer))].sort(), ...about });
    // Whether it lags or lies, a peer that the newest record contradicts is better asked last.
    for (const { peer, claim } of disputed) {
      if (newest === undefined || claim.faultFor(newest)) this.swarm.rpc.health.late(peer);
    }
  }

  /** Asks the peer again, and returns its fault if that proves one. */
  private async prove(
    statement: RecordedClaim,
    id: PageId,
    proofs: CheckedProof[],
    references: Map<string, ReferencePage>,
  ): Promise<Fault | undefined> {
    const { peer, source } = statement;
    const rechecks = this.rechecks.get(peer) ?? 0;
    if (peer === this.swarm.self || !this.usable(peer) || rechecks >= RECHECKS_PER_PEER) return undefined;
    this.rechecks.set(peer, rechecks + 1);
    const state = async (): Promise<number | undefined> =>
      (await this.proof(peer, id))?.[source === 'pages' ? 'indexed' : 'followed'];
    const digest = await state();
    if (digest === undefined) return undefined;
    const claim = await statement.again().catch(unanswered);
    if (claim === undefined || (await state()) !== digest) return undefined;

    const alike = proofs.filter(({ indexed }) => indexed === digest);
    const agreed = alike.find(({ stamp }) => 2 * alike.filter((other) => other.stamp === stamp).length > alike.length);
    // One other replica is not enough to convict a home, as that replica could be the liar.
    const own = alike.find((proof) => proof.peer === peer);
    const basis = source === 'pages' ? own && (agreed ?? own) : this.settledAt(id, alike, agreed);
    const reference = basis && references.get(basis.stamp);
    return reference && claim.faultFor(reference);
  }

  /** A term index keeps what it read from a replica that was ahead, so every replica must be at this digest. */
  private settledAt(id: PageId, alike: CheckedProof[], agreed?: CheckedProof): CheckedProof | undefined {
    const everyHome = this.holders(id).every((peer) => alike.some((proof) => proof.peer === peer));
    const mayBeLost =
      agreed?.opened === undefined && this.swarm.roster.all().some(({ absence }) => absence !== undefined);
    return everyHome && !mayBeLost ? agreed : undefined;
  }

  private proof(peer: PeerId, id: PageId): Promise<CheckedProof | undefined> {
    return fetchProof(this.swarm, this.caller(peer), peer, id);
  }

  private holders(id: PageId): readonly PeerId[] {
    return this.swarm.roster.holders('pages', homeOf(id));
  }

  private usable(peer: PeerId): boolean {
    const { health } = this.swarm.rpc;
    return this.reaches(peer) && !health.isDistrusted(peer) && !health.isFailing(peer);
  }
}

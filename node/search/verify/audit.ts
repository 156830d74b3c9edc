import { homeOf, type PageId, type PartitionSet, type Scatter } from '../../../index/mod.js';
import { type Caller, type PeerId, remotePageShard, remoteTermShard, unanswered } from '../../../protocol/mod.js';
import type { Swarm } from '../../membership/swarm.js';
import type { Fault, Verification } from '../coordinator/answer.js';
import { cover } from '../coordinator/cover.js';
import type { Others } from './claim.js';
import { type CheckedProof, fetchProof, type Truth } from './proofs.js';
import type { Statement, Transcript } from './transcript.js';

/** Bounds on what one audit fetches: a record can have 3 MiB. */
const MAX_PAGES = 200;
const PAGES_AT_ONCE = 10;
const TRIALS_PER_PEER = 4;

/**
 * Checks the answers that a search got against second replicas and the signed records.
 *
 * Honest members differ while a write is on its way, so a difference only makes a suspect. A peer is caught if it gives
 * the wrong answer again, between two statements of its own that its index stands at one state of the partition, and
 * the page in that very state does not bear the answer out.
 */
export class Audit {
  private readonly report: Verification = { records: 0, answers: 0, compared: 0, caught: [], disputed: [] };
  private readonly trials = new Map<PeerId, number>();

  constructor(
    private readonly swarm: Swarm,
    private readonly truthOf: (id: PageId, proof: CheckedProof) => Promise<Truth>,
    private readonly transcript: Transcript,
    private readonly caller: (peer: PeerId) => Caller,
    /** Whether this node may ask the peer at all. */
    private readonly reaches: (peer: PeerId) => boolean,
    private readonly hides: (url: string) => boolean,
  ) {}

  async run(): Promise<Verification> {
    const statements = [...this.transcript.statements];
    const leads = await Promise.all(statements.map((statement) => this.compare(statement)));
    // The pages to be shown were asked for last, and must not be crowded out.
    const ids = [...new Set(leads.toReversed().flat())].slice(0, MAX_PAGES);
    for (let start = 0; start < ids.length; start += PAGES_AT_ONCE) {
      await Promise.all(
        ids.slice(start, start + PAGES_AT_ONCE).map((id) =>
          this.examine(
            id,
            statements.filter((_, i) => leads[i].includes(id)),
          ),
        ),
      );
    }
    return this.report;
  }

  /** The second replicas' answers enter the transcript too, so they are checked like the first. */
  private async compare({ peer, claim }: Statement): Promise<PageId[]> {
    const { roster, rpc } = this.swarm;
    const rounds: boolean[] = [];
    const scatter =
      <Shard>(kind: Statement['source'], connect: (other: PeerId) => Shard): Scatter<Shard> =>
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
    const others: Others = {
      pages: scatter('pages', (other) => this.transcript.pages(remotePageShard(this.caller(other)), other)),
      terms: scatter('terms', (other) => this.transcript.terms(remoteTermShard(this.caller(other)), other)),
    };
    const leads = await claim.leads(others);
    if (rounds.length > 0) this.report.answers++;
    if (rounds.length > 0 && rounds.every(Boolean)) this.report.compared++;
    return leads;
  }

  private async examine(id: PageId, namedBy: Statement[]): Promise<void> {
    const holders = this.holders(id).filter((peer) => this.usable(peer));
    const fetched = await Promise.all(holders.map((peer) => this.proof(peer, id)));
    const proofs = fetched.flatMap((proof) => (proof?.ready ? proof : []));
    const truths = new Map<string, Truth>();
    for (const proof of proofs.sort((a, b) => counterOf(b) - counterOf(a))) {
      if (!truths.has(proof.stamp)) truths.set(proof.stamp, await this.truthOf(id, proof));
    }
    const versions = [...truths.values()];
    const newest = versions.at(0);
    if (newest?.record !== undefined) this.report.records++;
    const url = newest?.record?.header.url;
    const about = url === undefined || this.hides(url) ? {} : { url };

    const suspects = this.transcript.statements.filter(({ claim }) =>
      versions.some((truth) => claim.faultAbout(truth)),
    );
    let solved = false;
    for (const statement of suspects) {
      const fault = await this.try(statement, id, proofs, truths);
      if (fault === undefined || !this.usable(statement.peer)) continue;
      this.swarm.rpc.health.distrust(statement.peer);
      this.report.caught.push({ peer: statement.peer, fault, ...about });
      solved = true;
    }
    const doubted = newest === undefined ? namedBy : suspects;
    if (solved || doubted.length === 0) return;
    this.report.disputed.push({ peers: [...new Set(doubted.map(({ peer }) => peer))].sort(), ...about });
    // Whether it lags or lies, a peer that the newest record contradicts is better asked last.
    for (const { peer, claim } of doubted) {
      if (newest === undefined || claim.faultAbout(newest)) this.swarm.rpc.health.late(peer);
    }
  }

  /** The fault, if it is proved. */
  private async try(
    statement: Statement,
    id: PageId,
    proofs: CheckedProof[],
    truths: Map<string, Truth>,
  ): Promise<Fault | undefined> {
    const { peer, source } = statement;
    const trials = this.trials.get(peer) ?? 0;
    if (peer === this.swarm.self || !this.usable(peer) || trials >= TRIALS_PER_PEER) return undefined;
    this.trials.set(peer, trials + 1);
    const state = async (): Promise<number | undefined> =>
      (await this.proof(peer, id))?.[source === 'pages' ? 'indexed' : 'followed'];
    const digest = await state();
    if (digest === undefined) return undefined;
    const claim = await statement.again().catch(unanswered);
    if (claim === undefined || (await state()) !== digest) return undefined;

    const alike = proofs.filter(({ indexed }) => indexed === digest);
    const agreed = alike.find(({ stamp }) => 2 * alike.filter((other) => other.stamp === stamp).length > alike.length);
    // One other replica's word is not enough against a home, as that one could be the liar.
    const own = alike.find((proof) => proof.peer === peer);
    const basis = source === 'pages' ? own && (agreed ?? own) : this.settledAt(id, alike, agreed);
    const truth = basis && truths.get(basis.stamp);
    return truth && claim.faultAbout(truth);
  }

  /** Term lists keep what they read from a home that was ahead of the others, so every home must be at this state. */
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

function counterOf({ opened }: CheckedProof): number {
  return opened?.header.counter ?? 0;
}

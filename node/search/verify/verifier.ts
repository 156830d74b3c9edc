import { PartitionSet } from '../../../index/mod.js';
import { type Caller, type PeerId, sleep } from '../../../protocol/mod.js';
import type { Store } from '../../runtime/world.js';
import type { SearchRequest, Verification } from '../coordinator/answer.js';
import type { Pace } from '../coordinator/pace.js';
import { type LocalShards, ScatterGather } from '../coordinator/scatter-gather.js';
import { Audit } from './audit.js';
import { guard } from './guard.js';
import { serveProofs, referenceOf } from './proofs.js';
import { Transcript } from './transcript.js';

/** A search runs at most this many times. Each repeat leaves out the liars found so far. */
const MAX_RUNS = 5;
/** Replicas that differ get this long to pass on a write, before the search is run once more. */
const SETTLE_MS = 500;

export interface Verified<Outcome> {
  outcome: Outcome;
  /** There is one entry for each run, and the last one gave the outcome. */
  runs: ScatterGather[];
  verification?: Verification;
}

/** Repeats a search when a peer is caught lying, so that nothing from that peer stays in the answer. */
export class Verifier {
  constructor(
    private readonly node: LocalShards,
    private readonly scratch: Store,
    private readonly hides: (url: string) => boolean,
  ) {
    serveProofs(node);
  }

  async run<Outcome>(
    { local, verify }: Pick<SearchRequest, 'local' | 'verify'>,
    pace: Pace,
    search: (scatterGather: ScatterGather) => Promise<Outcome>,
  ): Promise<Verified<Outcome>> {
    const { swarm, world } = this.node;
    const { rpc, self } = swarm;
    const referenceFor = referenceOf.bind(undefined, world.work, this.scratch);
    const runs: ScatterGather[] = [];
    const caught: Verification['caught'] = [];
    const reaches = (peer: PeerId): boolean => !local || peer === self;
    for (let waited = false; ;) {
      const checks = guard(rpc.health, self);
      const transcript = verify ? new Transcript(checks) : undefined;
      const scatterGather = new ScatterGather(this.node, local ? 'local' : 'swarm', pace, transcript ?? checks);
      runs.push(scatterGather);
      const outcome = await search(scatterGather);
      const caller = (peer: PeerId): Caller => scatterGather.caller(peer, 'verification');
      const report =
        transcript && (await new Audit(swarm, referenceFor, transcript, caller, reaches, this.hides).run());

      // Distrusted peers are never asked, so these became distrusted during this run.
      const liars = [...scatterGather.total.peers].filter((peer) => rpc.health.isDistrusted(peer));
      for (const peer of liars.filter((liar) => !rpc.health.banned.has(liar))) {
        const found = report?.caught.find((entry) => entry.peer === peer) ?? { peer, fault: 'forged' };
        caught.push(found);
        world.log.warn({ peer, fault: found.fault }, 'a peer was caught lying, and is avoided for an hour');
      }
      const mustWait: boolean = liars.length === 0 && !waited && report !== undefined && report.disputed.length > 0;
      if (runs.length === MAX_RUNS || (liars.length === 0 && !mustWait)) {
        // No other replica was asked for the liars' partitions, so those count as unanswered.
        const held = liars.map((peer) => swarm.roster.get(peer)?.pages ?? PartitionSet.ALL);
        scatterGather.unanswered = held.reduce((all, some) => all.union(some), scatterGather.unanswered);
        return { outcome, runs, ...(report && { verification: { ...report, caught } }) };
      }
      if (mustWait) await sleep(world.clock, SETTLE_MS);
      waited ||= mustWait;
    }
  }
}

import { PartitionSet } from '../../../index/mod.js';
import { type PeerId, sleep } from '../../../protocol/mod.js';
import type { Store } from '../../runtime/world.js';
import type { SearchRequest, Verification } from '../coordinator/answer.js';
import { type LocalShards, ScatterGather } from '../coordinator/scatter-gather.js';
import { Audit } from './audit.js';
import { guard } from './guard.js';
import { serveProofs, truthOf } from './proofs.js';
import { Transcript } from './transcript.js';

/** Each further run is without one more liar. */
const MAX_RUNS = 5;
/** Replicas that differ get this long to pass on a write, before the search is run once more. */
const SETTLE_MS = 500;

export interface Verified<Outcome> {
  outcome: Outcome;
  /** One for each run. The last gave the outcome. */
  runs: ScatterGather[];
  verification?: Verification;
}

/** Runs searches so that nothing of a peer that is caught on the way stays in their answers. */
export class Verifier {
  constructor(
    private readonly here: LocalShards,
    private readonly scratch: Store,
    private readonly hides: (url: string) => boolean,
  ) {
    serveProofs(here);
  }

  async run<Outcome>(
    { local, verify }: Pick<SearchRequest, 'local' | 'verify'>,
    search: (scatterGather: ScatterGather) => Promise<Outcome>,
  ): Promise<Verified<Outcome>> {
    const { swarm, world } = this.here;
    const { rpc, self } = swarm;
    const truths = truthOf.bind(undefined, world.work, this.scratch);
    const runs: ScatterGather[] = [];
    const caught: Verification['caught'] = [];
    const reaches = (peer: PeerId): boolean => !local || peer === self;
    for (let waited = false; ;) {
      const checks = guard(rpc.health, self);
      const transcript = verify ? new Transcript(checks) : undefined;
      const scatterGather = new ScatterGather(this.here, local ? 'local' : 'swarm', transcript ?? checks);
      runs.push(scatterGather);
      const outcome = await search(scatterGather);
      const caller = (peer: PeerId): ReturnType<ScatterGather['caller']> => scatterGather.caller(peer, 'verification');
      const report = transcript && (await new Audit(swarm, truths, transcript, caller, reaches, this.hides).run());

      // No distrusted peer is asked, so these have lost their standing since.
      const liars = [...scatterGather.total.peers].filter((peer) => rpc.health.isDistrusted(peer));
      for (const peer of liars.filter((liar) => !rpc.health.banned.has(liar))) {
        const found = report?.caught.find((entry) => entry.peer === peer) ?? { peer, fault: 'forged' };
        caught.push(found);
        world.log.warn({ peer, fault: found.fault }, 'a peer was caught lying, and is avoided for an hour');
      }
      const doubtful: boolean = liars.length === 0 && !waited && report !== undefined && report.disputed.length > 0;
      if (runs.length === MAX_RUNS || (liars.length === 0 && !doubtful)) {
        // The liars' shares were not asked of anyone else.
        for (const peer of liars) scatterGather.unanswered = scatterGather.unanswered.union(this.heldBy(peer));
        return { outcome, runs, ...(report && { verification: { ...report, caught } }) };
      }
      if (doubtful) await sleep(world.clock, SETTLE_MS);
      waited ||= doubtful;
    }
  }

  private heldBy(peer: PeerId): PartitionSet {
    return this.here.swarm.roster.get(peer)?.pages ?? PartitionSet.ALL;
  }
}

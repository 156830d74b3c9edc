import { type PageShard, PartitionSet, type Scatter, type Shards, type TermShard } from '../../../index/mod.js';
import {
  type Caller,
  type PeerId,
  remotePageShard,
  remoteRouteShard,
  remoteTermShard,
  TransportError,
  unanswered,
} from '../../../protocol/mod.js';
import type { Swarm } from '../../membership/swarm.js';
import type { Holdings } from '../../pages/holdings.js';
import type { PageRepository } from '../../pages/repository.js';
import type { World } from '../../runtime/world.js';
import type { TermPartitions } from '../../term-index/term-partitions.js';
import { repositoryCaller } from '../shard-server/server.js';
import { cover } from './cover.js';
import { Home } from './homes.js';

/** After this, a search asks no more peers. */
const DEADLINE_MS = 10_000;
const CALL_TIMEOUT_MS = 3000;
/** A peer that failed before is asked only when no other holds the partition, and gets less time. */
const FAILING_TIMEOUT_MS = 700;
/** A peer is late after this long and four of its quickest recent round trips. Other replicas are then asked too. */
const LATE_AFTER_MS = 250;
const OTHER_VERSIONS_PENALTY = 100;

/** What a search, or one phase of it, has cost. */
export class Traffic {
  /** The longest chain of round trips. */
  rounds = 0;
  bytes = 0;
  readonly peers = new Set<PeerId>();
}

interface ScatterResult<Answer> {
  answers: Answer[];
  missing: PartitionSet;
}

/** The pages that a search runs over. `phase` names the part of the search that the cost goes to. */
export interface Corpus {
  readonly private: boolean;
  shards(phase: string): Shards;
  homes(phase: string): Scatter<Home>;
}

/** Sees each shard before it is asked, with the peer behind it. */
export interface ShardInterceptor {
  pages(shard: PageShard, peer: PeerId): PageShard;
  terms(shard: TermShard, peer: PeerId): TermShard;
  home(home: Home, peer: PeerId): Home;
}

const NO_INTERCEPTOR: ShardInterceptor = { pages: (shard) => shard, terms: (shard) => shard, home: (home) => home };

/** The node that a search starts from, with the shards that it holds itself. */
export interface LocalShards {
  world: Pick<World, 'clock' | 'log' | 'work'>;
  swarm: Swarm;
  shared: PageRepository;
  holdings: Holdings;
  terms: TermPartitions | undefined;
}

/** One search's dealings with the swarm: whom it asks, what that costs, and which partitions went unanswered. */
export class ScatterGather implements Corpus {
  readonly private = false;
  readonly total = new Traffic();
  readonly phases = new Map<string, Traffic>();
  /** The peers that have answered at least once. */
  readonly answered = new Set<PeerId>();
  unanswered = PartitionSet.NONE;
  private readonly deadline: number;
  private readonly lost = new Set<PeerId>();

  constructor(
    private readonly here: LocalShards,
    private readonly reach: 'swarm' | 'local',
    private readonly interceptor: ShardInterceptor = NO_INTERCEPTOR,
  ) {
    this.deadline = here.world.clock.now() + DEADLINE_MS;
  }

  shards(phase: string): Shards {
    const pages = this.scatterPages(phase, (call, peer) => this.interceptor.pages(remotePageShard(call), peer));
    const { terms } = this.here;
    // A term partition speaks of all the swarm's pages, of which a local search wants only those held here.
    if (this.reach === 'local' || terms === undefined) return { pages };
    return terms.routes
      ? { pages, routes: this.scatterTerms(phase, remoteRouteShard) }
      : { pages, terms: this.scatterTerms(phase, (call, peer) => this.interceptor.terms(remoteTermShard(call), peer)) };
  }

  homes(phase: string): Scatter<Home> {
    return this.scatterPages(phase, (call, peer) => this.interceptor.home(new Home(this.here.swarm, call, peer), peer));
  }

  /** The plans fall back on the homes when a term partition is missing, so that takes nothing from the coverage. */
  private scatterTerms<Shard>(phase: string, connect: (call: Caller, peer: PeerId) => Shard): Scatter<Shard> {
    return async (partitions, ask) => {
      const askPeer = (peer: PeerId, share: PartitionSet): ReturnType<typeof ask> =>
        ask(connect(this.caller(peer, phase), peer), share);
      return (await this.gather('terms', partitions, [], askPeer)).answers;
    };
  }

  private scatterPages<Shard>(phase: string, connect: (call: Caller, peer: PeerId) => Shard): Scatter<Shard> {
    return async (partitions, ask) => {
      const askPeer = (peer: PeerId, share: PartitionSet): ReturnType<typeof ask> =>
        ask(connect(this.caller(peer, phase), peer), share);
      const { answers, missing } = await this.gather('pages', partitions, [], askPeer);
      this.unanswered = this.unanswered.union(missing);
      // A copy here that may lack writes is better than none, but the answer still says that it is partial.
      const stale = missing.intersect(this.here.holdings.whole);
      if (stale.size === 0) return answers;
      return [...answers, await ask(connect(repositoryCaller(this.here.shared), this.here.swarm.self), stale)];
    };
  }

  private async gather<Answer>(
    kind: 'pages' | 'terms',
    partitions: PartitionSet,
    tried: PeerId[],
    ask: (peer: PeerId, share: PartitionSet) => Promise<Answer>,
  ): Promise<ScatterResult<Answer>> {
    const shares = this.choose(kind, partitions, tried);
    const parts = await Promise.all(
      [...shares].map(([peer, share]) =>
        this.hedged(
          peer,
          ask(peer, share).then((answer) => ({ answers: [answer], missing: PartitionSet.NONE }), unanswered),
          () => this.gather(kind, share, [...tried, peer], ask),
        ),
      ),
    );
    const unheld = [...shares.values()].reduce((rest, share) => rest.without(share), partitions);
    return {
      answers: parts.flatMap(({ answers }) => answers),
      missing: parts.reduce((all, { missing }) => all.union(missing), unheld),
    };
  }

  /** A peer's answer or its stand-ins', never some of each: a partition must be counted exactly once. */
  private async hedged<Answer>(
    peer: PeerId,
    first: Promise<ScatterResult<Answer> | undefined>,
    askOthers: () => Promise<ScatterResult<Answer>>,
  ): Promise<ScatterResult<Answer>> {
    const { swarm, world } = this.here;
    if (peer === swarm.self) return (await first) ?? askOthers();
    let cancel: (() => void) | undefined;
    const patience = LATE_AFTER_MS + 4 * (swarm.rpc.health.latency(peer) ?? 0);
    const late = new Promise<'late'>((resolve) => (cancel = world.clock.after(patience, () => resolve('late'))));
    const early = await Promise.race([first, late]).finally(cancel);
    if (early !== 'late') return early ?? askOthers();
    swarm.rpc.health.late(peer);
    const second = askOthers();
    return Promise.race([
      first.then((answer) => answer ?? second),
      second.then(async (answer) => (answer.missing.size === 0 ? answer : ((await first) ?? answer))),
    ]);
  }

  private choose(kind: 'pages' | 'terms', partitions: PartitionSet, tried: PeerId[]): Map<PeerId, PartitionSet> {
    const { swarm, world, shared, holdings, terms } = this.here;
    const { roster, rpc, self } = swarm;
    const ready = kind === 'pages' ? holdings.ready.without(shared.unindexed) : terms?.follower.ready;
    const offered = roster.get(self)?.[kind];
    const local =
      ready && offered && !tried.includes(self) ? partitions.intersect(ready).intersect(offered) : PartitionSet.NONE;
    const rest = partitions.without(local);
    const usable = (peer: PeerId): boolean =>
      peer !== self && !tried.includes(peer) && !this.lost.has(peer) && !rpc.health.isDistrusted(peer);
    const shares =
      rest.size === 0 || this.reach === 'local' || world.clock.now() > this.deadline
        ? new Map<PeerId, PartitionSet>()
        : cover(
            rest,
            (partition) => roster.holders(kind, partition).filter(usable),
            // A member of other versions can give a stored page, and is refused everything else without being called.
            (peer) => rpc.health.penalty(peer) + (roster.runsOtherVersions(peer) ? OTHER_VERSIONS_PENALTY : 0),
          );
    // This node's own share comes last, so that the peers work on theirs meanwhile.
    return local.size === 0 ? shares : shares.set(self, local);
  }

  caller(peer: PeerId, phase: string): Caller {
    const { rpc, self } = this.here.swarm;
    const { clock } = this.here.world;
    if (peer === self) return rpc.caller(self);
    const tallies = [this.total, this.phases.get(phase) ?? new Traffic()];
    this.phases.set(phase, tallies[1]);
    return async (method, request) => {
      const rounds = tallies.map((tally) => tally.rounds + 1);
      for (const tally of tallies) tally.peers.add(peer);
      const started = clock.now();
      try {
        const response = await rpc.call(peer, method, request, {
          timeoutMs: rpc.health.isFailing(peer) ? FAILING_TIMEOUT_MS : CALL_TIMEOUT_MS,
          meter: (bytes) => tallies.forEach((tally) => (tally.bytes += bytes)),
        });
        this.answered.add(peer);
        rpc.health.answeredIn(peer, clock.now() - started);
        return response;
      } catch (error) {
        if (error instanceof TransportError) this.lost.add(peer);
        throw error;
      } finally {
        tallies.forEach((tally, i) => (tally.rounds = Math.max(tally.rounds, rounds[i])));
      }
    };
  }
}

/** This node's private pages. Nothing about them is ever sent. */
export function privateCorpus(swarm: Swarm, own: PageRepository): Corpus {
  const call = repositoryCaller(own);
  const only =
    <Shard>(shard: Shard): Scatter<Shard> =>
    async (partitions, ask) => [await ask(shard, partitions)];
  return {
    private: true,
    shards: () => ({ pages: only(remotePageShard(call)) }),
    homes: () => only(new Home(swarm, call, swarm.self)),
  };
}

import {
  type PageId,
  type PageShard,
  PARTITIONS,
  PartitionSet,
  type Scatter,
  type Shards,
  type TermShard,
} from '../../../index/mod.js';
import {
  type Caller,
  type PeerId,
  Refusal,
  remotePageShard,
  remoteRouteShard,
  remoteTermShard,
  TransportError,
  unanswered,
} from '../../../protocol/mod.js';
import type { Swarm } from '../../membership/swarm.js';
import type { Holdings } from '../../pages/holdings.js';
import type { OutboxIndex } from '../../pages/outbox-index.js';
import type { PageRepository } from '../../pages/repository.js';
import { NodeError } from '../../runtime/errors.js';
import type { World } from '../../runtime/world.js';
import type { TermPartitions } from '../../term-index/term-partitions.js';
import { repositoryCaller } from '../shard-server/server.js';
import { cover } from './cover.js';
import { HomeShard } from './homes.js';
import { Pace } from './pace.js';

/** After this long, a search asks no more peers. */
const DEADLINE_MS = 10_000;
const CALL_TIMEOUT_MS = 3000;
/** A peer that failed before is asked only when no other holds the partition, and gets less time. */
const FAILING_TIMEOUT_MS = 700;
/** A request is hedged to other replicas after this long plus four times the peer's best recent round trip. */
const HEDGE_AFTER_MS = 250;
/** It is hedged after this long even if all the peer's recent round trips were slow. */
const LATEST_HEDGE_MS = 750;
const OTHER_VERSIONS_PENALTY = 100;

/** Counts the network cost of a search, or of one phase of it. */
export class Traffic {
  /** This is the length of the longest chain of round trips. */
  rounds = 0;
  bytes = 0;
  readonly peers = new Set<PeerId>();
}

type Connect<Shard> = (call: Caller, peer: PeerId) => Shard;

interface ScatterResult<Answer> {
  answers: Answer[];
  missing: PartitionSet;
}

/** A corpus is the set of pages that a search runs over. The cost of each call is counted under `phase`. */
export interface Corpus {
  readonly private: boolean;
  readonly pace: Pace;
  /** Says whether this corpus has a later write of a page than the swarm has. */
  supersedes?(id: PageId): boolean;
  shards(phase: string): Shards;
  homes(phase: string): Scatter<HomeShard>;
  /** Returns the part of the corpus that this node holds, of which no peer hears what is asked. */
  held(): HeldPages;
}

export interface HeldPages {
  pages: Scatter<PageShard>;
  isWhole: boolean;
}

/** Wraps each shard before it is asked, so that the answers of its peer can be checked or recorded. */
export interface ShardInterceptor {
  pages(shard: PageShard, peer: PeerId): PageShard;
  terms(shard: TermShard, peer: PeerId): TermShard;
  home(home: HomeShard, peer: PeerId): HomeShard;
}

const same = <Shard>(shard: Shard): Shard => shard;
export const NO_INTERCEPTOR: ShardInterceptor = { pages: same, terms: same, home: same };

/** These are the parts of the coordinating node that a search uses, including the shards that it holds. */
export interface LocalShards {
  world: Pick<World, 'clock' | 'log' | 'work' | 'models'>;
  swarm: Swarm;
  shared: PageRepository;
  holdings: Holdings;
  terms: TermPartitions | undefined;
}

/** Sends one search's requests to replicas, and tracks their cost and the partitions that went unanswered. */
export class ScatterGather implements Corpus {
  readonly private = false;
  readonly total = new Traffic();
  readonly phases = new Map<string, Traffic>();
  /** These peers have answered at least once. */
  readonly answered = new Set<PeerId>();
  unanswered = PartitionSet.NONE;
  private readonly deadline: number;
  private readonly unreachable = new Set<PeerId>();
  private overBudgetAt: PeerId | undefined;

  constructor(
    private readonly node: LocalShards,
    private readonly reach: 'swarm' | 'local',
    readonly pace: Pace = new Pace(),
    private readonly interceptor: ShardInterceptor = NO_INTERCEPTOR,
  ) {
    this.deadline = node.world.clock.now() + DEADLINE_MS * pace.patience;
  }

  shards(phase: string): Shards {
    const pages = this.scatter('pages', phase, (call, peer) => this.interceptor.pages(remotePageShard(call), peer));
    const { terms } = this.node;
    // A term partition covers all the swarm's pages, but a local search wants only those held here.
    if (this.reach === 'local' || terms === undefined) return { pages };
    if (terms.routes) return { pages, routes: this.scatter('terms', phase, remoteRouteShard) };
    const connect: Connect<TermShard> = (call, peer) => this.interceptor.terms(remoteTermShard(call), peer);
    return { pages, terms: this.scatter('terms', phase, connect) };
  }

  homes(phase: string): Scatter<HomeShard> {
    const { swarm } = this.node;
    return this.scatter('pages', phase, (call, peer) => this.interceptor.home(new HomeShard(swarm, call, peer), peer));
  }

  held(): HeldPages {
    const { holdings, shared } = this.node;
    const isWhole = this.reach === 'local' || holdings.ready.without(shared.unindexed).size === PARTITIONS;
    return { pages: new ScatterGather(this.node, 'local', this.pace).shards('held').pages, isWhole };
  }

  private scatter<Shard>(kind: 'pages' | 'terms', phase: string, connect: Connect<Shard>): Scatter<Shard> {
    return async (partitions, ask) => {
      const askPeer = (peer: PeerId, share: PartitionSet): ReturnType<typeof ask> =>
        ask(connect(this.caller(peer, phase), peer), share);
      const { answers, missing } = await this.gather(kind, partitions, [], askPeer);
      // A missing term partition does not lower the coverage, because the plans then ask the pages' homes.
      if (kind === 'terms') return answers;
      if (missing.size > 0 && this.overBudgetAt !== undefined) throw tooCostly(`the member ${this.overBudgetAt}`);
      this.unanswered = this.unanswered.union(missing);
      // A copy here that may lack writes is better than none, but the answer still says that it is partial.
      const stale = missing.intersect(this.node.holdings.whole);
      if (stale.size === 0) return answers;
      const call = this.pace.local(repositoryCaller(this.node.shared));
      return [...answers, await ask(connect(call, this.node.swarm.self), stale)];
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

  /** Returns either the peer's answer or that of other replicas, never a mix, so that no partition counts twice. */
  private async hedged<Answer>(
    peer: PeerId,
    first: Promise<ScatterResult<Answer> | undefined>,
    askOthers: () => Promise<ScatterResult<Answer>>,
  ): Promise<ScatterResult<Answer>> {
    const { swarm, world } = this.node;
    if (peer === swarm.self) return (await first) ?? askOthers();
    let cancel: (() => void) | undefined;
    const latency = swarm.rpc.health.latency(peer) ?? 0;
    const hedgeAfterMs = this.pace.patience * Math.min(LATEST_HEDGE_MS, HEDGE_AFTER_MS + 4 * latency);
    const late = new Promise<'late'>((resolve) => (cancel = world.clock.after(hedgeAfterMs, () => resolve('late'))));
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
    const { swarm, world, shared, holdings, terms } = this.node;
    const { roster, rpc, self } = swarm;
    const ready = kind === 'pages' ? holdings.ready.without(shared.unindexed) : terms?.follower.ready;
    const offered = roster.get(self)?.[kind];
    const local =
      ready && offered && !tried.includes(self) ? partitions.intersect(ready).intersect(offered) : PartitionSet.NONE;
    const rest = partitions.without(local);
    const usable = (peer: PeerId): boolean =>
      peer !== self && !tried.includes(peer) && !this.unreachable.has(peer) && !rpc.health.isDistrusted(peer);
    const shares =
      rest.size === 0 || this.reach === 'local' || world.clock.now() > this.deadline
        ? new Map<PeerId, PartitionSet>()
        : cover(
            rest,
            (partition) => roster.holders(kind, partition).filter(usable),
            // A member that runs other versions can only supply stored pages, so it is chosen last.
            (peer) => rpc.health.penalty(peer) + (roster.runsOtherVersions(peer) ? OTHER_VERSIONS_PENALTY : 0),
          );
    // This node's own share comes last, so that the peers work on theirs meanwhile.
    return local.size === 0 ? shares : shares.set(self, local);
  }

  caller(peer: PeerId, phase: string): Caller {
    const { rpc, self } = this.node.swarm;
    const { clock } = this.node.world;
    if (peer === self) return this.pace.local(rpc.caller(self));
    const meters = [this.total, this.phases.get(phase) ?? new Traffic()];
    this.phases.set(phase, meters[1]);
    return async (method, request) => {
      const rounds = meters.map((traffic) => traffic.rounds + 1);
      await this.pace.pause();
      for (const traffic of meters) traffic.peers.add(peer);
      const started = clock.now();
      try {
        const response = await rpc.call(peer, method, request, {
          timeoutMs: rpc.health.isFailing(peer) ? FAILING_TIMEOUT_MS : CALL_TIMEOUT_MS * this.pace.patience,
          waitUntil: this.deadline,
          meter: (bytes) => meters.forEach((traffic) => (traffic.bytes += bytes)),
        });
        this.answered.add(peer);
        rpc.health.answeredIn(peer, clock.now() - started);
        return response;
      } catch (error) {
        if (error instanceof TransportError) this.unreachable.add(peer);
        if (error instanceof Refusal && error.code === 'too-costly') this.noteTooCostly(peer);
        throw error;
      } finally {
        meters.forEach((traffic, i) => (traffic.rounds = Math.max(traffic.rounds, rounds[i])));
      }
    };
  }

  /**
   * One member's word must not end a search that others can answer, so it counts as that member's failure. A second
   * member's does end it. No ordinary search comes near the budget.
   */
  private noteTooCostly(peer: PeerId): void {
    if (!this.pace.costly) return;
    if (this.overBudgetAt !== undefined && this.overBudgetAt !== peer) throw tooCostly(`the member ${peer}`);
    this.overBudgetAt = peer;
  }
}

/** Returns the refusal of a query that has used up its budget of work at a node. */
export function tooCostly(where: string): NodeError {
  const remedy = 'use fewer or rarer words, phrases and prefixes, or add site:';
  return new NodeError('query-limit', `the query needs more work than ${where} gives to one; ${remedy}`);
}

/** Returns the pages that wait in this node's outbox for a replica as a corpus, if there are any. */
export function outboxCorpus(swarm: Swarm, index: OutboxIndex, pace: Pace): Corpus | undefined {
  const { repository } = index;
  const supersedes = (id: PageId): boolean => index.get(id) !== undefined;
  return repository && { ...privateCorpus(swarm, repository, pace), private: false, supersedes };
}

/** Returns this node's private pages as a corpus. Nothing about them is ever sent. */
export function privateCorpus(swarm: Swarm, own: PageRepository, pace: Pace): Corpus {
  const call = pace.local(repositoryCaller(own));
  const only =
    <Shard>(shard: Shard): Scatter<Shard> =>
    async (partitions, ask) => [await ask(shard, partitions)];
  return {
    private: true,
    pace,
    shards: () => ({ pages: only(remotePageShard(call)) }),
    held: () => ({ pages: only(remotePageShard(call)), isWhole: true }),
    homes: () => only(new HomeShard(swarm, call, swarm.self)),
  };
}

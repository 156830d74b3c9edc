import { MemoryLevel } from 'memory-level';
import {
  analyseAnchors,
  analysePage,
  averageLengths,
  gatherStatistics,
  homeOf,
  openPageIndex,
  openRouteIndex,
  openTermIndex,
  pageId,
  PartitionSet,
  type PlanName,
  type Query,
  runPlan,
  type Scatter,
  type Shards,
  packPage,
  sliceAnchors,
  slicePage,
  summariseRoutes,
  weigh,
} from '../../../index/mod.js';
import { type Caller, type Handler, type Method, Refusal } from '../../../protocol/model/method.js';
import type { Placement } from '../../../protocol/records/placement.js';
import {
  remotePageShard,
  remoteRouteShard,
  remoteTermShard,
  serveShards,
  type ShardSources,
} from '../../../protocol/shards/mod.js';
import { seededRandom } from '../../sim/random.js';
import { placementOf } from '../../support/placement.js';
import type { ReferenceDocument } from '../../support/reference.js';

export function memoryStore() {
  return new MemoryLevel<Buffer, Buffer>({ keyEncoding: 'buffer', valueEncoding: 'buffer' });
}

/** The indexes of one peer that holds these partitions, by page and by term. Its routes are still to be put. */
export async function openIndexes(documents: ReferenceDocument[], held = PartitionSet.ALL) {
  const [pages, terms, routes] = await Promise.all([
    openPageIndex(memoryStore()),
    openTermIndex(memoryStore()),
    openRouteIndex(memoryStore()),
  ]);
  for (const document of documents) {
    const id = pageId(document.url);
    const page = analysePage(document);
    const anchors = analyseAnchors(document.anchors ?? [], document.language);
    terms.put(id, slicePage(page, held));
    terms.putAnchors(id, sliceAnchors(anchors, held));
    if (!held.has(homeOf(id))) continue;
    pages.put(id, packPage(page));
    pages.putAnchors(id, anchors);
  }
  return { pages, terms, routes, held };
}

export type Indexes = Awaited<ReturnType<typeof openIndexes>>;

export function sourcesOf({ pages, terms, routes, held }: Indexes): ShardSources {
  const ifHeld =
    <Source>(source: Source) =>
    (partitions: PartitionSet) => {
      if (!held.contains(partitions)) throw new Refusal('not-ready', 'not held here');
      return source;
    };
  return { pages: ifHeld(pages), terms: ifHeld(terms), routes: ifHeld(routes) };
}

/** The methods that `serveShards` registers, by id. */
export function methodsOf(sources: ShardSources) {
  const methods = new Map<number, { method: Method<unknown, unknown>; handler: Handler<unknown, unknown> }>();
  serveShards({ handle: (method, handler) => methods.set(method.id, { method, handler } as never) }, sources);
  return methods;
}

/** Calls through the wire codecs, with no network. */
export function callerOf(sources: ShardSources, meter: (message: Uint8Array) => void = () => {}): Caller {
  const methods = methodsOf(sources);
  return async (method, request) => {
    const sent = method.request.encode(request);
    meter(sent);
    const answer = await methods.get(method.id)!.handler(method.request.decode(sent), 'asker');
    const received = method.response.encode(answer as never);
    meter(received);
    return method.response.decode(received);
  };
}

/** Peers' shards behind the real protocol, with replicas chosen greedily and ties between them by chance. */
export class Swarm {
  readonly cost = { rounds: 0, bytes: 0, peers: new Set<string>(), homes: new Set<number>() };
  /** Partitions that nobody answers for. */
  readonly lost = { pages: PartitionSet.NONE, terms: PartitionSet.NONE };
  readonly shards: Required<Shards>;
  private readonly callers = new Map<string, Caller>();
  private readonly held = new Map<string, PartitionSet>();
  private running = 0;

  constructor(
    placement: Placement,
    sources: (peer: string) => ShardSources,
    private readonly random = seededRandom(1),
  ) {
    for (const peer of placement.members) {
      this.held.set(peer, placement.partitionsOf(peer));
      const meter = (message: Uint8Array) => {
        this.cost.bytes += message.length;
        this.cost.peers.add(peer);
      };
      this.callers.set(peer, callerOf(sources(peer), meter));
    }
    this.shards = {
      pages: this.scatter(remotePageShard, 'pages'),
      terms: this.scatter(remoteTermShard, 'terms'),
      routes: this.scatter(remoteRouteShard, 'terms'),
    };
  }

  static async of(documents: ReferenceDocument[], peers: number, replicas = 2, seed = 1) {
    const placement = placementOf(
      Array.from({ length: peers }, (_, i) => `peer ${seed} ${i}`),
      replicas,
    );
    const indexes = new Map<string, Indexes>();
    for (const peer of placement.members) indexes.set(peer, await openIndexes(documents, placement.partitionsOf(peer)));

    const [first] = indexes.values();
    const averages = averageLengths(first.terms.statistics([]).totals);
    for (const [peer, { pages }] of indexes) {
      const homes = PartitionSet.where((home) => placement.replicasOf(home)[0] === peer);
      for (const [home, summary] of await summariseRoutes(pages, homes, averages)) {
        for (const { routes, held } of indexes.values()) await routes.put(home, summary.slice(held));
      }
    }
    return new Swarm(placement, (peer) => sourcesOf(indexes.get(peer)!), seededRandom(seed));
  }

  /** Afterwards `cost` is that of the top-k phase alone. */
  async search(plan: PlanName, query: Query, k: number, shards: Shards = this.shards) {
    const ofLayout = plan === 'broadcast' ? { pages: shards.pages } : shards;
    const statistics = await gatherStatistics(plan, query.words, ofLayout);
    Object.assign(this.cost, { rounds: 0, bytes: 0, peers: new Set(), homes: new Set() });
    return runPlan(plan, weigh(query, statistics), statistics, k, ofLayout);
  }

  private scatter<Shard>(connect: (call: Caller) => Shard, kind: 'pages' | 'terms'): Scatter<Shard> {
    return async (partitions, ask) => {
      if (this.running++ === 0) this.cost.rounds++;
      if (kind === 'pages') for (const home of partitions) this.cost.homes.add(home);
      const shares = this.cover(partitions.without(this.lost[kind]));
      try {
        return await Promise.all(shares.map(([peer, share]) => ask(connect(this.callers.get(peer)!), share)));
      } finally {
        this.running--;
      }
    };
  }

  private cover(partitions: PartitionSet) {
    const shares: [string, PartitionSet][] = [];
    for (let left = partitions; left.size > 0; left = left.without(shares.at(-1)![1])) {
      const offers = [...this.held].map(([peer, held]) => {
        const share = held.intersect(left);
        return { peer, share, merit: share.size + this.random() };
      });
      const best = offers.reduce((a, b) => (b.merit > a.merit ? b : a));
      shares.push([best.peer, best.share]);
    }
    return shares;
  }
}

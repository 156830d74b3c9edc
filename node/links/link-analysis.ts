import { homeOf, type PageId, pageId, PartitionSet } from '../../index/mod.js';
import {
  type Caller,
  DELIVER_LINKS,
  DELIVER_SHARES,
  FINISH_EPOCH,
  GET_RANKS,
  isActive,
  LOOK_UP_TARGETS,
  type PeerId,
  PUSH_ENTRIES,
  Refusal,
  RUN_STEP,
  unanswered,
} from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import { type Entry, fillMessage, isPageId } from '../pages/entry.js';
import type { Holdings } from '../pages/holdings.js';
import type { PageStore } from '../pages/page-store.js';
import type { World } from '../runtime/world.js';
import { section, subsection } from '../storage/sections.js';
import { Driver } from './driver.js';
import { EpochWorker } from './epoch-worker.js';
import type { EpochResult } from './epoch.js';
import { ExtractCache } from './extracts.js';
import { GraphDigest } from './graph-digest.js';
import { PrivateLinks } from './private-links.js';
import { decodeRank } from './profile.js';
import { withRetries } from './retries.js';
import type { GraphStore } from './worker-context.js';

const IDS_PER_REQUEST = 1024;
const CALL_TIMEOUT_MS = 15_000;
/** A replica that has not answered for this long gets no new entries. It compares with the others when it is back. */
const AWAY_AFTER_MS = 1000;

type LinkStores = Record<'shared' | 'own', GraphStore>;

/** Computes anchors, in-links and PageRank, for the swarm's pages and for this node's private ones. */
export class LinkAnalysis {
  private readonly worker: EpochWorker;
  private readonly driver: Driver;
  private readonly own: PrivateLinks;
  private isWriting = (): boolean => false;
  private stopped = false;

  private constructor(
    private readonly world: World,
    private readonly swarm: Swarm,
    private readonly holdings: Holdings,
    private readonly stores: LinkStores,
  ) {
    this.worker = new EpochWorker({
      self: swarm.self,
      clock: world.clock,
      ...stores.shared,
      holds: (partition) => holdings.whole.has(partition),
      remoteWorker: (peer) => ({
        lookUp: (request) => this.ask(peer, (call) => call(LOOK_UP_TARGETS, request)),
        deliverLinks: (request) => this.ask(peer, (call) => call(DELIVER_LINKS, request)),
        deliverShares: (request) => this.ask(peer, (call) => call(DELIVER_SHARES, request)),
      }),
      write: (entries) => this.write(entries),
    });
    this.driver = new Driver(world, swarm, (peer, timeoutMs) => this.caller(peer, timeoutMs));
    this.own = new PrivateLinks(world, stores.own, () => !this.isWriting());
    this.serve();
  }

  /** Opens the stored digests and extracts, and registers the request handlers. */
  static async open(
    world: World,
    swarm: Swarm,
    holdings: Holdings,
    pages: Record<keyof LinkStores, PageStore>,
  ): Promise<LinkAnalysis> {
    const store = await section(world.store, 'linkAnalysis');
    const open = async (name: 'shared' | 'own'): Promise<GraphStore> => ({
      pages: pages[name],
      graphDigest: await GraphDigest.open(await subsection(store, name)),
      extracts: new ExtractCache(pages[name], await subsection(store, `${name}-extracts`)),
    });
    return new LinkAnalysis(world, swarm, holdings, { shared: await open('shared'), own: await open('own') });
  }

  /** This ignores a shared epoch that is due but not running, since only a poll of all members can detect one. */
  get busy(): boolean {
    return this.driver.busy || this.own.busy;
  }

  get changes(): number {
    return this.stores.shared.graphDigest.changes + this.stores.own.graphDigest.changes;
  }

  get graphDigest(): number {
    return this.stores.shared.graphDigest.digest;
  }

  get failedEpochs(): number {
    return this.driver.failures;
  }

  get lastEpoch(): EpochResult | undefined {
    return this.driver.last;
  }

  /** While `isWriting` says that pages are still arriving, the analysis of the private ones waits. */
  start(isWriting: () => boolean): void {
    this.isWriting = isWriting;
    this.stores.shared.pages.onGraphChange(() => this.driver.notify());
    this.stores.own.pages.onGraphChange(() => this.own.notify());
    this.driver.notify();
    this.own.notify();
  }

  /** Ranks the private pages without the usual delay, because a caller is waiting. */
  expedite(): void {
    this.own.expedite();
  }

  /** Calls the listener after each epoch of the swarm. */
  onRanked(listener: () => void): void {
    this.stores.shared.graphDigest.onChange(listener);
  }

  /** Gives the swarm's rank of each normalised URL, or undefined where no replica answered. */
  async ranks(urls: readonly string[]): Promise<(number | undefined)[]> {
    const { swarm } = this;
    const ids = urls.map(pageId);
    const ranks = new Map<PageId, number>();
    const homes = PartitionSet.of(ids.map(homeOf));
    const peers = new Set([swarm.self, ...[...homes].flatMap((home) => swarm.roster.holders('pages', home))]);
    for (const peer of peers) {
      const held = swarm.roster.get(peer)?.pages;
      const wanted = ids.filter((id) => !ranks.has(id) && held?.has(homeOf(id)) === true);
      while (wanted.length > 0 && !swarm.rpc.health.isFailing(peer)) {
        const asked = wanted.splice(0, IDS_PER_REQUEST);
        const answer = await swarm.rpc.call(peer, GET_RANKS, { ids: asked }).catch(unanswered);
        answer?.ranks.forEach((rank, i) => ranks.set(asked[i], decodeRank(rank)));
      }
    }
    return ids.map((id) => ranks.get(id));
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await Promise.all([this.driver.stop(), this.worker.stop(), this.own.stop()]);
  }

  private serve(): void {
    const { swarm, holdings } = this;
    const { rpc, roster } = swarm;
    const requireMember = (peer: PeerId): void => {
      const member = roster.get(peer);
      if (member === undefined || !isActive(member)) throw new Refusal('not-ready', 'this node knows no such member');
    };
    rpc.handle(RUN_STEP, (step, from) => {
      requireMember(from);
      return this.worker.step(step);
    });
    rpc.handle(LOOK_UP_TARGETS, (request) => this.worker.lookUp(request));
    rpc.handle(DELIVER_LINKS, (request, from) => this.worker.takeLinks(request, from));
    rpc.handle(DELIVER_SHARES, (request, from) => this.worker.takeShares(request, from));
    rpc.handle(FINISH_EPOCH, async ({ digest }, from) => {
      requireMember(from);
      await this.stores.shared.graphDigest.set(digest);
      return {};
    });
    rpc.handle(GET_RANKS, ({ ids }) => {
      if (!ids.every(isPageId)) throw new Refusal('failed', 'no such page');
      holdings.requireReady(PartitionSet.of(ids.map(homeOf)));
      return { ranks: ids.map((id) => this.stores.shared.pages.linkRank(id)?.rank ?? 0) };
    });
  }

  private caller(peer: PeerId, timeoutMs = CALL_TIMEOUT_MS): Caller {
    return withRetries(this.swarm.rpc, this.world.clock, peer, timeoutMs, () => this.stopped);
  }

  /** Another worker's failure is no fault of this node, and reaches the driver as a refusal. */
  private async ask<Answer>(peer: PeerId, task: (call: Caller) => Promise<Answer>): Promise<Answer> {
    try {
      return await task(this.caller(peer));
    } catch (error) {
      unanswered(error);
      throw new Refusal('failed', `${peer} dropped out of the epoch: ${(error as Error).message}`);
    }
  }

  private async write(entries: Entry[]): Promise<void> {
    const { swarm, world } = this;
    const shares = new Map<PeerId, Entry[]>();
    for (const entry of entries) {
      for (const peer of swarm.roster.writers(homeOf(entry.id))) {
        if (peer !== swarm.self && shares.get(peer)?.push(entry) === undefined) shares.set(peer, [entry]);
      }
    }
    await this.stores.shared.pages.write(entries);
    await Promise.all(
      [...shares].map(async ([peer, share]) => {
        const isAway = (): boolean =>
          (swarm.rpc.health.failingSince(peer) ?? Infinity) < world.clock.now() - AWAY_AFTER_MS;
        while (share.length > 0 && !isAway()) {
          const { entries: message, taken } = fillMessage(share, ({ bytes }) => bytes);
          await this.caller(peer)(PUSH_ENTRIES, message).catch(unanswered);
          share.splice(0, taken);
        }
      }),
    );
  }
}

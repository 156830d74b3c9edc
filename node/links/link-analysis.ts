import { homeOf, type PageId, pageId, PartitionSet } from '../../index/mod.js';
import {
  type Activity,
  type Caller,
  DELIVER_LINKS,
  DELIVER_SHARES,
  DELIVER_SOURCES,
  FINISH_EPOCH,
  GET_RANKS,
  isActive,
  type PeerId,
  PUSH_ENTRIES,
  Refusal,
  RUN_STEP,
  unanswered,
} from '../../protocol/mod.js';
import { type BackgroundWork, STALLED_AFTER_EPOCHS } from '../membership/settling.js';
import type { Swarm } from '../membership/swarm.js';
import { type Entry, fillMessage, isPageId } from '../pages/entry.js';
import type { Holdings } from '../pages/holdings.js';
import type { PageStore } from '../pages/page-store.js';
import { withRetries } from '../runtime/retries.js';
import type { World } from '../runtime/world.js';
import { section, subsection } from '../storage/sections.js';
import { Driver } from './driver.js';
import { EpochWorker } from './epoch-worker.js';
import { SealedDigests } from './graph-digest.js';
import { PrivateLinks } from './private-links.js';
import { decodeRank } from './profile.js';
import type { DeliveryKind, GraphStore } from './worker-context.js';

const IDS_PER_REQUEST = 1024;
const CALL_TIMEOUT_MS = 15_000;
/** Sending a lost message again is far cheaper than a new epoch. */
const RETRIES = { retries: 19, betweenTriesMs: 50 };
/** A replica that has not answered for this long gets no new entries. It compares with the others when it is back. */
const AWAY_AFTER_MS = 1000;

const DELIVERIES = { links: DELIVER_LINKS, sources: DELIVER_SOURCES, shares: DELIVER_SHARES };

type LinkStores = Record<'shared' | 'own', GraphStore & { sealed: SealedDigests }>;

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
      deliver: (peer, kind, delivery) => this.ask(peer, (call) => call(DELIVERIES[kind], delivery)),
      write: (entries) => this.write(entries),
    });
    this.driver = new Driver(world, swarm, (peer, timeoutMs) => this.caller(peer, timeoutMs));
    this.own = new PrivateLinks(world, stores.own, stores.own.sealed, () => !this.isWriting());
    this.serve();
  }

  /** Opens the stored digests and tables, and registers the request handlers. */
  static async open(
    world: World,
    swarm: Swarm,
    holdings: Holdings,
    pages: Record<keyof LinkStores, PageStore>,
    pacing: Pick<GraphStore, 'bufferBytes' | 'priority'>,
  ): Promise<LinkAnalysis> {
    const store = await section(world.store, 'linkAnalysis');
    const open = async (name: 'shared' | 'own'): Promise<LinkStores[typeof name]> => ({
      pages: pages[name],
      sealed: await SealedDigests.open(await subsection(store, name)),
      tables: await subsection(store, `${name}-tables`),
      edges: await subsection(store, `${name}-edges`),
      ...pacing,
    });
    return new LinkAnalysis(world, swarm, holdings, { shared: await open('shared'), own: await open('own') });
  }

  /** These ignore a shared epoch that is due but not running, since only a poll of all members can detect one. */
  get work(): Record<'anchors' | 'ranking', BackgroundWork> {
    const { driver, own, stores } = this;
    return {
      anchors: {
        get busy() {
          return driver.epochs.updatingAnchors || own.epochs.updatingAnchors || !own.state.anchored;
        },
        get changes() {
          return stores.shared.sealed.changes + stores.own.sealed.changes;
        },
      },
      ranking: {
        get busy() {
          return driver.epochs.isRanking || !own.state.ranked;
        },
        changes: 0,
      },
    };
  }

  get graphDigest(): number {
    return this.stores.shared.sealed.graph.digest;
  }

  get activity(): Pick<Activity, 'graphDigest' | 'anchorDigest' | 'failedEpochs' | 'epochFailure'> {
    const [shared, own] = [this.driver.epochs.failure, this.own.epochs.failure];
    const { count, cause } = own.count > shared.count ? own : shared;
    return {
      ...this.stores.shared.sealed.digests,
      // A command that runs on the outdated member waits for link analysis until it hears of failures.
      failedEpochs: this.driver.awaitsUpgrade ? STALLED_AFTER_EPOCHS : count,
      epochFailure: count > 0 ? cause : '',
    };
  }

  /** This describes the last epoch that this node drove and that ranked the pages. */
  get lastEpoch(): { rounds: number } | undefined {
    return this.driver.epochs.last;
  }

  /** While `isWriting` says that pages are still arriving, the analysis of the private ones waits. */
  start(isWriting: () => boolean): void {
    this.isWriting = isWriting;
    this.stores.shared.pages.onGraphChange(() => this.driver.notify());
    this.stores.own.pages.onGraphChange(() => this.own.notify());
    this.driver.notify();
    this.own.notify();
  }

  /** Gives the private pages their anchors, or their ranks too, without the usual delay, because a caller is waiting. */
  expedite(ranks: boolean): void {
    this.own.expedite(ranks);
  }

  /** Calls the listener after each epoch that ranks the swarm's pages. */
  onRanked(listener: () => void): void {
    this.stores.shared.sealed.graph.onChange(listener);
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
    for (const kind of Object.keys(DELIVERIES) as DeliveryKind[]) {
      rpc.handle(DELIVERIES[kind], (delivery, from) => this.worker.take(from, kind, delivery).then(() => ({})));
    }
    rpc.handle(FINISH_EPOCH, async (digests, from) => {
      requireMember(from);
      await this.stores.shared.sealed.set(digests);
      return {};
    });
    rpc.handle(GET_RANKS, ({ ids }) => {
      if (!ids.every(isPageId)) throw new Refusal('failed', 'no such page');
      holdings.requireReady(PartitionSet.of(ids.map(homeOf)));
      return { ranks: ids.map((id) => this.stores.shared.pages.linkRank(id)?.rank ?? 0) };
    });
  }

  private caller(peer: PeerId, timeoutMs = CALL_TIMEOUT_MS): Caller {
    const policy = { ...RETRIES, timeoutMs, stopped: () => this.stopped };
    return (method, request) =>
      withRetries(this.world.clock, policy, () => this.swarm.rpc.call(peer, method, request, { timeoutMs }));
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

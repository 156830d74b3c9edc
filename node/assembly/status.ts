import { PARTITIONS, PartitionSet } from '../../index/mod.js';
import { type Activity, GET_ACTIVITY, isActive, isOutdated, type PeerId, sleep } from '../../protocol/mod.js';
import type { CrawlerStatus, Crawling } from '../crawling/contract.js';
import type { FolderStatus } from '../folders/folder-status.js';
import type { Folders } from '../folders/folders.js';
import type { LinkAnalysis } from '../links/link-analysis.js';
import { expulsionNotice } from '../membership/expulsion.js';
import type { Isolation, Staleness } from '../membership/isolation.js';
import {
  type BackgroundWork,
  expediteCopies,
  isUnchanged,
  linkStall,
  type Poll,
  poll,
  requestDueEpoch,
  requestRepair,
  STALLED_AFTER_EPOCHS,
} from '../membership/settling.js';
import type { Swarm } from '../membership/swarm.js';
import { type PageRepository, type ReindexingProgress, reindexingProgress } from '../pages/repository.js';
import type { Publisher } from '../replication/publisher.js';
import { type QueueBounds, RequestQueue } from '../runtime/request-queue.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { World } from '../runtime/world.js';
import type { LocalShards } from '../search/coordinator/scatter-gather.js';
import type { SuspectedCrawler } from '../spot-checks/ledger.js';
import type { SpotChecker } from '../spot-checks/spot-checker.js';
import type { Embedding } from '../vectors/embedding.js';
import { meaningStatus, type MeaningStatus } from '../vectors/meaning-status.js';

const FIRST_POLL_GAP_MS = 50;
const LONGEST_POLL_GAP_MS = 500;
/** No background task works on these kinds of difference until a member's next audit. */
const DIFFERENCES = new Set(['membership', 'replication', 'postings']);

export interface Status {
  peerId: string;
  addresses: string[];
  layout: string;
  replicas: number;
  routing: boolean;
  /** This counts the members on which partitions are placed, and this node in any case. */
  members: number;
  /** It is true if only invited peers can join through this node, and no member was started with `--open`. */
  inviteOnly: boolean;
  /** If this node was expelled, this says by whom, and what its operator can do. */
  expelled?: string;
  /** It is true if every member answers, and nothing is left to crawl, publish, repair or rank. */
  settled: boolean;
  /** These are the kinds of work that are left anywhere in the swarm. */
  pending: string[];
  /** While link analysis cannot finish, this says why. */
  linksStalled?: string;
  unreachable: string[];
  pages: { local: number; swarm: number; private: number };
  /** The `lacking` partitions have fewer reachable copies than they should, and the `lost` ones have none. */
  partitions: { held: number; copying: number; lacking: number; lost: number; of: number };
  /**
   * `single` counts the shared pages that only one member has, and `waiting` those of them that no replica has yet.
   * `waitingFor` lists the members that this node expects to reach, and does not.
   */
  copies: { single: number; waiting: number; waitingFor: string[] };
  /** It is present while this node is cut off from its swarm. */
  stale?: Staleness;
  /**
   * This counts the copies of partitions that reachable members have yet to make, and the pages in those.
   * `graceSeconds` is how much longer the swarm waits for an unreachable member before it makes more.
   */
  repair: { copies: number; pages: number; graceSeconds?: number };
  crawler: CrawlerStatus;
  folders: FolderStatus[];
  meaning: MeaningStatus;
  /** The pages of these members keep differing from what this node fetches. */
  suspects: SuspectedCrawler[];
  /** `reindexing` is this node's progress in building its index again. The `outdated` members must upgrade. */
  upgrade: { reindexing?: ReindexingProgress; outdated: string[] };
}

export interface PeerStatus {
  peerId: string;
  /** The member chose its `name`, if any. The `label` adds the end of its peer id, and is what people should see. */
  name?: string;
  label: string;
  self: boolean;
  addresses: string[];
  state: 'up' | 'unreachable' | 'leaving' | 'gone' | 'banned' | 'distrusted';
  /** The counts of crawled hosts and of stored pages are missing if the peer does not answer. */
  hosts?: number;
  partitions: number;
  pages?: number;
  /** This counts the peer's pages that this node has checked lately. `suspected` is set if they keep differing. */
  checked?: number;
  suspected?: SuspectedCrawler;
}

interface ObservedParts extends Pick<LocalShards, 'swarm' | 'shared' | 'holdings' | 'terms'> {
  world: Pick<World, 'clock' | 'transport' | 'models'>;
  settings: Pick<NodeSettings, 'graceMs'>;
  own: PageRepository;
  crawling: Pick<Crawling, 'status'>;
  folders: Pick<Folders, 'status'>;
  links: LinkAnalysis;
  embedding: Embedding;
  spotChecks: Pick<SpotChecker, 'suspects' | 'checked'>;
  publisher: Pick<Publisher, 'pagesAtRisk' | 'searchable'>;
  isolation: Pick<Isolation, 'silent' | 'staleness'>;
}

const STATUS_QUEUE: QueueBounds = { what: 'requests for the status', running: 16, waiting: 256 };

/** Reports the state of the swarm by polling its members. */
export class SwarmObserver {
  private readonly queue: RequestQueue;

  constructor(
    private readonly node: ObservedParts,
    private readonly workers: Record<string, BackgroundWork>,
  ) {
    this.queue = new RequestQueue(node.world.clock, STATUS_QUEUE);
    node.swarm.rpc.handle(GET_ACTIVITY, () => this.activity());
  }

  async status(): Promise<Status> {
    const first = await poll(this.node.swarm);
    const quiet = first.outstanding.size === 0 && isUnchanged(first, await poll(this.node.swarm));
    return this.describe(first, quiet);
  }

  /** Gives the status to a client. Anyone may ask, and each answer polls every member, so clients take turns. */
  queuedStatus(signal?: AbortSignal): Promise<Status> {
    return this.queue.run(() => this.status(), signal);
  }

  /**
   * Waits until the swarm has `settled`, or only until what was published so far is `searchable`, which unreachable
   * members and further crawling do not hold up. If the signal fires first, the status says how far it got.
   */
  async wait(goal: 'settled' | 'searchable', signal?: AbortSignal): Promise<Status & { reached: boolean }> {
    const { swarm, world } = this.node;
    let before: Poll | undefined;
    for (let gap = FIRST_POLL_GAP_MS; ; gap = Math.min(LONGEST_POLL_GAP_MS, gap * 1.5)) {
      const now = await poll(swarm);
      const unchanged = before !== undefined && isUnchanged(before, now);
      const status = this.describe(now, unchanged && before?.outstanding.size === 0 && now.outstanding.size === 0);
      const searchable = before !== undefined && isSearchable(before, now, status.stale !== undefined);
      const reached = status.settled || (goal === 'searchable' && searchable);
      if (reached || signal?.aborted === true) return { ...status, reached };
      if (goal === 'settled') await expediteCopies(swarm, now);
      if (unchanged && [...now.outstanding].some((kind) => DIFFERENCES.has(kind))) await requestRepair(swarm, now);
      const ranks = goal === 'settled';
      if (unchanged && now.outstanding.has(ranks ? 'ranking' : 'anchors') && !now.outstanding.has('crawling')) {
        this.node.links.expedite(ranks);
        await requestDueEpoch(swarm, now, ranks);
      }
      before = now;
      await sleep(world.clock, now.outstanding.size === 0 && !unchanged ? 0 : gap, signal);
    }
  }

  async peers(): Promise<PeerStatus[]> {
    const { roster, rpc, self } = this.node.swarm;
    const { activities, unreachable } = await poll(this.node.swarm);
    const suspects = new Map(this.node.spotChecks.suspects().map((suspect) => [suspect.peerId, suspect]));
    const listed = roster.all().filter(({ id, serves, pages }) => id === self || serves || pages.size > 0);
    return listed
      .sort((a, b) => (a.id < b.id ? -1 : 1))
      .map(({ id, name, addresses, absence, serves, pages }): PeerStatus => {
        const activity = activities.get(id);
        const trusted = serves || pages.size === 0 ? 'up' : 'leaving';
        const present = rpc.health.banned.has(id) ? 'banned' : rpc.health.isDistrusted(id) ? 'distrusted' : trusted;
        return {
          peerId: id,
          name: name || undefined,
          label: roster.label(id),
          self: id === self,
          addresses,
          state: absence !== undefined ? 'gone' : unreachable.includes(id) ? 'unreachable' : present,
          hosts: activity?.hosts,
          partitions: pages.size,
          pages: activity?.held.reduce((sum, held) => sum + held.pages, 0),
          checked: this.node.spotChecks.checked(id) || undefined,
          suspected: suspects.get(id),
        };
      });
  }

  private activity(): Activity {
    const { swarm, shared, holdings, terms } = this.node;
    const { waiting, storedOnce } = this.node.publisher.pagesAtRisk();
    const workers = Object.entries(this.workers);
    return {
      busy: workers.flatMap(([kind, worker]) => (worker.busy ? kind : [])),
      changes: workers.reduce((sum, [, worker]) => sum + worker.changes, 0),
      roster: swarm.roster.digest,
      // A visitor's copies are no part of the swarm unless it offers them.
      held: [...holdings.whole.intersect(swarm.roster.get(swarm.self)?.pages ?? PartitionSet.NONE)].map(
        (partition) => ({
          ...shared.pages.summary(partition),
          partition,
          embedded: shared.vectors?.embeddedIn(partition) ?? 0,
        }),
      ),
      ...this.node.links.activity,
      followed: terms?.follower.followed,
      hosts: this.node.crawling.status().hostCount,
      embedding: this.node.embedding.busy,
      waitingPages: waiting,
      pagesStoredOnce: storedOnce,
      outboxSearchable: this.node.publisher.searchable,
    };
  }

  private describe(found: Poll, quiet: boolean): Status {
    const { swarm, world, shared, own, holdings } = this.node;
    const { manifest, roster, self } = swarm;
    const copies = new Uint16Array(PARTITIONS);
    for (const { held } of found.activities.values()) for (const { partition } of held) copies[partition]++;
    const stale = this.node.isolation.staleness();
    const wanted = Math.min(manifest.replicas, roster.placement.members.length);
    return {
      peerId: self,
      addresses: world.transport.addresses(),
      layout: manifest.layout,
      replicas: manifest.replicas,
      routing: manifest.routing,
      members: new Set([self, ...roster.placement.members]).size,
      inviteOnly: !swarm.admissions.isOpen && !roster.active().some(({ open }) => open),
      expelled: expulsionNotice(swarm),
      settled: quiet && found.unreachable.length === 0,
      pending: [...found.outstanding].sort(),
      linksStalled: linkStall(swarm, found),
      unreachable: found.unreachable,
      pages: {
        local: shared.pages.pages + own.pages.pages,
        swarm: found.partitions.reduce((sum, state) => sum + (state?.pages ?? 0), 0),
        private: own.pages.pages,
      },
      partitions: {
        held: holdings.whole.size,
        copying: holdings.assigned.without(holdings.whole).size,
        lacking: copies.filter((count) => count < wanted).length,
        lost: copies.filter((count) => count === 0).length,
        of: PARTITIONS,
      },
      copies: this.singleCopies(found),
      ...(stale && { stale }),
      repair: this.repairLeft(found),
      crawler: this.node.crawling.status(),
      folders: this.node.folders.status(),
      meaning: meaningStatus(this.node, found),
      suspects: this.node.spotChecks.suspects(),
      upgrade: { reindexing: reindexingProgress([shared, own]), outdated: outdatedMembers(swarm) },
    };
  }

  private singleCopies({ activities, partitions }: Poll): Status['copies'] {
    const { swarm, isolation } = this.node;
    const copies = { single: 0, waiting: 0, waitingFor: isolation.silent().sort() };
    for (const { waitingPages, pagesStoredOnce } of activities.values()) {
      copies.waiting += waitingPages;
      copies.single += waitingPages + pagesStoredOnce;
    }
    partitions.forEach((state, partition) => {
      if (swarm.roster.holders('pages', partition).length === 1) copies.single += state?.pages ?? 0;
    });
    return copies;
  }

  private repairLeft({ activities, partitions, unreachable }: Poll): Status['repair'] {
    const { swarm, world, settings } = this.node;
    const left: Status['repair'] = { copies: 0, pages: 0 };
    for (const [peer, { held }] of activities) {
      const whole = PartitionSet.of(held.map(({ partition }) => partition));
      for (const partition of swarm.roster.placement.partitionsOf(peer).without(whole)) {
        left.copies += Number(partitions[partition] !== undefined);
        left.pages += partitions[partition]?.pages ?? 0;
      }
    }
    if (unreachable.length === 0) return left;
    const now = world.clock.now();
    const since = Math.min(...unreachable.map((peer) => swarm.rpc.health.failingSince(peer) ?? now));
    return { ...left, graceSeconds: Math.max(0, Math.ceil((since + settings.graceMs - now) / 1000)) };
  }
}

/** Lists the members that run an older version of anything than another member does. This node may be one of them. */
function outdatedMembers({ roster, self }: Pick<Swarm, 'roster' | 'self'>): PeerId[] {
  const members = roster.all().filter((member) => member.id === self || isActive(member));
  const distinct = [...new Map(members.map(({ versions }) => [Object.values(versions).join(), versions])).values()];
  return members.flatMap(({ id, versions }) => (isOutdated(versions, distinct) ? id : [])).sort();
}

/**
 * Says whether all published pages can be found. Normally the swarm must be idle for that. A crawl can keep it busy for
 * hours, so during one it is enough that two polls in a row find no page in transit, and anchors come later. They also
 * come later on a node that is cut off. Neither PageRank, vectors nor writes that wait for an unreachable member hold anything up.
 */
function isSearchable(before: Poll, now: Poll, cutOff: boolean): boolean {
  const stalled = [...now.activities.values()].some(({ failedEpochs }) => failedEpochs >= STALLED_AFTER_EPOCHS);
  // Writes that wait for an unreachable member may keep an epoch from starting at all.
  const awaitsMember = now.unreachable.length > 0 && now.outstanding.has('publishing');
  const later = stalled || cutOff || awaitsMember || now.outstanding.has('crawling') ? ['anchors'] : [];
  const ignored = ['crawling', 'repair', 'membership', 'publishing', 'ranking', 'embedding', ...later];
  // Term partitions cannot finish reading a home that has no reachable copy.
  const someLost = now.partitions.includes(undefined);
  if (someLost) ignored.push('postings');
  const isBlocking = (kind: string): boolean => !ignored.includes(kind);
  // A member that does not report on its outbox may be waiting for a lost partition.
  const isSending = ({ busy, outboxSearchable = someLost }: Activity): boolean =>
    busy.includes('publishing') && !outboxSearchable;
  const clear = [before, now].every(
    ({ outstanding, activities }) => ![...outstanding].some(isBlocking) && ![...activities.values()].some(isSending),
  );
  return clear && (isUnchanged(before, now) || now.outstanding.has('crawling'));
}

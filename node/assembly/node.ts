import { PartitionSet } from '../../index/mod.js';
import { Blocklist } from '../blocklist/blocklist.js';
import { DeclinedPartitions } from '../blocklist/declined-partitions.js';
import { ClickHistory } from '../clicks/click-history.js';
import { ClickRanker } from '../clicks/click-ranker.js';
import type { Crawling } from '../crawling/contract.js';
import { openCrawling } from '../crawling/crawling.js';
import { Folders } from '../folders/folders.js';
import { DEFAULT_PINS, modelId } from '../inference/pins.js';
import { syncCrawlerRanks } from '../links/crawl-ranks.js';
import { LinkAnalysis } from '../links/link-analysis.js';
import { Bans } from '../membership/bans.js';
import { Departure } from '../membership/departure.js';
import { serveDialBack } from '../membership/dial-back.js';
import { Isolation } from '../membership/isolation.js';
import type { BackgroundWork } from '../membership/settling.js';
import { openSwarm, type Swarm } from '../membership/swarm.js';
import { Counters } from '../pages/counters.js';
import { Holdings } from '../pages/holdings.js';
import { OutboxIndex } from '../pages/outbox-index.js';
import { Outbox } from '../pages/outbox.js';
import { reclaimSpace } from '../pages/reclaim.js';
import { PageRepository } from '../pages/repository.js';
import { DroppedPages } from '../replication/dropped-pages.js';
import { convergenceCheck } from '../replication/convergence.js';
import { Healer } from '../replication/healer.js';
import { Publisher } from '../replication/publisher.js';
import { RangeDigests } from '../replication/range-digests.js';
import { Repair } from '../replication/repair.js';
import { serveReplica } from '../replication/replica.js';
import type { BackgroundTask } from '../runtime/background-task.js';
import { SearchPriority } from '../runtime/search-priority.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { Store, World } from '../runtime/world.js';
import { Searcher } from '../search/searcher.js';
import { Metasearch } from '../sources/metasearch.js';
import { SourceRegistry } from '../sources/registry.js';
import { SpotChecker } from '../spot-checks/spot-checker.js';
import { section, type SectionName } from '../storage/sections.js';
import { openTermPartitions, type TermPartitions } from '../term-index/term-partitions.js';
import { Embedding } from '../vectors/embedding.js';
import { SwarmObserver } from './status.js';

/** Under IFG the holders of term partitions ask for a page's terms just after it is indexed here. */
const ANALYSIS_CACHE_BYTES = 32 * 1024 * 1024;

/** This is a running node. A daemon, a test and the simulator differ only in the world that they give it. */
export interface Node {
  world: World;
  settings: NodeSettings;
  swarm: Swarm;
  bans: Bans;
  departure: Departure;
  isolation: Isolation;
  /** This holds the node's share of the swarm's pages. `holdings` says which partitions those are. */
  shared: PageRepository;
  holdings: Holdings;
  /** This holds the private pages, which never leave this node. */
  own: PageRepository;
  publisher: Publisher;
  repair: Repair;
  terms: TermPartitions | undefined;
  blocklist: Blocklist;
  crawling: Crawling;
  folders: Folders;
  links: LinkAnalysis;
  spotChecks: SpotChecker;
  embedding: Embedding;
  searcher: Searcher;
  clicks: ClickRanker;
  /** Users' searches go through this, which adds the operator's clicks and the sources to the searcher's answer. */
  metasearch: Metasearch;
  observer: SwarmObserver;
  /** Stops every part, and leaves the world open. */
  stop(): Promise<void>;
}

/** Resolves once the node has joined its swarm and answers. Expected failures are `NodeError`s. */
export async function startNode(given: World, settings: NodeSettings): Promise<Node> {
  const priority = new SearchPriority(given.clock);
  const world: World = {
    ...given,
    work: priority.behindSearches(given.work),
    giveWay: () => priority.giveWay(),
    noteSearch: () => priority.noteSearch(),
  };
  const open = (name: SectionName): Promise<Store> => section(world.store, name);
  const { swarm, contact } = await openSwarm(world, settings);
  const bans = await Bans.open(swarm, await open('bans'));
  const blocklist = await Blocklist.open(world.store);
  const shared = await PageRepository.open(world, 'shared', swarm.manifest.layout === 'ifg' ? ANALYSIS_CACHE_BYTES : 0);
  const rangeDigests = new RangeDigests(shared.pages, await open('rangeDigests'));
  const own = await PageRepository.open(world, 'private', 0);
  const holdings = await Holdings.open(swarm, await open('membership'));
  const terms = await openTermPartitions(world, swarm, shared, holdings);
  const outbox = await Outbox.open(await open('outbox'));
  const outboxIndex = await OutboxIndex.open(world, swarm.recordSigner);
  const counters = new Counters(await open('counters'));
  const publisher = new Publisher(world, swarm, outbox, outboxIndex, counters, { shared, private: own });
  const folders = await Folders.open(world, settings, own, publisher);
  const departure = new Departure(world, swarm);
  const pin = (world.models?.pins ?? DEFAULT_PINS).embedder;
  const model = { id: modelId(pin), dimensions: pin.dimensions };
  const embedding = new Embedding(world, settings, swarm, holdings, {
    shared: await shared.openVectors(world, 'shared', model),
    own: await own.openVectors(world, 'private', model),
  });
  const repair = new Repair(world, settings, swarm, shared, rangeDigests, holdings, departure, (partitions) =>
    embedding.repair.handOver(partitions),
  );
  const dropped = new DroppedPages(world, swarm, shared.pages, holdings, await open('membership'), () =>
    repair.auditAll(),
  );
  const isolation = await Isolation.open(world, swarm, await open('isolation'), () =>
    convergenceCheck(swarm, shared, holdings, repair),
  );
  const healer = new Healer(world, swarm, shared, holdings);
  const declinedStore = await open('declinedPartitions');
  const declined = new DeclinedPartitions(world, swarm.membership, shared.pages, holdings, declinedStore, blocklist);
  const reclaiming = reclaimSpace(world, settings.maxDiskBytes, [shared.pages, own.pages]);
  departure.track('partitions', () => holdings.whole.union(shared.pages.occupied).size);
  departure.track('writes', () => publisher.unfinished);
  serveReplica(swarm, rangeDigests, holdings, () => repair.auditAll());
  serveDialBack(swarm, world);

  let crawling: Crawling | undefined;
  let links: LinkAnalysis | undefined;
  let crawlRanks: BackgroundTask | undefined;
  let spotChecks: SpotChecker | undefined;
  let stopped: Promise<void> | undefined;
  const stop = async (): Promise<void> => {
    publisher.interrupt();
    swarm.rpc.close();
    const stopAll = (...parts: ({ stop(): Promise<void> } | undefined)[]): Promise<PromiseSettledResult<void>[]> =>
      Promise.allSettled(parts.map(async (part) => part?.stop()));
    const outcomes = [
      ...(await stopAll(folders, links, crawlRanks, reclaiming, embedding)),
      ...(await stopAll(spotChecks, crawling, declined, dropped)),
      // The other parts may be waiting for an index, and only stopping its repository ends that wait.
      ...(await stopAll(
        swarm.membership,
        isolation,
        repair,
        healer,
        publisher,
        terms?.source,
        terms?.follower,
        shared,
        own,
      )),
    ];
    await shared.pages.written();
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  };
  try {
    await declined.load();
    const stores = { shared: shared.pages, own: own.pages };
    links = await LinkAnalysis.open(world, swarm, holdings, stores, {
      bufferBytes: settings.linkBufferBytes,
      priority,
    });
    crawling = await openCrawling(world, settings, { ...stores, swarm, publisher, departure, blocklist, declined });
    crawlRanks = await syncCrawlerRanks(world, links, crawling);
    spotChecks = await SpotChecker.open(world, settings, { swarm, pages: shared.pages, crawling });
    const shards = { world, swarm, shared, holdings, terms };
    const asker = { own, outboxIndex, isolation, priority, folders };
    const searcher = await Searcher.open(world.store, { ...shards, world: given }, asker, blocklist);
    const clicks = new ClickRanker(await ClickHistory.open(world), searcher);
    const metasearch = new Metasearch(
      world,
      await SourceRegistry.open(world),
      clicks,
      (url) => blocklist.hides(url),
      (query) => folders.readQuery(query) !== undefined,
    );
    const observed = {
      ...shards,
      settings,
      own,
      crawling,
      folders,
      links,
      spotChecks,
      publisher,
      isolation,
      embedding,
    };
    const observer = new SwarmObserver(observed, {
      crawling,
      ...links.work,
      publishing: publisher,
      repair: together(repair, healer, declined, dropped, isolation),
      indexing: together(shared, own),
      ...(terms && { postings: together(terms.follower, terms.source) }),
    });

    // Every request handler is in place by now.
    swarm.rpc.listen();
    await swarm.membership.start({ pages: holdings.whole, terms: PartitionSet.NONE }, contact);
    await Promise.all([repair.start(), own.indexed(), publisher.indexWaiting()]);
    await dropped.start();
    isolation.start();
    await terms?.follower.start();
    crawling.start();
    folders.scan();
    spotChecks.start();
    declined.start();
    embedding.start();
    links.start(() => publisher.backlog > 0 || observed.crawling.busy || own.busy || folders.busy);
    crawlRanks.wake();
    const parts = { bans, departure, repair, blocklist, searcher, clicks, metasearch, observer };
    return { ...observed, ...parts, stop: () => (stopped ??= stop()) };
  } catch (error) {
    await stop();
    throw error;
  }
}

function together(...parts: (Pick<BackgroundWork, 'busy'> & Partial<BackgroundWork>)[]): BackgroundWork {
  return {
    get busy() {
      return parts.some(({ busy }) => busy);
    },
    get changes() {
      return parts.reduce((sum, { changes }) => sum + (changes ?? 0), 0);
    },
  };
}

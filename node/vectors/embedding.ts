import { homeOf, mixBits, hashString, PartitionSet } from '../../index/mod.js';
import type { OpenRecord, PeerId, VectorRecord } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { Holdings } from '../pages/holdings.js';
import type { VectorStore } from '../pages/vector-store.js';
import { BackgroundTask, Backoff } from '../runtime/background-task.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { World } from '../runtime/world.js';
import { EmbeddingBacklog } from './backlog.js';
import { serveModels } from './model-sharing.js';
import { PageEmbedder } from './page-embedder.js';
import { isUsable, usableHolders, VectorRepair } from './vector-repair.js';

/** The other holders get new vectors this many pages at a time. */
const PAGES_PER_STEP = 8;
/** A holder whose pages another member should embed looks this often whether that member has gone. */
const WATCH_EVERY_MS = 10_000;

type StoresOfVectors = Record<'shared' | 'own', VectorStore>;

/**
 * Gives pages their vectors in the background. One holder of each partition sees to it, with its own model or else with
 * another member's. Private pages are embedded here or not at all.
 */
export class Embedding {
  readonly repair: VectorRepair;
  private readonly task: BackgroundTask;
  private readonly backoff = new Backoff();
  private readonly embedder: PageEmbedder;
  private readonly backlogs: Record<keyof StoresOfVectors, EmbeddingBacklog>;
  private enabled = false;
  private diskIsFull = false;

  constructor(
    private readonly world: Pick<World, 'clock' | 'log' | 'models' | 'giveWay' | 'disk'>,
    private readonly settings: Pick<NodeSettings, 'role' | 'maxDiskBytes'>,
    private readonly swarm: Swarm,
    private readonly holdings: Holdings,
    readonly stores: StoresOfVectors,
  ) {
    this.task = new BackgroundTask(world, 'embedding', () => this.step());
    this.embedder = new PageEmbedder(world, swarm);
    this.backlogs = { shared: new EmbeddingBacklog(stores.shared), own: new EmbeddingBacklog(stores.own) };
    this.repair = new VectorRepair(world, swarm, stores.shared, holdings, () => this.wake());
    serveModels(swarm, world.models);
    for (const vectors of Object.values(stores)) {
      vectors.pages.onChange(() => this.wake());
      vectors.onLoss(() => this.wake());
    }
    world.models?.onChange(() => {
      this.advertise();
      this.wake();
    });
    this.advertise();
  }

  /** It is true while pages wait that this node is to embed, or its vectors may differ from another holder's. */
  get busy(): boolean {
    if (this.repair.busy || !this.stores.shared.isLoaded || !this.stores.own.isLoaded) return true;
    return (
      this.enabled && !this.diskIsFull && (this.task.running || this.due('own').size + this.due('shared').size > 0)
    );
  }

  /** Says whether this node or a member that it can reach has the model. */
  get hasEmbedder(): boolean {
    return this.hasModel || this.lenders.length > 0;
  }

  /** A node that runs for one command embeds nothing until `enable` is called. */
  start(): void {
    this.repair.wake(true);
    if (this.settings.role !== 'visitor') this.enable();
  }

  enable(): void {
    this.enabled = true;
    this.wake();
  }

  async stop(): Promise<void> {
    await Promise.all([this.task.stop(), this.repair.stop()]);
  }

  private get hasModel(): boolean {
    return this.world.models?.states.embedder === 'ready';
  }

  /** These other members embed pages for holders that have no model. */
  private get lenders(): PeerId[] {
    const { swarm, stores } = this;
    const offering = swarm.roster.active().filter(({ model }) => model === stores.shared.model.id);
    return offering.flatMap(({ id }) => (id !== swarm.self && isUsable(swarm, id) ? id : []));
  }

  private advertise(): void {
    this.swarm.membership.offerModel(
      this.hasModel && this.settings.role === 'member' ? this.stores.shared.model.id : 0,
    );
  }

  private wake(): void {
    if (this.enabled && this.hasEmbedder) this.task.wake();
  }

  private due(store: keyof StoresOfVectors): PartitionSet {
    if (!(store === 'own' ? this.hasModel : this.hasEmbedder)) return PartitionSet.NONE;
    const held = store === 'own' ? PartitionSet.ALL : this.holdings.ready;
    const isDue = (partition: number): boolean =>
      held.has(partition) && this.backlogs[store].isDue(partition) && (store === 'own' || this.isInCharge(partition));
    return PartitionSet.where(isDue);
  }

  /** Of the holders that have the model, or else of those that have none, the first by a hash is in charge. */
  private isInCharge(partition: number): boolean {
    const { roster, self } = this.swarm;
    const holders = usableHolders(this.swarm, partition);
    const offering = (model: number): PeerId[] => holders.filter((peer) => roster.get(peer)?.model === model);
    const withModel = offering(this.stores.shared.model.id);
    if (withModel.length === 0 && this.hasModel) return true;
    return chosenFor(partition, withModel.length > 0 ? withModel : offering(0)) === self;
  }

  private async step(): Promise<number | undefined> {
    await Promise.all(Object.values(this.stores).map((vectors) => vectors.settled()));
    const store = this.due('own').size > 0 ? 'own' : 'shared';
    const due = store === 'shared' && this.repair.isComparing ? PartitionSet.NONE : this.due(store);
    if (due.size === 0) {
      const othersAreDue = [...this.holdings.whole].some((partition) => this.backlogs.shared.isDue(partition));
      return othersAreDue && this.hasEmbedder ? WATCH_EVERY_MS : undefined;
    }
    this.diskIsFull = (await this.world.disk()).used > this.settings.maxDiskBytes;
    if (this.diskIsFull) return WATCH_EVERY_MS;
    const vectors = this.stores[store];
    const made: VectorRecord[] = [];
    let failed = false;
    for (let tried = 0; tried < PAGES_PER_STEP && !failed && !this.task.stopped; tried++) {
      await this.world.giveWay?.();
      const id = this.backlogs[store].next(due);
      if (id === undefined) break;
      const record = vectors.get(id) === undefined ? vectors.pages.readableRecord(id) : undefined;
      if (record === undefined) continue;
      const signed = await (store === 'own' ? this.embedder.here(record) : this.embedShared(record));
      failed = signed === undefined || !vectors.fits(signed);
      if (signed !== undefined && (await vectors.write([signed]))) made.push(signed);
    }
    if (store === 'shared') await this.repair.spread(made);
    if (!failed) this.backoff.reset();
    return failed ? this.backoff.next() : 0;
  }

  private async embedShared(record: OpenRecord): Promise<VectorRecord | undefined> {
    if (this.hasModel) return this.embedder.here(record);
    const lender = chosenFor(homeOf(record.id), this.lenders);
    return lender === undefined ? undefined : this.embedder.at(lender, this.stores.shared.model.id, record);
  }
}

/** Chooses by rendezvous hashing, which spreads the partitions evenly over the peers. */
function chosenFor(partition: number, peers: PeerId[]): PeerId | undefined {
  const weight = (peer: PeerId): number => mixBits(hashString(peer) ^ mixBits(partition));
  return peers.toSorted((a, b) => weight(a) - weight(b) || (a < b ? -1 : 1)).at(0);
}

import { MemoryLevel } from 'memory-level';
import type { Fetcher } from '../../crawl/mod.js';
import { prepareAndStart } from '../../node/admin/start.js';
import type { Node } from '../../node/assembly/node.js';
import { DEFAULT_SETTINGS, type NodeSettings } from '../../node/runtime/settings.js';
import type { Store, World } from '../../node/runtime/world.js';
import { inlineWork } from '../../node/workers/work.js';
import type { Random } from '../../protocol/mod.js';
import { failingLog } from '../support/log.js';
import { SimClock } from './clock.js';
import { SimNetwork, type SimNetworkOptions } from './network.js';
import { seededRandom } from './random.js';
import { cheapSigner } from './signer.js';

const NO_WEB: Fetcher = {
  fetch: async () => ({ kind: 'failed', reason: 'the simulation has no web' }),
  resolve: async () => ({ kind: 'failed', reason: 'the simulation has no web' }),
  close: async () => {},
};

const ONE_BY_ONE = 16;

export interface SimOptions extends Partial<SimNetworkOptions> {
  seed?: number;
  settings?: Partial<NodeSettings>;
  /** Changes each node's world before it starts. */
  world?: (world: World) => World;
}

/** The real node code over a simulated network and clock. Whatever waits on a node goes through `run`. */
export class SimSwarm {
  readonly clock = new SimClock();
  readonly random: Random;
  readonly network: SimNetwork;
  /** The running nodes. */
  readonly nodes: Node[] = [];
  private readonly faults = failingLog();
  private readonly stores = new Map<string, Store>();

  constructor(private readonly options: SimOptions = {}) {
    this.random = seededRandom(options.seed ?? 1);
    this.network = new SimNetwork(this.clock, this.random, { latencyMs: 25, ...options });
  }

  static async of(size: number, options: SimOptions = {}): Promise<SimSwarm> {
    const swarm = new SimSwarm(options);
    await swarm.add();
    await swarm.grow(size - 1);
    await swarm.settle();
    return swarm;
  }

  /** Fails if a node has logged an error meanwhile. */
  async run<Result>(promise: Promise<Result>, limitMs?: number): Promise<Result> {
    const result = await this.clock.run(promise, limitMs);
    if (this.faults.errors.length > 0) throw this.faults.errors[0];
    return result;
  }

  /** Starts a new node, which joins through the first running one. */
  add(settings: Partial<NodeSettings> = {}): Promise<Node> {
    // As long as a real peer id, so that sizes are realistic.
    const id = `node${this.stores.size}-${Math.floor(this.random() * 2 ** 32).toString(36)}`.padEnd(52, '_');
    return this.start(id, settings);
  }

  /** Returns the settings with which a new node joins by an invitation of this member. */
  async invitation(
    inviter: Node,
    uses = 1,
    lifetimeMs = 3_600_000,
  ): Promise<{ id: string; settings: Partial<NodeSettings> }> {
    const { self, manifest, tickets } = inviter.swarm;
    const { id, secret } = await this.run(tickets.create(uses, lifetimeMs));
    const bootstrap = inviter.world.transport.addresses();
    return { id, settings: { bootstrap, invitedTo: manifest.id, ticket: { inviter: self, secret } } };
  }

  /** Adds nodes, in a large swarm all at once, since each wave of joiners moves partitions again. */
  async grow(count: number): Promise<void> {
    const size = this.nodes.length + count;
    while (this.nodes.length < size) {
      const wave = this.nodes.length < ONE_BY_ONE ? 1 : size - this.nodes.length;
      await Promise.all(Array.from({ length: wave }, () => this.add()));
    }
  }

  /** Starts a node on the store that it had before, if it had one. */
  async start(id: string, settings: Partial<NodeSettings> = {}): Promise<Node> {
    const store = this.stores.get(id) ?? memoryStore();
    this.stores.set(id, store);
    const world: World = {
      clock: this.clock,
      random: seededRandom(Math.floor(this.random() * 2 ** 32)),
      store,
      signer: cheapSigner(id),
      transport: this.network.join(id),
      fetcher: NO_WEB,
      work: inlineWork,
      log: this.faults.log,
      disk: async () => ({ used: 0, free: Infinity }),
    };
    const bootstrap = this.nodes.at(0)?.world.transport.addresses() ?? [];
    // Tests count the requests of crawls that last for simulated days, so spot checks run only where a test asks.
    const defaults: NodeSettings = { ...DEFAULT_SETTINGS, access: 'open', spotChecksPerDay: 0, bootstrap };
    const all = { ...defaults, ...this.options.settings, ...settings };
    const node = await this.run(store.open().then(() => prepareAndStart(this.options.world?.(world) ?? world, all)));
    this.nodes.push(node);
    return node;
  }

  /** Cuts a node off without a word to its peers, and stops it. Returns its id, for `start`. */
  async stop(node: Node): Promise<string> {
    const { self } = node.swarm;
    this.network.crash(self);
    this.nodes.splice(this.nodes.indexOf(node), 1);
    await this.run(node.stop());
    return self;
  }

  async settle(limitMs = 3_600_000): Promise<void> {
    const timeout = new AbortController();
    const cancel = this.clock.after(limitMs, () => timeout.abort());
    const status = await this.run(this.nodes[0].observer.wait('settled', timeout.signal));
    cancel();
    if (!status.settled) throw new Error(`the swarm did not settle: ${JSON.stringify(status)}`);
  }
}

function memoryStore(): Store {
  return new MemoryLevel<Buffer, Buffer>({ keyEncoding: 'buffer', valueEncoding: 'buffer' }) as unknown as Store;
}

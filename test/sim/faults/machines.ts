import { MemoryLevel } from 'memory-level';
import type { Node } from '../../../node/assembly/node.js';
import type { NodeSettings } from '../../../node/runtime/settings.js';
import type { Store } from '../../../node/runtime/world.js';
import { SimSwarm } from '../swarm.js';
import { AdmissionFaults, isTurnedAway } from './admission.js';
import { type Copies, History } from './history.js';
import { SimWeb } from './web.js';

const SITES = 2;

/** A computer, which outlasts the lives of its node. */
export interface Machine {
  id: string;
  disk: Store;
  skewMs: number;
  /** Unset while it is down. */
  node?: Node;
  /** What its disk held when it went down. */
  copies: Copies;
  /** Whether its outbox held writes then. */
  unsent?: boolean;
  stalled: boolean;
  leaving: boolean;
}

export type Running = Machine & { node: Node };

/** A simulated swarm whose members crash without the chance to write anything more. */
export class Machines {
  readonly swarm: SimSwarm;
  readonly web: SimWeb;
  readonly story: string[] = [];
  readonly history = new History((event) => this.tell(event));
  readonly admission = new AdmissionFaults(this);
  /** Those whose disks still exist. */
  all: Machine[] = [];
  /** How many have tried to join. */
  made = 0;

  constructor(seed: number, settings: Partial<NodeSettings>) {
    this.swarm = new SimSwarm({
      seed,
      settings: { access: 'invited', ...settings },
      jitterMs: [0, 40, 400][seed % 3],
      world: (world) => {
        const { disk, skewMs } = this.all.find(({ id }) => id === world.transport.self)!;
        return { ...world, store: disk, clock: this.swarm.clock.skewed(skewMs), fetcher: this.web.fetcher };
      },
    });
    this.web = new SimWeb(this.swarm.clock, this.swarm.random, SITES);
  }

  get up(): Running[] {
    return this.all.filter((machine): machine is Running => machine.node !== undefined);
  }

  get down(): Machine[] {
    return this.all.filter(({ node }) => node === undefined);
  }

  tell(event: string): void {
    this.story.push(`${new Date(this.swarm.clock.now()).toISOString().slice(14, 23)} ${event}`);
  }

  disks(machines: Machine[] = this.all): Copies[] {
    return machines.map(({ node, copies }) => (node ? this.history.copiesOn(node) : copies));
  }

  /** Does nothing if the swarm cannot be reached. */
  async join(skewMs: number, invitation?: Partial<NodeSettings>): Promise<void> {
    const id = `m${this.made++}-${Math.floor(this.swarm.random() * 2 ** 32).toString(36)}`;
    const machine = { id, disk: await diskWith([]), skewMs, copies: new Map(), stalled: false, leaving: false };
    this.all.push(machine);
    try {
      await this.start(machine, invitation ?? (await this.admission.invitation()));
    } catch (error) {
      if (!isTurnedAway(error)) throw error;
      this.swarm.network.crash(id);
      this.discard(machine);
    }
  }

  async start(machine: Machine, settings: Partial<NodeSettings> = {}): Promise<void> {
    this.history.watch(machine.disk, machine.id);
    machine.node = await this.swarm.start(machine.id, settings);
    this.tell(`${machine.id} is up, with a clock ${machine.skewMs} ms ahead`);
  }

  /** The node's orderly stop writes to a disk that is thrown away. */
  async crash(machine: Running): Promise<void> {
    const { node } = machine;
    this.history.unwatch(machine.disk);
    const rows = machine.disk.iterator().all();
    const copies = this.history.copiesOn(node);
    Object.assign(machine, {
      node: undefined,
      copies,
      unsent: node.publisher.busy,
      stalled: false,
      leaving: false,
    });
    await this.swarm.stop(node);
    machine.disk = await diskWith(await rows);
  }

  discard(machine: Machine): void {
    this.all = this.all.filter((other) => other !== machine);
  }
}

async function diskWith(rows: [Buffer, Buffer][]): Promise<Store> {
  const disk = new MemoryLevel<Buffer, Buffer>({ keyEncoding: 'buffer', valueEncoding: 'buffer' });
  await disk.open();
  await disk.batch(rows.map(([key, value]) => ({ type: 'put', key, value })));
  return disk as unknown as Store;
}

import { type PeerId, publicKeyBytes } from '../../protocol/mod.js';
import { NodeError } from '../runtime/errors.js';
import { DURABLY, type Store } from '../runtime/world.js';
import type { Swarm } from './swarm.js';

const MAX_BANS = 10_000;

/** Stores the peers that the operator has banned. The list never leaves this node. */
export class Bans {
  private constructor(
    private readonly swarm: Pick<Swarm, 'self' | 'rpc' | 'roster'>,
    private readonly store: Store,
    private readonly banned: Set<PeerId>,
  ) {}

  static async open(swarm: Pick<Swarm, 'self' | 'rpc' | 'roster'>, store: Store): Promise<Bans> {
    const { banned } = swarm.rpc.health;
    for (const key of await store.keys().all()) banned.add(key.toString());
    return new Bans(swarm, store, banned);
  }

  all(): PeerId[] {
    return [...this.banned].sort();
  }

  async ban(names: string[]): Promise<void> {
    const peers = names.map((name) => this.named(name));
    if (peers.includes(this.swarm.self))
      throw new NodeError('bad-request', 'that is this node itself; name another peer');
    if (new Set([...this.banned, ...peers]).size > MAX_BANS) {
      throw new NodeError('bad-request', `at most ${MAX_BANS} peers can be banned; unban some, or use a swarm key`);
    }
    await this.store.batch(
      peers.map((peer) => ({ type: 'put', key: Buffer.from(peer), value: Buffer.alloc(0) })),
      DURABLY,
    );
    for (const peer of peers) this.banned.add(peer);
  }

  /** Lifts the bans, and also any distrust of those peers. */
  async unban(names: string[]): Promise<void> {
    const peers = names.map((name) => this.named(name));
    await this.store.batch(
      peers.map((peer) => ({ type: 'del', key: Buffer.from(peer) })),
      DURABLY,
    );
    for (const peer of peers) {
      this.banned.delete(peer);
      this.swarm.rpc.health.clearDistrust(peer);
    }
  }

  /** Takes a peer id, or an address that ends in one. */
  private named(name: string): PeerId {
    const id = name.trim().replace(/^\/.*\/p2p\//, '');
    if (this.banned.has(id) || this.swarm.roster.get(id) !== undefined || publicKeyBytes(id) !== undefined) return id;
    throw new NodeError('bad-request', `${name.slice(0, 100)} is not a peer id; "rookery peers" lists them`);
  }
}

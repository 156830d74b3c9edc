import { PartitionSet } from '../../index/mod.js';
import {
  createManifest,
  GET_MANIFEST,
  Manifest,
  manifestMismatch,
  type PeerId,
  Refusal,
  Rpc,
  sleep,
  TransportError,
} from '../../protocol/mod.js';
import { NodeError } from '../runtime/errors.js';
import type { NodeSettings } from '../runtime/settings.js';
import { DURABLY, type Store, type World } from '../runtime/world.js';
import { dial, DIAL_TIMEOUT_MS } from './dial.js';

export const MANIFEST_KEY: Buffer = Buffer.from('manifest');
/** This key holds the set of partitions of which this node has a complete copy. */
export const WHOLE_KEY: Buffer = Buffer.from('whole');
const REDIAL_MS = 500;

export interface SwarmContact {
  manifest: Manifest;
  /** This is the member that answered at a bootstrap address. */
  contact?: PeerId;
}

/** Finds the swarm that this node belongs to: the one it was in, the one at a bootstrap address, or else a new one. */
export async function findSwarm(world: World, store: Store, settings: NodeSettings): Promise<SwarmContact> {
  const pinned = await pinnedManifest(store);
  if (pinned !== undefined) return rejoin(world, pinned, settings);
  const founding = settings.bootstrap.length === 0;
  const joining = founding ? foundSwarm(world, settings) : await contactSwarm(world, settings);
  await pinSwarm(store, joining.manifest, founding);
  return joining;
}

export async function pinnedManifest(store: Store): Promise<Manifest | undefined> {
  const stored = await store.get(MANIFEST_KEY);
  return stored && Manifest.decode(stored);
}

export function pinSwarm(store: Store, manifest: Manifest, founding: boolean): Promise<void> {
  const pin = { type: 'put' as const, key: MANIFEST_KEY, value: Buffer.from(Manifest.encode(manifest)) };
  // The first node of a swarm has every partition whole, because all are empty.
  const all = { type: 'put' as const, key: WHOLE_KEY, value: Buffer.from(PartitionSet.ALL.encode()) };
  return store.batch(founding ? [pin, all] : [pin], DURABLY);
}

export function foundSwarm(world: Pick<World, 'random'>, { shape, role }: NodeSettings): SwarmContact {
  if (role === 'client') {
    throw new NodeError('bad-request', 'a client needs a swarm to search; name a member with --bootstrap');
  }
  const { layout = 'ifl', replicas = 3, routing = false } = shape;
  if (routing && layout !== 'ifl') {
    throw new NodeError('bad-request', '--routing is for the ifl layout; drop it, or use --layout ifl');
  }
  return { manifest: createManifest({ layout, replicas, routing }, world.random) };
}

/** Asks at the bootstrap addresses which swarm is there. It stores nothing. */
export async function contactSwarm(world: World, settings: NodeSettings): Promise<SwarmContact> {
  const deadline = world.clock.now() + settings.joinTimeoutMs;
  for (;;) {
    const { joining, otherSwarm, failures } = await askAll(world, settings.bootstrap, settings.invitedTo);
    if (joining === undefined && otherSwarm) {
      throw new NodeError(
        'other-swarm',
        'the node that gave the invitation is in another swarm now; ask for a new one',
      );
    }
    if (joining !== undefined) {
      requireCompatible(joining.manifest);
      const ignored = shapeConflict(joining.manifest, settings);
      if (ignored !== undefined) world.log.warn({}, `${ignored}, and a joiner takes the swarm's`);
      return joining;
    }
    if (world.clock.now() + REDIAL_MS >= deadline) {
      throw new NodeError('bootstrap-unreachable', `cannot join the swarm: ${failures[0]}`);
    }
    await sleep(world.clock, REDIAL_MS);
  }
}

async function rejoin(world: World, manifest: Manifest, settings: NodeSettings): Promise<SwarmContact> {
  requireCompatible(manifest);
  const conflict = shapeConflict(manifest, settings);
  if (conflict !== undefined && settings.bootstrap.length === 0) {
    throw new NodeError('bad-request', `${conflict}, which is fixed; drop the flag, or use another --data folder`);
  }
  const { joining, otherSwarm, failures } = await askAll(world, settings.bootstrap, manifest.id);
  if (joining !== undefined) return { manifest, contact: joining.contact };
  // A remembered bootstrap peer may have moved to another swarm, which must not keep this node from starting.
  if (otherSwarm && settings.bootstrapIsOld !== true) {
    throw new NodeError(
      'other-swarm',
      'the data folder belongs to another swarm than the bootstrap peer; ' +
        'move it with "rookery join INVITE", or use another --data folder or --bootstrap',
    );
  }
  const why = otherSwarm ? 'the one that does is in another swarm' : failures[0];
  if (why !== undefined) world.log.warn({}, `no bootstrap peer answers yet, so this node keeps trying: ${why}`);
  return { manifest };
}

interface BootstrapAnswers {
  joining?: SwarmContact;
  /** It is true if some node answered for another swarm than the one wanted. */
  otherSwarm?: boolean;
  failures: string[];
}

/** Resolves with the first answer for the wanted swarm (or any, if none is named), so a dead address costs no time. */
function askAll(world: World, addresses: string[], wanted: string | undefined): Promise<BootstrapAnswers> {
  return new Promise((resolve, reject) => {
    const asking = addresses.map(async (address) => {
      const answer = await ask(world, address);
      if (typeof answer === 'string') return [answer];
      if (answer.manifest.id === (wanted ?? answer.manifest.id)) resolve({ joining: answer, failures: [] });
      return [];
    });
    Promise.all(asking).then((all) => {
      const failures = all.flat();
      resolve({ otherSwarm: failures.length < addresses.length, failures });
    }, reject);
  });
}

/** Returns the swarm at an address, or the reason why there is no answer. */
async function ask(world: Pick<World, 'clock' | 'transport'>, address: string): Promise<SwarmContact | string> {
  try {
    const contact = await dial(world, address);
    const rpc = new Rpc(world.transport, world.clock, '', () => {});
    return { contact, manifest: await rpc.call(contact, GET_MANIFEST, {}, { timeoutMs: DIAL_TIMEOUT_MS }) };
  } catch (error) {
    if (error instanceof TransportError || error instanceof Refusal) return error.message.replace(/^C/, 'c');
    throw error;
  }
}

function requireCompatible(manifest: Manifest): void {
  const mismatch = manifestMismatch(manifest);
  if (mismatch === undefined) return;
  throw new NodeError('incompatible-swarm', `cannot run in this swarm: ${mismatch}; use the version that it runs`);
}

function shapeConflict(manifest: Manifest, { shape }: NodeSettings): string | undefined {
  const name = (['layout', 'replicas', 'routing'] as const).find(
    (key) => (shape[key] ?? manifest[key]) !== manifest[key],
  );
  return name && `this swarm was made with ${name} ${manifest[name]}`;
}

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
import { NodeError } from '../errors.js';
import { Holdings } from '../pages/holdings.js';
import type { NodeSettings } from '../settings.js';
import { DURABLY, type Store, type World } from '../world.js';
import { dial, DIAL_TIMEOUT_MS } from './dial.js';

const MANIFEST_KEY = Buffer.from('manifest');
const REDIAL_MS = 500;

export interface Joining {
  manifest: Manifest;
  /** The member that answered at a bootstrap address. */
  contact?: PeerId;
}

/** Finds the swarm that this node belongs to: the one it was in, the one at a bootstrap address, or else a new one. */
export async function findSwarm(world: World, store: Store, settings: NodeSettings): Promise<Joining> {
  const stored = await store.get(MANIFEST_KEY);
  if (stored !== undefined) return rejoin(world, Manifest.decode(stored), settings);
  const founding = settings.bootstrap.length === 0;
  const joining = founding ? found(world, settings) : await join(world, settings);
  const pin = { type: 'put' as const, key: MANIFEST_KEY, value: Buffer.from(Manifest.encode(joining.manifest)) };
  await store.batch(founding ? [pin, Holdings.founding()] : [pin], DURABLY);
  return joining;
}

function found(world: World, { shape, role }: NodeSettings): Joining {
  if (role === 'client') {
    throw new NodeError('bad-request', 'a client needs a swarm to search; name a member with --bootstrap');
  }
  const { layout = 'ifl', replicas = 3, routing = false } = shape;
  if (routing && layout !== 'ifl') {
    throw new NodeError('bad-request', '--routing is for the ifl layout; drop it, or use --layout ifl');
  }
  return { manifest: createManifest({ layout, replicas, routing }, world.random) };
}

async function join(world: World, settings: NodeSettings): Promise<Joining> {
  const deadline = world.clock.now() + settings.joinTimeoutMs;
  for (;;) {
    const answers = await Promise.all(settings.bootstrap.map((address) => ask(world, address)));
    const joining = answers.find((answer) => typeof answer !== 'string');
    if (joining !== undefined) {
      requireCompatible(joining.manifest);
      const ignored = shapeConflict(joining.manifest, settings);
      if (ignored !== undefined) world.log.warn({}, `${ignored}, and a joiner takes the swarm's`);
      return joining;
    }
    if (world.clock.now() + REDIAL_MS >= deadline) {
      throw new NodeError('bootstrap-unreachable', `cannot join the swarm: ${answers[0] as string}`);
    }
    await sleep(world.clock, REDIAL_MS);
  }
}

async function rejoin(world: World, manifest: Manifest, settings: NodeSettings): Promise<Joining> {
  requireCompatible(manifest);
  const conflict = shapeConflict(manifest, settings);
  if (conflict !== undefined && settings.bootstrap.length === 0) {
    throw new NodeError('bad-request', `${conflict}, which is fixed; drop the flag, or use another --data folder`);
  }
  const answers = await Promise.all(settings.bootstrap.map((address) => ask(world, address)));
  const reached = answers.filter((answer) => typeof answer !== 'string');
  const contact = reached.find((answer) => answer.manifest.id === manifest.id)?.contact;
  if (contact === undefined && reached.length > 0) {
    throw new NodeError(
      'other-swarm',
      'the data folder belongs to another swarm than the bootstrap peer; use another --data folder or --bootstrap',
    );
  }
  if (contact === undefined && answers.length > 0) {
    world.log.warn({}, `no bootstrap peer answers yet, so this node keeps trying: ${answers[0] as string}`);
  }
  return { manifest, contact };
}

/** The swarm at an address, or the reason that there is no answer. */
async function ask(world: World, address: string): Promise<Joining | string> {
  try {
    const contact = await dial(world, address);
    const stranger = new Rpc(world.transport, world.clock, '', () => {});
    return { contact, manifest: await stranger.call(contact, GET_MANIFEST, {}, { timeoutMs: DIAL_TIMEOUT_MS }) };
  } catch (error) {
    if (error instanceof TransportError || error instanceof Refusal) return error.message;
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

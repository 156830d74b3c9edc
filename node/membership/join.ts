import { PartitionSet } from '../../index/mod.js';
import {
  createManifest,
  GET_MANIFEST,
  JOIN,
  type JoinResponse,
  Manifest,
  manifestMismatch,
  type PeerId,
  RecordSigner,
  Refusal,
  Rpc,
  signConsent,
  type Signed,
  sleep,
  TransportError,
  unanswered,
} from '../../protocol/mod.js';
import { NodeError } from '../runtime/errors.js';
import { withRetries } from '../runtime/retries.js';
import type { NodeSettings, Ticket } from '../runtime/settings.js';
import { DURABLY, type Store, type World } from '../runtime/world.js';
import { dial, DIAL_TIMEOUT_MS, REDIAL_MS } from './dial.js';
import { INVITATION_NEEDED } from './tickets.js';

export const MANIFEST_KEY: Buffer = Buffer.from('manifest');
/** This key holds the set of partitions of which this node has a complete copy. */
export const WHOLE_KEY: Buffer = Buffer.from('whole');
const JOIN_TIMEOUT_MS = 10_000;

export interface SwarmContact {
  manifest: Manifest;
  /** This is the member that answered at a bootstrap address. */
  contact?: PeerId;
  /** It is set if the node still has to be admitted, and names the member that will do it. */
  inviter?: PeerId;
}

/** What it takes to ask a peer to join its swarm. */
type JoinWorld = Pick<World, 'clock' | 'log' | 'signer' | 'transport'>;

/** Finds the swarm that this node belongs to: the one it was in, the one at a bootstrap address, or else a new one. */
export async function findSwarm(world: World, store: Store, settings: NodeSettings): Promise<SwarmContact> {
  const pinned = await pinnedManifest(store);
  if (pinned !== undefined) return rejoin(world, pinned, settings);
  const founding = settings.bootstrap.length === 0;
  const joining = founding ? foundSwarm(world, settings) : await contactSwarm(world, settings);
  await obtainAdmission(world, joining, settings.ticket);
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

export function foundSwarm(world: Pick<World, 'random' | 'signer'>, { shape, role }: NodeSettings): SwarmContact {
  if (role === 'client') {
    throw new NodeError('bad-request', 'a client needs a swarm to search; name a member with --bootstrap');
  }
  const { layout = 'ifl', replicas = 3, routing = false } = shape;
  if (routing && layout !== 'ifl') {
    throw new NodeError('bad-request', '--routing is for the ifl layout; drop it, or use --layout ifl');
  }
  return { manifest: createManifest({ layout, replicas, routing }, world.random, world.signer.id) };
}

/** Asks at the bootstrap addresses which swarm is there. It stores nothing, and uses no ticket up. */
export async function contactSwarm(world: JoinWorld, settings: NodeSettings): Promise<SwarmContact> {
  const deadline = world.clock.now() + settings.joinTimeoutMs;
  for (;;) {
    const { bootstrap, invitedTo, ticket } = settings;
    const { joining, otherSwarm, failures, refusals } = await askAll(world, bootstrap, invitedTo, ticket);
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
    if (refusals.length > 0) throw notInvited(refusals, settings);
    if (world.clock.now() + REDIAL_MS >= deadline) {
      throw new NodeError('bootstrap-unreachable', `cannot join the swarm: ${failures[0]}`);
    }
    await sleep(world.clock, REDIAL_MS);
  }
}

/** Has this node admitted, unless it is a member already. This uses the ticket. */
export async function obtainAdmission(
  world: JoinWorld,
  found: SwarmContact,
  ticket: Ticket | undefined,
): Promise<void> {
  const { manifest, contact, inviter } = found;
  if (contact === undefined || inviter === undefined) return;
  const consent = signConsent(new RecordSigner(world.signer, manifest.id), inviter);
  const policy = { timeoutMs: JOIN_TIMEOUT_MS, betweenTriesMs: REDIAL_MS };
  // Asking again is safe: a peer that has been admitted is told so, and uses no ticket up.
  await withRetries(world.clock, policy, () => askToJoin(world, contact, ticket, consent)).catch((error: unknown) => {
    unanswered(error);
    const code = error instanceof Refusal && error.code === 'forbidden' ? 'not-invited' : 'bootstrap-unreachable';
    throw new NodeError(code, `cannot join the swarm: ${(error as Error).message}`);
  });
}

function notInvited(refusals: string[], { invitedTo, ticket }: NodeSettings): NodeError {
  const invited =
    ticket === undefined
      ? 'it is invite-only, and this invitation is from an older rookery; ask for a new one'
      : 'the node that gave the invitation is off or does not know it; try again when it runs, or ask for a new one';
  const specific = refusals.find((refusal) => refusal !== INVITATION_NEEDED);
  const cause = specific ?? (invitedTo === undefined ? `${INVITATION_NEEDED}, and give it to "rookery join"` : invited);
  return new NodeError('not-invited', `cannot join the swarm: ${cause}`);
}

async function rejoin(world: World, manifest: Manifest, settings: NodeSettings): Promise<SwarmContact> {
  requireCompatible(manifest);
  const conflict = shapeConflict(manifest, settings);
  if (conflict !== undefined && settings.bootstrap.length === 0) {
    throw new NodeError('bad-request', `${conflict}, which is fixed; drop the flag, or use another --data folder`);
  }
  const { joining, otherSwarm, failures, refusals } = await askAll(world, settings.bootstrap, manifest.id);
  if (joining !== undefined) return { manifest, contact: joining.contact };
  // A remembered bootstrap peer may have moved to another swarm, which must not keep this node from starting.
  if (otherSwarm && settings.bootstrapIsOld !== true) {
    throw new NodeError(
      'other-swarm',
      'the data folder belongs to another swarm than the bootstrap peer; ' +
        'move it with "rookery join INVITE", or use another --data folder or --bootstrap',
    );
  }
  const why = otherSwarm ? 'the one that does is in another swarm' : (refusals[0] ?? failures[0]);
  if (why !== undefined) world.log.warn({}, `no bootstrap peer answers yet, so this node keeps trying: ${why}`);
  return { manifest };
}

interface BootstrapAnswers {
  joining?: SwarmContact;
  /** It is true if some node answered for another swarm than the one wanted. */
  otherSwarm?: boolean;
  failures: string[];
  /** These are the reasons of the nodes that answered, and would not let this one in. */
  refusals: string[];
}

/** Resolves with the first answer for the wanted swarm (or any, if none is named), so a dead address costs no time. */
function askAll(
  world: JoinWorld,
  addresses: string[],
  wanted: string | undefined,
  ticket?: Ticket,
): Promise<BootstrapAnswers> {
  // A stranger may use no relay, but the relay is a member and can take the ticket to the inviter.
  const places = ticket ? new Set(addresses.map((address) => address.split('/p2p-circuit')[0])) : addresses;
  return new Promise((resolve, reject) => {
    const answers: BootstrapAnswers = { failures: [], refusals: [] };
    const asking = [...places].map(async (address) => {
      try {
        const joining = await ask(world, address, ticket);
        if (joining.manifest.id === (wanted ?? joining.manifest.id)) resolve({ joining, failures: [], refusals: [] });
        else answers.otherSwarm = true;
        return [];
      } catch (error) {
        unanswered(error);
        const { message } = error as Error;
        if (error instanceof Refusal && error.code === 'forbidden') answers.refusals.push(message);
        return [message.replace(/^C/, 'c')];
      }
    });
    Promise.all(asking).then((failures) => resolve({ ...answers, failures: failures.flat() }), reject);
  });
}

async function ask(world: JoinWorld, address: string, ticket: Ticket | undefined): Promise<SwarmContact> {
  const contact = await dial(world, address);
  const answer = await askToJoin(world, contact, ticket).catch((error: unknown) => {
    if (!(error instanceof TransportError) || error.code === 'aborted') throw error;
  });
  if (answer?.manifest)
    return { contact, manifest: answer.manifest, inviter: answer.admitted ? undefined : answer.inviter };
  // A member of release 0.1.0 does not speak the admission protocol, and lets anyone in.
  const rpc = new Rpc(world.transport, world.clock, '', () => {});
  return { contact, manifest: await rpc.call(contact, GET_MANIFEST, {}, { timeoutMs: DIAL_TIMEOUT_MS }) };
}

function askToJoin(
  { transport, clock }: JoinWorld,
  contact: PeerId,
  ticket?: Ticket,
  consent?: Signed,
): Promise<JoinResponse> {
  const request = { inviter: ticket?.inviter ?? '', ticket: ticket?.secret ?? '', consent };
  return new Rpc(transport.gate, clock, '', () => {}).call(contact, JOIN, request, { timeoutMs: JOIN_TIMEOUT_MS });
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

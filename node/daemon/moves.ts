import { createSigner, createTransport, generateSwarmKey, type Manifest, swarmKeySecret } from '../../protocol/mod.js';
import { canBeMoved, copyKeptPages, eraseOldSwarm } from '../admin/moving/move-store.js';
import type { Sharing } from '../admin/moving/supervisor.js';
import type { Node } from '../assembly/node.js';
import type { Invite } from '../membership/invite.js';
import { contactSwarm, foundSwarm, obtainAdmission } from '../membership/join.js';
import { NodeError } from '../runtime/errors.js';
import type { Store, World } from '../runtime/world.js';
import { type Config, readConfig } from './config.js';
import { checkAllowNet } from './network.js';
import type { Run } from './run.js';
import type { SavedFields, SavedState } from './saved-state.js';
import { readSwarmKey } from './setting-files.js';
import { parseSettings, without } from './settings.js';

/** These settings say which swarm a node is in, so a move replaces them. */
export const SWARM_SETTINGS = ['bootstrap', 'swarmKey', 'layout', 'replicas', 'routing'];

/** A joiner takes on its inviter's `--invite-only`, unless its operator has chosen `--open`. */
export function settingsFor(settings: object, invite: Invite): Record<string, unknown> {
  const closes = invite.inviteOnly && !('open' in settings && settings.open === true);
  return { ...without(settings, SWARM_SETTINGS), bootstrap: invite.addresses, ...(closes && { inviteOnly: true }) };
}

/**
 * Has the node admitted, and returns the state to save so that the next run is in the invitation's swarm. It rejects if
 * the node cannot join. Without `sharing` it only checks, and the invitation stays unused.
 */
export async function planJoining(
  folder: string,
  run: Run,
  invite: Invite,
  sharing?: Sharing,
): Promise<Partial<SavedFields>> {
  const { world, swarm } = run.node;
  const { addresses: bootstrap, key: swarmKey } = invite;
  await checkConfigAllows(await readConfig(folder, run.settings.config), invite);
  const moving = invite.swarm !== swarm.manifest.id;
  checkAllowNet(
    { ...run.settings, bootstrap, open: run.settings.open && !moving },
    swarmKey,
    world.transport.addresses(),
  );
  if (moving) {
    await checkFreeDisk(world);
    await checkRecords(run.node);
  }
  const manifest = await askToBeAdmitted(run, invite, sharing !== undefined);
  // Whether strangers may join was chosen for the old swarm, and would open the new one to them.
  const kept = without(run.saved.settings, moving ? ['open'] : []);
  const changes = { settings: settingsFor(kept, invite), bootstrap, swarmKey };
  return moving ? { ...changes, move: { manifest, founding: false, sharing: sharing ?? [] } } : changes;
}

export async function checkLeaving(folder: string, run: Run): Promise<void> {
  const config = await readConfig(folder, run.settings.config);
  const { bootstrap, client } = parseSettings(config?.settings ?? {});
  if (config && (client || bootstrap.length > 0)) throw configConflict(config, client ? 'client' : 'bootstrap');
}

export async function planLeaving(folder: string, run: Run): Promise<Partial<SavedFields>> {
  const { world, settings, shared, swarm } = run.node;
  await checkLeaving(folder, run);
  if (shared.pages.pages > 0) await checkFreeDisk(world);
  await checkRecords(run.node);
  const { manifest } = foundSwarm(world, { ...settings, role: 'member' });
  await swarm.admissions.resign();
  await swarm.membership.syncWithSome();
  return {
    settings: without(run.saved.settings, [...SWARM_SETTINGS, 'client']),
    bootstrap: [],
    // The node stays closed to strangers, and its invitations do not give the old swarm's key away.
    swarmKey: settings.swarmKey === undefined ? undefined : generateSwarmKey(),
    move: { manifest, founding: true, sharing: [] },
  };
}

/** Carries out the move that is planned, if one is. No node may be running on the store. */
export async function finishMove(store: Store, saved: SavedState): Promise<void> {
  const { move } = saved;
  if (move === undefined) return;
  if (!move.packed) {
    await copyKeptPages(store, createSigner(saved.key), move);
    await saved.save({ move: { ...move, packed: true } });
  }
  await eraseOldSwarm(store, move);
  await saved.save({ move: undefined });
}

/** The config file overrides the remembered settings, so it must not contradict the invitation. */
export async function checkConfigAllows(config: Config | undefined, invite: Invite): Promise<void> {
  if (config === undefined) return;
  const settings = parseSettings(config.settings);
  if (settings.bootstrap.length > 0) throw configConflict(config, 'bootstrap');
  if (invite.inviteOnly && settings.open) throw configConflict(config, 'open');
  const key = await readSwarmKey(settings);
  if (key !== undefined && swarmKeySecret(key) !== swarmKeySecret(invite.key ?? ''))
    throw configConflict(config, 'swarm-key');
}

/** Returns the swarm's manifest. It uses a new transport, since the node's own may have another swarm key. */
async function askToBeAdmitted({ node, saved }: Run, invite: Invite, useTicket: boolean): Promise<Manifest> {
  const { addresses: bootstrap, swarm: invitedTo, key: swarmKey, ticket } = invite;
  const transport = await createTransport({ key: saved.key, listen: [], swarmKey, client: true, gated: true });
  const world = { ...node.world, transport };
  try {
    const found = await contactSwarm(world, {
      ...node.settings,
      shape: {},
      bootstrap,
      invitedTo,
      ticket,
      joinTimeoutMs: 0,
    });
    if (useTicket) await obtainAdmission(world, found, ticket);
    return found.manifest;
  } finally {
    await transport.close();
  }
}

/** A move needs free disk space, because pages are copied before the old ones are deleted. */
async function checkFreeDisk(world: Pick<World, 'disk'>): Promise<void> {
  const { used, free } = await world.disk();
  if (free >= used) return;
  const lacking = Math.ceil((used - free) / 1e6);
  throw new NodeError('disk-full', `the disk lacks room to move the pages; free ${lacking} MB, and try again`);
}

async function checkRecords({ swarm, shared, own }: Node): Promise<void> {
  for (const [visibility, { pages }] of [
    ['shared', shared],
    ['private', own],
  ] as const) {
    if (await canBeMoved(pages, visibility, swarm.recordSigner)) continue;
    throw new NodeError('damaged-store', 'a stored page is damaged; run "rookery doctor --rebuild", and try again');
  }
}

function configConflict({ path }: Config, key: string): NodeError {
  return new NodeError(
    'bad-request',
    `${path} sets ${key}, which would undo this move; remove that line, and try again`,
  );
}

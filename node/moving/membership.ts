import { hostOf } from '../../crawl/mod.js';
import { isLoopbackAddress, JobState, RecordKind, swarmKeySecret } from '../../protocol/mod.js';
import { NodeError } from '../errors.js';
import type { Keeper, Sharing } from '../keeper.js';
import type { Node } from '../node.js';
import { Outbox } from '../pages/outbox.js';
import { type Terms, termsOf } from '../settings.js';
import type { Belongings } from '../swarm/departure.js';
import { type Invite, readInvite } from '../swarm/invite.js';
import { section } from '../world.js';
import { Luggage, sharedItems } from './luggage.js';

const MAX_LISTED_HOSTS = 1000;
const LOOPBACK_HINT =
  'This node listens on loopback only. Unless a member offers a relay, start it with --listen /ip4/0.0.0.0/tcp/4747.';

export interface Joined {
  joined: true;
  /** The pages and aliases that it brought, and that the swarm does not have yet. */
  unsent: number;
  pausedJobs: number;
  terms: Terms;
  /** Why other members may not reach it. */
  hint?: string;
}

/** Before it joins, the node must be told what to share of these: the hosts with the most pages, and the sum of all. */
export type Joining = Joined | { joined: false; pages: number; hosts: { host: string; pages: number }[] };

export type Leaving = { left: true; privatePages: number; pausedJobs: number } | { left: false; remaining: Belongings };

/** Moves a lone node into a swarm. For a node that is there already, it tells how far the move has got. */
export async function joinSwarm(node: Node, text: string, sharing: Sharing | undefined): Promise<Joining> {
  const { swarm } = node.core;
  const read = readInvite(text);
  const invite = { ...read, addresses: read.addresses.filter((address) => !address.endsWith(`/p2p/${swarm.self}`)) };
  if (invite.addresses.length === 0) {
    throw new NodeError('bad-request', "that is this node's own invitation; give it to the node that is to join");
  }
  if (invite.swarm === swarm.manifest.id) {
    return joined(isKnown(node, invite) ? node : await keeperOf(node).join(invite, []));
  }
  if (hasCompany(node)) {
    throw new NodeError('in-a-swarm', 'this node is in a swarm with other members; run "rookery leave" first');
  }
  const hosts = await sharedHosts(node);
  if (sharing === undefined && hosts.size > 0) {
    await keeperOf(node).check(invite);
    const listed = [...hosts].map(([host, pages]) => ({ host, pages }));
    listed.sort((a, b) => b.pages - a.pages || (a.host < b.host ? -1 : 1));
    const pages = listed.reduce((sum, each) => sum + each.pages, 0);
    return { joined: false, pages, hosts: listed.slice(0, MAX_LISTED_HOSTS) };
  }
  const chosen = sharing === 'all' ? sharing : (sharing ?? []).map((host) => host.toLowerCase());
  const unknown = chosen === 'all' ? undefined : chosen.find((host) => !hosts.has(host));
  if (unknown !== undefined) {
    const name = JSON.stringify(unknown.slice(0, 260));
    throw new NodeError('bad-request', `this node has no pages of ${name} to share; name the host as its URLs do`);
  }
  return joined(await keeperOf(node).join(invite, chosen));
}

/** Hands over until the signal fires, and can be called again. `force` hands nothing over. */
export async function leaveSwarm(node: Node, force: boolean, signal: AbortSignal): Promise<Leaving> {
  const { departure, swarm, settings, world } = node.core;
  if (swarm.roster.all().length === 1 && settings.bootstrap.length === 0) {
    throw new NodeError('no-swarm', 'this node is a lone node already, so there is nothing to leave');
  }
  await keeperOf(node).check();
  if (!force) {
    const unsent = await (await Luggage.open(world.store)).count();
    const { outcome, left } = await departure.handOver(signal);
    if (outcome === 'alone' && left.partitions + left.writes + unsent > 0) {
      throw new NodeError(
        'no-heir',
        'no other member is left to take the pages; wait for one, or keep them as private pages with --force',
      );
    }
    if (outcome === 'waiting' || unsent > 0)
      return { left: false, remaining: { ...left, writes: left.writes + unsent } };
    await pauseRunningJobs(node);
  }
  const lone = await keeperOf(node).leave();
  return { left: true, privatePages: lone.core.own.pages.pages, pausedJobs: await pausedJobs(lone) };
}

/** Nobody would lead them once their owner has gone. */
async function pauseRunningJobs({ core, crawling }: Node): Promise<void> {
  for (const { id, owner, state } of await crawling.jobs()) {
    if (owner === core.swarm.self && state === JobState.running) await crawling.control(id, 'pause');
  }
}

async function joined(node: Node): Promise<Joined> {
  const { world, settings } = node.core;
  const unsent = await (await Luggage.open(world.store)).count();
  const terms = termsOf(settings);
  const hidden = world.transport.addresses().every(isLoopbackAddress) && !settings.bootstrap.every(isLoopbackAddress);
  const hint = hidden && !terms.client ? LOOPBACK_HINT : undefined;
  return { joined: true, unsent, pausedJobs: await pausedJobs(node), terms, hint };
}

async function pausedJobs({ core, crawling }: Node): Promise<number> {
  return (await crawling.jobs()).filter(({ owner, state }) => owner === core.swarm.self && state === JobState.paused)
    .length;
}

function isKnown({ core: { settings } }: Node, { addresses, key }: Invite): boolean {
  const sameKey = swarmKeySecret(key ?? '') === swarmKeySecret(settings.swarmKey ?? '');
  return sameKey && addresses.every((address) => settings.bootstrap.includes(address));
}

function hasCompany({ core: { swarm } }: Node): boolean {
  return swarm.roster.active().some(({ id }) => id !== swarm.self);
}

async function sharedHosts({ core: { world, shared } }: Node): Promise<Map<string, number>> {
  const outbox = await Outbox.open(await section(world.store, 'x'));
  const hosts = new Map<string, number>();
  for await (const { header } of sharedItems(shared.pages, outbox, await Luggage.open(world.store))) {
    const host = hostOf(header.url);
    if (header.kind === RecordKind.page) hosts.set(host, (hosts.get(host) ?? 0) + 1);
  }
  return hosts;
}

function keeperOf({ core: { world } }: Node): Keeper {
  if (world.keeper === undefined) throw new Error('no daemon runs this node');
  return world.keeper;
}

import { hostOf } from '../../../crawl/mod.js';
import { isLoopbackAddress, RecordKind, swarmKeySecret } from '../../../protocol/mod.js';
import type { Node } from '../../assembly/node.js';
import type { JobStatus } from '../../crawling/contract.js';
import type { RemainingWork } from '../../membership/departure.js';
import { type Invite, readInvite } from '../../membership/invite.js';
import { Outbox } from '../../pages/outbox.js';
import { NodeError } from '../../runtime/errors.js';
import { type NodeSettings, type Quotas, quotasOf } from '../../runtime/settings.js';
import { section } from '../../storage/sections.js';
import { PendingPages, sharedItems } from './pending-pages.js';
import type { Sharing, Supervisor } from './supervisor.js';

const MAX_LISTED_HOSTS = 1000;
const LOOPBACK_HINT =
  'This node listens on loopback only. Unless a member offers a relay, start it with --listen /ip4/0.0.0.0/tcp/4747.';

export interface Joined {
  joined: true;
  /** Counts the pages and aliases that the node brought and the swarm does not have yet. */
  unsent: number;
  pausedJobs: number;
  terms: Quotas;
  /** Says why other members may be unable to reach the node. */
  hint?: string;
}

/** If `joined` is false, the operator must first choose what to share. `hosts` lists those with the most pages. */
export type Joining = Joined | { joined: false; pages: number; hosts: { host: string; pages: number }[] };

export type Leaving =
  { left: true; privatePages: number; pausedJobs: number } | { left: false; remaining: RemainingWork };

/** Moves a lone node into a swarm. For a node that is there already, it tells how far the move has got. */
export async function joinSwarm(
  node: Node,
  supervisor: Supervisor,
  text: string,
  sharing: Sharing | undefined,
): Promise<Joining> {
  const { swarm } = node;
  const read = readInvite(text);
  const invite = { ...read, addresses: read.addresses.filter((address) => !address.endsWith(`/p2p/${swarm.self}`)) };
  if (invite.addresses.length === 0 || invite.ticket?.inviter === swarm.self) {
    throw new NodeError('bad-request', "that is this node's own invitation; give it to the node that is to join");
  }
  if (invite.swarm === swarm.manifest.id) {
    const settled = isKnown(node.settings, invite) && !swarm.admissions.isExpelled(swarm.self);
    return joined(settled ? node : await supervisor.join(invite, []));
  }
  if (swarm.roster.active().some(({ id }) => id !== swarm.self)) {
    throw new NodeError('in-a-swarm', 'this node is in a swarm with other members; run "rookery leave" first');
  }
  const hosts = await sharedHosts(node);
  if (sharing === undefined && hosts.size > 0) {
    await supervisor.check(invite);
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
  return joined(await supervisor.join(invite, chosen));
}

/** Hands this node's data to other members until the signal fires, and can be called again. `force` skips that. */
export async function leaveSwarm(
  node: Node,
  supervisor: Supervisor,
  force: boolean,
  signal: AbortSignal,
): Promise<Leaving> {
  const { departure, swarm, settings, world } = node;
  if (swarm.roster.all().length === 1 && settings.bootstrap.length === 0) {
    throw new NodeError('no-swarm', 'this node is a lone node already, so there is nothing to leave');
  }
  await supervisor.check();
  // Nobody takes anything over from an expelled node.
  if (!force && !swarm.admissions.isExpelled(swarm.self)) {
    const unsent = await (await PendingPages.open(world.store)).count();
    const { outcome, left } = await departure.handOver(signal);
    if (outcome === 'alone' && left.partitions + left.writes + unsent > 0) {
      throw new NodeError(
        'no-heir',
        'no other member is left to take the pages; wait for one, or keep them as private pages with --force',
      );
    }
    if (outcome === 'waiting' || unsent > 0)
      return { left: false, remaining: { ...left, writes: left.writes + unsent } };
    // Nobody would coordinate this node's jobs once it has left.
    for (const id of await ownJobs(node, 'running')) await node.crawling.control(id, 'pause');
  }
  const lone = await supervisor.leave();
  return { left: true, privatePages: lone.own.pages.pages, pausedJobs: (await ownJobs(lone, 'paused')).length };
}

async function joined(node: Node): Promise<Joined> {
  const { world, settings } = node;
  const unsent = await (await PendingPages.open(world.store)).count();
  const terms = quotasOf(settings);
  const unreachable =
    world.transport.addresses().every(isLoopbackAddress) && !settings.bootstrap.every(isLoopbackAddress);
  const hint = unreachable && !terms.client ? LOOPBACK_HINT : undefined;
  return { joined: true, unsent, pausedJobs: (await ownJobs(node, 'paused')).length, terms, hint };
}

async function ownJobs(node: Pick<Node, 'swarm' | 'crawling'>, state: JobStatus['state']): Promise<string[]> {
  return (await node.crawling.jobs()).flatMap((job) =>
    job.owner === node.swarm.self && job.state === state ? job.id : [],
  );
}

function isKnown(settings: NodeSettings, { addresses, key }: Invite): boolean {
  const sameKey = swarmKeySecret(key ?? '') === swarmKeySecret(settings.swarmKey ?? '');
  return sameKey && addresses.every((address) => settings.bootstrap.includes(address));
}

async function sharedHosts({ world, shared }: Pick<Node, 'world' | 'shared'>): Promise<Map<string, number>> {
  const outbox = await Outbox.open(await section(world.store, 'outbox'));
  const hosts = new Map<string, number>();
  for await (const { header } of sharedItems(shared.pages, outbox, await PendingPages.open(world.store))) {
    const host = hostOf(header.url);
    if (header.kind === RecordKind.page) hosts.set(host, (hosts.get(host) ?? 0) + 1);
  }
  return hosts;
}

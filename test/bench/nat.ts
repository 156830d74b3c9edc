// A founder on a public address and two homes behind NAT form a swarm, in network namespaces that have no link to this
// machine's own network. The public addresses exist only inside them.
// It checks that neither home can be dialled, and that with `--listen`, `invite` and `join` alone both hold partitions
// and find each other's pages. It also tries AutoNAT on a forwarded port, `--port-mapping` on a mock router, and `--lan`.
// Needs Linux, root, iproute2, nftables and `npm run build`.
//
//   home-a ── router-a ─┐                         home-a and neighbour share router-a's LAN
//   neighbour ┘         ├── internet (the founder)
//   home-b ── router-b ─┘
import assert from 'node:assert/strict';
import { type ChildProcess, execFileSync, spawn, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import type { Invitation, PeerStatus, SearchAnswer, Status } from '../../node/mod.js';
import { launch, rookery, rookeryJson, type Running, type RunningDaemon, whenReady } from '../support/cli.js';
import { printTable } from './figures.js';

const PLACES = ['internet', 'router-a', 'router-b', 'home-a', 'home-b', 'neighbour'] as const;
type Place = (typeof PLACES)[number];
// libp2p counts the ranges for documentation as private, so the internet here is 11.0.0.0/24.
const FOUNDER = '/ip4/11.0.0.1/tcp/4747';
const PAGES_EACH = 100;

const folder = mkdtempSync(join(tmpdir(), 'rookery-nat-'));
const made: Place[] = [];
const started: Running[] = [];
let gateway: ChildProcess | undefined;

const namespace = (place: Place) => `rookery-${process.pid}-${place}`;
const inside = (place: Place) => ['ip', 'netns', 'exec', namespace(place)];
const ip = (place: Place, command: string) => execFileSync('ip', ['-n', namespace(place), ...command.split(' ')]);
const run = (place: Place, command: string[], input?: string) =>
  execFileSync('ip', [...inside(place).slice(1), ...command], { input });

function addBridge(place: Place, address: string): void {
  ip(place, 'link add hub type bridge');
  ip(place, `address add ${address}/24 dev hub`);
  ip(place, 'link set hub up');
}

/** Both ends are made inside the namespaces, so this machine's own network never sees them. */
function plug(place: Place, into: Place, address: string, gateway: string): void {
  ip(place, `link add uplink type veth peer name ${place} netns ${namespace(into)}`);
  ip(into, `link set ${place} master hub up`);
  ip(place, `address add ${address}/24 dev uplink`);
  ip(place, 'link set uplink up');
  ip(place, `route add default via ${gateway}`);
}

/** As a home router: out through a random port, and in only as an answer or through a forwarded port. */
function addRouter(place: Place, outside: string, lan: string): void {
  plug(place, 'internet', outside, '11.0.0.1');
  addBridge(place, lan);
  run(place, ['sh', '-c', 'echo 1 > /proc/sys/net/ipv4/ip_forward']);
  const rules = `table ip router {
    chain out { type nat hook postrouting priority srcnat; oifname "uplink" masquerade random; }
    chain forwarded { type nat hook prerouting priority dstnat; }
    chain through { type filter hook forward priority filter; ct status dnat accept; iifname "uplink" ct state != { established, related } drop; }
    chain in { type filter hook input priority filter; iifname "uplink" drop; }
  }`;
  run(place, ['nft', '-f', '-'], rules.replace(/; }/g, ';\n}'));
}

function buildNetwork(): void {
  for (const place of PLACES) {
    execFileSync('ip', ['netns', 'add', namespace(place)]);
    made.push(place);
    ip(place, 'link set lo up');
  }
  addBridge('internet', '11.0.0.1');
  addRouter('router-a', '11.0.0.10', '192.168.1.1');
  addRouter('router-b', '11.0.0.20', '192.168.2.1');
  plug('home-a', 'router-a', '192.168.1.2', '192.168.1.1');
  plug('neighbour', 'router-a', '192.168.1.3', '192.168.1.1');
  plug('home-b', 'router-b', '192.168.2.2', '192.168.2.1');
}

function ask<T>(place: Place, [command, ...args]: string[], input?: string): Promise<T> {
  return rookeryJson<T>([command, '--data', join(folder, place), ...args], { wrapper: inside(place), input });
}

function start(place: Place, flags: string[] = []): Promise<RunningDaemon> {
  const data = join(folder, place);
  const args = ['start', '--json', '--data', data, '--listen', '/ip4/0.0.0.0/tcp/4747', ...flags];
  started.push(launch(args, { wrapper: inside(place) }));
  return whenReady(data, started.at(-1)!);
}

function connects(from: Place, host: string): boolean {
  const [command, ...args] = [...inside(from), 'timeout', '2', 'bash', '-c', `: < /dev/tcp/${host}/4747`];
  return spawnSync(command, args).status === 0;
}

function pagesOf(place: Place): string {
  const page = (i: number) => ({ url: `https://${place}.example/${i}`, text: `rook ${place.replace('-', '')} ${i}` });
  return Array.from({ length: PAGES_EACH }, (_, i) => JSON.stringify(page(i))).join('\n');
}

async function until(what: string, holds: () => Promise<boolean>): Promise<void> {
  for (const began = Date.now(); !(await holds()); await delay(1000)) assert(Date.now() - began < 90_000, what);
}

async function announces(place: Place, address: string): Promise<boolean> {
  const { stdout } = await rookery(['status', '--json', '--data', join(folder, place)], { wrapper: inside(place) });
  return stdout.includes(`"${address}/p2p/`);
}

async function throughRelay(): Promise<void> {
  // With one replica, a search has full coverage only if every member answers it.
  const founder = await start('internet', ['--replicas', '1']);
  assert.equal(founder.addresses[0], `${FOUNDER}/p2p/${founder.peerId}`);
  const homes = ['home-a', 'home-b'] as const;
  for (const home of homes) {
    await start(home);
    await ask(home, ['import', '-'], pagesOf(home));
    const { invite, hint } = await ask<Invitation>('internet', ['invite']);
    assert.equal(hint, undefined);
    await ask(home, ['join', '--share', 'all', invite]);
  }
  assert(connects('home-a', '11.0.0.1') && connects('neighbour', '192.168.1.2'), 'the network must work');
  for (const from of ['home-a', 'internet'] as const) {
    for (const host of ['192.168.2.2', '11.0.0.20']) assert(!connects(from, host), `${from} reaches ${host}`);
  }
  assert(!connects('home-b', '192.168.1.2') && !connects('home-b', '11.0.0.10'), 'home-b reaches home-a');

  const rows = [];
  for (const [home, other] of [homes, homes.toReversed()]) {
    const { members, pages, partitions } = await ask<Status>(home, ['status', '--wait', '--timeout', '180']);
    const { results, coverage } = await ask<SearchAnswer>(home, ['search', '--limit', '100', other.replace('-', '')]);
    assert.deepEqual(
      [members, pages.swarm, results.length, coverage.answered],
      [3, 2 * PAGES_EACH, PAGES_EACH, coverage.of],
    );
    assert(partitions.held > 0, `${home} holds no partition`);
    const [held, covered] = [partitions.held, `${coverage.answered}/${coverage.of}`];
    rows.push({
      asker: home,
      'partitions held': held,
      "the other's pages": results.length,
      coverage: covered,
    });
  }
  printTable(rows);
  assert.equal((await ask<Invitation>('home-a', ['invite'])).hint, undefined);
  assert(!(await announces('home-b', '/ip4/11.0.0.20/tcp/4747')), 'home-b announces a port that is closed');
}

/** The router of home-b forwards the port, and nobody tells the node. */
async function throughForwardedPort(): Promise<void> {
  await started.pop()!.stop();
  run('router-b', ['nft', 'add rule ip router forwarded iifname uplink tcp dport 4747 dnat to 192.168.2.2']);
  await start('home-b');
  await until('AutoNAT did not find the forwarded port', () => announces('home-b', '/ip4/11.0.0.20/tcp/4747'));
  console.log('A member whose router forwards its port found its public address by AutoNAT.');
  for (const node of started.splice(0)) await node.stop();
}

/** The neighbour is alone in its swarm, so no peer can tell it its address. */
async function throughPortMapping(): Promise<void> {
  const mock = fileURLToPath(new URL('gateway.ts', import.meta.url));
  const command = [...inside('router-a').slice(1), process.execPath, ...process.execArgv, mock];
  gateway = spawn('ip', [...command, '192.168.1.1', '11.0.0.10'], { stdio: 'inherit' });
  await start('neighbour', ['--port-mapping']);
  await until('the port was not mapped', () => announces('neighbour', '/ip4/11.0.0.10/tcp/4747'));
  assert.equal((await ask<Invitation>('neighbour', ['invite'])).hint, undefined);
  assert(connects('home-b', '11.0.0.10'), 'the mapped port is closed');
  console.log('A lone node with --port-mapping had its port forwarded, and announced it.');
  await started.pop()!.stop();
  gateway.kill();
  run('router-a', ['nft', 'flush chain ip router forwarded']);
  rmSync(join(folder, 'neighbour'), { recursive: true });
}

/** With the relay off and a new address, only mDNS can lead two members on one LAN back to each other. */
async function onTheLan(): Promise<void> {
  const { invite } = await start('home-a').then(() => ask<Invitation>('home-a', ['invite']));
  const neighbour = await start('neighbour');
  await ask('neighbour', ['join', invite]);
  for (const node of started.splice(0)) await node.stop();
  for (const [place, last] of [
    ['home-a', 2],
    ['neighbour', 3],
  ] as const) {
    ip(place, `address del 192.168.1.${last}/24 dev uplink`);
    ip(place, `address add 192.168.1.${last + 100}/24 dev uplink`);
    ip(place, 'route replace default via 192.168.1.1');
  }
  const haveMet = async () => {
    const { peers } = await ask<{ peers: PeerStatus[] }>('home-a', ['peers']);
    return peers.some(({ peerId, state }) => peerId === neighbour.peerId && state === 'up');
  };
  const [, deaf] = await Promise.all([start('home-a', ['--lan']), start('neighbour')]);
  assert(!(await haveMet()), 'the members met although one of them has no --lan');
  await deaf.stop();
  await start('neighbour', ['--lan']);
  await until('the members on the LAN did not find each other', haveMet);
  console.log('Two members that both changed their address met again with --lan, and not without.');
}

function cleanUp(): void {
  for (const { process: child } of started) child.kill('SIGKILL');
  gateway?.kill('SIGKILL');
  for (const place of made) spawnSync('ip', ['netns', 'delete', namespace(place)]);
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}

process.on('exit', cleanUp);
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => process.exit(1));
if (process.getuid?.() !== 0) {
  console.error('Making network namespaces needs root; run this with sudo.');
  process.exit(2);
}
try {
  buildNetwork();
  await throughRelay();
  await throughForwardedPort();
  await throughPortMapping();
  await onTheLan();
} catch (error) {
  console.error(error);
  process.exitCode = 1;
}
process.exit();

// Two homes behind separate NATs join a swarm through a relay, in network namespaces that have no link to this
// machine's own network. Needs Linux, root, iproute2, nftables and `npm run build`.
//
//   home-a ── router-a ─┐                         home-a and neighbour share router-a's LAN
//   neighbour ┘         ├── internet (the relay)
//   home-b ── router-b ─┘
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Invitation, PeerStatus, SearchAnswer, Status } from '../../node/mod.js';
import { launch, rookeryJson, type Running, type RunningDaemon, whenReady } from '../support/cli.js';
import { printTable } from './figures.js';

const PLACES = ['internet', 'router-a', 'router-b', 'home-a', 'home-b', 'neighbour'] as const;
type Place = (typeof PLACES)[number];
const RELAY = '/ip4/198.51.100.1/tcp/4747';
const PAGES_EACH = 100;

const folder = mkdtempSync(join(tmpdir(), 'rookery-nat-'));
const made: Place[] = [];
const started: Running[] = [];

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

/** As a home router: out through a random port, and in only as an answer. */
function addRouter(place: Place, outside: string, lan: string): void {
  plug(place, 'internet', outside, '198.51.100.1');
  addBridge(place, lan);
  run(place, ['sh', '-c', 'echo 1 > /proc/sys/net/ipv4/ip_forward']);
  const rules = `table ip router {
    chain out { type nat hook postrouting priority srcnat; oifname "uplink" masquerade random; }
    chain through { type filter hook forward priority filter; iifname "uplink" ct state != { established, related } drop; }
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
  addBridge('internet', '198.51.100.1');
  addRouter('router-a', '198.51.100.10', '192.168.1.1');
  addRouter('router-b', '198.51.100.20', '192.168.2.1');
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

async function throughRelay(): Promise<void> {
  const key = join(folder, 'swarm.key');
  await ask('internet', ['swarm-key', key]);
  // With one replica, a search has full coverage only if every member answers it.
  await start('internet', ['--relay', '--announce', RELAY, '--replicas', '1', '--swarm-key', key]);
  const { invite } = await ask<Invitation>('internet', ['invite']);
  const homes = ['home-a', 'home-b'] as const;
  for (const home of homes) {
    await start(home);
    await ask(home, ['import', '-'], pagesOf(home));
    await ask(home, ['join', '--share', 'all', invite]);
  }
  assert(connects('home-a', '198.51.100.1') && connects('neighbour', '192.168.1.2'), 'the network must work');
  for (const from of ['home-a', 'internet'] as const) {
    for (const host of ['192.168.2.2', '198.51.100.20']) assert(!connects(from, host), `${from} reaches ${host}`);
  }
  assert(!connects('home-b', '192.168.1.2') && !connects('home-b', '198.51.100.10'), 'home-b reaches home-a');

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
  for (const node of started.splice(0)) await node.stop();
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
  for (const began = Date.now(); !(await haveMet()); await delay(1000)) {
    assert(Date.now() - began < 90_000, 'the members on the LAN did not find each other');
  }
  console.log('Two members that both changed their address met again with --lan, and not without.');
}

function cleanUp(): void {
  for (const { process: child } of started) child.kill('SIGKILL');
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
  await onTheLan();
} catch (error) {
  console.error(error);
  process.exitCode = 1;
}
process.exit();

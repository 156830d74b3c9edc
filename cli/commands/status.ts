import { folderSummary, NodeError, type PeerStatus, type Status } from '../../node/mod.js';
import { type Invocation, runningNode } from '../client/connect.js';
import {
  describeMembers,
  describePending,
  describeReindexing,
  describeStaleness,
  untilSettled,
} from '../client/waiting.js';
import { wrongUsage } from '../terminal/failure.js';
import { meaningRows } from '../terminal/meaning.js';
import { count, figure, print, printJson, printResult, table } from '../terminal/output.js';
import { describeSiteSearch } from '../terminal/site-search.js';
import { describeSuspects } from '../terminal/suspects.js';

export async function status(
  invocation: Invocation,
  { wait, timeout }: { wait?: true; timeout?: number },
): Promise<void> {
  if (timeout !== undefined && !wait) throw wrongUsage('--timeout limits --wait; add that flag');
  const { client, http } = await runningNode(invocation);
  const found = await (wait ? untilSettled(client, (timeout ?? Infinity) * 1000) : client.status());
  printResult(invocation.json, found, [
    ...table(statusRows(found, http, client.signInLink())),
    ...describeSuspects(found.suspects),
    ...(invocation.json ? [] : await describeSiteSearch(client, http)),
  ]);
  if (!wait || found.settled) return;
  const message = `the swarm has not settled in ${timeout} s (${describePending(found)}); wait longer, or see "rookery peers"`;
  throw new NodeError('not-settled', message);
}

export async function peers(invocation: Invocation): Promise<void> {
  const answer = await (await runningNode(invocation)).client.peers();
  const suspects = answer.peers.flatMap(({ suspected }) => suspected ?? []);
  printResult(invocation.json, answer, [...peerTable(answer.peers), ...describeSuspects(suspects)]);
}

export async function giveUp(invocation: Invocation): Promise<void> {
  const { client } = await runningNode(invocation);
  const answer = await client.post('/give-up');
  const { members, partitions } = answer;
  if (invocation.json) return printJson(answer);
  if (members.length + partitions === 0) return print('Every member answers and every partition has a copy.');
  if (members.length > 0) print(`Gave up ${count(members.length, 'member')}; the others take over now.`);
  if (partitions > 0) {
    print(`Gave up ${count(partitions, 'partition')}. Their pages come back if a holder does, or with a new crawl.`);
  }
}

export function peerTable(members: PeerStatus[]): string[] {
  const known = (amount: number | undefined): string => (amount === undefined ? '?' : figure(amount));
  return table([
    ['PEER', 'STATE', 'HOSTS', 'PARTITIONS', 'PAGES', 'ADDRESS'],
    ...members.map(({ label, self, state, hosts, partitions, pages, addresses }) => [
      label,
      self ? `${state}, this node` : state,
      known(hosts),
      known(partitions),
      known(pages),
      addresses[0]?.replace(/\/p2p\/\w+$/, '') ?? '',
    ]),
  ]);
}

function repairSteps({ repair, partitions }: Status): string[] {
  const { copies, pages, graceSeconds } = repair;
  return [
    copies > 0 && `${count(copies, 'partition')} still to copy in the swarm, with ${count(pages, 'page')}`,
    graceSeconds !== undefined && `a silent member's share goes to the others in about ${graceSeconds} s`,
    partitions.lost > 0 && 'answers are partial until a holder returns, or you run "rookery give-up"',
  ].filter((step) => step !== false);
}

function copyNotes({ copies, stale }: Partial<Status>): string[][] {
  const rows: string[][] = [];
  if (copies !== undefined && copies.single > 0) {
    const waiting = copies.waiting > 0 ? `, ${figure(copies.waiting)} of them in an outbox` : '';
    const whom = copies.waitingFor.length > 0 ? `; waiting for ${describeMembers(copies.waitingFor)}` : '';
    rows.push(['Copies', `${count(copies.single, 'page')} with a single copy${waiting}${whom}`]);
  }
  if (stale)
    rows.push(['Stale', `${describeStaleness(stale)}; if the others are gone for good, run "rookery give-up"`]);
  return rows;
}

/** A daemon that was started before the command was upgraded may send no `upgrade`. */
function upgradeNotes({ peerId, upgrade }: Partial<Status>): string[] {
  const { reindexing, outdated = [] } = upgrade ?? {};
  return [
    ...(reindexing ? [`this node is ${describeReindexing(reindexing)}`] : []),
    ...outdated.map((peer) => `${peer}${peer === peerId ? ' (this node)' : ''} runs an older release and must upgrade`),
  ];
}

function folderRows({ folders = [] }: Partial<Status>): string[][] {
  return folders.map((folder, i) => [i === 0 ? 'Folders' : '', `${folder.path}: ${folderSummary(folder)}`]);
}

function statusRows(found: Status, http: string, signIn: string): string[][] {
  const { pages, partitions, crawler } = found;
  const troubles = [
    partitions.copying > 0 && `${partitions.copying} being copied here`,
    partitions.lacking > 0 && `${partitions.lacking} short of replicas`,
    partitions.lost > 0 && `${partitions.lost} with no reachable copy`,
  ].filter(Boolean);
  const crawling = `${count(crawler.hostCount, 'host')}, ${count(crawler.queued, 'URL')} queued`;
  return [
    ['Node', found.peerId],
    ['Search', http],
    ['Sign in', signIn],
    ...found.addresses.map((address) => ['Address', address]),
    [
      'Swarm',
      `${count(found.members, 'member')}, ${found.layout}${found.routing ? ' with routing' : ''}, ${count(found.replicas, 'replica')}`,
    ],
    ...(found.expelled === undefined ? [] : [['Expelled', found.expelled]]),
    ['Joining', found.inviteOnly ? 'by invitation only' : 'open to anyone who can connect'],
    ['State', found.settled ? 'settled' : `waiting for: ${describePending(found)}`],
    [
      'Pages',
      `${figure(pages.swarm)} in the swarm; ${figure(pages.local)} here, ${figure(pages.private)} of them private`,
    ],
    ['Partitions', [`${partitions.held} of ${partitions.of} held here`, ...troubles].join(', ')],
    // To an expelled node every member looks silent, and no repair brings one back.
    ...(found.expelled === undefined
      ? [...copyNotes(found), ...repairSteps(found).map((step, i) => [i === 0 ? 'Repair' : '', step])]
      : []),
    ...upgradeNotes(found).map((text, i) => [i === 0 ? 'Upgrade' : '', text]),
    ...folderRows(found),
    ...meaningRows(found.meaning),
    ['Crawler', crawler.waiting === undefined ? crawling : `${crawling}; ${crawler.waiting}`],
  ];
}

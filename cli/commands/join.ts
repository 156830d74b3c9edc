import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { type Client, findNode, type Joined, type Joining, NodeError } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { untilSearchable } from '../client/waiting.js';
import { wrongUsage } from '../terminal/failure.js';
import { interruptSignal } from '../terminal/interruption.js';
import { count, figure, note, print, printJson, progress, table } from '../terminal/output.js';
import { describePaused, describeQuotas } from '../terminal/quotas.js';

const LISTED_HOSTS = 20;
const POLL_MS = 250;
/** The command stops waiting when the swarm has accepted no page for this long. */
const STALL_TIMEOUT_MS = 60_000;
const MAX_INPUT_BYTES = 64 * 1024;

type ShareChoice = 'all' | string[];

export async function join(invocation: Invocation, words: string[], options: { share?: string[] }): Promise<void> {
  const clash = ['bootstrap', 'swarmKey'].some((name) => name in invocation.settings);
  if (clash) throw wrongUsage('the invitation has the addresses and the key; drop --bootstrap and --swarm-key');
  const share = options.share && parseShareChoice(options.share);
  const invite = words.join('') === '-' ? await readInput() : words.join('');
  const hasDaemon = (await findNode(invocation.folder))?.visitor === false;
  if (hasDaemon && Object.keys(invocation.settings).length + invocation.forget.length > 0) {
    throw wrongUsage('the running node would join with the settings that it has; drop the flags, or stop it first');
  }
  await withNode({ ...invocation, invite }, 'work', async (client) => {
    let answer = await client.post('/join', { invite, share });
    if (!answer.joined)
      answer = (await client.post('/join', { invite, share: await ask(answer, invocation) })) as Joined;
    const joined = await untilSent(client, invite, answer);
    const { pages } = await client.status();
    if (invocation.json) return printJson({ ...joined, pages });
    print(
      `This node is in the swarm, which has ${count(pages.swarm, 'page')}. It keeps ${figure(pages.private)} private.`,
      ...describePaused(joined.pausedJobs),
      ...describeQuotas(joined.terms),
      ...(joined.hint === undefined ? [] : [joined.hint]),
      ...(hasDaemon || joined.terms.client ? [] : ['It takes its share of the work while "rookery start" runs.']),
    );
  });
}

function parseShareChoice(words: string[]): ShareChoice {
  if (!words.includes('all') && !words.includes('none')) return words;
  if (words.length > 1) throw wrongUsage('share either all, none or some hosts; give one of those');
  return words[0] === 'all' ? 'all' : [];
}

async function readInput(): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    if ((bytes += chunk.length) > MAX_INPUT_BYTES) break;
  }
  // An invitation is ASCII, so dropping NULs also reads one that PowerShell saved as UTF-16.
  return Buffer.concat(chunks).toString().replaceAll('\0', '');
}

async function ask({ pages, hosts }: Joining & { joined: false }, { json }: Invocation): Promise<ShareChoice> {
  if (json || !process.stdin.isTTY) {
    const some = hosts.slice(0, 3).map(({ host }) => host);
    throw wrongUsage(
      `this node has ${count(pages, 'page')} that the swarm could get, from hosts such as ${some.join(', ')}; ` +
        'choose with --share all, --share none or --share HOST',
    );
  }
  const listed = hosts.slice(0, LISTED_HOSTS);
  const more = pages - listed.reduce((sum, each) => sum + each.pages, 0);
  const rows = listed.map((each, i) => ['', `${i + 1}`, each.host, count(each.pages, 'page')]);
  if (more > 0) rows.push(['', '', 'other hosts', count(more, 'page')]);
  const question = 'Every member can read what you share. The other pages stay here, as private ones.';
  for (const line of ['This node has pages of:', ...table(rows), question]) note(line);

  const lines = createInterface({ input: process.stdin, output: process.stderr, signal: interruptSignal() });
  lines.setPrompt('Share which? (all, none, or numbers and hosts) ');
  lines.prompt();
  try {
    for await (const line of lines) {
      const words = line.toLowerCase().match(/[^\s,]+/g) ?? [];
      const named = words.map((word) => (/^\d+$/.test(word) ? (listed[Number(word) - 1]?.host ?? word) : word));
      if (words.length === 1 && ['all', 'none'].includes(words[0])) return parseShareChoice(words);
      if (named.length > 0 && named.every((name) => hosts.some(({ host }) => host === name))) return named;
      lines.prompt();
    }
  } finally {
    lines.close();
  }
  note('');
  throw new NodeError('interrupted', 'no answer was given, so nothing has changed; run the command again');
}

async function untilSent(client: Client, invite: string, first: Joined): Promise<Joined> {
  let joined = first;
  for (let deadline = Date.now() + STALL_TIMEOUT_MS; joined.unsent > 0;) {
    progress(`Sharing: ${count(joined.unsent, 'page')} to go`);
    await delay(POLL_MS);
    if (interruptSignal().aborted || Date.now() > deadline) {
      throw new NodeError(
        interruptSignal().aborted ? 'interrupted' : 'no-replica',
        `the node has joined, and ${count(joined.unsent, 'page')} wait on its disk; they are shared while it runs`,
      );
    }
    const before = joined.unsent;
    joined = (await client.post('/join', { invite })) as Joined;
    if (joined.unsent < before) deadline = Date.now() + STALL_TIMEOUT_MS;
  }
  if (first.unsent > 0) await untilSearchable(client);
  return joined;
}

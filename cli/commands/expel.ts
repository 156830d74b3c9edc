import { createInterface } from 'node:readline';
import { type Expulsion, NodeError } from '../../node/mod.js';
import { type Invocation, runningNode } from '../client/connect.js';
import { wrongUsage } from '../terminal/failure.js';
import { interruptSignal } from '../terminal/interruption.js';
import { clean, count, note, printResult } from '../terminal/output.js';

export async function expel(
  invocation: Invocation,
  member: string,
  { dropPages, yes }: { dropPages?: true; yes?: true },
): Promise<void> {
  const { client } = await runningNode(invocation);
  let answer = await client.post('/expel', { member, dropPages, confirmed: yes });
  if (!answer.expelled) {
    await confirm(answer, invocation);
    answer = await client.post('/expel', { member: answer.member.peerId, dropPages, confirmed: true });
  }
  const { followers, lostPartitions, unheard } = answer;
  const lines = [
    `Expelled ${[answer.member, ...followers].map(({ label }) => label).join(', ')}.`,
    ...(unheard
      ? ['No other member has heard of this yet. Keep this node running until "rookery peers" shows one as up.']
      : []),
    dropPages
      ? 'The members withdraw the pages that came from there.'
      : `The pages that came from there stay; "rookery expel ${answer.member.peerId} --drop-pages" withdraws them.`,
    ...(lostPartitions > 0
      ? [
          `No reachable copy is left of ${count(lostPartitions, 'partition')}; unless a holder returns, run "rookery give-up".`,
        ]
      : []),
  ];
  printResult(invocation.json, answer, lines.map(clean));
}

async function confirm({ member, followers, lostPartitions }: Expulsion, { json }: Invocation): Promise<void> {
  const effects = [
    followers.length > 0 &&
      `also expels those who joined through it: ${followers.map(({ label }) => label).join(', ')}`,
    lostPartitions > 0 && `loses the only reachable copy of ${count(lostPartitions, 'partition')}`,
  ];
  const warning = `${member.label} ${effects.filter(Boolean).join(', and ')}`;
  if (json || !process.stdin.isTTY) throw wrongUsage(`expelling ${warning}; add --yes to go ahead`);
  note(clean(`Expelling ${warning}.`));
  const lines = createInterface({ input: process.stdin, output: process.stderr, signal: interruptSignal() });
  lines.setPrompt('Go ahead? (yes or no) ');
  lines.prompt();
  const { value } = (await lines[Symbol.asyncIterator]().next()) as { value?: string };
  lines.close();
  if (!/^y(es)?$/i.test(value?.trim() ?? '')) throw new NodeError('interrupted', 'nobody was expelled');
}

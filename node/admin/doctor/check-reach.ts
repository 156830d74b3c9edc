import { DIAL_BACK, type Member, PROBE, Refusal, unanswered } from '../../../protocol/mod.js';
import type { Node } from '../../assembly/node.js';
import { Cases, type Finding } from './findings.js';

const TIMEOUT_MS = 8000;
const PROBES_AT_ONCE = 32;
/** This many members are asked to connect to this node. */
const DIAL_BACKS = 4;

/** Whether the members answer this node, and whether they can open a connection to it. */
export async function checkReach({
  swarm,
  settings,
}: Pick<Node, 'swarm' | 'settings'>): Promise<{ members: number; findings: Finding[] }> {
  const { roster, rpc, self } = swarm;
  const others = roster.active().filter(({ id, serves }) => id !== self && serves);
  const answering: Member[] = [];
  const silent = new Cases();
  for (let from = 0; from < others.length; from += PROBES_AT_ONCE) {
    const probes = others.slice(from, from + PROBES_AT_ONCE).map(async (member) => {
      const answer = await rpc.call(member.id, PROBE, {}, { timeoutMs: TIMEOUT_MS }).catch(unanswered);
      if (answer === undefined) silent.add(member.addresses[0] ?? member.id);
      else answering.push(member);
    });
    await Promise.all(probes);
  }

  const shutOut = new Cases();
  // Nobody calls a client.
  const dialBacks = answering.slice(0, settings.role === 'client' ? 0 : DIAL_BACKS).map(({ id }) =>
    rpc.call(id, DIAL_BACK, {}, { timeoutMs: 2 * TIMEOUT_MS }).catch((error: unknown) => {
      if (error instanceof Refusal && error.code === 'failed') shutOut.add(id);
      return unanswered(error);
    }),
  );
  await Promise.all(dialBacks);

  const findings = [
    ...silent.findings(
      'reachability',
      'members that do not answer',
      answering.length === 0
        ? "check this machine's network and firewall, and that they run"
        : 'start them again, or wait until the others have taken over their share',
    ),
    ...shutOut.findings(
      'reachability',
      'members that cannot connect to this node',
      'open its --listen port, --announce the address that leads to it, or have a reachable member run with --relay',
    ),
  ];
  return { members: others.length, findings };
}

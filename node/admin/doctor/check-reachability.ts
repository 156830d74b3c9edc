import { DIAL_BACK, type Member, PROBE, Refusal, unanswered } from '../../../protocol/mod.js';
import type { Swarm } from '../../membership/swarm.js';
import { type Finding, findingsFor } from './findings.js';

const TIMEOUT_MS = 8000;
const PROBES_AT_ONCE = 32;
/** This many members are asked to connect to this node. */
const DIAL_BACKS = 4;

/** Checks that the members answer this node, and that they can open a connection to it. */
export async function checkReachability(
  swarm: Swarm,
  isClient: boolean,
): Promise<{ members: number; findings: Finding[] }> {
  const { roster, rpc, self } = swarm;
  const others = roster.active().filter(({ id, serves }) => id !== self && serves);
  const answering: Member[] = [];
  const silent: string[] = [];
  for (let from = 0; from < others.length; from += PROBES_AT_ONCE) {
    const probes = others.slice(from, from + PROBES_AT_ONCE).map(async (member) => {
      const answer = await rpc.call(member.id, PROBE, {}, { timeoutMs: TIMEOUT_MS }).catch(unanswered);
      if (answer === undefined) silent.push(member.addresses[0] ?? member.id);
      else answering.push(member);
    });
    await Promise.all(probes);
  }

  const cannotConnect: string[] = [];
  // No member needs to connect to a client.
  const dialBacks = answering.slice(0, isClient ? 0 : DIAL_BACKS).map(({ id }) =>
    rpc.call(id, DIAL_BACK, {}, { timeoutMs: 2 * TIMEOUT_MS }).catch((error: unknown) => {
      if (error instanceof Refusal && error.code === 'failed') cannotConnect.push(id);
      return unanswered(error);
    }),
  );
  await Promise.all(dialBacks);

  const ifSilent =
    answering.length === 0
      ? "check this machine's network and firewall, and that they run"
      : 'start them again, or wait until the others have taken over their share';
  const ifBlocked =
    'open its --listen port, use --port-mapping, --announce the address that leads to it, or have a member --relay';
  const findings = [
    ...findingsFor('reachability', 'members that do not answer', silent, ifSilent),
    ...findingsFor('reachability', 'members that cannot connect to this node', cannotConnect, ifBlocked),
  ];
  return { members: others.length, findings };
}

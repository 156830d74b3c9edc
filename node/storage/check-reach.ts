import { KNOCK, type Member, type PeerId, PROBE, Refusal, unanswered } from '../../protocol/mod.js';
import type { Core } from '../core.js';
import { Cases, type Finding } from './findings.js';

const TIMEOUT_MS = 8000;
const PROBES_AT_ONCE = 32;
/** How many members are asked to connect to this node, and for how many this node does so at a time. */
const KNOCKERS = 4;

/** Whether the members answer this node, and whether they can open a connection to it. */
export async function checkReach({ swarm, settings }: Core): Promise<{ members: number; findings: Finding[] }> {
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
  const knocks = answering.slice(0, settings.role === 'client' ? 0 : KNOCKERS).map(({ id }) =>
    rpc.call(id, KNOCK, {}, { timeoutMs: 2 * TIMEOUT_MS }).catch((error: unknown) => {
      if (error instanceof Refusal && error.code === 'failed') shutOut.add(id);
      return unanswered(error);
    }),
  );
  await Promise.all(knocks);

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

/** Tries the addresses that a member has announced, which this node would dial anyway, when that member asks. */
export function serveKnocks({ swarm: { rpc, roster }, world: { transport, clock } }: Core): void {
  const knocking = new Set<PeerId>();
  rpc.handle(KNOCK, async (_, from) => {
    if (transport.knock === undefined) throw new Refusal('unknown-method', 'this node cannot try that');
    if (roster.get(from) === undefined) throw new Refusal('not-ready', 'this node has not heard of you yet');
    if (knocking.has(from) || knocking.size >= KNOCKERS) throw new Refusal('busy', 'this node is trying others');
    knocking.add(from);
    const timeout = new AbortController();
    const cancel = clock.after(TIMEOUT_MS, () => timeout.abort());
    try {
      await transport.knock(from, timeout.signal);
      return {};
    } catch (error) {
      unanswered(error);
      throw new Refusal('failed', 'none of your addresses answers');
    } finally {
      cancel();
      knocking.delete(from);
    }
  });
}

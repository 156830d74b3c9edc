import { DIAL_BACK, type PeerId, Refusal, unanswered } from '../../protocol/mod.js';
import type { World } from '../runtime/world.js';
import type { Swarm } from './swarm.js';

const TIMEOUT_MS = 8000;
const MAX_AT_ONCE = 4;

/** Lets a member test whether it can be reached. Only its announced addresses are dialled, as they would be anyway. */
export function serveDialBack({ rpc, roster }: Swarm, { transport, clock }: Pick<World, 'transport' | 'clock'>): void {
  const dialling = new Set<PeerId>();
  rpc.handle(DIAL_BACK, async (_, from) => {
    if (transport.dialBack === undefined) throw new Refusal('unknown-method', 'this node cannot try that');
    if (roster.get(from) === undefined) throw new Refusal('not-ready', 'this node has not heard of you yet');
    if (dialling.has(from) || dialling.size >= MAX_AT_ONCE) throw new Refusal('busy', 'this node is trying others');
    dialling.add(from);
    const timeout = new AbortController();
    const cancel = clock.after(TIMEOUT_MS, () => timeout.abort());
    try {
      await transport.dialBack(from, timeout.signal);
      return {};
    } catch (error) {
      unanswered(error);
      throw new Refusal('failed', 'none of your addresses answers');
    } finally {
      cancel();
      dialling.delete(from);
    }
  });
}

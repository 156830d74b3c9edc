import { type Caller, type Clock, type PeerId, type Rpc, sleep, TransportError } from '../../protocol/mod.js';

const TRIES = 20;
const BETWEEN_TRIES_MS = 50;

/** Calls that are tried again when a message is lost, which is far cheaper than a new epoch. They must be idempotent. */
export function insisting(rpc: Rpc, clock: Clock, peer: PeerId, patienceMs: number, stopped: () => boolean): Caller {
  return async (method, request) => {
    const deadline = clock.now() + patienceMs;
    for (let tries = 1; ; tries++) {
      try {
        return await rpc.call(peer, method, request, { timeoutMs: patienceMs });
      } catch (error) {
        if (!(error instanceof TransportError) || tries === TRIES || clock.now() >= deadline || stopped()) throw error;
      }
      await sleep(clock, BETWEEN_TRIES_MS);
    }
  };
}

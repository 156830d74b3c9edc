import pRetry from 'p-retry';
import { type Caller, type Clock, type PeerId, type Rpc, sleep, TransportError } from '../../protocol/mod.js';

const RETRIES = 19;
const BETWEEN_TRIES_MS = 50;

/** Repeats a call when a message is lost, which is far cheaper than a new epoch. The methods must be idempotent. */
export function withRetries(rpc: Rpc, clock: Clock, peer: PeerId, timeoutMs: number, stopped: () => boolean): Caller {
  return (method, request) => {
    const deadline = clock.now() + timeoutMs;
    return pRetry(() => rpc.call(peer, method, request, { timeoutMs }), {
      retries: RETRIES,
      // The pause must be on the world's clock, which may be simulated, and so not on the library's timer.
      minTimeout: 0,
      async shouldRetry({ error }) {
        if (!(error instanceof TransportError) || clock.now() >= deadline || stopped()) return false;
        await sleep(clock, BETWEEN_TRIES_MS);
        return true;
      },
    });
  };
}

import pRetry from 'p-retry';
import { type Clock, sleep, TransportError } from '../../protocol/mod.js';

export interface RetryPolicy {
  /** No new try begins after this long. */
  timeoutMs: number;
  betweenTriesMs: number;
  retries?: number;
  stopped?: () => boolean;
}

/** Repeats a call when a message is lost. The call must be idempotent. */
export function withRetries<Result>(clock: Clock, policy: RetryPolicy, call: () => Promise<Result>): Promise<Result> {
  const deadline = clock.now() + policy.timeoutMs;
  return pRetry(call, {
    retries: policy.retries ?? Infinity,
    // The pause must be on the world's clock, which may be simulated, and so not on the library's timer.
    minTimeout: 0,
    async shouldRetry({ error }) {
      if (!(error instanceof TransportError) || clock.now() >= deadline || policy.stopped?.()) return false;
      await sleep(clock, policy.betweenTriesMs);
      return true;
    },
  });
}

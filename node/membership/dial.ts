import type { PeerId } from '../../protocol/mod.js';
import type { World } from '../runtime/world.js';

export const REDIAL_MS = 500;
export const DIAL_TIMEOUT_MS = 5000;

/** Connects to an address, and returns the id of the peer there. */
export async function dial(
  world: Pick<World, 'clock' | 'transport'>,
  address: string,
  stop?: AbortSignal,
): Promise<PeerId> {
  const timeout = new AbortController();
  const abort = (): void => timeout.abort();
  const cancel = world.clock.after(DIAL_TIMEOUT_MS, abort);
  stop?.addEventListener('abort', abort);
  try {
    return await world.transport.dial(address, timeout.signal);
  } finally {
    cancel();
    stop?.removeEventListener('abort', abort);
  }
}

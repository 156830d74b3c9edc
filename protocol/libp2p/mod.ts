import type { Transport } from '../model/transport.js';
import type { TransportOptions } from './options.js';

export { checkAddress, isLoopbackAddress, isPublicAddress, isRelayedAddress } from './address.js';
export { createSigner, generateKey } from './identity.js';
export { DEFAULT_RELAY_BANDWIDTH, type TransportOptions } from './options.js';
export { checkSwarmKey, generateSwarmKey, swarmKeyOf, swarmKeySecret } from './swarm-key.js';

/** Starts listening. libp2p is loaded only here, so that commands which need no network start quickly. */
export async function createTransport(options: TransportOptions): Promise<Transport> {
  await import('./polyfill.js');
  const { startTransport } = await import('./transport.js');
  return startTransport(options);
}

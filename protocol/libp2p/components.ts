import type { AutoNATComponents } from '@libp2p/autonat';
import type { Libp2pEvents, TypedEventTarget } from '@libp2p/interface';

/** These are the parts of libp2p that it hands to a service, as far as this project's services use them. */
export interface Components extends Pick<AutoNATComponents, 'addressManager' | 'transportManager'> {
  events: TypedEventTarget<Libp2pEvents>;
}

/** Returns a view of `target` with some members replaced. It changes what one libp2p service sees, and no other. */
export function overriding<T extends object>(target: T, members: object): T {
  return Object.create(target, Object.getOwnPropertyDescriptors(members)) as T;
}

/** While they lack an answer, the relay transport and AutoNAT walk the DHT, which in a small swarm is for ever. */
export const NO_RANDOM_WALK = { async *walk(): AsyncGenerator<never> {} };

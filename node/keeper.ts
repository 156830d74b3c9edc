import type { Node } from './node.js';
import type { Invite } from './swarm/invite.js';

/** Which of a lone node's pages go to the swarm that it joins: all, or those of some hosts. */
export type Sharing = 'all' | string[];

/**
 * What a node cannot do to itself, and asks of the daemon that runs it. All but `probe` stop the node, and resolve with
 * the one that runs in its place.
 */
export interface Keeper {
  restart(): Promise<Node>;
  /** Rejects unless a member of the invitation's swarm answers, and this node could run there. */
  probe(invite: Invite): Promise<void>;
  join(invite: Invite, sharing: Sharing): Promise<Node>;
  /** Makes it a lone node. Shared pages that it still holds become private. */
  leave(): Promise<Node>;
}

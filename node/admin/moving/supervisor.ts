import type { Node } from '../../assembly/node.js';
import type { Invite } from '../../membership/invite.js';

/** Which of a lone node's pages go to the swarm that it joins: all, or those of some hosts. */
export type Sharing = 'all' | string[];

/**
 * The daemon does these things for the node that it runs. `restart`, `join` and `leave` stop the node, and resolve with
 * the one that runs in its place.
 */
export interface Supervisor {
  stop(): Promise<void>;
  restart(): Promise<Node>;
  /** Rejects if the node could not join with this invitation. Without one, rejects if its settings bar leaving. */
  check(invite?: Invite): Promise<void>;
  join(invite: Invite, sharing: Sharing): Promise<Node>;
  /** Makes it a lone node. Shared pages that it still holds become private. */
  leave(): Promise<Node>;
}

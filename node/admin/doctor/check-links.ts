import { linkStall, poll } from '../../membership/settling.js';
import type { Swarm } from '../../membership/swarm.js';
import { type Finding, REBUILD } from './findings.js';

/** Reports link analysis that cannot finish, which leaves anchors and ranks as they are. */
export async function checkLinks(swarm: Swarm): Promise<Finding[]> {
  const stall = linkStall(swarm, await poll(swarm));
  if (stall === undefined) return [];
  const mend = `remove the cause, and it goes on by itself; if a member's own data is at fault, ${REBUILD} there`;
  return [{ check: 'links', problem: `link analysis cannot finish: ${stall}`, mend, examples: [] }];
}

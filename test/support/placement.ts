import { PartitionSet } from '../../index/mod.js';
import { Placement } from '../../protocol/mod.js';

/** Among members that decline nothing. */
export function placementOf(members: string[], replicas: number): Placement {
  return new Placement(
    members.map((id) => ({ id, declined: PartitionSet.NONE })),
    replicas,
  );
}

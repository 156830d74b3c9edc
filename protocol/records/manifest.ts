import { PARTITIONS } from '../../index/mod.js';
import type { Random } from '../model/clock.js';
import type { PeerId } from '../model/transport.js';
import type { Manifest } from '../wire/swarm.js';

const MANIFEST_VERSION = 1;
export const LAYOUTS = ['ifl', 'ifg'] as const;
export type Layout = (typeof LAYOUTS)[number];
export const MAX_REPLICAS = 16;

export interface SwarmShape {
  layout: Layout;
  replicas: number;
  routing: boolean;
}

export function createManifest(shape: SwarmShape, random: Random, founder: PeerId): Manifest {
  return {
    version: MANIFEST_VERSION,
    id: Buffer.from(Array.from({ length: 12 }, () => Math.floor(random() * 256))).toString('hex'),
    partitions: PARTITIONS,
    ...shape,
    founder,
    firstMembers: [],
  };
}

/** Says why this program cannot be a member of the swarm, if it cannot. */
export function manifestMismatch(manifest: Manifest): string | undefined {
  const required = [
    ['manifest version', manifest.version, MANIFEST_VERSION],
    ['partition count', manifest.partitions, PARTITIONS],
  ] as const;
  for (const [name, theirs, ours] of required) {
    if (theirs !== ours) return `its ${name} is ${theirs} and this program's is ${ours}`;
  }
  const valid =
    /^[0-9a-f]{24}$/.test(manifest.id) &&
    LAYOUTS.some((layout) => layout === manifest.layout) &&
    manifest.replicas >= 1 &&
    manifest.replicas <= MAX_REPLICAS;
  return valid ? undefined : 'its manifest is malformed';
}

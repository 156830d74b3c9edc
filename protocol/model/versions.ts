import { ANALYSER_VERSION, SCORING_VERSION } from '../../index/mod.js';
import type { StatedVersions } from '../wire/swarm.js';

/** Two members give the same answers only if all of these are equal. Pages replicate even if they differ. */
export type ProgramVersions = Required<StatedVersions>;

/** Raise `protocol` when a request that a search makes changes its meaning. */
export const PROGRAM_VERSIONS: ProgramVersions = { analyser: ANALYSER_VERSION, scoring: SCORING_VERSION, protocol: 1 };

const NAMES = ['analyser', 'scoring', 'protocol'] as const;

export function readVersions({ analyser = 1, scoring = 1, protocol = 1 }: StatedVersions = {}): ProgramVersions {
  return { analyser, scoring, protocol };
}

export function stateVersions(versions: ProgramVersions): StatedVersions {
  return Object.fromEntries(Object.entries(versions).filter(([, version]) => version !== 1));
}

export function sameVersions(a: ProgramVersions, b: ProgramVersions): boolean {
  return NAMES.every((name) => a[name] === b[name]);
}

export function isOutdated(versions: ProgramVersions, others: ProgramVersions[]): boolean {
  return others.some((other) => NAMES.some((name) => versions[name] < other[name]));
}

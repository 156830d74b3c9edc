import { isNearDuplicate } from '../analysis/mod.js';
import { compareHits, type Hit } from '../scoring.js';
import type { Evidence } from '../shard.js';

/** This many of the first stage's best pages are reranked. The rest follow in the first stage's order. */
export const WINDOW = 50;
/** Within the reranked window, a host's results after this many have their scores halved. */
export const HOST_QUOTA = 3;

export interface Candidate extends Hit {
  /** A lower tier comes first at any score: a page that the query names, then pages with all words, then the rest. */
  tier: number;
  host: string;
  evidence: Evidence;
  /** The amounts that were added to the first stage's score, in order. `score` includes them. */
  adjustments: { name: string; score: number }[];
}

export function compareCandidates(a: Hit & { tier: number }, b: Hit & { tier: number }): number {
  return a.tier - b.tier || compareHits(a, b);
}

export function adjusted<Item extends Candidate>(candidate: Item, name: string, score: number): Item {
  if (score === candidate.score) return candidate;
  return { ...candidate, score, adjustments: [...candidate.adjustments, { name, score: score - candidate.score }] };
}

/** Keeps the first of each group of near-duplicates. `kept` are earlier results, which are compared against too. */
export function withoutDuplicates<Item extends Candidate>(
  ordered: readonly Item[],
  kept: readonly Item[] = [],
): Item[] {
  const ids = new Set(kept.map(({ id }) => id));
  const sketches = kept.map(({ evidence }) => evidence.summary.sketch);
  return ordered.filter(({ id, evidence }) => {
    const { sketch } = evidence.summary;
    if (ids.has(id) || sketches.some((other) => isNearDuplicate(other, sketch))) return false;
    ids.add(id);
    sketches.push(sketch);
    return true;
  });
}

/** Lowers the surplus results of each host, so that good matches of other hosts rise among them. */
export function spreadHosts<Item extends Candidate>(ordered: readonly Item[]): Item[] {
  const seen = new Map<string, number>();
  const spread = ordered.map((candidate) => {
    const place = (seen.get(candidate.host) ?? 0) + 1;
    seen.set(candidate.host, place);
    return place > HOST_QUOTA ? adjusted(candidate, 'same host', candidate.score / 2) : candidate;
  });
  return spread.sort(compareCandidates);
}

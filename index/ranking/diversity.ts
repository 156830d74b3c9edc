import { isNearDuplicate } from '../analysis/sketch.js';
import { adjusted, type Candidate, compareCandidates } from './candidate.js';

/** Within the reranked window, a host's results after this many have their scores halved. */
export const HOST_QUOTA = 3;

/** Keeps the first of each group of near-duplicates. `kept` are earlier results, which are compared against too. */
export function withoutDuplicates<Item extends Candidate>(ordered: readonly Item[], kept: Item[] = []): Item[] {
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
export function diversifyHosts<Item extends Candidate>(ordered: readonly Item[]): Item[] {
  const seen = new Map<string, number>();
  const spread = ordered.map((candidate) => {
    const place = (seen.get(candidate.host) ?? 0) + 1;
    seen.set(candidate.host, place);
    return place > HOST_QUOTA ? adjusted(candidate, 'same host', candidate.score / 2) : candidate;
  });
  return spread.sort(compareCandidates);
}

import { isNearDuplicate } from '../analysis/sketch.js';
import { adjusted, type Candidate, compareCandidates, isFile } from './candidate.js';

/** Within the reranked window, a host's results after this many may count for less. */
export const HOST_QUOTA = 3;

/**
 * Returns the factor for the scores of a host's surplus results. One or two words may mean something else on each site, so
 * they are halved. A longer query says what it wants, and the site that covers it usually has all the good answers.
 */
export function surplusFactor(typedWords: number): number {
  return typedWords <= 2 ? 0.5 : typedWords === 3 ? 0.75 : 1;
}

/** Keeps the first of each group of near-duplicates. `kept` are earlier results, which are compared against too. */
export function withoutDuplicates<Item extends Candidate>(ordered: readonly Item[], kept: Item[] = []): Item[] {
  const ids = new Set(kept.map(({ id }) => id));
  const sketches = kept.filter((page) => !isFile(page)).map(({ evidence }) => evidence.summary.sketch);
  return ordered.filter((page) => {
    const { id, evidence } = page;
    if (isFile(page)) return !ids.has(id) && ids.add(id);
    const { sketch } = evidence.summary;
    if (ids.has(id) || sketches.some((other) => isNearDuplicate(other, sketch))) return false;
    ids.add(id);
    sketches.push(sketch);
    return true;
  });
}

/** Lowers the surplus results of each host, so that good matches of other hosts rise among them. */
export function diversifyHosts<Item extends Candidate>(ordered: readonly Item[], factor: number): Item[] {
  const seen = new Map<string, number>();
  const spread = ordered.map((candidate) => {
    const place = (seen.get(candidate.host) ?? 0) + 1;
    seen.set(candidate.host, place);
    return place > HOST_QUOTA && !isFile(candidate)
      ? adjusted(candidate, 'same host', candidate.score * factor)
      : candidate;
  });
  return spread.sort(compareCandidates);
}

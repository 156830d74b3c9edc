import { isDeepStrictEqual } from 'node:util';
import {
  compareHits,
  type Evidence,
  FIELDS,
  type Hit,
  homeOf,
  type PageShard,
  PartitionSet,
  type Ranking,
  type Statistics,
  type Term,
} from '../../../index/mod.js';
import { askHomes } from '../coordinator/homes.js';
import { type Claim, differing, PAGES_PER_CLAIM, scoringFault } from './claim.js';
import { termQuery, type ReferencePage } from './proofs.js';

/** These average field lengths serve for queries in which only matching matters, not the score. */
export const ANY_AVERAGES: number[] = FIELDS.map(() => 0);

export function hasTerm({ id, index }: ReferencePage, term: Term): boolean {
  return index.probe([id], termQuery(term, ANY_AVERAGES)).length > 0;
}

/** Counts are not signed, but a count of 0 drops the word from the search, and one page disproves it. */
export function statisticsClaim([partitions, terms]: Parameters<PageShard['statistics']>, answer: Statistics): Claim {
  const denied = terms.filter((_, i) => answer.frequencies[i] === 0);
  return {
    faultFor: (reference) =>
      partitions.has(homeOf(reference.id)) && denied.some((term) => hasTerm(reference, term)) ? 'omitted' : undefined,
    async pagesToCheck(others) {
      const found = await others.pages(partitions, async (shard, share) => {
        const { frequencies } = await shard.statistics(share, denied);
        const term = denied.find((_, i) => frequencies[i] > 0);
        return term === undefined ? [] : (await shard.top(share, termQuery(term, ANY_AVERAGES), 1)).hits;
      });
      return differing([], found.flat());
    },
  };
}

export function topClaim([partitions, query, k, after]: Parameters<PageShard['top']>, { hits }: Ranking): Claim {
  const belongsInTop = (hit: Hit): boolean =>
    (after === undefined || compareHits(after, hit) < 0) && (hits.length < k || compareHits(hit, hits[k - 1]) < 0);
  return {
    faultFor({ id, index }) {
      if (!partitions.has(homeOf(id))) return undefined;
      const claimed = hits.find((hit) => hit.id === id);
      const real = index.probe([id], query).at(0);
      return claimed !== undefined || (real !== undefined && belongsInTop(real))
        ? scoringFault(claimed, real)
        : undefined;
    },
    async pagesToCheck(others) {
      const parts = await others.pages(partitions, async (shard, share) => ({
        ours: hits.filter(({ id }) => share.has(homeOf(id))),
        theirs: (await shard.top(share, query, k, after)).hits,
      }));
      const ours = parts.flatMap((part) => part.ours);
      const listed = new Set(ours.map(({ id }) => id));
      const theirs = parts.flatMap((part) => part.theirs).filter((hit) => listed.has(hit.id) || belongsInTop(hit));
      return differing(ours, theirs);
    },
  };
}

export function probeClaim([ids, query]: Parameters<PageShard['probe']>, hits: Hit[]): Claim {
  return {
    faultFor({ id, index }) {
      const claimed = hits.find((hit) => hit.id === id);
      return ids.includes(id) ? scoringFault(claimed, index.probe([id], query).at(0)) : undefined;
    },
    pagesToCheck: (others) =>
      askHomes(others.pages, ids, async (shard, mine) => {
        const homes = PartitionSet.of(mine.map(homeOf));
        const ours = hits.filter(({ id }) => homes.has(homeOf(id)));
        return differing(ours, await shard.probe(mine, query));
      }),
  };
}

export function evidenceClaim([ids, words]: Parameters<PageShard['evidence']>, pages: (Evidence | undefined)[]): Claim {
  const claimed = new Map(ids.map((id, i) => [id, pages[i]]));
  return {
    faultFor({ id, index }) {
      if (!claimed.has(id) || isSame(claimed.get(id), index.evidence([id], words)[0])) return undefined;
      return claimed.get(id) === undefined ? 'omitted' : 'inflated';
    },
    async pagesToCheck(others) {
      const different = await askHomes(others.pages, ids, async (shard, mine) => {
        const theirs = await shard.evidence(mine, words);
        return mine.filter((id, i) => !isSame(claimed.get(id), theirs[i]));
      });
      // A page that a hit named and its home then denies is worth a look even if there is no second replica.
      return ids.filter((id) => different.includes(id) || claimed.get(id) === undefined).slice(0, PAGES_PER_CLAIM);
    },
  };
}

/** Compares all that follows from the record and its anchors, which leaves out the rank. */
function isSame(a: Evidence | undefined, b: Evidence | undefined): boolean {
  const plain = ({ summary, counts, lengths, titlePositions, bodyPositions }: Evidence): unknown[] => [
    summary.titleKey,
    [summary.ownTitleWords, summary.isHtml, summary.sections],
    ...[summary.sketch, summary.keyTerms, summary.keyCounts, summary.shingles].map((numbers) => [...numbers]),
    counts,
    lengths,
    titlePositions,
    bodyPositions,
  ];
  return isDeepStrictEqual(a && plain(a), b && plain(b));
}

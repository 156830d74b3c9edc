import { isDeepStrictEqual } from 'node:util';
import {
  compareHits,
  type Evidence,
  FIELDS,
  type Hit,
  homeOf,
  type PageId,
  type PageShard,
  PartitionSet,
  type Ranking,
  type Statistics,
  type Term,
} from '../../../index/mod.js';
import { askHomes } from '../coordinator/homes.js';
import { type Claim, differing, scoringFault } from './claim.js';
import { termQuery, type Truth } from './proofs.js';

/** For a question in which only matching matters. */
export const ANY_AVERAGES: number[] = FIELDS.map(() => 0);

export function hasTerm({ id, index }: Truth, term: Term): boolean {
  return index.probe([id], termQuery(term, ANY_AVERAGES)).length > 0;
}

/** Counts are not signed, but a count of 0 drops the word from the search, and one page disproves it. */
export function statisticsClaim([partitions, terms]: Parameters<PageShard['statistics']>, answer: Statistics): Claim {
  const denied = terms.filter((_, i) => answer.frequencies[i] === 0);
  return {
    faultAbout: (truth) =>
      partitions.has(homeOf(truth.id)) && denied.some((term) => hasTerm(truth, term)) ? 'omitted' : undefined,
    async leads(others) {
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
  const isOwed = (hit: Hit): boolean =>
    (after === undefined || compareHits(after, hit) < 0) && (hits.length < k || compareHits(hit, hits[k - 1]) < 0);
  return {
    faultAbout({ id, index }) {
      if (!partitions.has(homeOf(id))) return undefined;
      const claimed = hits.find((hit) => hit.id === id);
      const real = index.probe([id], query).at(0);
      return claimed !== undefined || (real !== undefined && isOwed(real)) ? scoringFault(claimed, real) : undefined;
    },
    async leads(others) {
      const parts = await others.pages(partitions, async (shard, share) => ({
        ours: hits.filter(({ id }) => share.has(homeOf(id))),
        theirs: (await shard.top(share, query, k, after)).hits,
      }));
      const theirs = parts.flatMap((part) => part.theirs);
      const ours = parts.flatMap((part) => part.ours);
      const listed = new Set(ours.map(({ id }) => id));
      return differing(
        ours,
        theirs.filter((hit) => listed.has(hit.id) || isOwed(hit)),
      );
    },
  };
}

export function probeClaim([ids, query]: Parameters<PageShard['probe']>, hits: Hit[]): Claim {
  return {
    faultAbout: ({ id, index }) =>
      ids.includes(id)
        ? scoringFault(
            hits.find((hit) => hit.id === id),
            index.probe([id], query).at(0),
          )
        : undefined,
    async leads(others) {
      const parts = await others.pages(PartitionSet.of(ids.map(homeOf)), async (shard, share) => {
        const inShare = (id: PageId): boolean => share.has(homeOf(id));
        return differing(
          hits.filter(({ id }) => inShare(id)),
          await shard.probe(ids.filter(inShare), query),
        );
      });
      return parts.flat();
    },
  };
}

export function evidenceClaim([ids, words]: Parameters<PageShard['evidence']>, pages: (Evidence | undefined)[]): Claim {
  const claimed = new Map(ids.map((id, i) => [id, pages[i]]));
  return {
    faultAbout({ id, index }) {
      if (!claimed.has(id) || isSame(claimed.get(id), index.evidence([id], words)[0])) return undefined;
      return claimed.get(id) === undefined ? 'omitted' : 'inflated';
    },
    async leads(others) {
      const odd = await askHomes(others.pages, ids, async (shard, mine) => {
        const theirs = await shard.evidence(mine, words);
        return mine.filter((id, i) => !isSame(claimed.get(id), theirs[i]));
      });
      // A page that a hit named and its home then denies is worth a look even if there is no second replica.
      const suspect = new Set([...odd, ...ids.filter((id) => claimed.get(id) === undefined)]);
      return differing(
        [],
        [...suspect].map((id) => ({ id, score: -ids.indexOf(id), day: 0 })),
      );
    },
  };
}

/** In all that follows from the record and its anchors. The rank does not. */
function isSame(a: Evidence | undefined, b: Evidence | undefined): boolean {
  const plain = ({ summary, counts, lengths, titlePositions, bodyPositions }: Evidence): unknown[] => [
    summary.title,
    ...[summary.sketch, summary.keyTerms, summary.keyCounts].map((numbers) => [...numbers]),
    counts,
    lengths,
    titlePositions,
    bodyPositions,
  ];
  return isDeepStrictEqual(a && plain(a), b && plain(b));
}

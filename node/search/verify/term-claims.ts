import {
  compareHits,
  type Hit,
  type Statistics,
  type Term,
  termPartition,
  type TermShard,
} from '../../../index/mod.js';
import type { Fault } from '../coordinator/answer.js';
import { askByPartition } from '../coordinator/homes.js';
import { type Claim, differing, scoringFault } from './claim.js';
import { ANY_AVERAGES, hasTerm } from './page-claims.js';
import { termQuery, type ReferencePage } from './proofs.js';

type ListRequest = Parameters<TermShard['access']>[1][number];
type ListAnswer = Awaited<ReturnType<TermShard['access']>>[number];

/** Counts are not signed, so only a count of 0 can be disproved. */
export function frequenciesClaim([terms]: Parameters<TermShard['statistics']>, answer: Statistics): Claim {
  const denied = terms.filter((_, i) => answer.frequencies[i] === 0).map((term) => ({ term }));
  return {
    faultFor: (reference) => (denied.some(({ term }) => hasTerm(reference, term)) ? 'omitted' : undefined),
    pagesToCheck: (others) =>
      askByPartition(others.terms, denied, partitionOf, async (shard, mine) => {
        const firsts = mine.map(({ term }) => ({ term, from: 0, count: 1, floor: 0, probes: [], outline: false }));
        return differing([], (await shard.access(ANY_AVERAGES, firsts)).flatMap(sorted));
      }),
  };
}

export function accessClaim([averages, lists]: Parameters<TermShard['access']>, answers: ListAnswer[]): Claim {
  const ours = new Map(lists.map((list, i) => [list, answers[i]]));
  return {
    faultFor: (reference) => lists.map((list, i) => listFault(reference, averages, list, answers[i])).find(Boolean),
    pagesToCheck: (others) =>
      askByPartition(others.terms, lists, partitionOf, async (shard, mine) => {
        const theirs = await shard.access(averages, mine);
        return mine.flatMap((list, i) => {
          const claimed = ours.get(list) ?? theirs[i];
          return [
            ...differing(sorted(claimed), sorted(theirs[i])),
            ...differing(probed(list, claimed), probed(list, theirs[i])),
          ];
        });
      }),
  };
}

function listFault(
  { id, index }: ReferencePage,
  averages: number[],
  list: ListRequest,
  answer: ListAnswer,
): Fault | undefined {
  const real = index.probe([id], termQuery(list.term, averages)).at(0);
  const { ids, impacts } = answer.postings;
  const posting = (at: number): Hit => ({ id: ids[at], score: impacts[at], day: 0 });
  const probe = list.probes.indexOf(id);
  if (probe >= 0) {
    const score = answer.probed[probe];
    const fault = scoringFault(score > 0 ? { id, score, day: 0 } : undefined, real);
    if (fault !== undefined) return fault;
  }
  if (ids.includes(id)) return scoringFault(posting(ids.indexOf(id)), real);
  if (real === undefined || list.count === 0) return undefined;
  // A page that sorts before this part of the list belongs to an earlier round.
  const notEarlier = list.from === 0 || (ids.length > 0 && compareHits(posting(0), real) < 0);
  const notLater = real.score > answer.next || (ids.length > 0 && compareHits(real, posting(ids.length - 1)) < 0);
  return notEarlier && notLater ? 'omitted' : undefined;
}

function sorted({ postings }: ListAnswer): Hit[] {
  return Array.from(postings.ids, (id, i) => ({ id, score: postings.impacts[i], day: 0 }));
}

function probed({ probes }: ListRequest, answer: ListAnswer): Hit[] {
  return probes.map((id, i) => ({ id, score: answer.probed[i], day: 0 }));
}

function partitionOf({ term }: { term: Term }): number {
  return termPartition(term.text);
}

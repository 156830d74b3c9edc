import type { Asynchronous, ImpactList, PageId, Statistics, Term, TermSource } from '../model/mod.js';

/** One request may read at most this many postings, and probe at most this many ids. */
export const MAX_ACCESSES = 65_536;

/** A request lists the accesses that one round makes to one term's posting list. */
export interface PostingListRequest {
  term: Term;
  /** Sorted access reads up to `count` postings from rank `from`, while their impact is over `floor`. */
  from: number;
  count: number;
  floor: number;
  /** Random access looks up the term's impact in these pages. */
  probes: PageId[];
  outline: boolean;
}

export interface PostingListAnswer {
  postings: ImpactList;
  /** This is the impact of the first posting after `postings`, or 0 at the end of the list. */
  next: number;
  /** This holds the term's impact in each probed page, or 0 if the page lacks it. */
  probed: Uint16Array;
  /** These are the impacts at the ranks from `outlineRank`. There are none unless asked for and the list goes on. */
  outline: Uint16Array;
}

/** A term shard keeps no state between requests, so any replica can serve any round. */
export interface TermShard {
  statistics(terms: Term[]): Promise<Statistics>;
  access(averages: number[], lists: PostingListRequest[]): Promise<PostingListAnswer[]>;
}

/** An outline samples a list's impacts at these ranks: 4, 6, 8, 12, 16, 24 and so on. */
export function outlineRank(point: number): number {
  return (point % 2 === 0 ? 4 : 6) * 2 ** (point >> 1);
}

export type AnyTermSource = TermSource | Asynchronous<TermSource>;

export function termShard(source: AnyTermSource): TermShard {
  return {
    statistics: async (terms) => source.statistics(terms),
    access: async (averages, lists) => {
      const answers: PostingListAnswer[] = [];
      for (const request of lists) answers.push(await accessList(source, averages, request));
      return answers;
    },
  };
}

const NOT_READ: ImpactList = { ids: new Float64Array(0), impacts: new Uint16Array(0) };

/** Tells whether a request needs the sorted list. If not, `postings`, `next` and `outline` in its answer are void. */
export function readsList(request: PostingListRequest): boolean {
  return request.count > 0 || request.outline;
}

async function accessList(
  source: AnyTermSource,
  averages: number[],
  request: PostingListRequest,
): Promise<PostingListAnswer> {
  const { term, from, count, floor, probes } = request;
  const { ids, impacts } = readsList(request) ? await source.sorted(term, averages) : NOT_READ;
  const limit = Math.min(ids.length, from + count);
  let end = from;
  while (end < limit && impacts[end] > floor) end++;

  const outline: number[] = [];
  if (request.outline && end < ids.length) {
    while (outlineRank(outline.length) < ids.length) outline.push(impacts[outlineRank(outline.length)]);
  }
  return {
    postings: { ids: ids.subarray(from, end), impacts: impacts.subarray(from, end) },
    next: end < ids.length ? impacts[end] : 0,
    probed: probes.length > 0 ? await source.probe(term, averages, probes) : new Uint16Array(0),
    outline: Uint16Array.from(outline),
  };
}

import type { PageId } from '../partition.js';
import type { Term } from '../query/query.js';
import type { ImpactList, Statistics, TermSource } from '../shard.js';

/** The most postings read, and the most ids probed, in one request. */
export const MAX_ACCESSES = 65_536;

/** All that one round wants of one term's list. */
export interface ListRequest {
  term: Term;
  /** Sorted access: up to `count` postings from rank `from`, while their impact is over `floor`. */
  from: number;
  count: number;
  floor: number;
  /** Random access. */
  probes: PageId[];
  outline: boolean;
}

export interface ListAnswer {
  postings: ImpactList;
  /** The impact of the first posting after those, or 0 at the end of the list. */
  next: number;
  /** For each probe its impact, or 0. */
  probed: Uint16Array;
  /** If asked for and the list goes on: the impacts at the ranks that `outlineRank` gives. */
  outline: Uint16Array;
}

/** It keeps nothing between requests, so any replica can serve any round. */
export interface TermShard {
  statistics(terms: Term[]): Promise<Statistics>;
  access(averages: number[], lists: ListRequest[]): Promise<ListAnswer[]>;
}

/** About 2^(point/2): 4, 6, 8, 12, 16, 24 and so on. */
export function outlineRank(point: number): number {
  return (point % 2 === 0 ? 4 : 6) * 2 ** (point >> 1);
}

export function termShard(source: TermSource): TermShard {
  return {
    statistics: async (terms) => source.statistics(terms),
    access: async (averages, lists) => lists.map((request) => accessList(source, averages, request)),
  };
}

const NOT_READ: ImpactList = { ids: new Float64Array(0), impacts: new Uint16Array(0) };

/** Whether the answer's `postings`, `next` and `outline` mean anything. Random access alone sorts no list. */
export function readsList(request: ListRequest): boolean {
  return request.count > 0 || request.outline;
}

function accessList(source: TermSource, averages: number[], request: ListRequest): ListAnswer {
  const { term, from, count, floor, probes } = request;
  const { ids, impacts } = readsList(request) ? source.sorted(term, averages) : NOT_READ;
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
    probed: probes.length > 0 ? source.probe(term, averages, probes) : new Uint16Array(0),
    outline: Uint16Array.from(outline),
  };
}

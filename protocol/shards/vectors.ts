import { homeOf, MAX_HITS, type PageId, PartitionSet, SIMILARITY_UNIT, type WeightedQuery } from '../../index/mod.js';
import type { Caller, Method, Server } from '../model/method.js';
import { WireQuery } from '../wire/shard.js';
import { type SimilarPage, SimilarityRequest, SimilarityResponse } from '../wire/vectors.js';
import { expectAnswer, translate } from './codec.js';
import { limitQuery, refuseOver } from './limits.js';
import { packIds, queryFromWire, queryToWire, unpackIds } from './query-codec.js';

const MAX_NEAREST = 256;

/** This is a query's vector, with the id of the model that made it. */
export interface EmbeddedQuery {
  model: number;
  vector: Int8Array;
}

/** Compares a query's vector with those of the pages in some partitions, here or at a peer. */
export interface VectorShard {
  /** Finds the `k` pages whose own vector is nearest, among those that match the filter. */
  nearest(
    partitions: PartitionSet,
    query: EmbeddedQuery,
    k: number,
    filter?: WeightedQuery,
  ): Promise<SimilarityResponse>;
  /** Pages that have no vectors are left out. */
  similarities(ids: PageId[], query: EmbeddedQuery): Promise<SimilarPage[]>;
}

interface SimilarityQuestion extends EmbeddedQuery {
  ids: PageId[];
  partitions: PartitionSet;
  k: number;
  filter?: WeightedQuery;
}

const questionCodec = translate(
  SimilarityRequest,
  ({ model, vector, ids, partitions, k, filter }: SimilarityQuestion) => ({
    model,
    vector: new Uint8Array(vector),
    ids: packIds(ids),
    partitions: partitions.encode(),
    k,
    filter: filter && WireQuery.encode(queryToWire(filter)),
  }),
  ({ model, vector, ids, partitions, k, filter }) => ({
    model,
    vector: new Int8Array(vector),
    ids: unpackIds(ids),
    partitions: PartitionSet.decode(partitions),
    k,
    filter: filter && queryFromWire(WireQuery.decode(filter)),
  }),
);

type SimilarityMethod = Method<SimilarityQuestion, SimilarityResponse>;
const NEAREST: SimilarityMethod = { id: 36, request: questionCodec, response: SimilarityResponse };
const SIMILARITIES: SimilarityMethod = { id: 37, request: questionCodec, response: SimilarityResponse };

export function remoteVectorShard(call: Caller): VectorShard {
  return {
    async nearest(partitions, query, k, filter) {
      const answer = await call(NEAREST, { ...query, ids: [], partitions, k, filter });
      const ids = new Set(answer.pages.map(({ id }) => id));
      expectAnswer(ids.size === answer.pages.length && ids.size <= k, 'too many pages');
      const inShare = [...ids].every((id) => Number.isSafeInteger(id) && partitions.has(homeOf(id)));
      expectAnswer(inShare, 'a page from another partition');
      expectPossible(answer.pages);
      return answer;
    },
    async similarities(ids, query) {
      const { pages } = await call(SIMILARITIES, { ...query, ids, partitions: PartitionSet.NONE, k: 0 });
      const asked = new Set(ids);
      expectAnswer(
        pages.every(({ id }) => asked.delete(id)),
        'a page not asked about',
      );
      expectPossible(pages);
      return pages;
    },
  };
}

/** Rounding can take a similarity somewhat past a cosine of 1. */
function expectPossible(pages: SimilarPage[]): void {
  const isPossible = ({ page, bestPassage }: SimilarPage): boolean =>
    Math.max(Math.abs(page), Math.abs(bestPassage)) <= 1.2 * SIMILARITY_UNIT;
  expectAnswer(pages.every(isPossible), 'an impossible similarity');
}

/** `source` returns this node's vectors if it holds all the partitions whole, or throws a `not-ready` refusal. */
export function serveVectorShard(server: Server, source: (partitions: PartitionSet) => VectorShard): void {
  server.handle(NEAREST, ({ partitions, k, filter, ...query }) => {
    refuseOver(k, MAX_NEAREST, 'pages');
    if (filter !== undefined) limitQuery(filter);
    return source(partitions).nearest(partitions, query, Math.max(1, k), filter);
  });
  server.handle(SIMILARITIES, async ({ ids, ...query }) => {
    refuseOver(ids.length, MAX_HITS, 'pages');
    const pages = await source(PartitionSet.of(ids.map(homeOf))).similarities(ids, query);
    return { pages, total: 0, embedded: 0, otherModel: false };
  });
}

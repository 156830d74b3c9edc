import type { Method } from '../model/method.js';
import { Ids } from '../wire/page.js';
import { Empty } from '../wire/swarm.js';
import {
  EmbeddingRequest,
  ModelPiece,
  ModelPieceRequest,
  VectorComparison,
  VectorDigests,
  VectorList,
  VectorListRequest,
  VectorRecords,
} from '../wire/vectors.js';

/** Asks for the digests of some partitions' vectors. */
export const COMPARE_VECTORS: Method<VectorComparison, VectorDigests> = {
  id: 110,
  request: VectorComparison,
  response: VectorDigests,
};
/** Lists the ids and stamps of a partition's vectors. */
export const LIST_VECTORS: Method<VectorListRequest, VectorList> = {
  id: 111,
  request: VectorListRequest,
  response: VectorList,
};
/** Asks for the signed vectors of these pages. */
export const GET_VECTORS: Method<Ids, VectorRecords> = { id: 112, request: Ids, response: VectorRecords };
/** One replica hands another vectors. It is refused as not ready if some are for a version that has not arrived. */
export const PUSH_VECTORS: Method<VectorRecords, Empty> = { id: 113, request: VectorRecords, response: Empty };
/** A holder that has no model asks a member that has one to embed a page and sign the result. */
export const EMBED_PAGE: Method<EmbeddingRequest, VectorRecords> = {
  id: 114,
  request: EmbeddingRequest,
  response: VectorRecords,
};
/** Asks for a mebibyte of a model's file. */
export const GET_MODEL_PIECE: Method<ModelPieceRequest, ModelPiece> = {
  id: 115,
  request: ModelPieceRequest,
  response: ModelPiece,
};

import type { Method } from '../model/method.js';
import { EpochDelivery, EpochDigests, EpochRequest, EpochStep, Ranks, StepResult } from '../wire/links.js';
import { Ids } from '../wire/page.js';
import { Empty } from '../wire/swarm.js';

export * from '../wire/links.js';

// Release 0.1.0 gives the ids 63 to 66 other meanings.

/** Tells the driver of link analysis that an epoch may be due. */
export const REQUEST_EPOCH: Method<EpochRequest, Empty> = { id: 62, request: EpochRequest, response: Empty };
export const FINISH_EPOCH: Method<EpochDigests, Empty> = { id: 67, request: EpochDigests, response: Empty };
export const GET_RANKS: Method<Ids, Ranks> = { id: 68, request: Ids, response: Ranks };
export const RUN_STEP: Method<EpochStep, StepResult> = { id: 69, request: EpochStep, response: StepResult };
export const DELIVER_LINKS: Method<EpochDelivery, Empty> = { id: 70, request: EpochDelivery, response: Empty };
export const DELIVER_SOURCES: Method<EpochDelivery, Empty> = { id: 71, request: EpochDelivery, response: Empty };
export const DELIVER_SHARES: Method<EpochDelivery, Empty> = { id: 72, request: EpochDelivery, response: Empty };

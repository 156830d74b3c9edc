import type { Method } from '../model/method.js';
import { EpochDelivery, EpochDigests, EpochRequest, EpochStep, Ranks, StepResult } from '../wire/links.js';
import { Ids } from '../wire/page.js';
import { Empty } from '../wire/swarm.js';

export * from '../wire/links.js';

// Release 0.1.0 gives the ids 63 to 66 other meanings.

/** Tells the driver of link analysis that an epoch may be due. */
export const REQUEST_EPOCH: Method<EpochRequest, Empty> = { id: 62, request: EpochRequest, response: Empty };
/** Tells a member the digests that an epoch has left, which it remembers. */
export const FINISH_EPOCH: Method<EpochDigests, Empty> = { id: 67, request: EpochDigests, response: Empty };
/** Asks for the ranks of up to 1,024 pages. */
export const GET_RANKS: Method<Ids, Ranks> = { id: 68, request: Ids, response: Ranks };
/** Has a worker run one phase of an epoch. */
export const RUN_STEP: Method<EpochStep, StepResult> = { id: 69, request: EpochStep, response: StepResult };
/** Gives changed links to the worker of their targets. */
export const DELIVER_LINKS: Method<EpochDelivery, Empty> = { id: 70, request: EpochDelivery, response: Empty };
/** Tells the worker of some linking pages how many of the caller's pages each links to. */
export const DELIVER_SOURCES: Method<EpochDelivery, Empty> = { id: 71, request: EpochDelivery, response: Empty };
/** Gives a worker the shares of rank that its sources pass on. */
export const DELIVER_SHARES: Method<EpochDelivery, Empty> = { id: 72, request: EpochDelivery, response: Empty };

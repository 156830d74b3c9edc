import type { Method } from '../model/method.js';
import {
  EpochRequest,
  EpochStep,
  LinkDelivery,
  Ranks,
  ResolvedTargets,
  ShareDelivery,
  StepResult,
  TargetLookup,
} from '../wire/links.js';
import { Ids } from '../wire/page.js';
import { Digest, Empty } from '../wire/swarm.js';

export * from '../wire/links.js';

/** Tells the driver of link analysis that an epoch may be due. */
export const REQUEST_EPOCH: Method<EpochRequest, Empty> = { id: 62, request: EpochRequest, response: Empty };
export const RUN_STEP: Method<EpochStep, StepResult> = { id: 63, request: EpochStep, response: StepResult };
export const LOOK_UP_TARGETS: Method<TargetLookup, ResolvedTargets> = {
  id: 64,
  request: TargetLookup,
  response: ResolvedTargets,
};
export const DELIVER_LINKS: Method<LinkDelivery, Empty> = { id: 65, request: LinkDelivery, response: Empty };
export const DELIVER_SHARES: Method<ShareDelivery, Empty> = { id: 66, request: ShareDelivery, response: Empty };
/** Tells a member the digest of the links and profiles that an epoch left. */
export const FINISH_EPOCH: Method<Digest, Empty> = { id: 67, request: Digest, response: Empty };
export const GET_RANKS: Method<Ids, Ranks> = { id: 68, request: Ids, response: Ranks };

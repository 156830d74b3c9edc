import type { Method } from '../model/method.js';
import { AdmissionRecords, ForwardedJoin, JoinRequest, JoinResponse } from '../wire/swarm.js';

/** Asks to be let into the swarm. It goes over the admission protocol, which is open to strangers. */
export const JOIN: Method<JoinRequest, JoinResponse> = { id: 14, request: JoinRequest, response: JoinResponse };

/**
 * Each side shows its chain if it knows the other as a member, and the expulsion if the other was expelled. A stranger
 * is shown nothing. It goes over the admission protocol.
 */
export const SHOW_CHAIN: Method<AdmissionRecords, AdmissionRecords> = {
  id: 15,
  request: AdmissionRecords,
  response: AdmissionRecords,
};

/** Takes a joiner's request to an inviter that the joiner cannot reach itself. */
export const FORWARD_JOIN: Method<ForwardedJoin, JoinResponse> = {
  id: 16,
  request: ForwardedJoin,
  response: JoinResponse,
};

import type { Method } from '../model/method.js';
import {
  FrontierBatch,
  FrontierReceipt,
  HostList,
  HostState,
  HostStateRequest,
  JobCursor,
  JobList,
  JobProgress,
  Lease,
  LeaseRequest,
  ProgressRequest,
  RemovalAnswer,
  RemovalQuestion,
  RobotsHop,
  RobotsRequest,
  UrlList,
  UrlStatuses,
  Withdrawal,
  Withdrawn,
} from '../wire/crawl.js';
import { Empty } from '../wire/swarm.js';

export { JobRecord, JobState } from '../wire/crawl.js';
export type { JobProgress, JobTotals, LeaseRequest, UrlStatus, Withdrawal, Withdrawn } from '../wire/crawl.js';

/** Lists the jobs that a member knows, in order of id, for a caller that missed their gossip. */
export const LIST_JOBS: Method<JobCursor, JobList> = { id: 40, request: JobCursor, response: JobList };
/** Gives links to the member that crawls their hosts. */
export const FORWARD_URLS: Method<FrontierBatch, FrontierReceipt> = {
  id: 41,
  request: FrontierBatch,
  response: FrontierReceipt,
};
/** Asks for a member's counts for a job. */
export const GET_PROGRESS: Method<ProgressRequest, JobProgress> = {
  id: 42,
  request: ProgressRequest,
  response: JobProgress,
};
/** Asks a job's owner for a share of its `maxPages`, or gives one back. */
export const LEASE_PAGES: Method<LeaseRequest, Lease> = { id: 43, request: LeaseRequest, response: Lease };
/** Gives the status of each URL that the member's crawler knows. */
export const EXPLAIN_URLS: Method<UrlList, UrlStatuses> = { id: 44, request: UrlList, response: UrlStatuses };
/** Has a host's crawler fetch what another host's robots.txt redirects to. */
export const FETCH_ROBOTS: Method<RobotsRequest, RobotsHop> = { id: 45, request: RobotsRequest, response: RobotsHop };
/** Has a member delete what only the caller's jobs brought. */
export const WITHDRAW: Method<Withdrawal, Withdrawn> = { id: 46, request: Withdrawal, response: Withdrawn };
/** Tells a member that the caller holds the state of hosts that have been reassigned to that member. */
export const OFFER_HOSTS: Method<HostList, Empty> = { id: 47, request: HostList, response: Empty };
/** Asks a host's former crawler for the next part of its state. */
export const TAKE_HOST: Method<HostStateRequest, HostState> = {
  id: 48,
  request: HostStateRequest,
  response: HostState,
};
/** Asks a job's owner whether its operator has removed a URL. */
export const CHECK_REMOVED: Method<RemovalQuestion, RemovalAnswer> = {
  id: 49,
  request: RemovalQuestion,
  response: RemovalAnswer,
};
/** Asks which pages a withdrawal of one of the caller's jobs would take. All count as `removed`, and none is touched. */
export const PREVIEW_WITHDRAWAL: Method<Withdrawal, Withdrawn> = { id: 50, request: Withdrawal, response: Withdrawn };

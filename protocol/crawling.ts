import type { Codec, Method } from './method.js';
import {
  HostList,
  JobCursor,
  JobList,
  JobProgress,
  LeadBatch,
  LeadReceipt,
  Lease,
  LeaseRequest,
  Parcel,
  ParcelRequest,
  ProgressRequest,
  RobotsHop,
  RobotsRequest,
  UrlFates,
  UrlList,
  Withdrawal,
  Withdrawn,
} from './wire/crawl.js';
import { Empty } from './wire/swarm.js';

export { JobRecord, JobState } from './wire/crawl.js';
export type { JobProgress, JobTotals, LeaseRequest, UrlFate, WireLead, Withdrawal, Withdrawn } from './wire/crawl.js';

function method<Request, Response>(
  id: number,
  request: Codec<Request>,
  response: Codec<Response>,
): Method<Request, Response> {
  return { id, request, response };
}

/** The jobs that a member knows, in order of id, for one that has missed their gossip. */
export const LIST_JOBS: Method<JobCursor, JobList> = method<JobCursor, JobList>(40, JobCursor, JobList);
export const FORWARD_LEADS: Method<LeadBatch, LeadReceipt> = method<LeadBatch, LeadReceipt>(41, LeadBatch, LeadReceipt);
export const GET_PROGRESS: Method<ProgressRequest, JobProgress> = method<ProgressRequest, JobProgress>(
  42,
  ProgressRequest,
  JobProgress,
);
/** Asks a job's owner for a share of its `maxPages`, or gives one back. */
export const LEASE_PAGES: Method<LeaseRequest, Lease> = method<LeaseRequest, Lease>(43, LeaseRequest, Lease);
/** Answers for those URLs that the member's crawler knows. */
export const EXPLAIN_URLS: Method<UrlList, UrlFates> = method<UrlList, UrlFates>(44, UrlList, UrlFates);
/** Has a host's crawler fetch what another host's robots.txt redirects to. */
export const FETCH_ROBOTS: Method<RobotsRequest, RobotsHop> = method<RobotsRequest, RobotsHop>(
  45,
  RobotsRequest,
  RobotsHop,
);
export const WITHDRAW: Method<Withdrawal, Withdrawn> = method<Withdrawal, Withdrawn>(46, Withdrawal, Withdrawn);
/** Tells a member that the caller has the state of hosts that are now that member's. */
export const OFFER_HOSTS: Method<HostList, Empty> = method<HostList, Empty>(47, HostList, Empty);
export const TAKE_HOST: Method<ParcelRequest, Parcel> = method<ParcelRequest, Parcel>(48, ParcelRequest, Parcel);

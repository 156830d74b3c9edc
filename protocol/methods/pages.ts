import type { Method } from '../model/method.js';
import {
  ComparisonRequest,
  ComparisonResult,
  DigestsOfRanges,
  Entries,
  FeedRequest,
  FeedResponse,
  Headers,
  Ids,
  RangesRequest,
  Receipt,
  Versions,
  VersionsRequest,
} from '../wire/page.js';
import {
  KeywordsResponse,
  LinkageRequest,
  LinkageResponse,
  PageRequest,
  PicturesResponse,
  Proof,
  RecordResponse,
  Signers,
  SnippetRequest,
  SnippetResponse,
} from '../wire/results.js';
import { Activity, Digest, Empty, Partitions, RosterRecords } from '../wire/swarm.js';

/** Asks for a member's roster digest, which also shows that it is alive. */
export const PROBE: Method<Empty, Digest> = { id: 2, request: Empty, response: Digest };
/** Swaps member and absence records. */
export const EXCHANGE_ROSTERS: Method<RosterRecords, RosterRecords> = {
  id: 3,
  request: RosterRecords,
  response: RosterRecords,
};
/** Asks for the work that a member has left, and the digests of the partitions that it holds. */
export const GET_ACTIVITY: Method<Empty, Activity> = { id: 4, request: Empty, response: Activity };

/** Asks for the signed headers of pages. */
export const GET_HEADERS: Method<Ids, Headers> = { id: 5, request: Ids, response: Headers };
/** The signer of records writes them with this method. The answer comes when they are on disk. */
export const WRITE_RECORDS: Method<Entries, Receipt> = { id: 6, request: Entries, response: Receipt };

/** Asks whether a replica's partitions differ from the caller's. */
export const COMPARE: Method<ComparisonRequest, ComparisonResult> = {
  id: 7,
  request: ComparisonRequest,
  response: ComparisonResult,
};
/** Narrows down where two copies of a partition differ. Members of release 0.1.0 lack it. */
export const SPLIT_RANGES: Method<RangesRequest, DigestsOfRanges> = {
  id: 18,
  request: RangesRequest,
  response: DigestsOfRanges,
};
/** Lists the versions in a partition, or in some ranges of its ids. */
export const LIST_VERSIONS: Method<VersionsRequest, Versions> = { id: 8, request: VersionsRequest, response: Versions };
/** Answers with as many of the entries as fit in a message, in the order asked. */
export const GET_ENTRIES: Method<Versions, Entries> = { id: 9, request: Versions, response: Entries };
/** One replica hands another the entries that it lacks. */
export const PUSH_ENTRIES: Method<Entries, Empty> = { id: 10, request: Entries, response: Empty };
/** Tells a replica that it has missed writes to these partitions. */
export const CATCH_UP: Method<Partitions, Empty> = { id: 11, request: Partitions, response: Empty };

/** Asks a home what has changed for some term partitions. */
export const READ_FEED: Method<FeedRequest, FeedResponse> = { id: 12, request: FeedRequest, response: FeedResponse };
/** Tells a holder of term partitions that these home partitions have changed since it read them. */
export const FEED_CHANGED: Method<Partitions, Empty> = { id: 13, request: Partitions, response: Empty };

/** Asks for snippets and signed headers. */
export const GET_SNIPPETS: Method<SnippetRequest, SnippetResponse> = {
  id: 60,
  request: SnippetRequest,
  response: SnippetResponse,
};
/** Asks for pages' links, in and out. */
export const GET_LINK_INFO: Method<LinkageRequest, LinkageResponse> = {
  id: 80,
  request: LinkageRequest,
  response: LinkageResponse,
};
/** Asks for a page's frequent words. */
export const GET_KEYWORDS: Method<PageRequest, KeywordsResponse> = {
  id: 81,
  request: PageRequest,
  response: KeywordsResponse,
};
/** Asks for the pictures that have the words. */
export const GET_IMAGES: Method<SnippetRequest, PicturesResponse> = {
  id: 82,
  request: SnippetRequest,
  response: PicturesResponse,
};
/** Asks for a whole page record. */
export const GET_RECORD: Method<PageRequest, RecordResponse> = {
  id: 83,
  request: PageRequest,
  response: RecordResponse,
};
/** Asks for a record, with how far its partition is indexed, for `--verify`. */
export const GET_PROOF: Method<PageRequest, Proof> = { id: 84, request: PageRequest, response: Proof };
/** Asks who signed these pages. */
export const GET_SIGNERS: Method<Ids, Signers> = { id: 85, request: Ids, response: Signers };
/** Stores the second copy of writes on a member that is no replica of them, while a replica is unreachable. */
export const WRITE_HINTED: Method<Entries, Receipt> = { id: 17, request: Entries, response: Receipt };

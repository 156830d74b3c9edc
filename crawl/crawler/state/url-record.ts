import { z } from 'zod';
import { WALL_KINDS } from '../../read/wall-kinds.js';
import { linkCueSchema } from '../../topic/link-cue.js';
import { MAX_PROMISE } from '../../topic/promise.js';
import { hasCredentials, normaliseUrl } from '../../url/url.js';
import { MAX_JAR_LENGTH } from '../model/job.js';

export const count = z.number().int().nonnegative();
export const text = z.string().max(MAX_JAR_LENGTH);
export const name = z.string().regex(/^[\w-]{1,32}$/);
export const url = text.refine((value) => normaliseUrl(value) === value && !hasCredentials(value));
const flag = z.boolean().optional();

/** A claim records that a job has reached a URL. It keeps the best path there, in the fields of `FrontierEntry`. */
const claimSchema = z.object({
  job: name,
  pass: count,
  depth: count,
  drift: count,
  hops: count,
  passed: count,
  seed: flag,
  behindForm: flag,
  /** The URL's position in the job's queue at its host. It is set only while the URL is queued. */
  place: count.optional(),
  /** The round whose counts include the URL. */
  counted: count.optional(),
  /** The round in which the job's owner removed the page. Only a later round brings it back. */
  removed: count.optional(),
  /** A job with a topic keeps the best link to the URL, what it makes of that link, and the page's relevance. */
  cue: linkCueSchema.optional(),
  promise: count.max(MAX_PROMISE).optional(),
  relevance: z.number().min(0).max(1).optional(),
  /** The job has read the page for its links alone. Another job may keep it all the same. */
  unkept: z.enum(['off-topic', 'result-list']).optional(),
});

const outcomeSchema = z.discriminatedUnion('kind', [
  /** `group` is the hash that exact duplicates share. */
  z.object({ kind: z.literal('page'), group: name, canonical: url.optional(), note: text.optional() }),
  z.object({ kind: z.literal('redirect'), to: url }),
  z.object({ kind: z.literal('listing'), entries: count, note: text.optional() }),
  /** A rule or a permanent status keeps the URL out of the index. */
  z.object({ kind: z.literal('skipped'), reason: text }),
]);

/**
 * Sums a page's text up, to compare it with others. `title` is a hash, `words` a count, `bag` a hash that ignores the
 * order of the words, and `sample` holds the least hashes of the pairs of words.
 */
const fingerprintSchema = z.object({ title: count, words: count, bag: count, sample: z.base64().max(256) });

/** These fields of a URL's record go with its host to a new crawler, which validates them. */
export const urlRecordSchema = z.object({
  /** `inlinks` counts the links to the URL from its own host, and `cited` those from other hosts. */
  inlinks: count,
  cited: count.optional(),
  /** The URL's PageRank, which is 0.15 for a page that nothing links to. */
  rank: z.number().nonnegative().optional(),
  claims: z.array(claimSchema),
  /** Why the last job that saw a link to the URL did not follow it. */
  excluded: text.optional(),
  /** The URL may lie in a trap, and has been put off to this position in the queue. */
  deferred: count.max(0xfff).optional(),
  /** The URL is skipped for as long as the pattern with this id brings nothing new. */
  trap: name.optional(),
  /** The page had a sentence or a link that no other page of its pattern had. */
  substantial: flag,
  listing: flag,
  /** `outcome` is the last definite answer, and `checked` is when the last attempt ended. */
  outcome: outcomeSchema.optional(),
  checked: z.number().optional(),
  fingerprint: fingerprintSchema.optional(),
  /** Why the last attempt gave no definite answer. */
  failure: text.optional(),
  /** The wall that the last attempt met. */
  wall: z.enum(WALL_KINDS).optional(),
  /** The hash of the page's title and the length of its text, which show when it has given way to a notice. */
  outline: z.object({ title: name, length: count }).optional(),
  /** The time after which the page has asked not to be shown. */
  unavailableAfter: z.number().optional(),
  /** Since when a stored page has been answering with what may be a wall, though nothing proves it. */
  doubtedSince: z.number().optional(),
  /** The URL must be fetched again, however recent the last fetch is. */
  stale: flag,
  etag: text.optional(),
  lastModified: text.optional(),
  /** The hash of the selectors that the page was read with. */
  selection: name.optional(),
  /** The version of the extractor that read the page, and the hash of the content that it found. */
  extractor: count.optional(),
  contentDigest: name.optional(),
  /** The hash of the X-Robots-Tag header that the page was read with. */
  robotsTag: name.optional(),
  /** Where a stored page redirects to for the time being, and when it began to. The page stays meanwhile. */
  temporaryRedirect: z.object({ to: url, since: z.number() }).optional(),
  /** What was last emitted: `AS_PAGE`, `OUTDATED` if that is unknown or superseded, or the target of an alias. */
  emitted: text.optional(),
  /** The URL's duplicate group has other members, so in-links decide which of them is indexed. */
  contested: flag,
  /** How many checks there were, how many of them found a change, and how many days they cover. */
  history: z.object({ checks: z.number(), changes: z.number(), days: z.number() }).optional(),
});

/** The fields that are added here stay with this crawler. */
export interface UrlRecord extends z.infer<typeof urlRecordSchema> {
  /** How many attempts have failed in a row. */
  attempts?: number;
  /** The cookies and the length of the chain of redirects that is waiting for this URL. */
  chain?: { cookies: string; hops: number };
  /** Another page's canonical link leads through this URL, so a change here affects that page. */
  watched?: boolean;
  /** When the URL is checked again, and the refresh class that it is counted in. */
  refresh?: { at: number; kind: string };
}

export type UrlClaim = z.infer<typeof claimSchema>;
export type UrlOutcome = z.infer<typeof outcomeSchema>;
export type TextFingerprint = z.infer<typeof fingerprintSchema>;
export type ChangeHistory = NonNullable<UrlRecord['history']>;

export const AS_PAGE = '';
export const OUTDATED = '?';

/** Whether the claim is a reason for the URL's page to stay in the index. */
export function keepsPage({ removed, unkept }: UrlClaim): boolean {
  return removed === undefined && unkept === undefined;
}

export function claimOf(record: UrlRecord, job: string): UrlClaim | undefined {
  return record.claims.find((claim) => claim.job === job);
}

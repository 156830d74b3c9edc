import { z } from 'zod';
import { hasCredentials, normaliseUrl } from '../../url.js';
import { MAX_JAR_LENGTH } from '../download/cookies.js';

const count = z.number().int().nonnegative();
const text = z.string().max(MAX_JAR_LENGTH);
const name = z.string().regex(/^[\w-]{1,32}$/);
const url = text.refine((value) => normaliseUrl(value) === value && !hasCredentials(value));
const flag = z.boolean().optional();

const urlRecord = z.object({
  inlinks: count,
  cited: count.optional(),
  rank: z.number().nonnegative().optional(),
  claims: z.array(
    z.object({
      job: name,
      pass: count,
      depth: count,
      drift: count,
      hops: count,
      passed: count,
      seed: flag,
      place: count.optional(),
      counted: count.optional(),
      removed: count.optional(),
    }),
  ),
  excluded: text.optional(),
  listing: flag,
  outcome: z
    .discriminatedUnion('kind', [
      z.object({ kind: z.literal('page'), group: name, canonical: url.optional(), note: text.optional() }),
      z.object({ kind: z.literal('redirect'), to: url }),
      z.object({ kind: z.literal('listing'), entries: count, note: text.optional() }),
      z.object({ kind: z.literal('skipped'), reason: text }),
    ])
    .optional(),
  checked: z.number().optional(),
  failure: text.optional(),
  stale: flag,
  etag: text.optional(),
  lastModified: text.optional(),
  selection: name.optional(),
  emitted: text.optional(),
  contested: flag,
  history: z.object({ checks: z.number(), changes: z.number(), days: z.number() }).optional(),
});

/** Validates one batch of a host's state, as it passes from the host's previous crawler to its new one. */
export const batchSchema = z.object({
  /** The wait is a duration and `now` is the sender's time, because the two clocks may differ. */
  waitMs: z.number(),
  reason: text.optional(),
  failures: count,
  crawlDelayMs: z.number().nonnegative().optional(),
  now: z.number(),
  /** For each job, this is the time from which a fetch counts as fresh in the round that the sender knows. */
  since: z.record(name, z.object({ round: count, time: z.number() })),
  urls: z.array(
    z.object({
      url,
      record: urlRecord,
      links: z.array(z.tuple([url, z.enum(['a', 'n', 's'])])),
      /** Only the first member of a duplicate group in this batch carries the group's body. */
      source: z
        .object({
          body: z.base64(),
          headers: z.record(text, z.string()),
          selectors: z.object({ keep: z.array(text), drop: z.array(text) }).optional(),
        })
        .optional(),
    }),
  ),
});

export type HostStateBatch = z.infer<typeof batchSchema>;
export type TransferredUrl = HostStateBatch['urls'][number];

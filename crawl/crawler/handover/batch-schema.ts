import { z } from 'zod';
import { hostFormsSchema } from '../forms/host-forms.js';
import { count, name, text, url, urlRecordSchema } from '../state/url-record.js';
import { packedPatternsSchema } from '../traps/pattern-store.js';

const urlSchema = z.object({
  url,
  record: urlRecordSchema,
  links: z.array(z.tuple([url, z.enum(['a', 'n', 's'])])),
  /** Only the first member of a duplicate group in a batch carries the group's body. */
  source: z
    .object({
      body: z.base64(),
      headers: z.record(text, z.string()),
      selectors: z.object({ keep: z.array(text), drop: z.array(text) }).optional(),
    })
    .optional(),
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
  urls: z.array(urlSchema),
  /** The first batch carries what was learnt about the host's traps. */
  patterns: packedPatternsSchema.optional().catch(undefined),
  /** It also carries how far each job has got with the host's search forms. */
  forms: z.record(name, hostFormsSchema).optional().catch(undefined),
});

export type HostStateBatch = z.infer<typeof batchSchema>;
export type TransferredUrl = z.infer<typeof urlSchema>;

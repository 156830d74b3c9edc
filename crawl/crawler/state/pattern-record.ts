import { z } from 'zod';
import { count, name, text } from './url-record.js';

export const MAX_PATTERNS = 512;
export const MAX_YIELDS = 256;
export const MAX_REPOSITORIES = 64;
/** A pattern remembers this many hashes of what its pages held, and forgets the oldest. */
export const MAX_SEEN = 16_384;

/** `useful` counts the fetches that brought something new, and `barren` weighs those since the last that did. */
const yieldSchema = z.object({ useful: count, barren: z.number().nonnegative() });
const yieldsSchema = z.record(text, yieldSchema).refine((yields) => Object.keys(yields).length <= MAX_YIELDS);

/** What the fetches of one pattern's URLs have shown. */
export const patternRecordSchema = z.object({
  /** There is a yield for the new values of each variable, for its known values, and for each set of variables. */
  yields: yieldsSchema,
  /** How many URLs were passed over since the pattern last proved useful, and the one that is tried in spite of that. */
  skipped: count,
  trial: text.optional(),
});

/** What one host's patterns have in common. */
export const hostPatternsSchema = z.object({
  /** These are the ids of the patterns on record, with the one that was fetched last at the end. */
  patterns: z.array(name).max(MAX_PATTERNS),
  /** There is a yield for each family of variables. */
  yields: yieldsSchema,
  /** Below these paths, a hash was seen to stand in the place of a branch. */
  repositories: z.array(text).max(MAX_REPOSITORIES),
  /** These patterns have proved useful again, and their skipped URLs are yet to be queued. */
  revived: z.array(name).max(MAX_PATTERNS),
});

export type FetchYield = z.infer<typeof yieldSchema>;
export type PatternRecord = z.infer<typeof patternRecordSchema>;
export type HostPatterns = z.infer<typeof hostPatternsSchema>;

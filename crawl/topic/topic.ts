import { z } from 'zod';
import { MAX_WORD_LENGTH } from '../read/words.js';

export const MAX_TERMS = 48;
/** A term's weight is in thousandths, so that every member reads the same number. */
export const FULL_WEIGHT = 1000;
/** A page is on the topic from this relevance on. */
export const ON_TOPIC = 0.5;

export const topicSchema = z.object({
  /** The topic in words for people. */
  name: z.string().max(300),
  terms: z
    .array(
      z.object({
        word: z.string().min(1).max(MAX_WORD_LENGTH),
        weight: z
          .number()
          .int()
          .min(0)
          .max(2 * FULL_WEIGHT),
      }),
    )
    .min(1)
    .max(MAX_TERMS),
});

/** A topic is fixed for a round of its job, so a page's relevance does not depend on who fetches it, or when. */
export type Topic = z.infer<typeof topicSchema>;

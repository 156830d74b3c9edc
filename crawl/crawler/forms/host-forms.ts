import { z } from 'zod';
import { planSchema, trialSchema } from '../../forms/query-planner.js';
import { searchFormSchema } from '../../forms/search-form.js';
import { vocabularySchema } from '../../forms/vocabulary.js';
import { linkCueSchema } from '../../topic/link-cue.js';
import { type CrawlRecords, KEYS } from '../state/records.js';
import { count, text, url } from '../state/url-record.js';

/** Each form takes one bit of a word's entry in the vocabulary. */
export const MAX_FORMS = 16;
export const MAX_SHAPES = 20;
export const MAX_MENU_LINKS = 300;
const MAX_PACKED_LENGTH = 1024 * 1024;

/** The query that is being sent, with what the pages of its list have shown so far. */
const submissionSchema = z.object({
  trial: trialSchema,
  /** The page of the list that waits in the frontier. */
  url,
  requests: count,
  size: count,
  found: count,
  signature: count,
  /** How many pages in a row have brought no new record. */
  barren: count,
  next: url.optional(),
});

const formProgressSchema = z.object({
  form: searchFormSchema,
  /** The frontier entry of each submission has these. */
  path: z.object({ depth: count, passed: count, cue: linkCueSchema.optional() }),
  plan: planSchema,
  /** How many pages of lists have been asked for. */
  requests: count,
  current: submissionSchema.optional(),
  /** These are the shapes of the records' URLs. */
  shapes: z.array(text).max(MAX_SHAPES),
  /** These are hashes of the links that all the lists so far have had. */
  menu: z.array(count).max(MAX_MENU_LINKS).optional(),
  /** Two lists have differed. */
  hasVaried: z.boolean().optional(),
});

/** How far one round of a job has got with the search forms of one host. */
export const hostFormsSchema = z.object({
  round: count,
  pass: count,
  forms: z.array(formProgressSchema).max(MAX_FORMS),
  vocabulary: vocabularySchema,
  /** How many submissions the history lists. */
  sent: count,
});

export type HostForms = z.infer<typeof hostFormsSchema>;
export type FormProgress = z.infer<typeof formProgressSchema>;
export type Submission = z.infer<typeof submissionSchema>;

/** Gathers the state of the shared jobs' forms for the host's new crawler, as far as it fits in a message. */
export function packForms(records: CrawlRecords, host: string): Record<string, HostForms> {
  const packed: Record<string, HostForms> = {};
  let length = 0;
  for (const { job } of records.jobs.values()) {
    const state = job.private || !job.formBudget ? undefined : records.store.get<HostForms>(KEYS.forms(job.id, host));
    if (state && (length += JSON.stringify(state).length) <= MAX_PACKED_LENGTH) packed[job.id] = { ...state, sent: 0 };
  }
  return packed;
}

export function unpackForms(records: CrawlRecords, host: string, packed: Record<string, HostForms>): void {
  for (const [id, state] of Object.entries(packed)) {
    if (records.job(id)?.private === false) records.store.set(KEYS.forms(id, host), state);
  }
}

import { hasCredentials, hostOf } from '../../url/url.js';
import { type Job, keyspaceOf } from '../model/job.js';
import { rootCauseOf, SKIP_KINDS, type SkipCount, skipKindOf, UNKEPT_REASONS } from '../model/skip-reasons.js';
import { type CrawlJobState, type CrawlRecords, KEYS } from './records.js';
import { AS_PAGE, claimOf, OUTDATED, type UrlRecord } from './url-record.js';

// A job's account counts each URL once in a round. The store has an entry for each URL that says how it is counted, so
// that a URL which is met again is not counted twice, and one whose outcome changes moves to another row.

/**
 * A job with `maxPages` asks for at most this many URLs for each page of its limit. Each further member that works on
 * it may ask for up to 19 more.
 */
export const URLS_PER_PAGE = 20;
const MAX_SENTENCE_LENGTH = 300;

type UrlCounter = 'pages' | 'aliases' | 'skipped' | 'failed';

interface AccountEntry {
  /** A URL that was turned away before its turn is in none of the job's counters. */
  counter?: UrlCounter;
  /** Why the URL gave no page. */
  sentence?: string;
}

/** Counts a URL that the job will not ask for. One that the job has dealt with in this round stays as it is. */
export function countExcluded(records: CrawlRecords, job: Job, url: string, sentence: string): void {
  const old = entryOf(records, job, url);
  if (old?.counter === undefined && !hasCredentials(url)) replace(records, job, url, old, { sentence });
}

/** Takes a URL out of the account that was excluded, and that a shorter path or a wider scope has now let in. */
export function uncountExcluded(records: CrawlRecords, job: Job, url: string): void {
  const old = entryOf(records, job, url);
  if (old && old.counter === undefined) replace(records, job, url, old, undefined);
}

/** Counts a URL by its recorded outcome. `isFirstCopy` stands in until its group has a representative. */
export function countOutcome(
  records: CrawlRecords,
  job: Job,
  url: string,
  record: UrlRecord,
  isFirstCopy: boolean,
): void {
  const old = entryOf(records, job, url);
  const { counted, unkept } = claimOf(record, job.id) ?? {};
  const isCounted = counted === job.round;
  // The host's previous crawler may have counted it. A refresh after the job's end is no part of its account.
  if (isCounted && (old?.counter === undefined || job.state !== 'running')) return;
  const isUnkept = unkept !== undefined && record.failure === undefined;
  const entry = isUnkept ? { counter: 'skipped' as const, sentence: UNKEPT_REASONS[unkept] } : undefined;
  replace(records, job, url, old, entry ?? entryFor(record, isFirstCopy));
}

/** Moves a page between stored pages and copies in every job that has counted it, as its group was settled. */
export function recountCopy(records: CrawlRecords, url: string, record: UrlRecord, group: string[]): void {
  for (const claim of record.claims) {
    const job = records.job(claim.job);
    const old = job && entryOf(records, job, url);
    if (!job || (old?.counter !== 'pages' && old?.counter !== 'aliases')) continue;
    // The host's previous crawler has counted the group's page already, and cannot take that back.
    if (record.emitted === AS_PAGE && group.some((member) => isCountedElsewhere(records, job, member))) continue;
    replace(records, job, url, old, entryFor({ ...record, failure: undefined }, true));
  }
}

/**
 * Returns how much of its `maxPages` a job has used here. URLs that were asked for in vain use it too, but slowly. A job
 * with a topic pays in full for each.
 */
export function budgetUsed({ job, tally }: Pick<CrawlJobState, 'job' | 'tally'>): number {
  const { pages, aliases, skipped, failed, reasons } = tally;
  const requested = pages + aliases + skipped + failed - (reasons?.robots?.count ?? 0);
  return job.topic ? requested : Math.max(pages, Math.floor(requested / URLS_PER_PAGE));
}

/** Returns the rows of the job's account. A row whose example has moved to another gets a new one from the store. */
export async function accountOf(records: CrawlRecords, id: string): Promise<SkipCount[]> {
  const rows = (): SkipCount[] => SKIP_KINDS.flatMap((kind) => records.jobs.get(id)?.tally.reasons?.[kind] ?? []);
  const lacksExample = (): boolean => rows().some(({ example }) => example === undefined);
  for await (const url of lacksExample() ? records.store.scan(KEYS.account(id, '')) : []) {
    const state = records.jobs.get(id);
    const sentence = state && entryOf(records, state.job, url)?.sentence;
    const row = sentence === undefined ? undefined : state?.tally.reasons?.[skipKindOf(sentence)];
    if (!state || !row || row.example !== undefined) continue;
    Object.assign(row, { example: url, detail: sentence });
    records.saveJob(state);
    if (!lacksExample()) break;
  }
  return rows().map((row) => ({ ...row }));
}

function isCountedElsewhere(records: CrawlRecords, job: Job, url: string): boolean {
  const isCounted = claimOf(records.url(keyspaceOf(job), url), job.id)?.counted === job.round;
  return isCounted && entryOf(records, job, url)?.counter === undefined;
}

function entryFor({ outcome, failure, emitted }: UrlRecord, isFirstCopy: boolean): AccountEntry {
  if (failure !== undefined) return { counter: 'failed', sentence: rootCauseOf(failure) };
  switch (outcome?.kind) {
    case 'page': {
      const isSettled = emitted !== undefined && emitted !== OUTDATED;
      if (isSettled ? emitted === AS_PAGE : isFirstCopy) return { counter: 'pages' };
      return { counter: 'aliases', sentence: `a copy of ${isSettled ? emitted : 'another page'}` };
    }
    case 'redirect':
      return { counter: 'aliases', sentence: `a redirect to ${outcome.to}` };
    case 'listing':
      return { counter: 'skipped', sentence: 'a sitemap or feed' };
    default:
      return { counter: 'skipped', sentence: outcome?.reason ?? 'it gave no answer' };
  }
}

function entryOf(records: CrawlRecords, job: Job, url: string): AccountEntry | undefined {
  const stored = records.store.getText(KEYS.account(job.id, url));
  if (stored === undefined) return undefined;
  const [round, counter, sentence] = JSON.parse(stored) as [number, UrlCounter | null, string | null];
  return round === job.round ? { counter: counter ?? undefined, sentence: sentence ?? undefined } : undefined;
}

function replace(records: CrawlRecords, job: Job, url: string, old?: AccountEntry, entry?: AccountEntry): void {
  const state = records.jobs.get(job.id);
  const counter = entry?.counter;
  const sentence = entry?.sentence?.slice(0, MAX_SENTENCE_LENGTH);
  if (state?.job.round !== job.round || (old?.counter === counter && old?.sentence === sentence)) return;
  const key = KEYS.account(job.id, url);
  if (entry) records.store.setRaw(key, JSON.stringify([job.round, counter, sentence]));
  else records.store.delete(key);
  if (old?.counter) records.count(job, hostOf(url), old.counter, -1);
  if (counter) records.count(job, hostOf(url), counter);

  const reasons = (state.tally.reasons ??= {});
  const from = old?.sentence === undefined ? undefined : reasons[skipKindOf(old.sentence)];
  if (from && --from.count === 0) delete reasons[from.reason];
  else if (from?.example === url) from.example = from.detail = undefined;
  if (sentence !== undefined) {
    const reason = skipKindOf(sentence);
    const row = (reasons[reason] ??= { reason, count: 0 });
    row.count++;
    if (row.example === undefined) Object.assign(row, { example: url, detail: sentence });
  }
  records.saveJob(state);
}

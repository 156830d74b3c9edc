import {
  rootCauseOf,
  SKIP_KINDS,
  SKIP_REASONS,
  type SkipKind,
  skipKindOf,
  type Topic,
  URLS_PER_PAGE,
} from '../../crawl/mod.js';
import type { JobTotals } from '../../protocol/mod.js';
import { withOtherScheme, withoutCredentials } from './address.js';
import type { AccountRow, JobFailure, JobStatus, SeedStatus, TopicReport } from './contract.js';
import { fetches, pages as pageCount } from './descriptions.js';

const MAX_TEXT_LENGTH = 300;
const COUNTERS = ['fetched', 'pages', 'queued', 'skipped', 'failed'] as const;
const DEFAULT_ADVICE = 'check the address, and crawl it again';

type WireRow = JobTotals['reasons'][number];
type JobSummary = Pick<JobStatus, (typeof COUNTERS)[number] | 'account' | 'failure' | 'limit' | 'topic'>;

/** Adds up members' totals. The result is bounded whatever they sent, and has one row for each reason. */
export function sum(all: Iterable<JobTotals | undefined>): Required<JobTotals> {
  const totals = { fetched: 0, pages: 0, queued: 0, skipped: 0, failed: 0, used: 0, unreachable: 0 };
  const rows = new Map<SkipKind, WireRow>();
  for (const each of all) {
    if (!each) continue;
    for (const key of COUNTERS) totals[key] += each[key];
    totals.used += each.used ?? each.pages;
    totals.unreachable += Math.min(each.unreachable ?? 0, each.queued);
    // Totals that the release stored have no reasons.
    for (const { reason: key, count, example, detail } of (each as Partial<JobTotals>).reasons ?? []) {
      const reason = kindOf(key);
      const row = rows.get(reason) ?? { reason, count: 0 };
      row.count = Math.min(row.count + count, Number.MAX_SAFE_INTEGER);
      if (row.example === undefined && example !== undefined && /^https?:\/\//.test(example)) {
        row.example = shortened(withoutCredentials(example));
        row.detail = detail && shortened(withoutPasswords(detail));
      }
      if (row.count > 0) rows.set(reason, row);
    }
  }
  return { ...totals, reasons: SKIP_KINDS.flatMap((kind) => rows.get(kind) ?? []) };
}

export function withoutExamples(totals: JobTotals): JobTotals {
  return { ...totals, reasons: totals.reasons.map(({ reason, count }) => ({ reason, count })) };
}

/**
 * Gives a job's counts and account, and says whether it has failed. Only a job's owner knows its `seeds`. The account
 * covers the last round on all members, and a link to another host counts once on each member that met it.
 */
export function summarise(
  { used, unreachable, reasons, ...counts }: Required<JobTotals>,
  { state, seeds, maxPages, topic }: Pick<JobStatus, 'state' | 'seeds'> & { maxPages?: number; topic?: Topic },
): JobSummary {
  const queued = counts.queued - unreachable;
  const hasEnded = state === 'finished';
  const isCut = hasEnded && maxPages !== undefined && used >= maxPages && queued > 0;
  // A member cannot tell whether the limit is reached, so it names it for all its URLs that stand still.
  const account = reasons
    .filter(({ reason }) => isCut || reason !== 'max-pages')
    .map((row): AccountRow => {
      const { label, flag } = SKIP_REASONS[kindOf(row.reason)];
      return { ...row, label, flag };
    });
  account.sort((a, b) => b.count - a.count);
  const failure = hasEnded && counts.pages === 0 ? failureOf(seeds, account) : undefined;
  const limit = isCut ? describeLimit(maxPages, counts.pages, topic) : undefined;
  const report = topic && { topic: reportTopic(topic, counts.pages, account) };
  return { ...counts, queued, failed: counts.failed + unreachable, account, failure, limit, ...report };
}

/** A copy of a page that was kept is on the topic too. */
function reportTopic({ name }: Topic, pages: number, account: AccountRow[]): TopicReport {
  const countOf = (kind: SkipKind): number => account.find(({ reason }) => reason === kind)?.count ?? 0;
  const onTopic = pages + countOf('copy');
  const judged = onTopic + countOf('off-topic');
  return { name, judged, onTopic, share: judged === 0 ? 0 : onTopic / judged };
}

/** Adds the cause and the advice to a seed that has failed. */
export function explainSeed(seed: SeedStatus): SeedStatus {
  // The release stored a seed with its password.
  const url = withoutCredentials(seed.url);
  const reason = seed.reason && withoutPasswords(seed.reason);
  if (seed.state !== 'failed' || reason === undefined) return { ...seed, url, reason };
  const { cause, advice } = explainFailure(url, reason);
  return { ...seed, url, reason, cause, advice };
}

export function explainFailure(url: string, sentence: string): JobFailure {
  const reason = skipKindOf(sentence);
  const recorded = rootCauseOf(sentence);
  const { cause, advice = DEFAULT_ADVICE } = SKIP_REASONS[reason];
  const target = /^it redirects to (\S+): /.exec(sentence)?.[1];
  const words = cause === undefined ? recorded : `${cause} (${recorded})`;
  return {
    reason,
    url,
    cause: target === undefined ? words : `it redirects to ${target}: ${words}`,
    advice: (target === undefined && schemeAdvice(url, reason, recorded)) || advice,
  };
}

/** Suggests the other scheme for the faults that the wrong one causes. */
function schemeAdvice(url: string, reason: SkipKind, recorded: string): string | undefined {
  const isSecure = url.startsWith('https:');
  const hasPort = /^https?:\/\/[^/]*:\d+\//.test(url);
  const other = withOtherScheme(url);
  if (reason === 'handshake' && isSecure) return `if it is a plain HTTP server, crawl ${other}`;
  // A TLS server hangs up on a plain request, or answers it with status 400.
  if (!isSecure && (reason === 'cut-off' || recorded === 'status 400'))
    return `if it is an https server, crawl ${other}`;
  const isOtherPort = !hasPort && reason === 'closed-port';
  const isSilentHandshake = isSecure && (reason === 'cut-off' || recorded === 'connecting timed out');
  return isOtherPort || isSilentHandshake ? `check that the server is running, or try ${other}` : undefined;
}

function failureOf(seeds: SeedStatus[], account: AccountRow[]): JobFailure | undefined {
  const seed = seeds.find(({ state }) => state === 'failed');
  if (seed) return explainFailure(seed.url, seed.reason ?? '');
  // A seed that is marked noindex is of use only for its links, and those have given nothing.
  const unindexed = account.find(({ reason }) => reason === 'noindex');
  if (unindexed?.example !== undefined && !account.some(({ reason }) => reason === 'copy')) {
    return explainFailure(unindexed.example, unindexed.detail ?? '');
  }
  if (seeds.length > 0) return undefined;
  const row = account.find(({ reason }) => reason !== 'off-topic' && SKIP_REASONS[kindOf(reason)].advice !== undefined);
  return row?.example === undefined ? undefined : explainFailure(row.example, row.detail ?? '');
}

function describeLimit(maxPages: number, stored: number, topic?: Topic): string {
  if (topic) return `the job stopped at its budget of ${fetches(maxPages)} (--max-pages)`;
  const limit = `its limit of ${pageCount(maxPages)} (--max-pages)`;
  if (stored >= maxPages) return `the job stopped at ${limit}`;
  return `the job stopped because few URLs gave a page: ${limit} allows ${URLS_PER_PAGE} URLs for each`;
}

function kindOf(key: string): SkipKind {
  return Object.hasOwn(SKIP_REASONS, key) ? (key as SkipKind) : 'other';
}

function withoutPasswords(sentence: string): string {
  return sentence.replace(/https?:\/\/\S+/g, withoutCredentials);
}

function shortened(text: string): string {
  return text.length > MAX_TEXT_LENGTH ? `${text.slice(0, MAX_TEXT_LENGTH - 1)}…` : text;
}

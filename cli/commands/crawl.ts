import { setTimeout as delay } from 'node:timers/promises';
import { type Client, type CrawlRequest, findNode, type JobStatus, NodeError } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { describeMembers, untilSearchable } from '../client/waiting.js';
import { FAILED, wrongUsage } from '../terminal/failure.js';
import { interruptSignal } from '../terminal/interruption.js';
import { accountLines, failureLines, topicLines } from '../terminal/job-account.js';
import { clean, count, figure, note, printResult, progress, red } from '../terminal/output.js';

const FIRST_POLL_MS = 50;
const LONGEST_POLL_MS = 400;
/** After this long without progress, the command looks for members that do not answer. */
const STALL_MS = 5000;
const SHARING: Record<JobStatus['sharing'], string> = {
  shared: 'The pages are shared with the swarm.',
  private: 'The pages are private: they stay on this node.',
  mixed: 'Pages from non-public addresses stay private on this node, and the others are shared with the swarm.',
};

export async function crawl(
  invocation: Invocation,
  seeds: string[],
  options: Omit<CrawlRequest, 'seeds'> & { detach?: true },
): Promise<void> {
  const { scope, depth, maxPages, include, exclude, keep, drop, render, topic, like, forms, formBudget, detach } =
    options;
  if (seeds.length === 0 && like === undefined)
    throw wrongUsage("missing required argument 'URL'; give one to start from, or an example with --like");
  const bounds = { scope, depth, maxPages, include, exclude, private: options.private };
  const request = { seeds, ...bounds, keep, drop, render, topic, like, forms, formBudget };
  if (detach && (await findNode(invocation.folder))?.visitor !== false) {
    throw new NodeError(
      'not-running',
      '--detach needs a running node; start one with "rookery start", or drop the flag',
    );
  }
  await withNode(invocation, 'work', async (client) => {
    interruptSignal();
    const started = await client.crawl(request);
    note(clean(`Job ${started.id} covers ${started.covers.join('; ')}.`));
    note(SHARING[started.sharing]);
    const { withdrawn } = started;
    if (withdrawn) note(clean(withdrawn.message));
    const job = detach ? started : await followJob(client, started);
    if (job.sharing !== started.sharing) note(SHARING[job.sharing]);
    const summary = detach ? `Started job ${clean(job.id)}. "rookery jobs" shows its progress.` : outcome(job);
    printResult(invocation.json, { ...job, withdrawn }, [
      summary,
      ...(detach ? [] : [...topicLines(job), ...accountLines(job)]),
    ]);
    warnOfUnfetched(job);
    const failed = failureLines(job);
    for (const line of failed) note(`rookery: ${line}`);
    if (failed.length > 0 || (!detach && !hasFetchedAll(job))) process.exitCode = FAILED;
  });
}

/**
 * Shows a job's progress until its pages are searchable or it stops running. An interruption pauses it. A job that has
 * nothing left to fetch, and only waits for the reports of unreachable members, is returned while it still runs.
 */
export async function followJob(client: Client, started: JobStatus): Promise<JobStatus> {
  let job = started;
  let last = { counts: '', at: Date.now() };
  let awaited = '';
  for (let gap = FIRST_POLL_MS; job.state === 'running'; gap = Math.min(LONGEST_POLL_MS, gap * 1.5)) {
    await delay(gap);
    job = await (interruptSignal().aborted ? client.control(job.id, 'pause') : client.job(job.id));
    progress(
      `${describeCounts(job)}, ${figure(job.queued)} queued${job.waiting === undefined ? '' : `; ${job.waiting}`}`,
    );
    if (describeCounts(job) !== last.counts) last = { counts: describeCounts(job), at: Date.now() };
    if (job.state !== 'running' || Date.now() - last.at < STALL_MS) continue;
    const silent = describeMembers((await client.status()).unreachable);
    last.at = Date.now();
    if (silent !== '' && job.waiting !== undefined && job.pages > 0 && job.queued === 0) {
      note(`Nothing is left to fetch. The job ends by itself once ${silent} can be reached or given up.`);
      break;
    }
    if (silent !== '' && silent !== awaited)
      note(`Waiting for ${silent} to answer. "rookery give-up" lets the other members take over.`);
    awaited = silent;
  }
  if (hasFetchedAll(job) && !job.failure) await untilSearchable(client);
  return job;
}

/** Says whether a job that `followJob` has returned did its work. */
export function hasFetchedAll({ state }: JobStatus): boolean {
  return state === 'finished' || state === 'running';
}

/** A job can finish with URLs left, when it reaches its page limit or the remaining hosts ask for a long wait. */
export function warnOfUnfetched({ state, queued, waiting, limit }: JobStatus): void {
  if (state !== 'finished' || queued === 0) return;
  const rest = `${count(queued, 'URL')} not fetched`;
  if (limit !== undefined) note(`The job ended with ${rest}; a higher --max-pages takes more of them.`);
  else if (waiting === undefined) note(`The job ended with ${rest}; "rookery why URL" says what holds one back.`);
  else note(clean(`warning: ${rest} yet: ${waiting}; the job goes on by itself while "rookery start" runs`));
}

function describeCounts({ pages, fetched, skipped, failed }: JobStatus): string {
  return `${count(pages, 'page')} (${figure(fetched)} fetched, ${figure(skipped)} skipped, ${figure(failed)} failed)`;
}

function outcome(job: JobStatus): string {
  if (job.state === 'paused') return `Paused at ${describeCounts(job)}. The same command resumes it.`;
  if (job.state === 'cancelled') return `The job was cancelled at ${describeCounts(job)}.`;
  if (job.failure) return `${red('The job failed')}, with ${describeCounts(job)}.`;
  return `Indexed ${describeCounts(job)}.${job.pages === 0 ? ' "rookery why URL" says what kept a page out.' : ''}`;
}

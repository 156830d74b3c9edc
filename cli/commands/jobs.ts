import { type JobAction, type JobStatus, pagesNow, stateOf } from '../../node/mod.js';
import { type Invocation, withNode } from '../client/connect.js';
import { wrongUsage } from '../terminal/failure.js';
import { accountLines, failureLines, topicLines } from '../terminal/job-account.js';
import { figure, print, printJson, printResult, red, table } from '../terminal/output.js';

type JobsVerb = 'list' | JobAction | 'work';

export async function jobs(invocation: Invocation, action: JobsVerb = 'list', id?: string): Promise<void> {
  if (action === 'work') {
    if (id !== undefined) throw wrongUsage('"jobs work" takes no id; it lists the work for every job');
    return work(invocation);
  }
  if (action !== 'list' && id === undefined)
    throw wrongUsage(`name the job to ${action}; "rookery jobs" lists the ids`);
  await withNode(invocation, 'read', async (client) => {
    if (id === undefined) {
      const answer = await client.jobs();
      const none = 'There are no jobs. Start one with "rookery crawl URL".';
      return printResult(invocation.json, answer, answer.jobs.length > 0 ? jobList(answer.jobs) : [none]);
    }
    const job = await (action === 'list' ? client.job(id) : client.control(id, action));
    const cleared = `Job ${job.id} is off the list. "rookery jobs restart ${job.id}" crawls it again.`;
    printResult(invocation.json, job, action === 'clear' ? [cleared] : jobList([job]));
  });
}

function work(invocation: Invocation): Promise<void> {
  return withNode(invocation, 'read', async (client) => {
    const report = await client.get('/work');
    if (invocation.json) return printJson(report);
    const name = (peer: string): string => (peer === report.peerId ? 'this node' : report.labels[peer]);
    const fetched = report.fetched.map(({ host, job, owner, ...counts }) => [
      host,
      name(owner),
      job,
      ...[counts.fetched, counts.bytes, counts.pages, counts.queued].map(figure),
    ]);
    const held = report.held.map(({ host, by, pages }) => [host, name(by), figure(pages)]);
    print(
      ...(fetched.length > 0
        ? table([['FETCHED FROM', 'FOR', 'JOB', 'REQUESTS', 'BYTES', 'PAGES', 'QUEUED'], ...fetched])
        : ['This node has fetched nothing for a shared job.']),
      '',
      ...(held.length > 0 ? table([['HELD FROM', 'BROUGHT BY', 'PAGES'], ...held]) : ['It holds no shared pages.']),
      ...(report.complete ? [] : ['There are more hosts than are listed. "rookery export" gives every page.']),
    );
  });
}

/** The account of a lone job follows its row. That of one among many is shown on request. */
function jobList(all: JobStatus[]): string[] {
  if (all.length === 1)
    return [
      ...jobTable(all, ({ failure, waiting }) => (waiting && !failure ? ` (${waiting})` : '')),
      ...details(all[0]),
    ];
  const hint = all.some(({ account }) => account.length > 0)
    ? ['"rookery jobs list ID" shows what a job left out.']
    : [];
  return [...jobTable(all, remarkOf), ...hint];
}

function details(job: JobStatus): string[] {
  return [...failureLines(job).map((line) => `It ${line}.`), ...topicLines(job), ...accountLines(job)];
}

function remarkOf({ failure, limit, waiting }: JobStatus): string {
  const remark = failure ? `${failure.cause}; ${failure.advice}` : (limit ?? waiting);
  return remark === undefined ? '' : ` (${remark})`;
}

function jobTable(all: JobStatus[], remark: (job: JobStatus) => string): string[] {
  const [heading, ...rows] = table([
    ['JOB', 'STATE', 'FOR', 'SHARING', 'PAGES', 'QUEUED', 'FAILED', 'SEEDS'],
    ...all.map((job) => {
      const { id, owner, sharing, queued, failed, seeds, covers } = job;
      const more = seeds.length > 1 ? ` and ${seeds.length - 1} more` : '';
      const subject = `${seeds[0]?.url ?? covers[0] ?? ''}${more}${remark(job)}`;
      return [
        id,
        stateOf(job),
        `…${owner.slice(-12)}`,
        sharing,
        ...[pagesNow(job), queued, failed].map(figure),
        subject,
      ];
    }),
  ]);
  return [heading, ...rows.map((row, i) => (all[i].failure ? row.replace('failed', red) : row))];
}

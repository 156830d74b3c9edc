import type { JobStatus } from '../../node/mod.js';
import { type Invocation, withNode } from '../connect.js';
import { wrongUsage } from '../failure.js';
import { figure, print, printJson, table } from '../terminal.js';

export async function jobs(invocation: Invocation, [action = 'list', id]: (string | undefined)[]): Promise<void> {
  if (action !== 'list' && id === undefined)
    throw wrongUsage(`name the job to ${action}; "rookery jobs" lists the ids`);
  await withNode(invocation, 'read', async (client) => {
    if (id === undefined) {
      const answer = await client.jobs();
      if (invocation.json) printJson(answer);
      else
        print(
          ...(answer.jobs.length > 0
            ? jobTable(answer.jobs)
            : ['There are no jobs. Start one with "rookery crawl URL".']),
        );
      return;
    }
    const job = await (action === 'list'
      ? client.job(id)
      : client.control(id, action as 'pause' | 'resume' | 'cancel'));
    if (invocation.json) printJson(job);
    else print(...jobTable([job]));
  });
}

function jobTable(all: JobStatus[]): string[] {
  return table([
    ['JOB', 'STATE', 'FOR', 'SHARING', 'PAGES', 'QUEUED', 'FAILED', 'SEEDS'],
    ...all.map(({ id, state, owner, sharing, pages, queued, failed, seeds, waiting }) => [
      id,
      state,
      `…${owner.slice(-8)}`,
      sharing,
      ...[pages, queued, failed].map(figure),
      `${seeds[0]?.url ?? ''}${seeds.length > 1 ? ` and ${seeds.length - 1} more` : ''}${waiting ? ` (${waiting})` : ''}`,
    ]),
  ]);
}

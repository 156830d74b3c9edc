import type { Crawler } from '../../crawl/mod.js';
import type { Swarm } from '../membership/swarm.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { World } from '../runtime/world.js';
import type { JobRegistry } from './job-registry.js';

/** Stops the jobs of expelled members. After `--drop-pages`, it also withdraws the pages that only those jobs brought. */
export function stopExpelledJobs(
  world: Pick<World, 'clock' | 'log'>,
  { self, admissions }: Pick<Swarm, 'self' | 'admissions'>,
  registry: JobRegistry,
  crawler: Pick<Crawler, 'withdraw'>,
): BackgroundTask {
  const withdrawn = new Set<string>();
  const task: BackgroundTask = new BackgroundTask(world, "stopping an expelled member's jobs", async () => {
    if (admissions.isExpelled(self)) return;
    registry.cancelExpelled();
    const dropped = registry.all().flatMap(({ id, owner }) => (admissions.tree.dropped.has(owner) ? id : []));
    for (const id of dropped.filter((each) => !withdrawn.has(each))) {
      if (task.stopped) return;
      await crawler.withdraw({ job: id }, new Set(dropped), () => {});
      withdrawn.add(id);
    }
  });
  admissions.onChange(() => {
    if (admissions.tree.expelled.size > 0) task.wake();
  });
  return task;
}

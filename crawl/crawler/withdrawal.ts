import { hostOf } from '../url.js';
import { realmOf } from './job.js';
import type { Parts } from './parts.js';
import { AS_PAGE, claimOf, KEYS } from './records.js';
import type { Scheduler } from './scheduler.js';
import { pathOf } from './url-parts.js';

/** A site is a host and a folder on it, such as `example.org/` or `example.org/docs/`. */
export type Selection = { urls: string[] } | { site: string } | { job: string };

export type Fate = 'removed' | 'kept';

export function siteHolds(site: string, url: string): boolean {
  return `${hostOf(url)}${pathOf(url)}/`.startsWith(site);
}

export async function withdraw(
  { records, ledger, results, copies }: Parts,
  scheduler: Scheduler,
  selection: Selection,
  jobs: Set<string>,
  onPage: (url: string, fate: Fate) => void,
): Promise<void> {
  const realms = new Set([...jobs].flatMap((id) => records.jobs.get(id)?.job ?? []).map(realmOf));
  let hosts: Iterable<string> | AsyncIterable<string>;
  if ('job' in selection) hosts = records.journal.scan(KEYS.work(selection.job, ''));
  else hosts = 'site' in selection ? selection.site.split('/', 1) : new Set(selection.urls.map(hostOf));

  const fromHost = async (host: string): Promise<void> => {
    for (const realm of realms) {
      const named = 'urls' in selection ? selection.urls.filter((url) => hostOf(url) === host) : undefined;
      for await (const url of named ?? records.urls(realm, host)) {
        if ('job' in selection && !claimOf(records.url(realm, url), selection.job)) continue;
        if ('site' in selection && !siteHolds(selection.site, url)) continue;
        const { outcome, emitted } = records.url(realm, url);
        // Otherwise a copy would take the place of the page that was named.
        const same =
          named && outcome?.kind === 'page' && emitted === AS_PAGE ? copies.members(realm, url, outcome.group) : [];
        for (const each of new Set([url, ...same])) {
          const fate = ledger.withdraw(realm, each, (job) => jobs.has(job));
          if (fate) onPage(each, fate);
          await results.room();
        }
      }
    }
    await copies.settle(host);
  };
  for await (const host of hosts) {
    if (records.journal.get(KEYS.host(host))) await scheduler.without(host, () => fromHost(host));
  }
  await records.journal.sync();
}

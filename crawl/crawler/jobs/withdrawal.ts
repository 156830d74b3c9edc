import { hostOf, pathOf } from '../../url/url.js';
import type { OutcomeRecorder } from '../download/outcome-recorder.js';
import type { Deduplicator } from '../duplicates/deduplicator.js';
import { type Keyspace, keyspaceOf } from '../model/job.js';
import type { ResultEmitter } from '../output/result-emitter.js';
import type { HostScheduler } from '../scheduling/host-scheduler.js';
import { type CrawlRecords, KEYS } from '../state/records.js';
import { AS_PAGE, claimOf } from '../state/url-record.js';

/** A site is a host and a folder on it, such as `example.org/` or `example.org/docs/`. */
export type UrlSelection = { urls: string[] } | { site: string } | { job: string };

/** It is told of each selected page, which is kept if another job still has a claim on it. */
export type WithdrawalListener = (url: string, result: 'removed' | 'kept') => void;

export function siteContains(site: string, url: string): boolean {
  return `${hostOf(url)}${pathOf(url)}/`.startsWith(site);
}

/** Withdraws jobs' claims on the selected URLs, one host at a time. */
export class ClaimWithdrawal {
  constructor(
    private readonly records: CrawlRecords,
    private readonly recorder: Pick<OutcomeRecorder, 'withdraw'>,
    private readonly duplicates: Pick<Deduplicator, 'members' | 'settle'>,
    private readonly results: Pick<ResultEmitter, 'waitForCapacity'>,
    private readonly scheduler: Pick<HostScheduler, 'withHostLocked'>,
  ) {}

  /** A withdrawal lasts for the job's round, or only until its next pass if it is `temporary`. */
  async run(selection: UrlSelection, jobs: Set<string>, onPage: WithdrawalListener, temporary = false): Promise<void> {
    const { records, duplicates } = this;
    const keyspaces = new Set([...jobs].flatMap((id) => records.job(id) ?? []).map(keyspaceOf));
    let hosts: Iterable<string> | AsyncIterable<string>;
    if ('job' in selection) hosts = records.store.scan(KEYS.work(selection.job, ''));
    else hosts = 'site' in selection ? selection.site.split('/', 1) : new Set(selection.urls.map(hostOf));

    const fromHost = async (host: string): Promise<void> => {
      for (const keyspace of keyspaces) {
        const named = 'urls' in selection ? selection.urls.filter((url) => hostOf(url) === host) : undefined;
        for await (const url of named ?? records.urls(keyspace, host)) {
          const claim = 'job' in selection ? claimOf(records.url(keyspace, url), selection.job) : undefined;
          if ('job' in selection && !claim) continue;
          // Another job's page is not this job's for having waited in its queue.
          const isOnlyQueued = claim !== undefined && claim.counted === undefined;
          if ('site' in selection && !siteContains(selection.site, url)) continue;
          const { outcome, emitted } = records.url(keyspace, url);
          // The duplicates of a named page are withdrawn too, or one of them would take its place.
          const isNamedPage = named && outcome?.kind === 'page' && emitted === AS_PAGE;
          for (const each of new Set([url, ...(isNamedPage ? duplicates.members(keyspace, url, outcome.group) : [])])) {
            const result = this.recorder.withdraw(keyspace, each, (job) => jobs.has(job));
            if (temporary) this.backdate(keyspace, each);
            if (result === 'removed' || (result === 'kept' && !isOnlyQueued)) onPage(each, result);
            await this.results.waitForCapacity();
          }
        }
      }
      await duplicates.settle(host);
    };
    for await (const host of hosts)
      if (records.hasHost(host)) await this.scheduler.withHostLocked(host, () => fromHost(host));
    await records.store.sync();
  }

  /** Yields the pages that a withdrawal of this job would report. Any of its rounds may have reached them. */
  async *pagesOf(id: string): AsyncGenerator<string> {
    const { records } = this;
    const job = records.job(id);
    if (job === undefined) return;
    const keyspace = keyspaceOf(job);
    for await (const host of records.store.scan(KEYS.work(id, ''))) {
      for await (const url of records.hasHost(host) ? records.urls(keyspace, host) : []) {
        const record = records.url(keyspace, url);
        if (record.emitted === AS_PAGE && claimOf(record, id)?.counted !== undefined) yield url;
      }
    }
  }

  /** Rounds count from 1, so a claim that was withdrawn in round 0 keeps no round away. */
  private backdate(keyspace: Keyspace, url: string): void {
    const record = this.records.url(keyspace, url);
    for (const claim of record.claims) if (claim.removed !== undefined) claim.removed = 0;
    this.records.saveUrl(keyspace, url, record);
  }
}

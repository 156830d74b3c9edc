import { hostOf } from '../url/url.js';
import type { Job, Keyspace } from './model/job.js';
import { BACKING_OFF } from './politeness/delays.js';
import { type CrawlRecords, type HostRecord, KEYS } from './state/records.js';
import { AS_PAGE, OUTDATED } from './state/url-record.js';

export interface CrawlExplanation {
  state: 'indexed' | 'alias' | 'redirect' | 'queued' | 'listing' | 'skipped' | 'failed';
  reason: string;
  /** This is the URL that an alias or a redirect points to. */
  target?: string;
  /** These are the times of the last fetch and the next one, in epoch milliseconds. */
  checked?: number;
  nextCheck?: number;
  /** This is why the last attempt failed, even if an earlier one succeeded. */
  failure?: string;
  /** This is true if any out-links of the URL are stored. */
  followed: boolean;
}

/** Describes a host to which no request may be sent for a while. */
export interface HostWait {
  host: string;
  until: number;
  reason: string;
  /** This is true if the wait is a back-off after failures, and false if the host asked for the delay. */
  failing: boolean;
  /** These jobs have URLs queued at the host. */
  jobs: string[];
}

export function waitOf(host: string, { readyAt, reason = '', failure, queued }: HostRecord): HostWait {
  const failing = failure !== undefined && reason === BACKING_OFF;
  const jobs = Object.keys(queued);
  return { host, until: readyAt, reason: failing ? `${failure}; ${reason}` : reason, failing, jobs };
}

/** Returns the reason why a job takes no URL from its queues, if there is one. */
function stopReasonOf(job: Job | undefined): string | undefined {
  if (job?.state === 'paused') return 'its job is paused';
  if (job?.state !== 'finished' || job.maxPages === undefined) return undefined;
  return `its job ended before its turn, with a limit of ${job.maxPages} ${job.maxPages === 1 ? 'page' : 'pages'}`;
}

/** `hold` is the reason why the crawler fetches nothing at all at present, if there is one. */
export function explain(
  records: CrawlRecords,
  keyspace: Keyspace,
  url: string,
  hold?: string,
): CrawlExplanation | undefined {
  const { outcome, failure, emitted, excluded, claims, checked, refresh } = records.url(keyspace, url);
  const followed = records.store.getText(KEYS.links(keyspace, url)) !== undefined;
  const waiting = claims.filter(({ place }) => place !== undefined);
  const hostState = records.host(hostOf(url));
  const wait = waitOf(hostOf(url), hostState);
  const stuck = waiting.length > 0 && hostState.resting && wait.failing ? wait.reason : undefined;
  const common = { checked, nextCheck: refresh?.at, failure: waiting.length > 0 ? stuck : failure, followed };
  const report = (state: CrawlExplanation['state'], reason: string, target?: string): CrawlExplanation => {
    return { state, reason, target, ...common };
  };

  if (outcome?.kind === 'page' && emitted !== undefined && emitted !== OUTDATED) {
    if (emitted !== AS_PAGE)
      return report('alias', outcome.canonical ? 'it names a canonical URL' : 'an exact copy', emitted);
    const trouble = failure ? `the last check failed: ${failure}` : stuck && `its next check waits, after ${stuck}`;
    const notes = [outcome.note, trouble].filter(Boolean);
    return report('indexed', notes.join('; '));
  }
  if (outcome?.kind === 'page') return report('queued', 'fetched; its copies and canonical are yet to be compared');
  if (waiting.length > 0) {
    if (hostState.resting) {
      const tried = failure === undefined || wait.reason.includes(failure) ? '' : `${failure}; `;
      return report(wait.failing ? 'failed' : 'queued', tried + wait.reason);
    }
    const stops = waiting.map(({ job }) => stopReasonOf(records.job(job)));
    const stop = stops.includes(undefined) ? hold : stops[0];
    return report('queued', stop ?? (failure ? `to be tried again after ${failure}` : ''));
  }
  if (failure !== undefined) return report('failed', failure);
  if (outcome?.kind === 'redirect') return report('redirect', '', outcome.to);
  if (outcome?.kind === 'listing') {
    const size = `${outcome.entries} ${outcome.entries === 1 ? 'URL' : 'URLs'}`;
    return report('listing', [`a sitemap or feed of ${size}`, outcome.note].filter(Boolean).join('; '));
  }
  const reason = outcome?.reason ?? excluded;
  return reason === undefined ? undefined : report('skipped', reason);
}

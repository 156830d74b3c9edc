import { hostOf } from '../url.js';
import type { Job, Realm } from './job.js';
import { BACKING_OFF } from './politeness.js';
import { AS_PAGE, type HostRecord, KEYS, OUTDATED, type Records } from './records.js';

/** What a crawler knows of one URL. */
export interface Explanation {
  state: 'indexed' | 'alias' | 'redirect' | 'queued' | 'listing' | 'skipped' | 'failed';
  reason: string;
  /** What an alias stands for. */
  target?: string;
  /** Epoch milliseconds of the last fetch, and of the next. */
  checked?: number;
  nextCheck?: number;
  /** Why the last try failed, whatever an earlier one gave. */
  failure?: string;
  /** Whether it gave links to go on from. */
  followed: boolean;
}

/** A host that is being left alone. */
export interface Wait {
  host: string;
  until: number;
  reason: string;
  /** Whether the host is failing, as opposed to asking for patience. */
  failing: boolean;
  /** The jobs that have URLs there. */
  jobs: string[];
}

export function waitOf(host: string, { readyAt, reason = '', failure, queued }: HostRecord): Wait {
  const failing = failure !== undefined && reason === BACKING_OFF;
  return {
    host,
    until: readyAt,
    reason: failing ? `${failure}; ${reason}` : reason,
    failing,
    jobs: Object.keys(queued),
  };
}

/** Why a job takes no URL from its queues. */
function stopOf(job: Job | undefined): string | undefined {
  if (job?.state === 'paused') return 'its job is paused';
  if (job?.state !== 'finished' || job.maxPages === undefined) return undefined;
  return `its job ended before its turn, with a limit of ${job.maxPages} ${job.maxPages === 1 ? 'page' : 'pages'}`;
}

/** `hold` is why nothing at all is fetched just now. */
export function explain(records: Records, realm: Realm, url: string, hold?: string): Explanation | undefined {
  const { outcome, failure, emitted, excluded, claims, checked, refresh } = records.url(realm, url);
  const followed = records.journal.getText(KEYS.links(realm, url)) !== undefined;
  const waiting = claims.filter(({ place }) => place !== undefined);
  const site = records.host(hostOf(url));
  const wait = waitOf(hostOf(url), site);
  const stuck = waiting.length > 0 && site.resting && wait.failing ? wait.reason : undefined;
  const say = (state: Explanation['state'], reason: string, target?: string): Explanation => {
    return {
      state,
      reason,
      target,
      checked,
      nextCheck: refresh?.at,
      failure: waiting.length > 0 ? stuck : failure,
      followed,
    };
  };

  if (outcome?.kind === 'page' && emitted !== undefined && emitted !== OUTDATED) {
    if (emitted !== AS_PAGE)
      return say('alias', outcome.canonical ? 'it names a canonical URL' : 'an exact copy', emitted);
    const notes = [outcome.note, failure && `the last check failed: ${failure}`].filter(Boolean);
    return say('indexed', notes.join('; '));
  }
  if (outcome?.kind === 'page') return say('queued', 'fetched; its copies and canonical are yet to be compared');
  if (waiting.length > 0) {
    if (site.resting) {
      const tried = failure === undefined || wait.reason.includes(failure) ? '' : `${failure}; `;
      return say(wait.failing ? 'failed' : 'queued', tried + wait.reason);
    }
    const stops = waiting.map(({ job }) => stopOf(records.jobs.get(job)?.job));
    const stop = stops.includes(undefined) ? hold : stops[0];
    return say('queued', stop ?? (failure ? `to be tried again after ${failure}` : ''));
  }
  if (failure !== undefined) return say('failed', failure);
  if (outcome?.kind === 'redirect') return say('redirect', '', outcome.to);
  if (outcome?.kind === 'listing') {
    const size = `${outcome.entries} ${outcome.entries === 1 ? 'URL' : 'URLs'}`;
    return say('listing', [`a sitemap or feed of ${size}`, outcome.note].filter(Boolean).join('; '));
  }
  const reason = outcome?.reason ?? excluded;
  return reason === undefined ? undefined : say('skipped', reason);
}

import { hostOf } from '../url.js';
import type { Realm } from './job.js';
import { AS_PAGE, type HostRecord, OUTDATED, type Records } from './records.js';

/** What a crawler knows of one URL. */
export interface Explanation {
  state: 'indexed' | 'alias' | 'queued' | 'listing' | 'skipped' | 'failed';
  reason: string;
  /** What an alias stands for. */
  target?: string;
  /** Epoch milliseconds of the last fetch, and of the next. */
  checked?: number;
  nextCheck?: number;
  jobs: string[];
}

/** A host that is being left alone. */
export interface Wait {
  host: string;
  until: number;
  reason: string;
  /** Whether the host is failing, as opposed to asking for patience. */
  failing: boolean;
}

export function waitOf(host: string, { readyAt, reason = '', failure }: HostRecord): Wait {
  return { host, until: readyAt, reason: failure ? `${reason} after ${failure}` : reason, failing: !!failure };
}

export function explain(records: Records, realm: Realm, url: string): Explanation | undefined {
  const { outcome, failure, emitted, excluded, claims, checked, refresh } = records.url(realm, url);
  const jobs = claims.filter(({ removed }) => removed === undefined).map(({ job }) => job);
  const say = (state: Explanation['state'], reason: string, target?: string): Explanation => {
    return { state, reason, target, checked, nextCheck: refresh?.at, jobs };
  };
  const waiting = claims.filter(({ place }) => place !== undefined);

  if (outcome?.kind === 'page' && emitted !== undefined && emitted !== OUTDATED) {
    if (emitted !== AS_PAGE)
      return say('alias', outcome.canonical ? 'it names a canonical URL' : 'an exact copy', emitted);
    const notes = [outcome.note, failure && `the last check failed: ${failure}`].filter(Boolean);
    return say('indexed', notes.join('; '));
  }
  if (outcome?.kind === 'page') return say('queued', 'fetched; its copies and canonical are yet to be compared');
  if (waiting.length > 0) {
    const host = hostOf(url);
    const site = records.host(host);
    const wait = waitOf(host, site);
    if (site.resting) return say(wait.failing ? 'failed' : 'queued', wait.reason);
    const paused = waiting.every(({ job }) => records.jobs.get(job)?.job.state === 'paused');
    return say('queued', paused ? 'its job is paused' : failure ? `to be tried again after ${failure}` : '');
  }
  if (failure !== undefined) return say('failed', failure);
  if (outcome?.kind === 'redirect') return say('alias', 'a redirect', outcome.to);
  if (outcome?.kind === 'listing') {
    return say('listing', [`a sitemap or feed of ${outcome.entries} URLs`, outcome.note].filter(Boolean).join('; '));
  }
  const reason = outcome?.reason ?? excluded;
  return reason === undefined ? undefined : say('skipped', reason);
}

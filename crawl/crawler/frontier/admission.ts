import { hasCredentials, hostOf } from '../../url/url.js';
import type { Deduplicator } from '../duplicates/deduplicator.js';
import { type FrontierEntry, type Job, keyspaceOf } from '../model/job.js';
import type { CrawlerWorld } from '../model/ports.js';
import type { ForwardQueue } from '../output/forward-queue.js';
import { exclusion, rootFor } from '../scope/scope.js';
import { countExcluded, uncountExcluded } from '../state/account.js';
import type { CrawlRecords } from '../state/records.js';
import { claimOf, type UrlClaim, type UrlRecord } from '../state/url-record.js';
import type { LinkScorer } from '../topic/link-scorer.js';
import type { Frontier } from './frontier.js';

/** Admits entries to the frontier, or forwards them to the crawler that owns their host. */
export class UrlAdmission {
  constructor(
    private readonly records: CrawlRecords,
    private readonly frontier: Frontier,
    private readonly forwards: ForwardQueue,
    private readonly duplicates: Pick<Deduplicator, 'recount'>,
    private readonly scorer: Pick<LinkScorer, 'promiseOf'>,
    private readonly world: Pick<CrawlerWorld, 'peers' | 'policy'>,
    /** It is called with each entry that stands for a search form of one of this crawler's hosts. */
    private readonly onForm: (job: Job, entry: FrontierEntry) => void,
  ) {}

  /** Routes a seed, or a link from another host, to the crawler of its host. */
  route(job: Job, entry: FrontierEntry): void {
    if (!job.private && hasCredentials(entry.url)) return;
    const excluded = entry.seed ? undefined : exclusion(job, entry);
    if (excluded !== undefined) {
      const isOtherSite = job.depth !== 0 && rootFor(job, entry.url) === undefined;
      return countExcluded(this.records, job, entry.url, isOtherSite ? 'on another site' : excluded);
    }
    uncountExcluded(this.records, job, entry.url);
    if (job.private || this.world.peers.owns(job, hostOf(entry.url), entry.passed)) this.take(job, entry);
    else this.forwards.add(job, entry);
  }

  /** Accepts an entry whose host is assigned to this crawler. */
  take(job: Job, entry: FrontierEntry): void {
    const host = hostOf(entry.url);
    const refusal = this.world.policy.refusal(job, host);
    if (refusal !== undefined && this.forwardToNext(job, entry)) return;
    if (entry.passed > 0 && !this.records.host(host).guest && !this.world.peers.owns(job, host, 0)) {
      this.records.updateHost(host, { guest: true });
      this.frontier.onWork(host);
    }
    if (entry.form !== undefined) return this.onForm(job, entry);
    const record = this.records.url(keyspaceOf(job), entry.url);
    if (!entry.seed && !claimOf(record, job.id)?.counted) {
      record.cited = (record.cited ?? 0) + 1;
      this.frontier.reorder(host, entry.url, record);
    }
    this.admit(job, host, entry, record);
    this.records.saveUrl(keyspaceOf(job), entry.url, record);
  }

  /** Forwards the entry to the next candidate for its host. Returns false if no candidate is left. */
  forwardToNext(job: Job, entry: FrontierEntry): boolean {
    if (job.private || !this.world.peers.hasNextCandidate(hostOf(entry.url), entry.passed)) return false;
    this.forwards.add(job, { ...entry, passed: entry.passed + 1 });
    return true;
  }

  /** Claims the URL for the job and queues it, unless the job already has as good a claim. Saves the record. */
  admit(job: Job, host: string, entry: FrontierEntry, record: UrlRecord): void {
    const keyspace = keyspaceOf(job);
    const { url, depth, drift, hops, passed, seed } = entry;
    let claim = claimOf(record, job.id);
    if (claim?.removed === job.round) return;
    const known = claim?.pass === job.pass ? claim : undefined;
    const isBetter = known && (isBetterPath(job, entry, known) || isBetterCue(entry, known));
    if (known && !isBetter && !hasNewHints(entry, record)) return;

    const excluded = exclusion(job, entry);
    if (excluded !== undefined) {
      if (!known) countExcluded(this.records, job, url, excluded);
      if (claim || record.excluded === excluded) return;
      record.excluded = excluded;
      return this.records.saveUrl(keyspace, url, record);
    }
    record.excluded = undefined;
    uncountExcluded(this.records, job, url);
    mergeHints(entry, record);
    if (!claim) record.claims.push((claim = { job: job.id, pass: job.pass, depth, drift, hops, passed }));
    if (seed && !claim.seed) this.duplicates.recount(keyspace, host, record);
    if (job.topic && entry.cue && entry.cue.strength >= (claim.cue?.strength ?? 0)) {
      claim.cue = entry.cue;
      claim.promise = this.scorer.promiseOf(job, url, entry.cue);
    }
    claim.pass = job.pass;
    claim.passed = passed;
    claim.removed = undefined;
    claim.depth = Math.min(depth, known?.depth ?? depth);
    claim.drift = Math.min(drift, known?.drift ?? drift);
    claim.hops = Math.min(hops, known?.hops ?? hops);
    claim.seed = seed || known?.seed;
    claim.behindForm = known && !known.behindForm ? undefined : entry.behindForm;
    this.frontier.put(host, url, record, claim);
    this.records.saveUrl(keyspace, url, record);
  }
}

/** A shorter path may bring more links within the job's limits, so the URL's links are then followed again. */
function isBetterPath(job: Job, entry: FrontierEntry, claim: UrlClaim): boolean {
  const depthMatters = job.depth !== undefined || claim.place !== undefined;
  const isNearer = (depthMatters && entry.depth < claim.depth) || entry.drift < claim.drift || entry.hops < claim.hops;
  return isNearer || (entry.seed === true && !claim.seed) || (claim.behindForm === true && !entry.behindForm);
}

/** A link that promises more moves its URL up, for as long as that waits in the queue. */
function isBetterCue({ cue }: FrontierEntry, claim: UrlClaim): boolean {
  return cue !== undefined && claim.place !== undefined && cue.strength > (claim.cue?.strength ?? -1);
}

function hasChanged({ modified }: FrontierEntry, { checked = Infinity }: UrlRecord): boolean {
  return modified !== undefined && modified > checked;
}

function bringsCookies(entry: FrontierEntry, record: UrlRecord): boolean {
  const satisfied = record.outcome?.kind === 'page' && record.failure === undefined;
  return entry.cookies !== undefined && !satisfied && entry.cookies !== record.chain?.cookies;
}

/** Whether the entry suggests that a new fetch would give a different answer from the recorded one. */
function hasNewHints(entry: FrontierEntry, record: UrlRecord): boolean {
  const isNewListing = entry.listing === true && !record.listing;
  return isNewListing || (!record.stale && hasChanged(entry, record)) || bringsCookies(entry, record);
}

function mergeHints(entry: FrontierEntry, record: UrlRecord): void {
  if (hasChanged(entry, record) || bringsCookies(entry, record)) record.stale = true;
  if (entry.listing && !record.listing) {
    record.listing = true;
    if (record.outcome?.kind === 'skipped') record.stale = true;
  }
  if (entry.cookies !== undefined) record.chain = { cookies: entry.cookies, hops: entry.hops };
}

import { hostOf } from '../url.js';
import { withCookies } from './cookies.js';
import { type Copies, MAX_COPIES } from './copies.js';
import type { Finding } from './findings.js';
import type { Frontier } from './frontier.js';
import { type Job, type Lead, type Realm, realmOf } from './job.js';
import type { Links, OutLinks } from './links.js';
import type { Clock } from './ports.js';
import {
  AS_PAGE,
  type Claim,
  claimOf,
  type Counts,
  KEYS,
  type Outcome,
  OUTDATED,
  type Records,
  type UrlRecord,
} from './records.js';
import { DAY_MS, observed } from './refresh-policy.js';
import type { Refresher } from './refresher.js';
import { rootFor } from './scope.js';
import type { SiteRules } from './site-rules.js';

const MAX_ATTEMPTS = 3;
const MAX_VALIDATOR_LENGTH = 256;
const NO_LINKS: OutLinks = new Map();

/** What lets a later request be conditional. */
export interface Validators {
  etag?: string;
  lastModified?: string;
  selection?: string;
}

function usable(value: string | undefined): string | undefined {
  return value !== undefined && value.length <= MAX_VALIDATOR_LENGTH && !value.includes('\n') ? value : undefined;
}

/** Writes down what became of each URL, and draws the consequences. Each method is atomic: none waits. */
export class Ledger {
  constructor(
    private readonly records: Records,
    private readonly frontier: Frontier,
    private readonly links: Links,
    private readonly copies: Copies,
    private readonly rules: SiteRules,
    private readonly refresher: Refresher,
    private readonly clock: Clock,
  ) {}

  record(job: Job, url: string, finding: Finding, validators: Validators = {}): void {
    const realm = realmOf(job);
    const record = this.records.url(realm, url);
    const claim = claimOf(record, job.id);
    // The page may have been removed while it was being fetched.
    if (claim?.place === undefined) return;
    this.records.saveUrl(realm, url, record);
    const now = this.clock.now();
    if (finding.kind === 'failed' && finding.retry && (record.attempts ?? 0) + 1 < MAX_ATTEMPTS) {
      record.attempts = (record.attempts ?? 0) + 1;
      record.failure = finding.reason;
      return this.frontier.reorder(hostOf(url), url, record);
    }

    const { chain, checked, outcome } = record;
    record.attempts = record.failure = record.stale = record.chain = undefined;
    record.checked = now;
    const changed = this.apply(realm, url, record, finding);
    if (finding.kind === 'page' || finding.kind === 'listing') {
      record.etag = usable(validators.etag);
      record.lastModified = usable(validators.lastModified);
      record.selection = validators.selection;
    }
    if (outcome && checked !== undefined && record.failure === undefined) {
      record.history = observed(record.history, (now - checked) / DAY_MS, changed);
    }
    this.refresher.schedule(realm, url, record);

    if (finding.kind === 'redirect') {
      const cookies = withCookies(chain?.cookies, url, finding.setCookie);
      const hops = Math.max(claim.hops, chain?.hops ?? 0) + 1;
      // The jar that was tried stays on record, so that a loop which sets nothing new ends.
      record.chain = chain;
      this.close(job, url, record, claim);
      this.redirect(job, url, claim, { url: finding.to, hops, cookies });
    } else {
      this.complete(job, url, finding.kind === 'page' && record.outcome?.kind === 'page' ? finding.links : undefined);
    }
    this.records.saveUrl(realm, url, record);
  }

  /**
   * Ends a job's business with a URL whose answer is on record, and follows where that leads. The entries of a sitemap
   * or feed must have been spread before.
   */
  complete(job: Job, url: string, links?: OutLinks): void {
    const realm = realmOf(job);
    const record = this.records.url(realm, url);
    const claim = claimOf(record, job.id);
    if (!claim) return;
    this.close(job, url, record, claim);
    const { outcome } = record;
    // A chain that ends at a page which needed no fetch is over too.
    if (outcome?.kind === 'page') record.chain = undefined;
    if (outcome?.kind === 'redirect') return this.redirect(job, url, claim, { url: outcome.to, hops: claim.hops + 1 });
    if (outcome?.kind !== 'listing') this.links.follow(job, url, claim, links ?? this.links.stored(realm, url));
    if (job.depth === undefined) {
      const sitemaps = this.rules.takeSitemaps(job, url);
      this.links.follow(job, url, { ...claim, drift: 0 }, new Map(sitemaps.map((sitemap) => [sitemap, 's'])));
    }
    if (claim.seed && job.depth !== 0 && !record.failure && outcome && rootFor(job, url) === undefined) {
      this.noteLanding(job, url);
    }
  }

  /** Takes a URL out of a job's queue unfetched, and says why. */
  exclude(job: Job, url: string, reason?: string): void {
    const record = this.records.url(realmOf(job), url);
    const claim = claimOf(record, job.id);
    if (!claim) return;
    this.frontier.remove(hostOf(url), url, claim);
    if (claim.counted === undefined) record.claims = record.claims.filter((other) => other !== claim);
    record.excluded = reason;
    this.records.saveUrl(realmOf(job), url, record);
  }

  /**
   * Gives up the claims of some jobs on a URL. If no other job wants it, it is removed. Returns what became of a
   * page that was emitted.
   */
  withdraw(realm: Realm, url: string, isWithdrawn: (job: string) => boolean): 'removed' | 'kept' | undefined {
    const record = this.records.url(realm, url);
    const wasPage = record.emitted === AS_PAGE;
    for (const claim of record.claims.filter(({ job }) => isWithdrawn(job))) {
      this.frontier.remove(hostOf(url), url, claim);
      claim.removed = this.records.jobs.get(claim.job)?.job.round ?? 0;
      this.records.saveUrl(realm, url, record);
    }
    if (record.claims.length === 0) return undefined;
    if (record.claims.some(({ removed }) => removed === undefined)) return wasPage ? 'kept' : undefined;
    this.replace(realm, url, record, { kind: 'skipped', reason: 'it was removed by whoever had it crawled' });
    this.refresher.cancel(realm, url, record);
    record.stale = true;
    this.records.saveUrl(realm, url, record);
    return wasPage ? 'removed' : undefined;
  }

  /** Returns whether the URL now gives something else than before. */
  private apply(realm: Realm, url: string, record: UrlRecord, finding: Finding): boolean {
    const { outcome } = record;
    const skip = (reason: string, links = NO_LINKS): boolean => {
      this.links.replace(realm, url, links);
      return this.replace(realm, url, record, { kind: 'skipped', reason });
    };
    switch (finding.kind) {
      case 'unchanged':
        return outcome ? false : skip('status 304, though nothing was on record');
      case 'gone':
        if (finding.disowned && !outcome) record.emitted ??= OUTDATED;
        return skip(finding.reason, finding.links);
      case 'unusable':
      case 'failed':
        if (finding.kind === 'unusable' && outcome?.kind !== 'page') return skip(finding.reason);
        record.failure = finding.reason;
        return false;
      case 'redirect':
        this.links.replace(realm, url, NO_LINKS);
        if (finding.to === url) return skip('a trap: it redirects to itself');
        return this.replace(realm, url, record, { kind: 'redirect', to: finding.to });
      case 'listing':
        this.replace(realm, url, record, { kind: 'listing', entries: finding.links.size, note: finding.note });
        return this.links.replace(realm, url, finding.links);
      case 'page': {
        const { group, canonical, note } = finding;
        if (outcome?.kind === 'page' && outcome.group === group) return false;
        if (this.copies.members(realm, url, group).length >= MAX_COPIES) {
          return skip(`a trap: more than ${MAX_COPIES} URLs give the same page`);
        }
        this.links.replace(realm, url, finding.links);
        this.replace(realm, url, record, { kind: 'page', group, canonical, note });
        this.copies.join(realm, record, finding.resource, finding.page);
        return true;
      }
    }
  }

  private replace(realm: Realm, url: string, record: UrlRecord, outcome: Outcome): boolean {
    if (JSON.stringify(outcome) === JSON.stringify(record.outcome)) return false;
    this.copies.leave(realm, url, record);
    record.outcome = outcome;
    if (outcome.kind === 'redirect') this.copies.emit(realm, url, record, outcome.to);
    else if (outcome.kind !== 'page' && record.emitted !== undefined) this.copies.emit(realm, url, record);
    return true;
  }

  private close(job: Job, url: string, record: UrlRecord, claim: Claim): void {
    const host = hostOf(url);
    this.frontier.remove(host, url, claim);
    if (claim.counted !== job.round) this.records.count(job, host, this.heading(realmOf(job), url, record));
    claim.counted = job.round;
    this.records.saveUrl(realmOf(job), url, record);
  }

  private heading(realm: Realm, url: string, { outcome, failure }: UrlRecord): keyof Counts {
    if (failure !== undefined) return 'failed';
    if (outcome?.kind === 'page')
      return this.copies.members(realm, url, outcome.group)[0] === url ? 'pages' : 'aliases';
    return outcome?.kind === 'redirect' ? 'aliases' : 'skipped';
  }

  private noteLanding(job: Job, url: string): void {
    const { records } = this;
    const record = records.jobs.get(job.id);
    if (!record || records.journal.getText(KEYS.landing(job.id, url)) !== undefined) return;
    records.journal.setRaw(KEYS.landing(job.id, url), '');
    record.landed++;
    records.saveJob(record);
  }

  /** A redirect is no step away from the seeds. */
  private redirect(job: Job, from: string, claim: Claim, hop: Pick<Lead, 'url' | 'hops' | 'cookies'>): void {
    const { depth, drift, seed } = claim;
    const { listing } = this.records.url(realmOf(job), from);
    this.links.offer(job, hostOf(from), claim, { ...hop, depth, drift, seed, listing, passed: 0 });
  }
}

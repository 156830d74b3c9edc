import { hostOf } from '../../url/url.js';
import { type Deduplicator, MAX_DUPLICATES } from '../duplicates/deduplicator.js';
import type { FormFiller } from '../forms/form-filler.js';
import type { UrlAdmission } from '../frontier/admission.js';
import type { Frontier } from '../frontier/frontier.js';
import type { LinkNotes, LinkStore, OutLinks } from '../frontier/link-store.js';
import { type FrontierEntry, type Job, type Keyspace, keyspaceOf } from '../model/job.js';
import type { CrawlClock } from '../model/ports.js';
import type { RobotsCache } from '../politeness/robots-cache.js';
import { contentDigestOf, isOfOlderExtractor } from '../refresh/changes.js';
import { addCheck } from '../refresh/refresh-policy.js';
import type { RefreshScheduler } from '../refresh/refresh-scheduler.js';
import { folderAround, rootFor } from '../scope/scope.js';
import { countExcluded, countOutcome } from '../state/account.js';
import { type CrawlRecords, DAY_MS, KEYS } from '../state/records.js';
import {
  AS_PAGE,
  claimOf,
  keepsPage,
  OUTDATED,
  type UrlClaim,
  type UrlOutcome,
  type UrlRecord,
} from '../state/url-record.js';
import type { TrapDetector } from '../traps/trap-detector.js';
import { withCookies } from './cookies.js';
import { isLeftOut, underDirectives, withoutLoop } from './no-news.js';
import { contentOf, outlineOf, type UrlObservation } from './observation.js';

const MAX_ATTEMPTS = 3;
const MAX_VALIDATOR_LENGTH = 256;
/** Many sites use a temporary redirect for a move, so one that lasts this long counts as permanent. */
const TEMPORARY_REDIRECT_MS = 30 * DAY_MS;
const MAX_REDIRECTS = 10;
const NO_LINKS: OutLinks = new Map();

/** The values that let a later request be conditional. */
type Validators = Pick<UrlRecord, 'etag' | 'lastModified' | 'selection' | 'robotsTag'>;
/** The links that a job follows from the page at hand, in place of the stored ones. */
export type FollowedLinks = LinkNotes & { links: OutLinks };
type RedirectHop = Pick<FrontierEntry, 'url' | 'hops' | 'cookies'>;

function usable(value: string | undefined): string | undefined {
  return value !== undefined && value.length <= MAX_VALIDATOR_LENGTH && !value.includes('\n') ? value : undefined;
}

/** Records each URL's outcome, and updates all that depends on it. No method awaits, so each one is atomic. */
export class OutcomeRecorder {
  constructor(
    private readonly records: CrawlRecords,
    private readonly frontier: Pick<Frontier, 'reorder' | 'remove'>,
    private readonly admission: Pick<UrlAdmission, 'forwardToNext'>,
    private readonly links: LinkStore,
    private readonly duplicates: Deduplicator,
    private readonly robots: Pick<RobotsCache, 'takeSitemaps'>,
    private readonly refresher: Pick<RefreshScheduler, 'schedule' | 'cancel'>,
    private readonly traps: Pick<TrapDetector, 'learn'>,
    private readonly forms: Pick<FormFiller, 'advance'>,
    private readonly clock: CrawlClock,
  ) {}

  record(job: Job, url: string, seen: UrlObservation, validators: Validators = {}, followed?: FollowedLinks): void {
    const keyspace = keyspaceOf(job);
    const record = this.records.url(keyspace, url);
    const claim = claimOf(record, job.id);
    // The page may have been removed while it was being fetched.
    if (claim?.place === undefined) return;
    this.records.saveUrl(keyspace, url, record);
    const now = this.clock.now();
    const observation = underDirectives(record, withoutLoop(url, record, seen), now);
    if (observation.kind === 'outdated' && (record.etag ?? record.lastModified) !== undefined) {
      record.etag = record.lastModified = undefined;
      return this.frontier.reorder(hostOf(url), url, record);
    }
    if ('retry' in observation && observation.retry && (record.attempts ?? 0) + 1 < MAX_ATTEMPTS) {
      record.attempts = (record.attempts ?? 0) + 1;
      record.failure = observation.reason;
      return this.frontier.reorder(hostOf(url), url, record);
    }

    const { chain, checked, outcome } = record;
    record.attempts = record.failure = record.stale = record.chain = undefined;
    record.checked = now;
    if (observation.kind !== 'unchanged' && !followed) claim.unkept = undefined;
    record.wall = observation.kind === 'wall' ? observation.wall : undefined;
    record.temporaryRedirect = this.temporaryRedirectOf(keyspace, record, observation);
    const changed = this.apply(keyspace, url, record, observation);
    const content = changed || checked === undefined ? contentOf(observation) : undefined;
    if (content) this.traps.learn(keyspace, url, record, content, checked !== undefined);
    if (observation.kind === 'page' || observation.kind === 'listing') {
      record.etag = usable(validators.etag);
      record.lastModified = usable(validators.lastModified);
      record.selection = validators.selection;
      record.robotsTag = validators.robotsTag;
    }
    if (observation.kind === 'page') {
      record.outline = outlineOf(observation.page);
      record.unavailableAfter = observation.unavailableAfter;
    }
    if (outcome && checked !== undefined && record.failure === undefined) {
      record.history = addCheck(record.history, (now - checked) / DAY_MS, changed);
    }
    this.refresher.schedule(keyspace, url, record);

    if (observation.kind === 'redirect') {
      // Some sites let a visitor in on the second time round a loop. An empty jar has its URLs fetched once more.
      const isLoop = observation.temporary && this.loops(keyspace, url);
      const cookies = withCookies(chain?.cookies, url, observation.setCookie) ?? (isLoop ? '' : undefined);
      const hops = Math.max(claim.hops, chain?.hops ?? 0) + 1;
      // The cookies that were sent stay on record, so that a redirect loop ends once it sets no new cookie.
      record.chain = chain;
      this.close(job, url, record, claim);
      if (record.temporaryRedirect) this.links.follow(job, url, claim, this.links.stored(keyspace, url));
      this.redirect(job, url, claim, { url: observation.to, hops, cookies });
      this.forms.advance(job, hostOf(url));
    } else {
      const isPage = observation.kind === 'page' && record.outcome?.kind === 'page';
      this.complete(job, url, followed ?? (isPage ? { links: observation.links } : undefined));
    }
    this.records.saveUrl(keyspace, url, record);
  }

  /**
   * Dequeues a URL whose outcome is on record, and follows its links or its redirect. The entries of a sitemap or feed
   * must have been followed already.
   */
  complete(job: Job, url: string, followed?: FollowedLinks): void {
    const keyspace = keyspaceOf(job);
    const record = this.records.url(keyspace, url);
    const claim = claimOf(record, job.id);
    if (!claim) return;
    this.close(job, url, record, claim);
    const { outcome } = record;
    // A chain of redirects also ends at a page that needed no fetch.
    if (outcome?.kind === 'page') record.chain = undefined;
    if (outcome?.kind === 'redirect') return this.redirect(job, url, claim, { url: outcome.to, hops: claim.hops + 1 });
    if (record.temporaryRedirect)
      this.redirect(job, url, claim, { url: record.temporaryRedirect.to, hops: claim.hops + 1 });
    if (outcome?.kind !== 'listing') {
      this.links.follow(job, url, claim, followed?.links ?? this.links.stored(keyspace, url), followed);
    }
    this.forms.advance(job, hostOf(url));
    if (job.depth === undefined) {
      const sitemaps = this.robots.takeSitemaps(job, url);
      this.links.follow(
        job,
        url,
        { ...claim, drift: 0, behindForm: undefined },
        new Map(sitemaps.map((sitemap) => [sitemap, 's'])),
      );
    }
    if (claim.seed && job.depth !== 0 && !record.failure && outcome && rootFor(job, url) === undefined) {
      this.noteSeedRedirect(job, url);
    }
    if (
      claim.seed &&
      job.widensToFolder &&
      job.scope === 'path' &&
      job.depth !== 0 &&
      (outcome?.kind === 'page' || claim.unkept)
    ) {
      const folder = folderAround(url, claim.hops > 0, [...this.links.stored(keyspace, url).keys()]);
      if (folder !== undefined && rootFor(job, folder) === undefined) this.noteSeedRedirect(job, folder);
    }
  }

  /** Forwards a URL that this crawler may not fetch to the next candidate, or else records the refusal. */
  decline(job: Job, url: string, reason: string): void {
    const record = this.records.url(keyspaceOf(job), url);
    const claim = claimOf(record, job.id);
    if (!claim) return;
    const { depth, drift, hops, passed, seed, cue, behindForm } = claim;
    const entry = {
      url,
      depth,
      drift,
      hops,
      passed,
      seed,
      cue,
      behindForm,
      listing: record.listing,
      cookies: record.chain?.cookies,
    };
    this.exclude(job, url, this.admission.forwardToNext(job, entry) ? undefined : `refused: ${reason}`);
  }

  /** Takes a URL out of a job's queue without fetching it, and records the reason. */
  exclude(job: Job, url: string, reason?: string): void {
    const record = this.records.url(keyspaceOf(job), url);
    const claim = claimOf(record, job.id);
    if (!claim) return;
    this.frontier.remove(hostOf(url), url, claim);
    if (claim.counted === undefined) record.claims = record.claims.filter((other) => other !== claim);
    record.excluded = reason;
    if (reason !== undefined) countExcluded(this.records, job, url, reason);
    this.records.saveUrl(keyspaceOf(job), url, record);
    this.forms.advance(job, hostOf(url));
  }

  /**
   * Withdraws some jobs' claims on a URL, and removes the URL if no claim is left. For a URL that was emitted as a
   * page, it returns whether the page was removed or kept.
   */
  withdraw(keyspace: Keyspace, url: string, isWithdrawn: (job: string) => boolean): 'removed' | 'kept' | undefined {
    const record = this.records.url(keyspace, url);
    const wasPage = record.emitted === AS_PAGE;
    for (const claim of record.claims.filter(({ job }) => isWithdrawn(job))) {
      this.frontier.remove(hostOf(url), url, claim);
      claim.removed = this.records.job(claim.job)?.round ?? 0;
      this.records.saveUrl(keyspace, url, record);
    }
    if (record.claims.length === 0) return undefined;
    if (record.claims.some(wasPage ? keepsPage : ({ removed }) => removed === undefined))
      return wasPage ? 'kept' : undefined;
    this.replace(keyspace, url, record, { kind: 'skipped', reason: 'it was removed by whoever had it crawled' });
    this.refresher.cancel(keyspace, url, record);
    record.stale = true;
    this.records.saveUrl(keyspace, url, record);
    return wasPage ? 'removed' : undefined;
  }

  /** Returns the redirect in spite of which a stored page stays, if that is what was observed. */
  private temporaryRedirectOf(
    keyspace: Keyspace,
    record: UrlRecord,
    observation: UrlObservation,
  ): UrlRecord['temporaryRedirect'] {
    if (observation.kind !== 'redirect' || !observation.temporary) return undefined;
    if (record.outcome?.kind !== 'page' && !observation.overPage) return undefined;
    const { to } = observation;
    const now = this.clock.now();
    const since = record.temporaryRedirect?.since ?? now;
    return now - since < TEMPORARY_REDIRECT_MS || this.leadsToFailure(keyspace, to) ? { to, since } : undefined;
  }

  private loops(keyspace: Keyspace, start: string): boolean {
    for (let url = start, hops = 0; hops < MAX_REDIRECTS; hops++) {
      const { outcome } = this.records.url(keyspace, url);
      if (outcome?.kind !== 'redirect') return false;
      url = outcome.to;
    }
    return true;
  }

  /** Whether the redirects from a URL loop or end in a failure, as far as this crawler knows them. */
  private leadsToFailure(keyspace: Keyspace, start: string): boolean {
    for (let url = start, hops = 0; hops < MAX_REDIRECTS; hops++) {
      const { outcome, failure, temporaryRedirect } = this.records.url(keyspace, url);
      const next = outcome?.kind === 'redirect' ? outcome.to : temporaryRedirect?.to;
      if (next === undefined) return failure !== undefined;
      url = next;
    }
    return true;
  }

  /** Returns whether the URL's content or outcome has changed. */
  private apply(keyspace: Keyspace, url: string, record: UrlRecord, observation: UrlObservation): boolean {
    const { outcome } = record;
    const skip = (reason: string, links = NO_LINKS): boolean => {
      this.links.replace(keyspace, url, links);
      return this.replace(keyspace, url, record, { kind: 'skipped', reason });
    };
    switch (observation.kind) {
      case 'unchanged':
      case 'outdated':
        return outcome ? false : skip('status 304, though nothing was on record');
      case 'gone':
        if (observation.confirmed && !outcome) record.emitted ??= OUTDATED;
        return skip(observation.reason, observation.links);
      case 'unusable':
      case 'wall':
      case 'failed':
        if (observation.kind !== 'failed' && isLeftOut(record, observation))
          return skip(observation.reason, observation.links);
        record.failure = observation.reason;
        return false;
      case 'redirect':
        if (record.temporaryRedirect) {
          record.failure = `it redirects temporarily to ${observation.to.slice(0, 200)}`;
          return false;
        }
        this.links.replace(keyspace, url, NO_LINKS);
        if (observation.to === url) return skip('a trap: it redirects to itself');
        return this.replace(keyspace, url, record, { kind: 'redirect', to: observation.to });
      case 'listing': {
        const { links, note } = observation;
        this.replace(keyspace, url, record, { kind: 'listing', entries: links.size, note });
        return this.links.replace(keyspace, url, links);
      }
      case 'page': {
        const { group, note } = observation;
        const plain = this.duplicates.noteText(keyspace, url, record, observation.page);
        const canonical = observation.canonical ?? plain;
        const hasSameBytes = outcome?.kind === 'page' && outcome.group === group;
        if (hasSameBytes && !isOfOlderExtractor(record)) return false;
        if (hasSameBytes) {
          // The page leaves its group and joins it again, which has it emitted as it reads now.
          this.duplicates.removeMember(keyspace, url, record);
          record.outcome = undefined;
        }
        if (this.duplicates.members(keyspace, url, group).length >= MAX_DUPLICATES) {
          return skip(`a trap: more than ${MAX_DUPLICATES} URLs give the same page`);
        }
        this.links.replace(keyspace, url, observation.links);
        this.replace(keyspace, url, record, { kind: 'page', group, canonical, note });
        this.duplicates.addPage(keyspace, record, observation.resource, observation.page);
        const before = outcome?.kind === 'page' ? record.contentDigest : undefined;
        record.extractor = observation.page.extractor;
        record.contentDigest = contentDigestOf(observation.page);
        return !hasSameBytes && record.contentDigest !== before;
      }
    }
  }

  private replace(keyspace: Keyspace, url: string, record: UrlRecord, outcome: UrlOutcome): boolean {
    if (JSON.stringify(outcome) === JSON.stringify(record.outcome)) return false;
    this.duplicates.removeMember(keyspace, url, record);
    record.outcome = outcome;
    record.temporaryRedirect = undefined;
    if (outcome.kind === 'redirect') this.duplicates.emit(keyspace, url, record, outcome.to);
    else if (outcome.kind !== 'page' && record.emitted !== undefined) this.duplicates.emit(keyspace, url, record);
    return true;
  }

  private close(job: Job, url: string, record: UrlRecord, claim: UrlClaim): void {
    const host = hostOf(url);
    this.frontier.remove(host, url, claim);
    const copies =
      record.outcome?.kind === 'page' && this.duplicates.members(keyspaceOf(job), url, record.outcome.group);
    countOutcome(this.records, job, url, record, copies && copies[0] === url);
    claim.counted = job.round;
    this.records.saveUrl(keyspaceOf(job), url, record);
  }

  private noteSeedRedirect(job: Job, url: string): void {
    const { records } = this;
    const record = records.jobs.get(job.id);
    if (!record || records.store.getText(KEYS.seedRedirect(job.id, url)) !== undefined) return;
    records.store.setRaw(KEYS.seedRedirect(job.id, url), '');
    record.landed++;
    records.saveJob(record);
  }

  /** A redirect does not add to the depth. */
  private redirect(job: Job, from: string, claim: UrlClaim, hop: RedirectHop): void {
    const { depth, drift, seed, cue, behindForm } = claim;
    const { listing } = this.records.url(keyspaceOf(job), from);
    this.links.offer(job, hostOf(from), claim, { ...hop, depth, drift, seed, cue, behindForm, listing, passed: 0 });
  }
}

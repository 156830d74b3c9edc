import { hash } from 'node:crypto';
import type { FetchOutcome } from '../fetch/fetcher.js';
import { formatOf } from '../read/format.js';
import { cookiesFor } from './cookies.js';
import { type Finding, findingOf } from './findings.js';
import { unpack } from './handover.js';
import { isLive, type Job, realmOf } from './job.js';
import type { Parts } from './parts.js';
import { pause } from './ports.js';
import { type Claim, claimOf, type UrlRecord } from './records.js';

/** A host that must wait longer gives up its place to another. */
const LONGEST_PAUSE_MS = 10_000;
/** The URLs that a host gets in one turn, if others are waiting for theirs. */
const TURN = 100;
const HOLD_MS = 1000;
/** The bytes may be gzipped. */
const LONG_LISTING = { entries: 2000, bytes: 64 * 1024 };
const NO_HEADERS: Record<string, string> = {};

/** One host's turn: its jobs' queues are worked off, one URL at a time. */
export class Visit {
  private readonly ending = new AbortController();
  private readonly signal: AbortSignal = this.ending.signal;
  private steps = 0;
  /** Jobs whose next URL needs a page of a lease that is used up. */
  private readonly starved = new Set<string>();

  constructor(
    private readonly host: string,
    private readonly parts: Parts,
    private readonly othersWait: () => boolean,
  ) {}

  /** Lets the request under way finish. */
  end(): void {
    this.ending.abort();
  }

  async run(): Promise<void> {
    const { host } = this;
    const { records, results, outbox, frontier, world } = this.parts;
    for (; !this.signal.aborted && (this.steps < TURN || !this.othersWait()); this.steps++) {
      await records.journal.room();
      await results.room();
      if (records.host(host).offered) await this.takeOver();
      const jobs = this.runnableJobs();
      if (this.mustSettle(jobs)) {
        await this.settle();
        continue;
      }
      if (jobs.length === 0) return;
      if (outbox.isFull() || world.policy.hold() !== undefined) {
        await pause(world.clock, HOLD_MS, this.signal);
        continue;
      }
      const { id } = jobs[this.steps % jobs.length];
      const url = await frontier.first(host, id);
      const job = records.jobs.get(id)?.job;
      if (url !== undefined && job && isLive(job) && (await this.step(job, url)) === 'rest') return this.settle();
    }
  }

  /** The jobs that have URLs at the host and may take one now. */
  runnableJobs(): Job[] {
    const { records, budget, world } = this.parts;
    const { queued, guest } = records.host(this.host);
    const jobs: Job[] = [];
    for (const [id, count] of Object.entries(queued)) {
      const job = records.jobs.get(id)?.job;
      if (count === 0 || !job || !isLive(job) || (this.starved.has(id) && !budget.hasRoom(job))) continue;
      // A host that has fallen to another crawler waits to be handed over.
      if (job.private || guest || world.peers.owns(job, this.host, 0)) jobs.push(job);
    }
    return jobs;
  }

  private mustSettle(runnable: Job[]): boolean {
    const { queued, settleAt } = this.parts.records.host(this.host);
    if (Object.values(queued).includes(0)) return true;
    return settleAt !== undefined && (runnable.length === 0 || settleAt <= this.parts.world.clock.now());
  }

  private async settle(): Promise<void> {
    const { records, copies } = this.parts;
    await copies.settle(this.host);
    const site = records.host(this.host);
    site.queued = Object.fromEntries(Object.entries(site.queued).filter(([, count]) => count > 0));
    records.saveHost(this.host, site);
  }

  /** Does the next thing that the URL needs. It stays first in its queue until that was the last thing. */
  private async step(job: Job, url: string): Promise<'rest' | void> {
    const { host } = this;
    const { records, ledger, rules, soft404s, requests, budget, world, settings } = this.parts;
    const record = records.url(realmOf(job), url);
    const claim = claimOf(record, job.id);
    if (claim?.place === undefined) return;
    const refusal = world.policy.refusal(job, host);
    if (refusal !== undefined) return this.decline(job, url, refusal);
    if (!job.private && !records.host(host).contacted) return this.takeOver();

    const isNew = claim.counted !== job.round;
    const { pages, aliases, skipped, failed } = records.work(job, host);
    if (isNew && pages + aliases + skipped + failed >= settings.hostBudget) {
      return ledger.exclude(job, url, `the job has taken its ${settings.hostBudget} URLs from this host`);
    }
    if (isNew && !budget.hasRoom(job)) return void this.starved.add(job.id);
    const since = records.jobs.get(job.id)?.since ?? 0;
    const { checked = -1 } = record;
    // A time ahead means that the clock was set back, and proves nothing.
    if (!record.stale && !record.attempts && checked >= since && checked <= world.clock.now()) {
      await this.spreadStored(job, url);
      return ledger.complete(records.jobs.get(job.id)?.job ?? job, url);
    }

    const permission = rules.permission(job, url);
    if (permission.kind === 'forbidden') return ledger.record(job, url, { kind: 'gone', reason: permission.reason });
    if (permission.kind === 'unreachable') {
      return ledger.record(job, url, { kind: 'failed', reason: permission.reason, retry: false });
    }
    const wait = requests.waitFor(host);
    if (wait > LONGEST_PAUSE_MS) return 'rest';
    if (wait > 0) return pause(world.clock, Math.ceil(wait), this.signal);
    if (permission.kind === 'unknown') {
      const refused = await rules.learn(job, url);
      return refused === undefined ? undefined : this.decline(job, url, refused);
    }
    if (!claim.seed && !record.listing && soft404s.needsProbe(job, url)) return soft404s.probe(job, url);
    return isNew ? budget.reserve(job, () => this.fetch(job, url, record, claim)) : this.fetch(job, url, record, claim);
  }

  private async takeOver(): Promise<void> {
    const { host } = this;
    const { records, world } = this.parts;
    for await (const parcel of world.peers.takeOver(host)) {
      try {
        unpack(this.parts, host, parcel);
      } catch {
        // A malformed parcel costs only the fetches that it would have saved.
        break;
      }
      await records.journal.sync();
    }
    const site = records.host(host);
    site.contacted = true;
    site.offered = site.leaving = undefined;
    // After a crash this shows that requests may have gone out which are not on record.
    site.readyAt = Math.max(site.readyAt, world.clock.now());
    records.saveHost(host, site);
    await records.journal.flush();
  }

  private decline(job: Job, url: string, reason: string): void {
    const { records, admission, ledger } = this.parts;
    const record = records.url(realmOf(job), url);
    const claim = claimOf(record, job.id);
    if (!claim) return;
    const { depth, drift, hops, passed, seed } = claim;
    const lead = { url, depth, drift, hops, passed, seed, listing: record.listing, cookies: record.chain?.cookies };
    if (admission.passOn(job, lead)) ledger.exclude(job, url);
    else ledger.exclude(job, url, `refused: ${reason}`);
  }

  private async fetch(job: Job, url: string, record: UrlRecord, claim: Claim): Promise<void> {
    const { requests, ledger, links, longListings, soft404s, world, records } = this.parts;
    const { selectors } = job;
    const selection = selectors && hash('sha256', JSON.stringify(selectors), 'base64url').slice(0, 11);
    const headers: Record<string, string> = {};
    const kind = record.outcome?.kind;
    if ((kind === 'page' || kind === 'listing') && record.selection === selection) {
      if (record.etag !== undefined) headers['if-none-match'] = record.etag;
      if (record.lastModified !== undefined) headers['if-modified-since'] = record.lastModified;
    }
    const cookie = cookiesFor(record.chain?.cookies, url);
    if (cookie !== '') headers.cookie = cookie;

    const answer = await requests.send(job, { url, headers, anyType: record.listing });
    if (answer.kind === 'interrupted') return;
    if (answer.kind === 'refused') return this.decline(job, url, answer.reason);

    const takeIn = async (): Promise<void> => {
      if (this.parts.signal.aborted) return;
      const request = { url, listing: record.listing, selectors };
      let finding: Finding = await findingOf(request, answer, world.read, world.clock.now());
      if (finding.kind === 'page' && !claim.seed && soft404s.matches(job, finding.page)) {
        finding = { kind: 'gone', reason: 'a soft 404: a page that cannot exist gives the same answer' };
      }
      if (finding.kind === 'listing') await links.spread(job, url, finding.links, finding.modified);
      else if (finding.kind === 'unchanged' || finding.kind === 'failed') await this.spreadStored(job, url);
      const { etag, 'last-modified': lastModified } = answer.kind === 'response' ? answer.headers : NO_HEADERS;
      ledger.record(records.jobs.get(job.id)?.job ?? job, url, finding, { etag, lastModified, selection });
    };
    return mayBeLongListing(url, record, answer) ? longListings.run('', takeIn) : takeIn();
  }

  /** Goes on from what a sitemap or feed said when it was last read. */
  private async spreadStored(job: Job, url: string): Promise<void> {
    const { records, links, longListings } = this.parts;
    const { outcome } = records.url(realmOf(job), url);
    if (outcome?.kind !== 'listing') return;
    const spread = (): Promise<void> => links.spread(job, url, links.stored(realmOf(job), url));
    await (outcome.entries > LONG_LISTING.entries ? longListings.run('', spread) : spread());
  }
}

function mayBeLongListing(url: string, { listing }: UrlRecord, answer: FetchOutcome): boolean {
  if (answer.kind !== 'response' || answer.body.length < LONG_LISTING.bytes) return false;
  return listing === true || formatOf(url, answer.headers) === 'xml';
}

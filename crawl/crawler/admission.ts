import { hasCredentials, hostOf } from '../url.js';
import type { Copies } from './copies.js';
import type { Frontier } from './frontier.js';
import { type Job, type Lead, realmOf } from './job.js';
import type { Outbox } from './outbox.js';
import type { CrawlerWorld } from './ports.js';
import { type Claim, claimOf, type Records, type UrlRecord } from './records.js';
import { exclusion } from './scope.js';

/** Takes leads into the frontier, or sends them on to whoever crawls their host. */
export class Admission {
  constructor(
    private readonly records: Records,
    private readonly frontier: Frontier,
    private readonly outbox: Outbox,
    private readonly copies: Copies,
    private readonly world: CrawlerWorld,
  ) {}

  /** For a lead from anywhere but a page of its own host. */
  route(job: Job, lead: Lead): void {
    if (!job.private && hasCredentials(lead.url)) return;
    if (exclusion(job, lead) !== undefined && !lead.seed) return;
    if (job.private || this.world.peers.owns(job, hostOf(lead.url), lead.passed)) this.take(job, lead);
    else this.outbox.add(job, lead);
  }

  /** For a lead whose host has fallen to this crawler. */
  take(job: Job, lead: Lead): void {
    const host = hostOf(lead.url);
    const refusal = this.world.policy.refusal(job, host);
    if (refusal !== undefined && this.passOn(job, lead)) return;
    const site = this.records.host(host);
    if (lead.passed > 0 && !site.guest && !this.world.peers.owns(job, host, 0)) {
      site.guest = true;
      this.records.saveHost(host, site);
      this.frontier.onWork(host);
    }
    const record = this.records.url(realmOf(job), lead.url);
    if (!lead.seed && !claimOf(record, job.id)?.counted) {
      record.cited = (record.cited ?? 0) + 1;
      this.frontier.reorder(host, lead.url, record);
    }
    this.admit(job, host, lead, record);
    this.records.saveUrl(realmOf(job), lead.url, record);
  }

  /** Offers the lead to the next member. False if there is none. */
  passOn(job: Job, lead: Lead): boolean {
    if (job.private || !this.world.peers.canPass(hostOf(lead.url), lead.passed)) return false;
    this.outbox.add(job, { ...lead, passed: lead.passed + 1 });
    return true;
  }

  /** Claims the URL for the job and queues it, unless the job already has as good a claim. Saves the record. */
  admit(job: Job, host: string, lead: Lead, record: UrlRecord): void {
    const realm = realmOf(job);
    const { url, depth, drift, hops, passed, seed } = lead;
    let claim = claimOf(record, job.id);
    if (claim?.removed === job.round) return;
    const known = claim?.pass === job.pass ? claim : undefined;
    if (known && !improves(job, lead, known) && !tellsMore(lead, record)) return;

    const excluded = exclusion(job, lead);
    if (excluded !== undefined) {
      if (claim || record.excluded === excluded) return;
      record.excluded = excluded;
      return this.records.saveUrl(realm, url, record);
    }
    record.excluded = undefined;
    absorb(lead, record);
    if (!claim) record.claims.push((claim = { job: job.id, pass: job.pass, depth, drift, hops, passed }));
    if (seed && !claim.seed) this.copies.recount(realm, host, record);
    claim.pass = job.pass;
    claim.passed = passed;
    claim.removed = undefined;
    claim.depth = Math.min(depth, known?.depth ?? depth);
    claim.drift = Math.min(drift, known?.drift ?? drift);
    claim.hops = Math.min(hops, known?.hops ?? hops);
    claim.seed = seed || known?.seed;
    this.frontier.put(host, url, record, claim);
    this.records.saveUrl(realm, url, record);
  }
}

/** A better path may open links that the old one did not, so the URL's links are walked again. */
function improves(job: Job, lead: Lead, claim: Claim): boolean {
  const depthMatters = job.depth !== undefined || claim.place !== undefined;
  return (
    (depthMatters && lead.depth < claim.depth) ||
    lead.drift < claim.drift ||
    lead.hops < claim.hops ||
    (lead.seed === true && !claim.seed)
  );
}

function bringsCookies(lead: Lead, record: UrlRecord): boolean {
  const satisfied = record.outcome?.kind === 'page' && record.failure === undefined;
  return lead.cookies !== undefined && !satisfied && lead.cookies !== record.chain?.cookies;
}

/** Whether the lead gives reason to expect another answer than the one on record. */
function tellsMore(lead: Lead, record: UrlRecord): boolean {
  return (
    (lead.listing === true && !record.listing) ||
    (lead.modified !== undefined && !record.stale && lead.modified > (record.checked ?? Infinity)) ||
    bringsCookies(lead, record)
  );
}

function absorb(lead: Lead, record: UrlRecord): void {
  if (lead.modified !== undefined && lead.modified > (record.checked ?? Infinity)) record.stale = true;
  if (lead.listing && !record.listing) {
    record.listing = true;
    if (record.outcome?.kind === 'skipped') record.stale = true;
  }
  if (bringsCookies(lead, record)) record.stale = true;
  if (lead.cookies !== undefined) record.chain = { cookies: lead.cookies, hops: lead.hops };
}

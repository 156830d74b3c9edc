import { hostOf } from '../url.js';
import type { Admission } from './admission.js';
import type { Copies } from './copies.js';
import type { Frontier } from './frontier.js';
import { type Job, type Lead, type Realm, realmOf } from './job.js';
import { type Claim, claimOf, KEYS, type Records } from './records.js';
import { driftTo } from './traps.js';
import { originOf } from './url-parts.js';

/** A link that counts for its target, one that is only followed, and a sitemap or feed. */
export type Role = 'a' | 'n' | 's';

const SLICE = 2000;

/** By target. */
export type OutLinks = Map<string, Role>;

/**
 * The out-links of every fetched URL. With them another job, a shorter path or a wider scope can go on from a page
 * without fetching it again.
 */
export class Links {
  constructor(
    private readonly records: Records,
    private readonly frontier: Frontier,
    private readonly admission: Admission,
    private readonly copies: Copies,
  ) {}

  stored(realm: Realm, url: string): OutLinks {
    const origin = originOf(url);
    const links: OutLinks = new Map();
    for (const line of this.records.journal.getText(KEYS.links(realm, url))?.split('\n') ?? []) {
      links.set(line[1] === '/' ? origin + line.slice(1) : line.slice(1), line[0] as Role);
    }
    return links;
  }

  /** Stores a URL's links, and brings its host's in-link counts up to date. Returns whether they differ. */
  replace(realm: Realm, url: string, links: OutLinks): boolean {
    const { journal } = this.records;
    const site = `${originOf(url)}/`;
    const lines: string[] = [];
    for (const [to, role] of links) lines.push(role + (to.startsWith(site) ? to.slice(site.length - 1) : to));
    const text = lines.join('\n');
    const key = KEYS.links(realm, url);
    const old = journal.getText(key);
    if (text === (old ?? '')) return false;

    const host = hostOf(url);
    const before = old === undefined ? undefined : this.stored(realm, url);
    for (const [to, role] of before ?? []) if (role === 'a' && links.get(to) !== 'a') this.count(realm, host, to, -1);
    for (const [to, role] of links) if (role === 'a' && before?.get(to) !== 'a') this.count(realm, host, to, 1);
    if (text === '') journal.delete(key);
    else journal.setRaw(key, text);
    return true;
  }

  /** Gives the job a lead for each link of a URL that it has a claim on. */
  follow(job: Job, url: string, claim: Claim, links: Iterable<[string, Role]>, modified?: Map<string, number>): void {
    const host = hostOf(url);
    for (const [to, role] of links) {
      const lead: Lead = { url: to, depth: claim.depth + 1, drift: driftTo(to, claim.drift), hops: 0, passed: 0 };
      if (role === 's') lead.listing = true;
      if (modified) lead.modified = modified.get(to);
      this.offer(job, host, claim, lead);
    }
  }

  /**
   * As `follow`, for a sitemap or feed, whose entries may be too many for one batch. Its URL must stay queued until
   * this is done, so that a crash leads here again.
   */
  async spread(job: Job, url: string, links: OutLinks, modified?: Map<string, number>): Promise<void> {
    const entries = [...links];
    let path = '';
    for (let from = 0; ; from += SLICE) {
      const claim = claimOf(this.records.url(realmOf(job), url), job.id);
      if (claim?.place === undefined) return;
      const latest = this.records.jobs.get(job.id)?.job ?? job;
      // A better path or a wider scope may come in between, and holds for the earlier slices too.
      const now = `${claim.pass} ${claim.depth} ${claim.drift}`;
      if (now !== path) [path, from] = [now, 0];
      if (from >= entries.length) return;
      this.follow(latest, url, claim, entries.slice(from, from + SLICE), modified);
      await this.records.journal.room();
    }
  }

  /** A link within a host stays here: that host has already been placed. */
  offer(job: Job, host: string, from: Claim, lead: Lead): void {
    if (hostOf(lead.url) !== host) return this.admission.route(job, lead);
    lead.passed = from.passed;
    this.admission.admit(job, host, lead, this.records.url(realmOf(job), lead.url));
  }

  private count(realm: Realm, host: string, url: string, change: number): void {
    if (hostOf(url) !== host) return;
    const record = this.records.url(realm, url);
    record.inlinks += change;
    this.frontier.reorder(host, url, record);
    this.copies.recount(realm, host, record);
    this.records.saveUrl(realm, url, record);
  }
}

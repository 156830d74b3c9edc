import { belongsToRecord } from '../../forms/result-list.js';
import { cueOf, type LinkEvidence } from '../../topic/link-cue.js';
import { hostOf, originOf } from '../../url/url.js';
import type { Deduplicator } from '../duplicates/deduplicator.js';
import { type FrontierEntry, type Job, type Keyspace, keyspaceOf } from '../model/job.js';
import { driftTo } from '../scope/traps.js';
import { type CrawlRecords, KEYS } from '../state/records.js';
import { claimOf, type UrlClaim } from '../state/url-record.js';
import type { UrlAdmission } from './admission.js';
import type { Frontier } from './frontier.js';

/** `a` is a link that counts as an in-link, `n` is one that is only followed, and `s` leads to a sitemap or feed. */
export type LinkRole = 'a' | 'n' | 's';

const SLICE = 2000;

/** Maps the target of each link to the link's role. */
export type OutLinks = Map<string, LinkRole>;

/** What the fetch at hand has shown about links, and what is not stored with them. Each map is keyed by target. */
export interface LinkNotes {
  modified?: Map<string, number>;
  evidence?: Map<string, LinkEvidence>;
}

/**
 * Stores and follows the out-links of every fetched URL. With them another job, a shorter path or a wider scope can go
 * on from a page without fetching it again.
 */
export class LinkStore {
  constructor(
    private readonly records: CrawlRecords,
    private readonly frontier: Pick<Frontier, 'reorder'>,
    private readonly admission: Pick<UrlAdmission, 'route' | 'admit'>,
    private readonly duplicates: Pick<Deduplicator, 'recount'>,
  ) {}

  stored(keyspace: Keyspace, url: string): OutLinks {
    const origin = originOf(url);
    const links: OutLinks = new Map();
    for (const line of this.records.store.getText(KEYS.links(keyspace, url))?.split('\n') ?? []) {
      links.set(line[1] === '/' ? origin + line.slice(1) : line.slice(1), line[0] as LinkRole);
    }
    return links;
  }

  /** Stores a URL's links, and updates the in-link counts on its host. Returns whether the links have changed. */
  replace(keyspace: Keyspace, url: string, links: OutLinks): boolean {
    const { store } = this.records;
    const hostState = `${originOf(url)}/`;
    const lines: string[] = [];
    for (const [to, role] of links) lines.push(role + (to.startsWith(hostState) ? to.slice(hostState.length - 1) : to));
    const text = lines.join('\n');
    const key = KEYS.links(keyspace, url);
    const old = store.getText(key);
    if (text === (old ?? '')) return false;

    const host = hostOf(url);
    const before = old === undefined ? undefined : this.stored(keyspace, url);
    for (const [to, role] of before ?? [])
      if (role === 'a' && links.get(to) !== 'a') this.count(keyspace, host, to, -1);
    for (const [to, role] of links) if (role === 'a' && before?.get(to) !== 'a') this.count(keyspace, host, to, 1);
    if (text === '') store.delete(key);
    else store.setRaw(key, text);
    return true;
  }

  /** Gives the job a frontier entry for each link of a URL that it has a claim on. */
  follow(job: Job, url: string, claim: UrlClaim, links: OutLinks, { modified, evidence }: LinkNotes = {}): void {
    const host = hostOf(url);
    const { substantial } = this.records.url(keyspaceOf(job), url);
    const isRecord = claim.behindForm && claim.unkept !== 'result-list';
    for (const [to, role] of links) {
      if (isRecord && !belongsToRecord(url, to)) continue;
      const entry: FrontierEntry = {
        url: to,
        depth: claim.depth + 1,
        drift: driftTo(to, claim, substantial),
        hops: 0,
        passed: 0,
      };
      if (role === 's') entry.listing = true;
      if (claim.behindForm) entry.behindForm = true;
      if (modified) entry.modified = modified.get(to);
      if (job.topic) entry.cue = cueOf({ ...claim, url }, evidence?.get(to), role === 's');
      this.offer(job, host, claim, entry);
    }
  }

  /**
   * Follows the entries of a sitemap or feed, which may be too many for one batch. The listing's URL must stay queued
   * until this is done, so that the work is repeated after a crash.
   */
  async followListing(job: Job, url: string, links: OutLinks, modified?: Map<string, number>): Promise<void> {
    const entries = [...links];
    let path = '';
    for (let from = 0; ; from += SLICE) {
      const claim = claimOf(this.records.url(keyspaceOf(job), url), job.id);
      if (claim?.place === undefined) return;
      const latest = this.records.job(job.id) ?? job;
      // If a shorter path or a wider scope has come in meanwhile, the earlier slices are followed again.
      const now = `${claim.pass} ${claim.depth} ${claim.drift}`;
      if (now !== path) [path, from] = [now, 0];
      if (from >= entries.length) return;
      this.follow(latest, url, claim, new Map(entries.slice(from, from + SLICE)), { modified });
      await this.records.store.waitForCapacity();
    }
  }

  /** A link within a host needs no routing, because that host is already assigned to this crawler. */
  offer(job: Job, host: string, from: UrlClaim, entry: FrontierEntry): void {
    if (hostOf(entry.url) !== host) return this.admission.route(job, entry);
    entry.passed = from.passed;
    this.admission.admit(job, host, entry, this.records.url(keyspaceOf(job), entry.url));
  }

  private count(keyspace: Keyspace, host: string, url: string, change: number): void {
    if (hostOf(url) !== host) return;
    const record = this.records.url(keyspace, url);
    record.inlinks += change;
    this.frontier.reorder(host, url, record);
    this.duplicates.recount(keyspace, host, record);
    this.records.saveUrl(keyspace, url, record);
  }
}

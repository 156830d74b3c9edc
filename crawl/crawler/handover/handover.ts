import { hostOf } from '../../url/url.js';
import type { Deduplicator } from '../duplicates/deduplicator.js';
import { packForms, unpackForms } from '../forms/host-forms.js';
import type { Frontier } from '../frontier/frontier.js';
import type { LinkStore } from '../frontier/link-store.js';
import { PUBLIC } from '../model/job.js';
import type { CrawlerWorld } from '../model/ports.js';
import { postpone } from '../politeness/delays.js';
import type { PoliteFetcher } from '../politeness/polite-fetcher.js';
import type { RefreshScheduler } from '../refresh/refresh-scheduler.js';
import { type CrawlRecords, KEYS } from '../state/records.js';
import { claimOf, OUTDATED, type UrlRecord } from '../state/url-record.js';
import { PatternStore } from '../traps/pattern-store.js';
import { batchSchema, type HostStateBatch, type TransferredUrl } from './batch-schema.js';

/** A request for a batch times out after this long. */
const LONGEST_TRANSIT_MS = 60_000;
const BATCH_URLS = 1000;
const BATCH_BYTES = 1024 * 1024;
/** A URL whose links or body would not fit in a message is fetched again by its new crawler instead. */
const MAX_ITEM_BYTES = 2 * 1024 * 1024;

export interface PackedHostState {
  contents: Uint8Array;
  urls: string[];
  jobs: string[];
}

/** Moves a host's public state between crawlers when its owner changes. The host must not be fetched from meanwhile. */
export class HostStateTransfer {
  constructor(
    private readonly records: CrawlRecords,
    private readonly frontier: Pick<Frontier, 'put' | 'remove'>,
    private readonly links: Pick<LinkStore, 'stored' | 'replace'>,
    private readonly duplicates: Deduplicator,
    private readonly refresher: Pick<RefreshScheduler, 'schedule' | 'cancel'>,
    private readonly requests: Pick<PoliteFetcher, 'whenIdle' | 'delayFor'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'peers'>,
  ) {}

  /** Tells whether this crawler has state of the host that belongs with the host's owner. */
  holds(host: string): boolean {
    return this.records.hasHost(host) && !this.records.host(host).guest;
  }

  /** Forgets the URLs that the new crawler has `taken`, and packs the next batch, if anything is left. */
  async nextBatch(host: string, taken: string[]): Promise<PackedHostState | undefined> {
    const { records, requests } = this;
    if (taken.length > 0) this.forget(host, taken);
    await requests.whenIdle(host);
    // Once some URLs have left, the duplicate groups are incomplete, and no representative can be chosen from them.
    if (!records.host(host).leaving) await this.duplicates.settle(host);
    const urls: TransferredUrl[] = [];
    const since: HostStateBatch['since'] = {};
    const groups = new Set<string>();
    let bytes = 0;
    for await (const url of records.urls(PUBLIC, host)) {
      const item = this.itemOf(url, groups);
      for (const { job } of item.record.claims) {
        const known = records.jobs.get(job);
        if (known) since[job] = { round: known.job.round, time: known.since };
      }
      urls.push(item);
      bytes += JSON.stringify(item).length;
      if (urls.length === BATCH_URLS || bytes >= BATCH_BYTES) break;
    }
    const learnt = PatternStore.shared(records.store, host);
    if (urls.length === 0) learnt.clear();
    if (urls.length === 0) return void records.updateHost(host, { contacted: undefined, leaving: undefined });
    const waitMs = requests.delayFor(host);
    const { reason, failures, crawlDelayMs } = records.host(host);
    const batch: HostStateBatch = { waitMs, reason, failures, crawlDelayMs, now: this.world.clock.now(), since, urls };
    if (!records.host(host).leaving) Object.assign(batch, { patterns: learnt.pack(), forms: packForms(records, host) });
    return { contents: Buffer.from(JSON.stringify(batch)), urls: urls.map(({ url }) => url), jobs: Object.keys(since) };
  }

  /** Forgets what was fetched for URLs whose results did not reach the swarm, and queues them again. */
  async requeue(host: string, unpublished: () => Promise<string[]>): Promise<void> {
    const { records, frontier } = this;
    if (!this.holds(host)) return;
    // A flush waits for the results that are being emitted.
    await records.store.flush();
    for (const url of await unpublished()) {
      const record = records.url(PUBLIC, url);
      if (record.claims.length === 0) continue;
      this.duplicates.removeMember(PUBLIC, url, record);
      record.outcome = record.etag = record.lastModified = undefined;
      record.emitted = OUTDATED;
      record.stale = true;
      for (const claim of record.claims) if (claim.removed === undefined) frontier.put(host, url, record, claim);
      records.saveUrl(PUBLIC, url, record);
    }
    await records.store.flush();
  }

  /** Collects the host's state from its previous crawlers. */
  async takeOver(host: string): Promise<void> {
    const { records, world } = this;
    for await (const batch of world.peers.takeOver(host)) {
      try {
        this.unpack(host, batch);
      } catch {
        // A malformed batch costs only the fetches that it would have saved.
        break;
      }
      await records.store.sync();
    }
    // After a crash, a `readyAt` above 0 shows that unrecorded requests may have been sent.
    const readyAt = Math.max(records.host(host).readyAt, world.clock.now());
    records.updateHost(host, { contacted: true, offered: undefined, leaving: undefined, readyAt });
    await records.store.flush();
  }

  private itemOf(url: string, groupsSent: Set<string>): TransferredUrl {
    const record = this.records.url(PUBLIC, url);
    const item: TransferredUrl = { url, record, links: [...this.links.stored(PUBLIC, url)] };
    const group = record.outcome?.kind === 'page' && record.contested ? record.outcome.group : undefined;
    const source =
      group !== undefined && !groupsSent.has(group) && this.records.groupSource(PUBLIC, hostOf(url), group);
    if (source) item.source = { ...source, body: Buffer.from(source.body).toString('base64') };
    if (JSON.stringify(item).length > MAX_ITEM_BYTES) {
      const claims = record.claims.map((claim) => ({ ...claim, place: claim.removed === undefined ? 0 : undefined }));
      return { url, record: { ...record, claims, outcome: undefined, stale: true }, links: [] };
    }
    if (group !== undefined) groupsSent.add(group);
    return item;
  }

  /** Forgets URLs that their new crawler has on disk. Their pages stay in the swarm. */
  private forget(host: string, urls: string[]): void {
    const { records } = this;
    for (const url of urls) {
      const record = records.url(PUBLIC, url);
      for (const claim of record.claims) this.frontier.remove(host, url, claim);
      this.refresher.cancel(PUBLIC, url, record);
      this.duplicates.detach(PUBLIC, url, record);
      if (record.trap !== undefined) records.store.delete(KEYS.trapped(PUBLIC, host, record.trap, url));
      records.store.delete(KEYS.links(PUBLIC, url));
      records.store.delete(KEYS.url(PUBLIC, url));
    }
    records.updateHost(host, { leaving: true, contacted: undefined });
  }

  /** Merges a batch into this crawler's state, whose own fetches take precedence. Throws if it is malformed. */
  private unpack(host: string, bytes: Uint8Array): void {
    const { records } = this;
    const batch = batchSchema.parse(JSON.parse(Buffer.from(bytes).toString()));
    const now = this.world.clock.now();
    const skew = now - batch.now;
    const hostState = records.updateHost(host, { failures: batch.failures });
    postpone(hostState, now, batch.waitMs, batch.reason);
    hostState.crawlDelayMs ??= batch.crawlDelayMs;
    for (const [id, { round, time }] of Object.entries(batch.since)) {
      const job = records.jobs.get(id);
      if (!job || job.job.private || job.job.round !== round) continue;
      job.since = Math.min(job.since, time + skew);
      records.saveJob(job);
    }
    if (batch.patterns) PatternStore.shared(records.store, host).unpack(batch.patterns);
    if (batch.forms) unpackForms(records, host, batch.forms);
    for (const item of batch.urls) {
      if (hostOf(item.url) === host) this.merge(host, item, this.skewOf(item.record, batch.since, skew));
    }
  }

  /** The skew includes the batch's time in transit, which must not move a fetch into a round that began after it. */
  private skewOf(record: UrlRecord, since: Record<string, { round: number; time: number }>, skew: number): number {
    const { checked = 0, claims } = record;
    const excesses = claims.map(({ job: id }) => {
      const ours = this.records.jobs.get(id);
      const theirs = Object.hasOwn(since, id) ? since[id] : undefined;
      if (!ours || (theirs?.round === ours.job.round && checked >= theirs.time)) return 0;
      const excess = checked + skew - ours.since + 1;
      return excess <= LONGEST_TRANSIT_MS ? excess : 0;
    });
    return skew - Math.max(0, ...excesses);
  }

  private merge(host: string, item: TransferredUrl, skew: number): void {
    const { records, frontier } = this;
    const { url, source } = item;
    const ours = records.url(PUBLIC, url);
    const fetchedHere = ours.checked !== undefined;
    const record: UrlRecord = fetchedHere ? ours : { ...item.record, claims: ours.claims, inlinks: ours.inlinks };
    if (!fetchedHere && record.checked !== undefined) record.checked += skew;
    for (const theirs of item.record.claims) {
      const job = records.job(theirs.job);
      const mine = claimOf(record, theirs.job);
      if (!job || job.private || (mine && mine.pass >= theirs.pass)) continue;
      // The local claim is from an earlier pass, and must not hide what the job has asked for since.
      if (mine) frontier.remove(host, url, mine);
      const claim = { ...theirs, passed: 0, place: undefined };
      record.claims = [...record.claims.filter((other) => other !== mine), claim];
      if (claim.removed === undefined && (theirs.place !== undefined || fetchedHere))
        frontier.put(host, url, record, claim);
    }
    for (const claim of ours.claims) claim.counted ??= item.record.claims.find(({ job }) => job === claim.job)?.counted;
    records.saveUrl(PUBLIC, url, record);
    if (fetchedHere) return;
    if (record.trap !== undefined) records.store.setRaw(KEYS.trapped(PUBLIC, host, record.trap, url), '');
    if (record.checked !== undefined) this.refresher.schedule(PUBLIC, url, record);
    this.duplicates.addMember(PUBLIC, url, record, source && { ...source, body: Buffer.from(source.body, 'base64') });
    // In-links are counted again from the links that come with each page.
    this.links.replace(PUBLIC, url, new Map(item.links));
  }
}

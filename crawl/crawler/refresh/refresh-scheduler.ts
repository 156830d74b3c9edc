import { hostOf, pathOf } from '../../url/url.js';
import type { Frontier } from '../frontier/frontier.js';
import { importance } from '../frontier/priority.js';
import type { Keyspace } from '../model/job.js';
import type { CrawlerWorld } from '../model/ports.js';
import { type CrawlRecords, DAY_MS, KEYS, sortable, TIME_DIGITS } from '../state/records.js';
import { keepsPage, type UrlRecord } from '../state/url-record.js';
import { changeRate, intervalDays, multiplierFor, type RefreshClass } from './refresh-policy.js';

const MAX_AGE_DAYS = 60;
/** Feeds, sitemaps and front pages are hubs: new pages appear there first, so they are checked more often. */
const HUB_MAX_AGE_DAYS = 1;
const HUB_WEIGHT = 8;
/** However large the budget is, the average page is checked at most once in this many days. */
const MEAN_DAYS = 4;
const JITTER = 0.2;
const TICK_MS = 60_000;

/** Maps each refresh class to the number of its pages. */
type RefreshClassSizes = Record<string, number>;

function classOf(url: string, record: UrlRecord): string {
  const hub = record.outcome?.kind === 'listing' || pathOf(url) === '/';
  const rate = Math.round(Math.log2(changeRate(record.history)));
  const weight = Math.round(Math.log2(importance(record)) / 2);
  return `${rate} ${weight} ${Number(hub)}`;
}

function parseClass(kind: string): RefreshClass {
  const [rate, weight, hub] = kind.split(' ').map(Number);
  const page = { rate: 2 ** rate, weight: 2 ** weight, maxDays: MAX_AGE_DAYS };
  return hub ? { ...page, weight: page.weight * HUB_WEIGHT, maxDays: HUB_MAX_AGE_DAYS } : page;
}

/** Gives each fetched URL its time to be rechecked, and queues it again when that comes. */
export class RefreshScheduler {
  private readonly classSizes: RefreshClassSizes;
  private plan?: { multiplier: number; intervals: Map<string, number>; usesLeft: number };
  private cancelTimer?: () => void;
  private running: Promise<void> = Promise.resolve();
  private stopped = false;

  constructor(
    private readonly records: CrawlRecords,
    private readonly frontier: Pick<Frontier, 'put'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'random' | 'onError'>,
    private readonly perDay: number,
  ) {
    this.classSizes = records.store.get<RefreshClassSizes>(KEYS.refreshPlan) ?? {};
  }

  start(): void {
    this.cancelTimer = this.world.clock.after(TICK_MS, () => {
      this.running = this.queueDue()
        .catch(this.world.onError)
        .then(() => (this.stopped ? undefined : this.start()));
    });
  }

  async stop(): Promise<void> {
    this.stopped = true;
    this.cancelTimer?.();
    await this.running;
  }

  /** Sets the time of the URL's next check. The caller saves the record. */
  schedule(keyspace: Keyspace, url: string, record: UrlRecord): void {
    this.cancel(keyspace, url, record);
    // A skipped URL that has never changed is tried again only when its job is crawled again.
    const lost = record.outcome?.kind === 'skipped' && !record.history?.changes;
    if (lost && !record.failure) return;
    const kind = classOf(url, record);
    this.recount(kind, 1);
    const days = record.failure ? Math.min(this.interval(kind), 1) : this.interval(kind);
    // Jitter keeps pages that were crawled together from all falling due together.
    const latest = Math.min(days * (1 + JITTER / 2), parseClass(kind).maxDays);
    const due = (record.checked ?? this.world.clock.now()) + (latest - days * JITTER * this.world.random()) * DAY_MS;
    const at = Math.min(due, (record.outcome?.kind === 'page' ? record.unavailableAfter : undefined) ?? due);
    record.refresh = { at: Math.ceil(at), kind };
    this.records.store.setRaw(KEYS.refresh(sortable(at) + keyspace + url), '');
  }

  cancel(keyspace: Keyspace, url: string, record: UrlRecord): void {
    if (!record.refresh) return;
    this.records.store.delete(KEYS.refresh(sortable(record.refresh.at) + keyspace + url));
    this.recount(record.refresh.kind, -1);
    record.refresh = undefined;
  }

  private recount(kind: string, change: number): void {
    this.classSizes[kind] = (this.classSizes[kind] ?? 0) + change;
    if (this.classSizes[kind] <= 0) delete this.classSizes[kind];
    this.records.store.set(KEYS.refreshPlan, this.classSizes);
  }

  private interval(kind: string): number {
    if (!this.plan || this.plan.usesLeft-- <= 0) {
      const classes = Object.entries(this.classSizes).map(([each, pages]) => ({ ...parseClass(each), pages }));
      const pages = classes.reduce((sum, each) => sum + each.pages, 0);
      const multiplier = multiplierFor(classes, Math.min(this.perDay, pages / MEAN_DAYS));
      this.plan = { multiplier, intervals: new Map(), usesLeft: pages / 4 };
    }
    let days = this.plan.intervals.get(kind);
    if (days === undefined)
      this.plan.intervals.set(kind, (days = intervalDays(parseClass(kind), this.plan.multiplier)));
    return days;
  }

  private async queueDue(): Promise<void> {
    const { records } = this;
    const now = sortable(this.world.clock.now());
    for await (const entry of records.store.scan(KEYS.refresh(''))) {
      if (this.stopped || entry.slice(0, TIME_DIGITS) > now) return;
      const keyspace = entry[TIME_DIGITS] as Keyspace;
      const url = entry.slice(TIME_DIGITS + 1);
      const record = records.url(keyspace, url);
      if (!record.refresh || sortable(record.refresh.at) > now) continue;
      this.cancel(keyspace, url, record);
      record.stale = true;
      for (const claim of record.claims) {
        const state = records.job(claim.job)?.state ?? 'cancelled';
        if (state !== 'cancelled' && keepsPage(claim)) this.frontier.put(hostOf(url), url, record, claim);
      }
      records.saveUrl(keyspace, url, record);
    }
  }
}

import { hostOf } from '../url.js';
import type { Frontier } from './frontier.js';
import type { Realm } from './job.js';
import { importance } from './order.js';
import type { CrawlerWorld } from './ports.js';
import { KEYS, type Records, sortable, type UrlRecord } from './records.js';
import { changeRate, DAY_MS, type Demand, intervalDays, priceFor } from './refresh-policy.js';
import { pathOf } from './url-parts.js';

const MAX_AGE_DAYS = 60;
/** Feeds, sitemaps and front pages are where new pages show. */
const HUB_MAX_AGE_DAYS = 1;
const HUB_WEIGHT = 8;
/** However large the budget, the mean page is checked no more often than this. */
const MEAN_DAYS = 4;
const SPREAD = 0.2;
const TICK_MS = 60_000;
const TIME_DIGITS = 12;

/** How many pages each class of rate and weight has. */
type Census = Record<string, number>;

function classOf(url: string, record: UrlRecord): string {
  const hub = record.outcome?.kind === 'listing' || pathOf(url) === '/';
  const rate = Math.round(Math.log2(changeRate(record.history)));
  const weight = Math.round(Math.log2(importance(record)) / 2);
  return `${rate} ${weight} ${Number(hub)}`;
}

function demandOf(kind: string): Demand {
  const [rate, weight, hub] = kind.split(' ').map(Number);
  return {
    rate: 2 ** rate,
    weight: 2 ** weight * (hub ? HUB_WEIGHT : 1),
    maxDays: hub ? HUB_MAX_AGE_DAYS : MAX_AGE_DAYS,
  };
}

/** Gives each fetched URL its time to be rechecked, and queues it again when that comes. */
export class Refresher {
  private readonly census: Census;
  private plan?: { price: number; intervals: Map<string, number>; usesLeft: number };
  private cancelTimer?: () => void;
  private running: Promise<void> = Promise.resolve();
  private stopped = false;

  constructor(
    private readonly records: Records,
    private readonly frontier: Frontier,
    private readonly world: CrawlerWorld,
    private readonly perDay: number,
  ) {
    this.census = records.journal.get<Census>(KEYS.refreshPlan) ?? {};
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

  /** The caller saves the record. */
  schedule(realm: Realm, url: string, record: UrlRecord): void {
    this.cancel(realm, url, record);
    // What never was a page is tried again only when its job is.
    const lost = record.outcome?.kind === 'skipped' && !record.history?.changes;
    if (lost && !record.failure) return;
    const kind = classOf(url, record);
    this.recount(kind, 1);
    const days = record.failure ? Math.min(this.interval(kind), 1) : this.interval(kind);
    // Pages that were crawled together should not all fall due together. On average, the plan holds.
    const latest = Math.min(days * (1 + SPREAD / 2), demandOf(kind).maxDays);
    const at = (record.checked ?? this.world.clock.now()) + (latest - days * SPREAD * this.world.random()) * DAY_MS;
    record.refresh = { at: Math.ceil(at), kind };
    this.records.journal.setRaw(KEYS.refresh(sortable(at, TIME_DIGITS) + realm + url), '');
  }

  cancel(realm: Realm, url: string, record: UrlRecord): void {
    if (!record.refresh) return;
    this.records.journal.delete(KEYS.refresh(sortable(record.refresh.at, TIME_DIGITS) + realm + url));
    this.recount(record.refresh.kind, -1);
    record.refresh = undefined;
  }

  private recount(kind: string, change: number): void {
    this.census[kind] = (this.census[kind] ?? 0) + change;
    if (this.census[kind] <= 0) delete this.census[kind];
    this.records.journal.set(KEYS.refreshPlan, this.census);
  }

  private interval(kind: string): number {
    if (!this.plan || this.plan.usesLeft-- <= 0) {
      const demands = Object.entries(this.census).map(([each, pages]) => ({ ...demandOf(each), pages }));
      const pages = demands.reduce((sum, demand) => sum + demand.pages, 0);
      const price = priceFor(demands, Math.min(this.perDay, pages / MEAN_DAYS));
      this.plan = { price, intervals: new Map(), usesLeft: pages / 4 };
    }
    let days = this.plan.intervals.get(kind);
    if (days === undefined) this.plan.intervals.set(kind, (days = intervalDays(demandOf(kind), this.plan.price)));
    return days;
  }

  private async queueDue(): Promise<void> {
    const { records } = this;
    const now = sortable(this.world.clock.now(), TIME_DIGITS);
    for await (const entry of records.journal.scan(KEYS.refresh(''))) {
      if (this.stopped || entry.slice(0, TIME_DIGITS) > now) return;
      const realm = entry[TIME_DIGITS] as Realm;
      const url = entry.slice(TIME_DIGITS + 1);
      const record = records.url(realm, url);
      if (!record.refresh || sortable(record.refresh.at, TIME_DIGITS) > now) continue;
      this.cancel(realm, url, record);
      record.stale = true;
      for (const claim of record.claims) {
        const state = records.jobs.get(claim.job)?.job.state ?? 'cancelled';
        if (state !== 'cancelled' && claim.removed === undefined) this.frontier.put(hostOf(url), url, record, claim);
      }
      records.saveUrl(realm, url, record);
    }
  }
}

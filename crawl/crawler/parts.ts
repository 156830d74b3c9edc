import { Admission } from './admission.js';
import { Budget } from './budget.js';
import { Copies } from './copies.js';
import { Frontier } from './frontier.js';
import { Journal } from './journal.js';
import { Ledger } from './ledger.js';
import { Links } from './links.js';
import { Outbox } from './outbox.js';
import type { CrawlerWorld, CrawlSettings } from './ports.js';
import { Records } from './records.js';
import { Refresher } from './refresher.js';
import { Requests } from './requests.js';
import { Results } from './results.js';
import { SiteRules } from './site-rules.js';
import { Slots } from './slots.js';
import { Soft404s } from './soft-404.js';

/** The crawler's parts, wired together in the order in which they depend on each other. */
export class Parts {
  readonly records: Records;
  readonly frontier: Frontier;
  readonly results: Results;
  readonly outbox: Outbox;
  readonly budget: Budget;
  readonly requests: Requests;
  readonly rules: SiteRules;
  readonly soft404s: Soft404s;
  readonly refresher: Refresher;
  readonly copies: Copies;
  readonly admission: Admission;
  readonly links: Links;
  readonly ledger: Ledger;
  /** Long sitemaps are read one at a time, as their entries take many times the memory of their bytes. */
  readonly longListings: Slots = new Slots(1);

  constructor(
    readonly world: CrawlerWorld,
    readonly settings: CrawlSettings,
    readonly signal: AbortSignal,
  ) {
    const records = (this.records = new Records(new Journal(world.store, world.clock, world.onError)));
    const frontier = (this.frontier = new Frontier(records));
    this.results = new Results(records.journal, world, signal);
    this.outbox = new Outbox(records, world, signal);
    this.budget = new Budget(records, world);
    this.requests = new Requests(records, world, settings, signal);
    this.rules = new SiteRules(records, this.requests, world);
    this.soft404s = new Soft404s(records, this.requests, this.rules, world);
    this.refresher = new Refresher(records, frontier, world, settings.refreshesPerDay);
    this.copies = new Copies(records, this.results, world);
    this.admission = new Admission(records, frontier, this.outbox, this.copies, world);
    this.links = new Links(records, frontier, this.admission, this.copies);
    this.ledger = new Ledger(records, frontier, this.links, this.copies, this.rules, this.refresher, world.clock);
  }
}

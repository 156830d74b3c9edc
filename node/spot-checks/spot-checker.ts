import { hostOf, type SampleResponse } from '../../crawl/mod.js';
import { digestOf, isAuthentic, isIntact, type PeerId } from '../../protocol/mod.js';
import type { Crawling } from '../crawling/contract.js';
import type { Swarm } from '../membership/swarm.js';
import type { PageStore } from '../pages/page-store.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { Store, World } from '../runtime/world.js';
import { section } from '../storage/sections.js';
import { comparableText, isOfThisExtractor, quoteDifference, servedText } from './comparison.js';
import { CheckLedger, type DifferingPage, readRows, type SuspectedCrawler } from './ledger.js';
import { PageSampler, type SampledPage } from './sampler.js';
import type { CheckOutcome } from './verdict.js';

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const FIRST_STEP_MS = 15 * MINUTE_MS;
const STEP_MS = 2 * MINUTE_MS;
const FRESH_MS = 120 * MINUTE_MS;
/** A check lasts as long as its page is old, so older pages are not checked. */
const OLDEST_MS = 14 * DAY_MS;
/** A signer's clock may be this far ahead. */
const CLOCK_SKEW_MS = 10 * MINUTE_MS;
const MAX_OPEN_CHECKS = 1000;
/** Checks of older pages stay open for days, and must leave room for those of fresh ones. */
const MAX_OPEN_OLDER_CHECKS = 800;
const SECOND_FETCHES_PER_STEP = 4;
const MAX_SELECTORS = 32;

/** A check that waits for its second fetch. */
interface OpenCheck {
  url: string;
  signer: PeerId;
  stamp: number;
  signedAt: number;
  fresh: boolean;
  dueAt: number;
  /** This is the digest of the first fetch's text. */
  served: number;
  /** It is set if the first fetch differed from the signed page. */
  difference?: DifferingPage;
}

interface SpotCheckParts {
  swarm: Pick<Swarm, 'self' | 'roster' | 'recordSigner' | 'admissions'>;
  pages: PageStore;
  crawling: Pick<Crawling, 'fetchSample' | 'selectors'>;
}

/**
 * Fetches a sample of the pages that other members crawled, and finds the members whose pages keep differing.
 *
 * The requests are made as for another member's job. This node does not know when the host's own crawler last asked, so
 * the two may be closer than the delay. A client, or a node whose disk is full, checks nothing. Checks appear in no
 * job's counts, and do not keep a swarm from settling.
 *
 * A false date within the limits delays a report on sites that stay the same, and can hide the liar on sites that
 * change. Pages that robots.txt forbids are not checked.
 */
export class SpotChecker {
  private readonly task: BackgroundTask;
  private readonly sampler: PageSampler;
  /** This many checks may begin. It starts at zero, so that restarts cannot exceed the budget. */
  private allowance = 0;

  private constructor(
    private readonly world: Pick<World, 'clock' | 'log' | 'random' | 'work'>,
    private readonly settings: Pick<NodeSettings, 'role' | 'crawlFor' | 'spotChecksPerDay'>,
    private readonly parts: SpotCheckParts,
    private readonly ledger: CheckLedger,
    private readonly openStore: Store,
    private readonly openChecks: Map<string, OpenCheck>,
  ) {
    this.task = new BackgroundTask(world, 'spot checks', () => this.step());
    this.sampler = new PageSampler(world, parts.pages);
  }

  static async open(world: World, settings: NodeSettings, parts: SpotCheckParts): Promise<SpotChecker> {
    const ledger = await CheckLedger.open(await section(world.store, 'spotChecks'));
    const store = await section(world.store, 'openSpotChecks');
    return new SpotChecker(world, settings, parts, ledger, store, await readRows<OpenCheck>(store));
  }

  start(): void {
    const { role, crawlFor, spotChecksPerDay } = this.settings;
    if (role === 'member' && crawlFor === 'all' && spotChecksPerDay > 0) this.task.wake(FIRST_STEP_MS);
  }

  /** A fetch under way ends only when the crawler stops, so the two must be stopped together. */
  stop(): Promise<void> {
    return this.task.stop();
  }

  suspects(): SuspectedCrawler[] {
    const { roster, admissions } = this.parts.swarm;
    return this.ledger
      .suspects()
      .filter(({ peerId }) => !admissions.isExpelled(peerId))
      .map((suspect) => ({ ...suspect, label: roster.label(suspect.peerId) }));
  }

  /** Returns how many checks of a member's pages are on record. */
  checked(signer: PeerId): number {
    return this.ledger.checksOf(signer).length;
  }

  private async step(): Promise<number> {
    const { clock, random } = this.world;
    const due = [...this.openChecks.values()].filter(({ dueAt }) => dueAt <= clock.now());
    for (const check of due.slice(0, SECOND_FETCHES_PER_STEP)) if (!this.task.stopped) await this.finish(check);

    // Fresh pages come in bursts, so half a day's budget is saved up for them. Older pages get what is left over.
    const { spotChecksPerDay } = this.settings;
    const earned = (spotChecksPerDay * STEP_MS) / DAY_MS;
    const reserve = spotChecksPerDay / 2;
    this.allowance = Math.min(reserve + 1, this.allowance + earned);
    const page = this.allowance >= 1 && !this.task.stopped ? this.choose(this.allowance > reserve) : undefined;
    if (page !== undefined) {
      this.allowance--;
      await this.begin(page);
    }
    return STEP_MS * (0.5 + random());
  }

  /** Draws a signer first and then one of its pages, so that a large crawler does not use up the budget. */
  private choose(olderToo: boolean): SampledPage | undefined {
    const open = [...this.openChecks.values()];
    if (open.length >= MAX_OPEN_CHECKS || this.parts.swarm.roster.all().length < 2) return undefined;
    let drawn = this.sampler.recent((page) => this.isEligible(page, FRESH_MS));
    if (drawn.length === 0 && olderToo && open.length < MAX_OPEN_OLDER_CHECKS) {
      drawn = this.sampler.any((page) => this.isEligible(page, OLDEST_MS));
      // A search that finds nothing uses up a check too, so that an idle node seldom searches.
      if (drawn.length === 0) this.allowance--;
    }
    const signers = [...new Set(drawn.map(({ record }) => record.signer))];
    const signer = signers.at(Math.floor(this.world.random() * signers.length));
    return drawn.find(({ record }) => record.signer === signer);
  }

  private isEligible({ record, stamp }: SampledPage, oldestMs: number): boolean {
    const { signer, header } = record;
    const { self, roster, admissions } = this.parts.swarm;
    const age = this.world.clock.now() - header.time * 1000;
    if (signer === self || header.imported || age > oldestMs || age < -CLOCK_SKEW_MS) return false;
    if (admissions.isExpelled(signer)) return false;
    // Another version of the program may extract another text from the same bytes.
    if (roster.runsOtherVersions(signer) || !isOfThisExtractor(record)) return false;
    if (this.openChecks.has(header.url)) return false;
    return !this.ledger.checksOf(signer).some((check) => check.stamp === stamp);
  }

  private async begin({ record, stamp }: SampledPage): Promise<void> {
    const { world, parts } = this;
    // Damage on this node's disk must not count against the signer.
    if (!isIntact(record) || !isAuthentic(parts.swarm.recordSigner, record)) return;
    const { url, time } = record.header;
    const response = await parts.crawling.fetchSample(url);
    const now = world.clock.now();
    const served = response && (await servedText(world, url, response));
    if (response === undefined || served === undefined) return;
    const signed = comparableText(record);
    const signedAt = time * 1000;
    const age = Math.max(0, now - signedAt);
    const { signer } = record;
    const check: OpenCheck = {
      url,
      signer,
      stamp,
      signedAt,
      fresh: age <= FRESH_MS,
      dueAt: now + age,
      served: digestOf(served),
    };
    if (served !== signed && !(await this.selectorsMayExplain(url, response, signed))) {
      const times = { signedAt: new Date(signedAt).toISOString(), fetchedAt: new Date(now).toISOString() };
      check.difference = { url, ...times, ...quoteDifference(signed, served) };
    }
    await this.openStore.put(Buffer.from(url), Buffer.from(JSON.stringify(check)));
    this.openChecks.set(url, check);
  }

  /** A record does not name its job, so the selectors of every job are tried. With too many, the signer is believed. */
  private async selectorsMayExplain(url: string, response: SampleResponse, signed: string): Promise<boolean> {
    const distinct = new Map(this.parts.crawling.selectors().map((each) => [JSON.stringify(each), each]));
    if (distinct.size > MAX_SELECTORS) return true;
    for (const selectors of distinct.values()) {
      if ((await servedText(this.world, url, response, selectors)) === signed) return true;
    }
    return false;
  }

  private async finish({ url, signer, stamp, signedAt, fresh, served, difference }: OpenCheck): Promise<void> {
    const response = await this.parts.crawling.fetchSample(url);
    if (this.task.stopped) return;
    this.openChecks.delete(url);
    await this.openStore.del(Buffer.from(url));
    const again = response && (await servedText(this.world, url, response));
    if (again === undefined) return;
    const outcome = outcomeOf(difference === undefined, digestOf(again) === served);
    const check = { stamp, host: hostOf(url), signedAt, fresh, outcome };
    await this.ledger.add(signer, check, outcome === 'differed' ? difference : undefined, this.world.clock.now());
  }
}

function outcomeOf(matched: boolean, steady: boolean): CheckOutcome {
  if (matched) return steady ? 'same' : 'changed';
  return steady ? 'differed' : 'volatile';
}

import type { Page } from '../../read/page.js';
import { hostOf, originOf } from '../../url/url.js';
import { fingerprint, PROBE_NAME } from '../duplicates/soft-404.js';
import { type Job, keyspaceOf } from '../model/job.js';
import type { CrawlerWorld } from '../model/ports.js';
import { type CrawlRecords, DAY_MS, KEYS } from '../state/records.js';
import type { UrlRecord } from '../state/url-record.js';
import type { Lookahead } from './lookahead.js';
import { outlineOf, pageIn } from './observation.js';

const MAX_NOTICE_LENGTH = 1000;
/** This many other stored pages must have turned into the same text, or all if the host has fewer. */
const WITNESSES = 2;
const MAX_CANDIDATES = 64;
const MAX_NOTICES = 8;
/** A text that has stood in for pages this long has replaced them for good. */
const NOTICE_LIFE_MS = 30 * DAY_MS;
const JUST_CHECKED_MS = 60_000;

/** Maps the fingerprint of each of a host's notices to the time when it was first seen, and last. */
type HostNotices = Record<string, { since: number; seen: number }>;

/**
 * Finds walls that have no known words or markers. When a stored page turns into a short text, other stored pages of
 * its host are fetched before it is replaced. If they have all turned into that text, it is a notice.
 */
export class NoticeDetector {
  constructor(
    private readonly records: CrawlRecords,
    private readonly lookahead: Pick<Lookahead, 'follow'>,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'peers'>,
  ) {}

  /**
   * Tells whether `page`, which was served for `url` or at the end of its redirects, is a notice. Deleted pages turn
   * into one text too, so a page that `looksMissing` is a notice only if the host's first page has become it as well.
   */
  async isNotice(job: Job, url: string, page: Page, looksMissing: boolean): Promise<boolean> {
    if (page.text.length > MAX_NOTICE_LENGTH) return false;
    const { store } = this.records;
    const record = this.records.url(keyspaceOf(job), url);
    const key = KEYS.notices(keyspaceOf(job), hostOf(url));
    const isSuspect = await this.hasTurnedInto(job, url, record, page);
    if (!isSuspect && (record.outcome?.kind === 'page' || !store.get(key))) return false;

    const prints = printsOf(page);
    const now = this.world.clock.now();
    const entries = Object.entries(store.get<HostNotices>(key) ?? {}).filter(
      ([, { seen }]) => now - seen < NOTICE_LIFE_MS,
    );
    const known = entries.find(([other]) => prints.includes(other));
    let print = known?.[0];
    for (const each of isSuspect ? prints : []) {
      if (print === undefined && (await this.isSharedByOthers(job, url, each, looksMissing))) print = each;
    }
    if (print === undefined) return false;
    const since = known?.[1].since ?? now;
    const others = entries.filter(([other]) => other !== print).slice(1 - MAX_NOTICES);
    store.set(key, Object.fromEntries([...others, [print, { since, seen: now }]]));
    return now - since < NOTICE_LIFE_MS;
  }

  /** Yields some other URLs of the host, from its first or from the one after `url`. */
  async *otherUrls(job: Job, url: string, fromStart: boolean): AsyncGenerator<[string, UrlRecord]> {
    const keyspace = keyspaceOf(job);
    const root = `${originOf(url)}/`;
    const scan = (after: string): Promise<string[]> =>
      this.records.store.keys(KEYS.url(keyspace, root), MAX_CANDIDATES, after);
    const neighbours = fromStart ? [] : await scan(url.slice(root.length));
    for (const rest of new Set([...neighbours, '', ...(await scan(''))])) {
      const record = this.records.url(keyspace, root + rest);
      if (root + rest !== url) yield [root + rest, record];
    }
  }

  private async isSharedByOthers(job: Job, url: string, print: string, fromStart: boolean): Promise<boolean> {
    const { outcome } = this.records.url(keyspaceOf(job), url);
    if (outcome?.kind !== 'page') {
      // The crawler knows of no other pages, but a notice for a whole site is served for any address.
      const { observation } = await this.lookahead.follow(job, hostOf(url), new URL(PROBE_NAME, url).href);
      const page = observation && pageIn(observation);
      if (page && printsOf(page).includes(print)) return true;
    }
    const groups = new Set([outcome?.kind === 'page' ? outcome.group : '']);
    const recently = Math.max(this.records.jobs.get(job.id)?.since ?? 0, this.world.clock.now() - JUST_CHECKED_MS);
    let agreeing = 0;
    let isSiteUp = false;
    for await (const [other, record] of this.otherUrls(job, url, fromStart)) {
      const group = record.outcome?.kind === 'page' ? record.outcome.group : isNewSeed(record) ? other : undefined;
      if (group === undefined || groups.has(group)) continue;
      groups.add(group);
      if ((record.checked ?? 0) >= recently) {
        isSiteUp ||= record.failure === undefined;
        if (fromStart && isSiteUp) return false;
        continue;
      }
      const { observation } = await this.lookahead.follow(job, hostOf(url), other);
      const page = observation && pageIn(observation);
      if (page && printsOf(page).includes(print) && (await this.hasTurnedInto(job, other, record, page))) agreeing++;
      // A part of a site may stay up, so one page that is still served does not yet clear the text.
      else if (fromStart || isSiteUp) return false;
      else isSiteUp = true;
      if (agreeing === WITNESSES) return true;
    }
    return agreeing > 0 && !isSiteUp;
  }

  /** Whether a stored page has lost its title or much of its length. One without an outline may have. */
  private async hasTurnedInto(job: Job, url: string, record: UrlRecord, page: Page): Promise<boolean> {
    const { outcome, outline } = record;
    if (outcome?.kind === 'page')
      return outline?.title !== outlineOf(page).title || page.text.length < 0.7 * outline.length;
    return isNewSeed(record) && ((await this.world.peers.storedTitle(job, url)) ?? page.title) !== page.title;
  }
}

/** Behind a notice, a crawl gets no further than its seeds. So only for those is the index asked what it has. */
function isNewSeed({ outcome, claims }: UrlRecord): boolean {
  return outcome === undefined && claims.some(({ seed }) => seed);
}

/**
 * A notice may hold the time or the number of the request, so long words with digits in them do not count. It may repeat
 * the page's address, or have a word of that by chance, so it has a fingerprint without the address and one with it.
 */
function printsOf(page: Page): string[] {
  const steady = (text: string): string =>
    text
      .split(/\s+/)
      .filter((word) => word.length < 5 || !/\d.*\d/.test(word))
      .join(' ');
  const notice = { ...page, title: steady(page.title), text: steady(page.text) };
  return [...new Set([page.url, `${originOf(page.url)}/`].map((url) => fingerprint({ ...notice, url })))];
}

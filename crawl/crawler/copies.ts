import { hash } from 'node:crypto';
import type { Page } from '../page.js';
import type { Resource } from '../read/reading.js';
import { hostOf } from '../url.js';
import { PRIVATE, type Realm } from './job.js';
import type { CrawlerWorld, Result } from './ports.js';
import { AS_PAGE, type Group, KEYS, OUTDATED, type Records, type UrlRecord } from './records.js';
import type { Results } from './results.js';

export const MAX_COPIES = 2000;
const MAX_CHAIN = 10;
const SETTLE_BATCH = 128;
const MAX_UNSETTLED_MS = 5 * 60_000;
/** The value of a mark that is being dealt with. Marking again overwrites it, so that the new mark is kept. */
const SETTLING = '1';
/** The headers that change what a body says. Last-Modified does too, and each member keeps its own. */
const TELLING_HEADERS = ['content-type', 'content-language', 'x-robots-tag', 'link'];

function tellingHeaders({ headers }: Resource): Record<string, string> {
  return Object.fromEntries(TELLING_HEADERS.filter((name) => name in headers).map((name) => [name, headers[name]]));
}

/** What exact copies share. */
export function groupOf(resource: Resource): string {
  const context = JSON.stringify([tellingHeaders(resource), resource.selectors]);
  return hash('sha256', hash('sha256', resource.body) + context, 'base64url').slice(0, 22);
}

function byLength(a: string, b: string): number {
  return a.length - b.length || (a < b ? -1 : 1);
}

type Source = NonNullable<Group['source']> & { body: Uint8Array };

/** One member must be emitted anew: as `AS_PAGE`, or as an alias of the URL in `emit`. */
interface Correction {
  realm: Realm;
  url: string;
  hash: string;
  emit: string;
}

/**
 * Decides which URL stands for exact copies, and for pages that name a canonical. The first of its kind is emitted
 * at once, as most pages have no copy. Everything doubtful waits, with its body, until the host is settled; the
 * choice is then a function of what was fetched and not of its order.
 */
export class Copies {
  constructor(
    private readonly records: Records,
    private readonly results: Results,
    private readonly world: CrawlerWorld,
  ) {}

  members(realm: Realm, url: string, group: string): string[] {
    return this.records.journal.get<Group>(KEYS.group(realm, hostOf(url), group))?.members ?? [];
  }

  /** Takes a page whose outcome has just been set. The caller saves the record, here and below. */
  join(realm: Realm, record: UrlRecord, resource: Resource, page: Page): void {
    const { url, body, selectors } = resource;
    if (!this.adopt(realm, url, record, { headers: tellingHeaders(resource), selectors, body })) {
      this.emit(realm, url, record, page);
    } else if (record.emitted === AS_PAGE) {
      record.emitted = OUTDATED;
    }
  }

  /** Adds a page to its group. Returns whether it is in doubt, and so waits for its host to be settled. */
  adopt(realm: Realm, url: string, record: UrlRecord, source?: Source): boolean {
    if (record.outcome?.kind !== 'page') return false;
    const { journal } = this.records;
    const host = hostOf(url);
    const { group: hash, canonical } = record.outcome;
    const group = journal.get<Group>(KEYS.group(realm, host, hash)) ?? { members: [] };
    group.members.push(url);
    journal.set(KEYS.group(realm, host, hash), group);
    // A former crawler's alias may be the first of its group to arrive here.
    const wasAlias = record.contested === true;
    if (group.members.length === 1 && canonical === undefined && !wasAlias) return false;

    record.contested = true;
    if (source && !group.source) {
      group.source = { headers: source.headers, selectors: source.selectors };
      journal.setRaw(KEYS.body(realm, host, hash), source.body);
    }
    if (group.members.length === 2) {
      const first = this.records.url(realm, group.members[0]);
      first.contested = true;
      this.records.saveUrl(realm, group.members[0], first);
    }
    this.unsettle(realm, host, hash);
    return true;
  }

  /** Takes a URL out of its group, before its outcome changes. */
  leave(realm: Realm, url: string, record: UrlRecord): void {
    const host = hostOf(url);
    if (record.watched) this.unsettle(realm, host, url);
    if (this.drop(realm, url, record) && record.outcome?.kind === 'page')
      this.unsettle(realm, host, record.outcome.group);
  }

  /** As `leave`, with no new choice to follow. Returns whether other members remain. */
  drop(realm: Realm, url: string, record: UrlRecord): boolean {
    if (record.outcome?.kind !== 'page') return false;
    const { journal } = this.records;
    const key = KEYS.group(realm, hostOf(url), record.outcome.group);
    const group = journal.get<Group>(key) ?? { members: [] };
    record.contested = undefined;
    group.members = group.members.filter((member) => member !== url);
    if (group.members.length > 0) journal.set(key, group);
    else journal.delete(key);
    if (group.members.length === 0 && group.source) journal.delete(KEYS.body(realm, hostOf(url), record.outcome.group));
    return group.members.length > 0;
  }

  /** The links to a URL have changed. */
  recount(realm: Realm, host: string, record: UrlRecord): void {
    if (record.contested && record.outcome?.kind === 'page') this.unsettle(realm, host, record.outcome.group);
  }

  /** Emits a page, an alias of the given URL, or with nothing a removal. */
  emit(realm: Realm, url: string, record: UrlRecord, what?: Page | string): void {
    const claim = record.claims.find(({ removed }) => removed === undefined) ?? record.claims.at(0);
    const common = { url, job: claim?.job ?? '', private: realm === PRIVATE };
    let result: Result = { ...common, kind: 'removal' };
    if (typeof what === 'string') result = { ...common, kind: 'alias', target: what };
    else if (what) result = { ...common, kind: 'page', page: what };
    record.emitted = typeof what === 'object' ? AS_PAGE : what;
    this.results.emit(result);
  }

  isSettled(host: string): boolean {
    return this.records.host(host).settleAt === undefined;
  }

  async settle(host: string): Promise<void> {
    const { journal } = this.records;
    while (!this.isSettled(host)) {
      const marks = this.records.host(host).marks;
      const entries = await journal.keys(KEYS.unsettled(host, ''), SETTLE_BATCH);
      const corrections: Correction[] = [];
      for (const entry of entries) {
        const [realm, name] = [entry[0] as Realm, entry.slice(1)];
        journal.setRaw(KEYS.unsettled(host, entry), SETTLING);
        if (!name.includes('/')) corrections.push(...this.decide(realm, host, name));
        else for await (const hash of journal.scan(KEYS.watcher(realm, name, ''))) this.unsettle(realm, host, hash);
      }
      // What is about to be replaced is first marked as unknown, so that a crash cannot leave a wrong belief.
      await journal.flush();
      for (const correction of corrections) await this.apply(host, correction);
      for (const key of entries.map((entry) => KEYS.unsettled(host, entry))) {
        if (journal.getText(key) === SETTLING) journal.delete(key);
      }
      const site = this.records.host(host);
      if (entries.length > 0 || site.marks !== marks) continue;
      site.settleAt = site.marks = undefined;
      this.records.saveHost(host, site);
    }
  }

  private unsettle(realm: Realm, host: string, name: string): void {
    this.records.journal.setRaw(KEYS.unsettled(host, realm + name), '');
    const site = this.records.host(host);
    site.marks = (site.marks ?? 0) + 1;
    site.settleAt ??= this.world.clock.now() + MAX_UNSETTLED_MS;
    this.records.saveHost(host, site);
  }

  private decide(realm: Realm, host: string, hash: string): Correction[] {
    const { records } = this;
    const members = (records.journal.get<Group>(KEYS.group(realm, host, hash))?.members ?? []).map((url) => {
      const record = records.url(realm, url);
      // Naming a URL as a seed is a link to it.
      const links = record.inlinks + Number(record.claims.some((claim) => claim.seed));
      return { url, links, canonical: this.canonicalOf(realm, url, hash) };
    });
    const kept = members
      .filter(({ url, canonical }) => canonical === url)
      .sort((a, b) => b.links - a.links || byLength(a.url, b.url))
      .at(0);
    const corrections: Correction[] = [];
    for (const { url, canonical } of members) {
      const emit = url === kept?.url ? AS_PAGE : canonical === url && kept ? kept.url : canonical;
      const record = records.url(realm, url);
      if (record.emitted === emit) continue;
      record.emitted = OUTDATED;
      records.saveUrl(realm, url, record);
      // The page goes first, so that there is no moment without one.
      if (emit === AS_PAGE) corrections.unshift({ realm, url, hash, emit });
      else corrections.push({ realm, url, hash, emit });
    }
    return corrections;
  }

  /**
   * Follows canonicals and redirects to the last page that was really fetched, so a wrong canonical costs no page.
   * Of the pages in a cycle, the shortest URL stands for all.
   */
  private canonicalOf(realm: Realm, start: string, hash: string): string {
    const { records } = this;
    const chain: { url: string; isPage: boolean }[] = [];
    for (let url: string | undefined = start; url !== undefined && hostOf(url) === hostOf(start);) {
      const again = chain.findIndex((step) => step.url === url);
      if (again >= 0) {
        const cycle = chain.slice(again).filter((step) => step.isPage);
        if (cycle.length > 0) return cycle.map((step) => step.url).sort(byLength)[0];
        break;
      }
      if (chain.length > MAX_CHAIN) return start;
      const record = records.url(realm, url);
      if (url !== start) {
        record.watched = true;
        records.saveUrl(realm, url, record);
        records.journal.setRaw(KEYS.watcher(realm, url, hash), '');
      }
      const { outcome } = record;
      chain.push({ url, isPage: outcome?.kind === 'page' });
      url = outcome?.kind === 'page' ? outcome.canonical : outcome?.kind === 'redirect' ? outcome.to : undefined;
    }
    return chain.findLast((step) => step.isPage)?.url ?? start;
  }

  private async apply(host: string, { realm, url, hash, emit }: Correction): Promise<void> {
    const { records } = this;
    await this.results.room();
    let what: Page | string = emit;
    if (emit === AS_PAGE) {
      const source = records.journal.get<Group>(KEYS.group(realm, host, hash))?.source;
      const body = records.journal.getBytes(KEYS.body(realm, host, hash));
      if (!source || !body) return;
      const { lastModified } = records.url(realm, url);
      const headers =
        lastModified === undefined ? source.headers : { ...source.headers, 'last-modified': lastModified };
      const reading = await this.world.read({ url, headers, body, selectors: source.selectors });
      if (reading.kind !== 'page') return;
      what = reading.page;
    }
    const record = records.url(realm, url);
    if (record.outcome?.kind !== 'page' || record.outcome.group !== hash) return;
    this.emit(realm, url, record, what);
    records.saveUrl(realm, url, record);
  }
}

import { hash } from 'node:crypto';
import type { Page } from '../../read/page.js';
import type { FetchedResource } from '../../read/resource.js';
import { hostOf } from '../../url/url.js';
import { compareVersions, type UrlVersion, versionOf } from '../../url/version.js';
import { type Keyspace, PRIVATE } from '../model/job.js';
import type { CrawlerWorld, CrawlResult } from '../model/ports.js';
import type { ResultEmitter } from '../output/result-emitter.js';
import { recountCopy } from '../state/account.js';
import { type CrawlRecords, KEYS, type StoredBody } from '../state/records.js';
import { AS_PAGE, OUTDATED, type UrlRecord } from '../state/url-record.js';
import { type FingerprintedUrl, isCopyOf, plainAddressOf } from './canonical.js';
import { textFingerprintOf } from './text-fingerprint.js';

export const MAX_DUPLICATES = 2000;
const MAX_CHAIN = 10;
const SETTLE_BATCH = 128;
const MAX_UNSETTLED_MS = 5 * 60_000;
/** A group's mark has this value while it is being settled. A new change overwrites the value, and so is not lost. */
const SETTLING = '1';
/** These headers change how a body is read. So does Last-Modified, which each URL's own record keeps. */
const SIGNIFICANT_HEADERS = ['content-type', 'content-language', 'x-robots-tag', 'link'];

function significantHeaders({ headers }: FetchedResource): Record<string, string> {
  return Object.fromEntries(SIGNIFICANT_HEADERS.filter((name) => name in headers).map((name) => [name, headers[name]]));
}

/** Returns the hash that exact duplicates share. */
export function contentHashOf(resource: FetchedResource): string {
  const context = JSON.stringify([significantHeaders(resource), resource.selectors]);
  return hash('sha256', hash('sha256', resource.body) + context, 'base64url').slice(0, 22);
}

function byLength(a: string, b: string): number {
  return a.length - b.length || (a < b ? -1 : 1);
}

/** Leaves out each copy whose URL names an older version than another copy's does. */
function newestOf<Copy extends { url: string }>(copies: Copy[]): Copy[] {
  if (copies.length < 2) return copies;
  const versions = copies.map(({ url }) => versionOf(url));
  const newest = new Map<string, UrlVersion>();
  for (const version of versions.toSorted(compareVersions).reverse()) newest.set(version.document, version);
  return copies.filter((_, i) => compareVersions(versions[i], newest.get(versions[i].document) ?? versions[i]) === 0);
}

/** This member of a group must be emitted again, either as `AS_PAGE` or as an alias of the URL in `emit`. */
interface EmitCorrection {
  keyspace: Keyspace;
  url: string;
  hash: string;
  emit: string;
}

/**
 * Chooses the URL that represents exact duplicates and pages that name a canonical URL. The first page with a given
 * content is emitted at once, as most have no duplicate. The others wait, with their body, until `settle` runs for
 * their host, so the choice does not depend on the order of fetching. Callers save the records that they pass in.
 *
 * Older versions give way first. Then the URL with most links from its host is kept, then the shortest, and then the
 * first in byte order. The choice is made when the host's queues are empty, or after `MAX_UNSETTLED_MS`.
 */
export class Deduplicator {
  constructor(
    private readonly records: CrawlRecords,
    private readonly results: ResultEmitter,
    private readonly world: Pick<CrawlerWorld, 'clock' | 'read'>,
  ) {}

  members(keyspace: Keyspace, url: string, hash: string): string[] {
    return this.records.group(keyspace, hostOf(url), hash).members;
  }

  /** Notes the text of a page that was just read. Returns the plain address that the page only repeats, if any. */
  noteText(keyspace: Keyspace, url: string, record: UrlRecord, page: Page): string | undefined {
    const before = record.fingerprint;
    record.fingerprint = textFingerprintOf(page);
    if (before?.sample !== record.fingerprint.sample) {
      this.recount(keyspace, hostOf(url), record);
      if (record.watched) this.markChanged(keyspace, hostOf(url), url);
    }
    return plainAddressOf(this.records, keyspace, { url, fingerprint: record.fingerprint });
  }

  /** Takes a page whose outcome has just been set, and emits it unless it has to wait for `settle`. */
  addPage(keyspace: Keyspace, record: UrlRecord, resource: FetchedResource, page: Page): void {
    const { url, body, selectors } = resource;
    if (!this.addMember(keyspace, url, record, { headers: significantHeaders(resource), selectors, body })) {
      this.emit(keyspace, url, record, page);
    } else if (record.emitted === AS_PAGE) {
      record.emitted = OUTDATED;
    }
  }

  /** Adds a page to its group. Returns whether the page has to wait for `settle`. */
  addMember(keyspace: Keyspace, url: string, record: UrlRecord, source?: StoredBody): boolean {
    if (record.outcome?.kind !== 'page') return false;
    const { store } = this.records;
    const host = hostOf(url);
    const { group: hash, canonical } = record.outcome;
    const group = this.records.group(keyspace, host, hash);
    group.members.push(url);
    store.set(KEYS.group(keyspace, host, hash), group);
    // An alias that the host's previous crawler handed over may be the first of its group to arrive here.
    const wasAlias = record.contested === true;
    if (group.members.length === 1 && canonical === undefined && !wasAlias) return false;

    record.contested = true;
    if (source && !group.source) {
      group.source = { headers: source.headers, selectors: source.selectors };
      store.setRaw(KEYS.body(keyspace, host, hash), source.body);
    }
    if (group.members.length === 2) {
      const [first] = group.members;
      this.records.saveUrl(keyspace, first, Object.assign(this.records.url(keyspace, first), { contested: true }));
    }
    this.markChanged(keyspace, host, hash);
    return true;
  }

  /** Removes a URL from its group before its outcome changes, and has the group's representative chosen again. */
  removeMember(keyspace: Keyspace, url: string, record: UrlRecord): void {
    const host = hostOf(url);
    if (record.watched) this.markChanged(keyspace, host, url);
    if (this.detach(keyspace, url, record) && record.outcome?.kind === 'page')
      this.markChanged(keyspace, host, record.outcome.group);
  }

  /** Removes a URL from its group without choosing a new representative. Returns whether other members remain. */
  detach(keyspace: Keyspace, url: string, record: UrlRecord): boolean {
    if (record.outcome?.kind !== 'page') return false;
    const { store } = this.records;
    const key = KEYS.group(keyspace, hostOf(url), record.outcome.group);
    const group = this.records.group(keyspace, hostOf(url), record.outcome.group);
    record.contested = undefined;
    group.members = group.members.filter((member) => member !== url);
    if (group.members.length > 0) store.set(key, group);
    else store.delete(key);
    if (group.members.length === 0 && group.source)
      store.delete(KEYS.body(keyspace, hostOf(url), record.outcome.group));
    return group.members.length > 0;
  }

  /** Marks a URL's group so that its representative is chosen again, because the links to the URL have changed. */
  recount(keyspace: Keyspace, host: string, record: UrlRecord): void {
    if (record.contested && record.outcome?.kind === 'page') this.markChanged(keyspace, host, record.outcome.group);
  }

  /** Emits a page, an alias if `what` is a URL, or a removal if `what` is undefined. */
  emit(keyspace: Keyspace, url: string, record: UrlRecord, what?: Page | string): void {
    const claim = record.claims.find(({ removed }) => removed === undefined) ?? record.claims.at(0);
    const common = { url, job: claim?.job ?? '', private: keyspace === PRIVATE };
    let result: CrawlResult = { ...common, kind: 'removal' };
    if (typeof what === 'string') result = { ...common, kind: 'alias', target: what };
    else if (what) result = { ...common, kind: 'page', page: what };
    record.emitted = typeof what === 'object' ? AS_PAGE : what;
    this.results.emit(result);
  }

  /** Chooses a representative for each of the host's groups that is marked as changed, and emits the corrections. */
  async settle(host: string): Promise<void> {
    const { store } = this.records;
    while (this.records.host(host).settleAt !== undefined) {
      const marks = this.records.host(host).marks;
      const entries = await store.keys(KEYS.unsettled(host, ''), SETTLE_BATCH);
      const corrections: EmitCorrection[] = [];
      for (const entry of entries) {
        const [keyspace, name] = [entry[0] as Keyspace, entry.slice(1)];
        store.setRaw(KEYS.unsettled(host, entry), SETTLING);
        if (!name.includes('/')) corrections.push(...this.decide(keyspace, host, name));
        else
          for await (const hash of store.scan(KEYS.watcher(keyspace, name, ''))) this.markChanged(keyspace, host, hash);
      }
      // URLs that will be emitted again are first stored as `OUTDATED`, so a crash cannot leave a wrong record.
      await store.flush();
      for (const correction of corrections) await this.apply(host, correction);
      for (const key of entries.map((entry) => KEYS.unsettled(host, entry))) {
        if (store.getText(key) === SETTLING) store.delete(key);
      }
      if (entries.length > 0 || this.records.host(host).marks !== marks) continue;
      this.records.updateHost(host, { settleAt: undefined, marks: undefined });
    }
  }

  private markChanged(keyspace: Keyspace, host: string, name: string): void {
    this.records.store.setRaw(KEYS.unsettled(host, keyspace + name), '');
    const { marks = 0, settleAt = this.world.clock.now() + MAX_UNSETTLED_MS } = this.records.host(host);
    this.records.updateHost(host, { marks: marks + 1, settleAt });
  }

  private decide(keyspace: Keyspace, host: string, hash: string): EmitCorrection[] {
    const { records } = this;
    const members = records.group(keyspace, host, hash).members.map((url) => {
      const record = records.url(keyspace, url);
      // Being a seed counts as one in-link.
      const links = record.inlinks + Number(record.claims.some((claim) => claim.seed));
      return { url, links, canonical: this.canonicalOf(keyspace, url, hash) };
    });
    const kept = newestOf(members.filter(({ url, canonical }) => canonical === url))
      .sort((a, b) => b.links - a.links || byLength(a.url, b.url))
      .at(0);
    const corrections: EmitCorrection[] = [];
    for (const { url, canonical } of members) {
      const emit = url === kept?.url ? AS_PAGE : canonical === url && kept ? kept.url : canonical;
      const record = records.url(keyspace, url);
      if (record.emitted === emit) continue;
      record.emitted = OUTDATED;
      records.saveUrl(keyspace, url, record);
      // The page is emitted before its aliases, so that the content is never missing from the index.
      if (emit === AS_PAGE) corrections.unshift({ keyspace, url, hash, emit });
      else corrections.push({ keyspace, url, hash, emit });
    }
    return corrections;
  }

  /**
   * Follows canonical links and redirects to the last page that was really fetched and has the same text, so that a
   * wrong canonical link loses no page. In a cycle, the shortest URL represents all.
   */
  private canonicalOf(keyspace: Keyspace, start: string, hash: string): string {
    const { records } = this;
    const chain: { url: string; isPage: boolean }[] = [];
    let copy: FingerprintedUrl | undefined;
    for (let url: string | undefined = start; url !== undefined && hostOf(url) === hostOf(start);) {
      const again = chain.findIndex((step) => step.url === url);
      if (again >= 0) {
        const cycle = chain.slice(again).filter((step) => step.isPage);
        if (cycle.length > 0) return cycle.map((step) => step.url).sort(byLength)[0];
        break;
      }
      if (chain.length > MAX_CHAIN) return start;
      const record = records.url(keyspace, url);
      if (url !== start) {
        record.watched = true;
        records.saveUrl(keyspace, url, record);
        records.store.setRaw(KEYS.watcher(keyspace, url, hash), '');
      }
      const { outcome, fingerprint } = record;
      if (outcome?.kind === 'page') {
        if (copy && !isCopyOf(copy, { url, fingerprint })) break;
        copy = { url, fingerprint };
      }
      chain.push({ url, isPage: outcome?.kind === 'page' });
      url = outcome?.kind === 'page' ? outcome.canonical : outcome?.kind === 'redirect' ? outcome.to : undefined;
    }
    return chain.findLast((step) => step.isPage)?.url ?? start;
  }

  private async apply(host: string, { keyspace, url, hash, emit }: EmitCorrection): Promise<void> {
    const { records } = this;
    await this.results.waitForCapacity();
    let what: Page | string = emit;
    if (emit === AS_PAGE) {
      const source = records.groupSource(keyspace, host, hash);
      if (!source) return;
      const { lastModified } = records.url(keyspace, url);
      const headers = { ...source.headers, ...(lastModified !== undefined && { 'last-modified': lastModified }) };
      const parsed = await this.world.read({ ...source, url, headers, fetchedAt: this.world.clock.now() });
      if (parsed.kind !== 'page') return;
      what = parsed.page;
    }
    const record = records.url(keyspace, url);
    if (record.outcome?.kind !== 'page' || record.outcome.group !== hash) return;
    this.emit(keyspace, url, record, what);
    recountCopy(records, url, record, this.members(keyspace, url, hash));
    records.saveUrl(keyspace, url, record);
  }
}

import { type Crawler, hasCredentials, hostOf, siteContains, type UrlSelection } from '../../crawl/mod.js';
import { homesOfHost, type PageId, pageId, PartitionSet } from '../../index/mod.js';
import {
  JobState,
  type OpenRecord,
  type PageHeader,
  type PeerId,
  PREVIEW_WITHDRAWAL,
  RecordKind,
  unanswered,
  WITHDRAW,
  type Withdrawal,
  type Withdrawn,
} from '../../protocol/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import type { HiddenPages } from '../blocklist/hidden-pages.js';
import type { Swarm } from '../membership/swarm.js';
import type { Publisher, Write } from '../replication/publisher.js';
import { batches, chunks, groupBy } from '../runtime/grouping.js';
import type { PageCount, Removal, RemoveRequest } from './contract.js';
import { pages } from './descriptions.js';
import type { FoundHeader, HeaderLookup } from './headers.js';
import type { JobRegistry } from './job-registry.js';
import type { Jobs } from './jobs.js';
import { broughtOnlyBy } from './orphans.js';
import { privateId } from './own-job.js';
import { MAX_COUNTED } from './page-count.js';
import { parseAddress, parseSite } from './address.js';
import { badRequest } from './request.js';
import { isShareable } from './routing.js';

const URLS_AT_ONCE = 500;
const MAX_REPORTED_URLS = 50_000;
const MAX_REPORTED_BYTES = 3 * 1024 * 1024;
const TIMEOUT_MS = 300_000;

type RemovalCounts = Omit<Removal, 'message'>;

interface SelectedRecord {
  record: Pick<OpenRecord, 'header' | 'signer'>;
  private: boolean;
}

/** A site may have millions of records, so they are read once to count them, and again to delete them. */
type SelectedRecords = () => AsyncIterable<SelectedRecord>;

interface RecordCounts {
  records: number;
  sharedRecords: number;
  /** These count pages: all of them, those that this node deletes directly, and its imports among those. */
  pages: number;
  ownPages: number;
  importedPages: number;
}

/** Carries out `remove`. A node deletes only what its own jobs and imports brought, never another node's pages. */
export class Remover {
  constructor(
    private readonly swarm: Swarm,
    private readonly publisher: Publisher,
    private readonly headers: HeaderLookup,
    private readonly crawler: Crawler,
    registry: JobRegistry,
    private readonly jobs: Jobs,
    private readonly blocklist: Blocklist,
    private readonly hidden: HiddenPages[],
  ) {
    swarm.rpc.handle(WITHDRAW, async (withdrawal, from) => {
      const { urls, site, id } = withdrawal;
      const owned = registry.all().filter((job) => job.owner === from && (id === undefined || job.id === id));
      const selection =
        id !== undefined ? { job: id } : site !== undefined ? { site } : { urls: urls.filter(isShareable) };
      const orphans = swarm.roster.get(from) && broughtOnlyBy(swarm, headers, registry.all(), from, withdrawal);
      return this.withdrawHere(
        selection,
        owned.map((job) => job.id),
        orphans,
      );
    });
    swarm.rpc.handle(PREVIEW_WITHDRAWAL, async ({ id = '' }, from) => {
      if (registry.get(id)?.owner !== from) return { removed: 0, kept: 0, urls: [] };
      const orphans = swarm.roster.get(from) && broughtOnlyBy(swarm, headers, registry.all(), from, { urls: [], id });
      return this.previewHere(id, orphans);
    });
  }

  async countJobPages(prefix: string): Promise<PageCount> {
    const { id, shared } = this.jobs.own(prefix).record;
    const unreachable = new Set<PeerId>();
    const answers = [await this.previewHere(privateId(id))];
    if (shared.seeds.length > 0)
      answers.push(...(await this.withdrawEverywhere({ urls: [], id }, unreachable, PREVIEW_WITHDRAWAL)));
    const gone = answers.flatMap(({ urls }) => urls.filter((url) => this.blocklist.isRemoved(url)));
    const isExact = unreachable.size === 0 && answers.every(({ removed }) => removed < MAX_COUNTED);
    return { pages: Math.max(0, total(answers, 'removed') - gone.length), isExact };
  }

  async remove({ urls = [], site, job }: RemoveRequest): Promise<Removal> {
    if ([urls.length > 0, site !== undefined, job !== undefined].filter(Boolean).length !== 1) {
      throw badRequest('name what to remove: some URLs, one site or one job');
    }
    const unreachable = new Set<PeerId>();
    let counts: RemovalCounts;
    if (job !== undefined) counts = await this.removeJob(job, unreachable);
    else if (site !== undefined) counts = await this.removeSite(parseSite(site), unreachable);
    else counts = await this.removeUrls(await this.urlsMeant(urls), unreachable);
    for (const store of this.hidden) {
      for await (const batch of store.where((url) => this.blocklist.isRemoved(url))) await store.remove(batch);
    }
    // Whatever kind of removal this was, the crawlers of this node's jobs must know that there are removals.
    await this.jobs.exclude([]);
    await this.publisher.sync();

    const sentences = [`Deleted ${pages(counts.deleted)} that only this node had brought.`];
    if (counts.hidden > 0)
      sentences.push(`Hid ${pages(counts.hidden)} here that others brought; the swarm keeps those.`);
    if (unreachable.size > 0)
      sentences.push(`Not every member answered (${unreachable.size} did not); run this again later.`);
    return { ...counts, message: sentences.join(' ') };
  }

  private async removeJob(prefix: string, unreachable: Set<PeerId>): Promise<RemovalCounts> {
    const coordinator = this.jobs.own(prefix);
    const { id, shared } = coordinator.record;
    await coordinator.transition([JobState.running, JobState.paused, JobState.finished], JobState.cancelled);
    const answers = [await this.withdrawHere({ job: privateId(id) }, [privateId(id)])];
    if (shared.seeds.length > 0) answers.push(...(await this.withdrawEverywhere({ urls: [], id }, unreachable)));
    const hidden = answers.flatMap(({ urls }) => urls.filter((url) => url.startsWith('http')));
    await this.blocklist.hideUrls(hidden);
    await coordinator.noteRemoved(Infinity);
    // Pages are kept only if another job has them too, and they are now hidden from that one as well.
    if (total(answers, 'kept') > 0) await this.jobs.noteRemoved(hidden);
    return { deleted: total(answers, 'removed'), hidden: total(answers, 'kept') };
  }

  private async removeSite(site: string, unreachable: Set<PeerId>): Promise<RemovalCounts> {
    await this.blocklist.hideSite(site);
    const partitions = PartitionSet.of(homesOfHost(hostOf(`http://${site}`)));
    const waiting = this.publisher.waitingImports(partitions).filter(({ url }) => siteContains(site, url));
    const selected: SelectedRecords = () => this.withWaiting(this.headers.ofSite(site), waiting);
    const counts = await this.noteRemoval(selected);
    const isShared = counts.sharedRecords > 0 || (counts.records === 0 && !this.jobs.isInternal(`http://${site}`));
    return this.erase(selected, counts, { site }, isShared ? [{ urls: [], site }] : [], unreachable);
  }

  /** An address without a scheme means the page that is stored by either. One with a password means a private page. */
  private async urlsMeant(typed: string[]): Promise<string[]> {
    const meant = new Set<string>();
    for (const { url, alternative, credentials } of typed.map(parseAddress)) {
      const others = [alternative, credentials?.url].filter((other) => other !== undefined);
      const stored: string[] = [];
      for (const each of others.length > 0 ? [url, ...others] : []) {
        const isSecret = credentials !== undefined || this.jobs.isInternal(each);
        if (this.headers.private(each) ?? (!isSecret && (await this.headers.shared(each)))) stored.push(each);
      }
      // A URL that keeps its password is never told to the swarm.
      for (const each of stored.length > 0 ? stored : [credentials?.url ?? url]) meant.add(each);
    }
    return [...meant];
  }

  private async removeUrls(urls: string[], unreachable: Set<PeerId>): Promise<RemovalCounts> {
    await this.blocklist.hideUrls(urls);
    const held: FoundHeader[] = [];
    const announced: string[] = [];
    for (const url of urls) {
      const own = this.headers.private(url);
      const shared = hasCredentials(url) ? undefined : await this.headers.shared(url);
      const secret = own !== undefined || hasCredentials(url) || this.jobs.isInternal(url);
      if (own) held.push({ record: own, private: true });
      if (shared) held.push({ record: shared, private: false });
      // The swarm is not told of a URL that only a private job knows.
      if (shared ?? (!secret && !this.crawler.explain(url, true))) announced.push(url);
    }
    const withdrawals = Array.from(chunks(announced, URLS_AT_ONCE), (chunk) => ({ urls: chunk }));
    const waiting = this.publisher.waitingImports(urls.map((url) => pageId(url)));
    const selected: SelectedRecords = () => this.withWaiting(held, waiting);
    return this.erase(selected, await this.noteRemoval(selected), { urls }, withdrawals, unreachable);
  }

  /** An import that waits in the outbox takes the place of what the replicas hold for its URL. */
  private async *withWaiting(
    held: AsyncIterable<FoundHeader> | FoundHeader[],
    waiting: PageHeader[],
  ): AsyncGenerator<SelectedRecord> {
    const urls = new Set(waiting.map(({ url }) => url));
    for await (const each of held) if (each.private || !urls.has(each.record.header.url)) yield each;
    for (const header of waiting) yield { record: { header, signer: this.swarm.self }, private: false };
  }

  /** Counts the records, and tells this node's jobs how many of their pages are among them. */
  private async noteRemoval(selected: SelectedRecords): Promise<RecordCounts> {
    const counts = { records: 0, sharedRecords: 0, pages: 0, ownPages: 0, importedPages: 0 };
    for await (const batch of batches(selected(), URLS_AT_ONCE)) {
      const present = batch.filter(({ record }) => isPage(record));
      counts.records += batch.length;
      counts.sharedRecords += batch.filter((each) => !each.private).length;
      counts.pages += present.length;
      counts.ownPages += present.filter((each) => this.isOwn(each)).length;
      counts.importedPages += present.filter((each) => this.isOwnImport(each)).length;
      await this.jobs.noteRemoved(present.flatMap(({ record: { header } }) => (header.imported ? [] : header.url)));
    }
    return counts;
  }

  private isOwnImport({ record: { header, signer } }: SelectedRecord): boolean {
    return header.imported && signer === this.swarm.self;
  }

  /** The crawler does not know pages that were imported, moved or restored, so they are deleted directly. */
  private isOwn(each: SelectedRecord): boolean {
    if (each.record.header.kind === RecordKind.removed) return false;
    return each.private || this.isOwnImport(each) || this.swarm.roster.all().length === 1;
  }

  private async erase(
    selected: SelectedRecords,
    { pages: present, ownPages, importedPages }: RecordCounts,
    selection: UrlSelection,
    withdrawals: Withdrawal[],
    unreachable: Set<PeerId>,
  ): Promise<RemovalCounts> {
    const local = await this.withdrawHere(selection, this.jobs.privateIds());
    const shared: Withdrawn[] = [];
    for (const withdrawal of withdrawals) shared.push(...(await this.withdrawEverywhere(withdrawal, unreachable)));
    // The answers also name the exact duplicates that were removed along with a URL.
    const copies = 'urls' in selection ? shared.flatMap(({ urls }) => urls.filter(isShareable)) : [];
    if ('urls' in selection) await this.blocklist.hideUrls([...local.urls, ...copies]);
    await this.jobs.exclude([...new Set([...withdrawals.flatMap(({ site, urls }) => site ?? urls), ...copies])]);
    for await (const batch of batches(selected(), URLS_AT_ONCE)) {
      const own = batch.filter((each) => this.isOwn(each));
      for (const [isPrivate, share] of groupBy(own, (each) => each.private)) {
        const writes = share.map(({ record }): Write => ({ kind: 'removed', url: record.header.url }));
        const _outcomes = await this.publisher.publish(writes, isPrivate ? 'private' : 'shared');
      }
    }
    const deleted = Math.max(ownPages, total([local, ...shared], 'removed') + importedPages);
    return { deleted, hidden: Math.max(0, present - deleted) };
  }

  private async withdrawEverywhere(
    withdrawal: Withdrawal,
    unreachable: Set<PeerId>,
    method = WITHDRAW,
  ): Promise<Withdrawn[]> {
    const { rpc, roster, self } = this.swarm;
    const answers = [...new Set([self, ...roster.active().map(({ id }) => id)])].map(async (peer) => {
      const options = { timeoutMs: TIMEOUT_MS };
      const answer =
        !rpc.health.isFailing(peer) && (await rpc.call(peer, method, withdrawal, options).catch(unanswered));
      if (!answer) unreachable.add(peer);
      return answer || [];
    });
    return (await Promise.all(answers)).flat();
  }

  /** `orphans` are deleted too, unless the crawler has a history of them. */
  private async withdrawHere(
    selection: UrlSelection,
    jobs: string[],
    orphans?: AsyncIterable<OpenRecord>,
  ): Promise<Withdrawn> {
    const { result, reported, report } = startReport();
    if (jobs.length > 0) await this.crawler.withdraw(selection, new Set(jobs), report);
    let deleted = false;
    for await (const record of orphans ?? []) {
      const { url } = record.header;
      if (reported.has(record.id) || this.hasHistory(url)) continue;
      const _outcomes = await this.publisher.publish([{ kind: 'removed', url }], 'shared');
      if (isPage(record)) report(url, 'removed');
      deleted = true;
    }
    if (deleted) await this.publisher.sync();
    return result;
  }

  /** Reports the pages that `withdrawHere` would take of a job, as far as they are counted. */
  private async previewHere(job: string, orphans?: AsyncIterable<OpenRecord>): Promise<Withdrawn> {
    const { result, reported, report } = startReport();
    for await (const url of this.crawler.pagesOf(job)) {
      report(url, 'removed');
      if (result.removed === MAX_COUNTED) return result;
    }
    for await (const record of orphans ?? []) {
      const { url } = record.header;
      if (isPage(record) && !reported.has(record.id) && !this.hasHistory(url)) report(url, 'removed');
      if (result.removed === MAX_COUNTED) break;
    }
    return result;
  }

  private hasHistory(url: string): boolean {
    const state = this.crawler.explain(url, false)?.state;
    return state === 'indexed' || state === 'alias' || state === 'redirect';
  }
}

function startReport(): {
  result: Withdrawn;
  reported: Set<PageId>;
  report: (url: string, outcome: 'removed' | 'kept') => void;
} {
  const result: Withdrawn = { removed: 0, kept: 0, urls: [] };
  const reported = new Set<PageId>();
  let bytes = 0;
  const report = (url: string, outcome: 'removed' | 'kept'): void => {
    result[outcome]++;
    reported.add(pageId(url));
    if (result.urls.length < MAX_REPORTED_URLS && (bytes += url.length + 4) < MAX_REPORTED_BYTES) result.urls.push(url);
  };
  return { result, reported, report };
}

function isPage({ header }: Pick<OpenRecord, 'header'>): boolean {
  return header.kind === RecordKind.page;
}

function total(answers: Withdrawn[], what: 'removed' | 'kept'): number {
  return answers.reduce((sum, answer) => sum + answer[what], 0);
}

import { hostOf, matchesPrefix, rootFor, siteContains } from '../../crawl/mod.js';
import { homesOfHost, PartitionSet } from '../../index/mod.js';
import {
  JobState,
  type OpenRecord,
  type PeerId,
  RecordKind,
  unanswered,
  WITHDRAW,
  type Withdrawal,
} from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { PageStore } from '../pages/page-store.js';
import type { Publisher, Write } from '../replication/publisher.js';
import { count } from '../runtime/figures.js';
import { chunks, groupBy } from '../runtime/grouping.js';
import type { CrawlRequest, JobStatus } from './contract.js';
import type { HeaderLookup } from './headers.js';
import type { Jobs } from './jobs.js';
import { type CheckedRequest, checkRequest, rootsOf } from './request.js';

const URLS_AT_ONCE = 500;
const TIMEOUT_MS = 300_000;

interface UnsharingCounts {
  found: number;
  withdrawn: number;
  unreachable: Set<PeerId>;
}

/**
 * Withdraws what this node has shared of the sites that a private job covers. It hides nothing and leaves private pages
 * alone. Peers are asked only about hosts that the swarm is known to have, so a site that was never shared stays secret.
 */
export class Unsharer {
  constructor(
    private readonly swarm: Pick<Swarm, 'rpc' | 'roster' | 'self'>,
    private readonly shared: PageStore,
    private readonly publisher: Publisher,
    private readonly headers: HeaderLookup,
    private readonly jobs: Pick<Jobs, 'sharedJobs' | 'exclude' | 'noteRemoved'>,
  ) {}

  /** Returns undefined if the request is not for a private job, or the swarm has nothing of its sites. */
  async withdraw(typed: CrawlRequest): Promise<JobStatus['withdrawn']> {
    if (!typed.private || typed.keepShared || typed.publicOnly) return undefined;
    const request = checkRequest(typed);
    // A job with a topic takes only some pages of its sites, and it is not known beforehand which.
    if (request.topic !== undefined || request.like !== undefined) return undefined;
    const counts: UnsharingCounts = { found: 0, withdrawn: 0, unreachable: new Set() };
    const sitesByHost = groupBy(this.sitesOf(request), (site) => site.split('/', 1)[0]);
    const known = await this.sharedHosts(new Set(sitesByHost.keys()));
    const deleted = await this.withdrawWaiting(sitesByHost, request, counts);
    for (const [host, sites] of sitesByHost) {
      if (known.has(host)) await this.withdrawHost(host, sites, request, counts, deleted);
    }
    await this.publisher.sync();

    const { withdrawn, unreachable } = counts;
    const kept = Math.max(0, counts.found - withdrawn);
    if (withdrawn + kept + unreachable.size === 0) return undefined;
    const sentences = [`Withdrew ${count(withdrawn, 'page')} that this node had shared.`];
    if (unreachable.size > 0) {
      sentences.push(
        `${count(unreachable.size, 'member')} did not answer, so some may still be shared; add the site again later.`,
      );
    } else if (kept > 0) sentences.push(`The swarm keeps ${count(kept, 'page')} that other members brought.`);
    if (withdrawn > 0 && this.swarm.roster.all().length > 1)
      sentences.push('Copies that members have exported or backed up remain.');
    return { pages: withdrawn, kept, message: sentences.join(' ') };
  }

  /** Lists the sites in the request's scope, as `host/folder/`. Of a domain, those are the hosts that jobs start at. */
  private sitesOf(request: CheckedRequest): string[] {
    const { scope, seeds } = request;
    if (scope === 'path') {
      const sites = rootsOf({ scope }, seeds);
      // A shared job from the same seed may have found that it is a page, and taken in its folder.
      const typed = new Set(seeds);
      const twins = this.jobs
        .sharedJobs()
        .filter((job) => job.request.scope === scope && job.shared.seeds.some((seed) => typed.has(seed)));
      const parents = new Set(sites.map((site) => site.replace(/[^/]+\/$/, '')));
      const folders = new Set(twins.flatMap(({ shared }) => shared.roots).filter((root) => parents.has(root)));
      const wider = [...folders].filter((folder) => !/^[^/]+\/$/.test(folder));
      return [...wider, ...sites.filter((site) => !wider.some((folder) => site.startsWith(folder)))];
    }
    const bounds = { scope, roots: rootsOf(request, seeds) };
    const others = scope === 'domain' ? this.jobs.sharedJobs().flatMap(({ shared }) => shared.seeds) : [];
    const urls = [...seeds, ...others.filter((url) => rootFor(bounds, url) !== undefined)];
    return [...new Set(urls.map((url) => `${hostOf(url)}/`))];
  }

  /** Keeps the hosts that a shared job of this node's names, or that this node's replicas have a page of. */
  private async sharedHosts(hosts: Set<string>): Promise<Set<string>> {
    const named = this.jobs
      .sharedJobs()
      .flatMap(({ shared }) => [...shared.seeds.map(hostOf), ...shared.roots.map((root) => root.split('/', 1)[0])]);
    const known = new Set(named.filter((host) => hosts.has(host)));
    const partitions = new Set([...hosts].filter((host) => !known.has(host)).flatMap((host) => [...homesOfHost(host)]));
    for await (const { header } of this.shared.records([...partitions])) {
      if (header.kind !== RecordKind.removed && hosts.has(hostOf(header.url))) known.add(hostOf(header.url));
    }
    return known;
  }

  /** Deletes the imports that wait in the outbox, without asking any peer, and returns their URLs. */
  private async withdrawWaiting(
    sitesByHost: Map<string, string[]>,
    request: CheckedRequest,
    counts: UnsharingCounts,
  ): Promise<Set<string>> {
    const isSelected = selectionOf(request);
    const partitions = PartitionSet.of([...sitesByHost.keys()].flatMap((host) => [...homesOfHost(host)]));
    const headers = this.publisher
      .waitingImports(partitions)
      .filter(({ url }) => sitesByHost.get(hostOf(url))?.some((site) => siteContains(site, url)))
      .filter(({ url }) => isSelected?.(url) ?? true);
    const urls = headers.map(({ url }) => url);
    await this.publishDeletions(urls);
    const pages = headers.filter((header) => isPage({ header })).length;
    counts.found += pages;
    counts.withdrawn += pages;
    return new Set(urls);
  }

  private async publishDeletions(urls: string[]): Promise<void> {
    for (const chunk of chunks(urls, URLS_AT_ONCE)) {
      const writes = chunk.map((url): Write => ({ kind: 'removed', url }));
      const _outcomes = await this.publisher.publish(writes, 'shared');
    }
  }

  /** The URLs in `alreadyDeleted` are neither deleted nor counted again. */
  private async withdrawHost(
    host: string,
    sites: string[],
    request: CheckedRequest,
    counts: UnsharingCounts,
    alreadyDeleted: Set<string>,
  ): Promise<void> {
    const { roster, self } = this.swarm;
    const isSelected = selectionOf(request);
    const found: Pick<OpenRecord, 'header' | 'signer'>[] = [];
    for await (const { record, private: isPrivate } of this.headers.ofSite(`${host}/`)) {
      const { url, kind } = record.header;
      if (isPrivate || kind === RecordKind.removed || !sites.some((site) => siteContains(site, url))) continue;
      if (isSelected?.(url) ?? true) found.push(record);
    }
    const urls = found.map(({ header }) => header.url);
    const withdrawals: Withdrawal[] = isSelected
      ? Array.from(chunks(urls, URLS_AT_ONCE), (chunk) => ({ urls: chunk }))
      : sites
          .filter((site) => urls.some((url) => siteContains(site, url)) || this.mayShare(site))
          .map((site) => ({ urls: [], site }));
    await this.jobs.exclude(withdrawals.flatMap((withdrawal) => withdrawal.site ?? withdrawal.urls));
    let removed = 0;
    for (const withdrawal of withdrawals) removed += await this.withdrawEverywhere(withdrawal, counts.unreachable);

    // No crawler knows the pages that were imported, or that a lone node restored, so they are deleted directly.
    const isAlone = roster.all().length === 1;
    const rest = found.filter(({ header }) => !alreadyDeleted.has(header.url));
    const own = rest.filter(({ header, signer }) => isAlone || (header.imported && signer === self));
    await this.publishDeletions(own.map(({ header }) => header.url));
    const deleted = own.filter(isPage).length;
    await this.jobs.noteRemoved(
      rest.flatMap((record) => (isPage(record) ? record.header.url : [])),
      'shared',
    );
    counts.found += rest.filter(isPage).length;
    counts.withdrawn += isAlone ? Math.max(deleted, removed) : deleted + removed;
  }

  /** Whether a shared job of this node's starts within the site, or is unfinished and may yet reach it. */
  private mayShare(site: string): boolean {
    return this.jobs.sharedJobs().some(({ shared, request, state }) => {
      if (shared.seeds.some((url) => siteContains(site, url))) return true;
      const isUnfinished = state === JobState.running || state === JobState.paused;
      return isUnfinished && rootFor({ scope: request.scope, roots: shared.roots }, `http://${site}`) !== undefined;
    });
  }

  /** Returns how many pages the members' crawlers removed. */
  private async withdrawEverywhere(withdrawal: Withdrawal, unreachable: Set<PeerId>): Promise<number> {
    const { rpc, roster, self } = this.swarm;
    const answers = [...new Set([self, ...roster.active().map(({ id }) => id)])].map(async (peer) => {
      const answer = rpc.health.isFailing(peer)
        ? undefined
        : await rpc.call(peer, WITHDRAW, withdrawal, { timeoutMs: TIMEOUT_MS }).catch(unanswered);
      if (!answer) unreachable.add(peer);
      return answer?.removed ?? 0;
    });
    return (await Promise.all(answers)).reduce((sum, removed) => sum + removed, 0);
  }
}

/** Returns the test for a request that covers only chosen pages of its sites, or undefined if it covers them whole. */
function selectionOf({ seeds, depth, include, exclude }: CheckedRequest): ((url: string) => boolean) | undefined {
  if (depth !== 0 && include.length + exclude.length === 0) return undefined;
  const named = new Set(seeds);
  return (url) => {
    const matches = (pattern: string): boolean => matchesPrefix(`*${pattern}`, url);
    return named.has(url) || (depth !== 0 && !exclude.some(matches) && (include.length === 0 || include.some(matches)));
  };
}

function isPage({ header }: Pick<OpenRecord, 'header'>): boolean {
  return header.kind === RecordKind.page;
}

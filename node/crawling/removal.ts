import { type Crawler, hasCredentials, type Selection } from '../../crawl/mod.js';
import {
  JobState,
  type OpenRecord,
  type PeerId,
  RecordKind,
  unanswered,
  WITHDRAW,
  type Withdrawal,
  type Withdrawn,
} from '../../protocol/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import type { Swarm } from '../membership/swarm.js';
import type { Publisher } from '../replication/publisher.js';
import type { Removal, RemoveRequest } from './contract.js';
import type { FoundHeader, HeaderLookup } from './headers.js';
import type { JobRegistry } from './job-registry.js';
import type { Jobs } from './jobs.js';
import { privateId } from './own-job.js';
import { badRequest, typedSite, typedUrl } from './request.js';
import { groupBy, isShareable } from './routing.js';
import { pages } from './wording.js';

const URLS_AT_ONCE = 500;
const MAX_REPORTED_URLS = 50_000;
const MAX_REPORTED_BYTES = 3 * 1024 * 1024;
const TIMEOUT_MS = 300_000;

/** `remove`. A node gives up only what its own jobs and imports brought, so none can erase another's. */
export class Remover {
  constructor(
    private readonly swarm: Swarm,
    private readonly publisher: Publisher,
    private readonly headers: HeaderLookup,
    private readonly crawler: Crawler,
    registry: JobRegistry,
    private readonly jobs: Jobs,
    private readonly hidden: Blocklist,
  ) {
    swarm.rpc.handle(WITHDRAW, ({ urls, site, id }, from) => {
      const theirs = registry
        .all()
        .flatMap((entry) => (entry.owner === from && (id ?? entry.id) === entry.id ? entry.id : []));
      if (id !== undefined) return this.withdrawHere({ job: id }, theirs);
      return this.withdrawHere(site === undefined ? { urls: urls.filter(isShareable) } : { site }, theirs);
    });
  }

  async remove({ urls = [], site, job }: RemoveRequest): Promise<Removal> {
    if ([urls.length > 0, site !== undefined, job !== undefined].filter(Boolean).length !== 1) {
      throw badRequest('name what to remove: some URLs, one site or one job');
    }
    const silent = new Set<PeerId>();
    let counts: Omit<Removal, 'message'>;
    if (job !== undefined) counts = await this.removeJob(job, silent);
    else if (site !== undefined) counts = await this.removeSite(typedSite(site), silent);
    else counts = await this.removeUrls([...new Set(urls.map(typedUrl))], silent);
    await this.publisher.sync();

    const sentences = [`Deleted ${pages(counts.deleted)} that only this node had brought.`];
    if (counts.hidden > 0)
      sentences.push(`Hid ${pages(counts.hidden)} here that others brought; the swarm keeps those.`);
    if (silent.size > 0) sentences.push(`Not every member answered (${silent.size} did not); run this again later.`);
    return { ...counts, message: sentences.join(' ') };
  }

  /** Deletes those of a host's records that only this node brought, hides nothing, and counts the pages deleted. */
  async deleteHost(host: string, records: OpenRecord[], isPrivate: boolean): Promise<number> {
    const site = `${host}/`;
    const held = records.map((record) => ({ record, private: isPrivate }));
    return (await this.erase(held, { site }, isPrivate ? [] : [{ urls: [], site }], new Set())).deleted;
  }

  private async removeJob(prefix: string, silent: Set<PeerId>): Promise<Omit<Removal, 'message'>> {
    const order = this.jobs.own(prefix);
    const { id, shared } = order.record;
    await order.move([JobState.running, JobState.paused, JobState.finished], JobState.cancelled);
    const answers = [await this.withdrawHere({ job: privateId(id) }, [privateId(id)])];
    if (shared.seeds.length > 0) answers.push(...(await this.withdrawEverywhere({ urls: [], id }, silent)));
    await this.hidden.hideUrls(answers.flatMap(({ urls }) => urls.filter((url) => url.startsWith('http'))));
    return { deleted: total(answers, 'removed'), hidden: total(answers, 'kept') };
  }

  private async removeSite(site: string, silent: Set<PeerId>): Promise<Omit<Removal, 'message'>> {
    await this.hidden.hideSite(site);
    const held: FoundHeader[] = [];
    for await (const each of this.headers.ofSite(site)) held.push(each);
    const isShared =
      held.some((each) => !each.private) || (held.length === 0 && !this.jobs.isInternal(`http://${site}`));
    return this.erase(held, { site }, isShared ? [{ urls: [], site }] : [], silent);
  }

  private async removeUrls(urls: string[], silent: Set<PeerId>): Promise<Omit<Removal, 'message'>> {
    await this.hidden.hideUrls(urls);
    const held: FoundHeader[] = [];
    const told: string[] = [];
    for (const url of urls) {
      const own = this.headers.private(url);
      const shared = hasCredentials(url) ? undefined : await this.headers.shared(url);
      const secret = own !== undefined || hasCredentials(url) || this.jobs.isInternal(url);
      if (own) held.push({ record: own, private: true });
      if (shared) held.push({ record: shared, private: false });
      // The swarm is not told of a URL that only a private job knows.
      if (shared ?? (!secret && !this.crawler.explain(url, true))) told.push(url);
    }
    const withdrawals: Withdrawal[] = [];
    for (let from = 0; from < told.length; from += URLS_AT_ONCE)
      withdrawals.push({ urls: told.slice(from, from + URLS_AT_ONCE) });
    return this.erase(held, { urls }, withdrawals, silent);
  }

  private async erase(
    held: FoundHeader[],
    selection: Selection,
    withdrawals: Withdrawal[],
    silent: Set<PeerId>,
  ): Promise<Omit<Removal, 'message'>> {
    const { publisher, swarm } = this;
    const answers = [
      await this.withdrawHere(
        selection,
        this.jobs.ownIds().filter((id) => id.endsWith(privateId(''))),
      ),
    ];
    const shared: Withdrawn[] = [];
    for (const withdrawal of withdrawals) shared.push(...(await this.withdrawEverywhere(withdrawal, silent)));
    answers.push(...shared);
    // The answers name the exact copies that went with a URL.
    const copies = 'urls' in selection ? shared.flatMap(({ urls }) => urls.filter(isShareable)) : [];
    await this.jobs.avoid([...new Set([...withdrawals.flatMap(({ site, urls }) => site ?? urls), ...copies])]);
    const present = held.filter(({ record }) => isPage(record));
    // The crawler has no history of imports, nor of what came by a move or a restore.
    const isImport = ({ header, signer }: OpenRecord): boolean => header.imported && signer === swarm.self;
    const neverShared = swarm.roster.all().length === 1;
    const own = held.filter(({ record, private: isPrivate }) => {
      return record.header.kind !== RecordKind.removed && (isPrivate || neverShared || isImport(record));
    });
    for (const [isPrivate, share] of groupBy(own, (each) => each.private)) {
      for (let from = 0; from < share.length; from += URLS_AT_ONCE) {
        const urls = share.slice(from, from + URLS_AT_ONCE).map(({ record }) => record.header.url);
        const _outcomes = await publisher.publish(
          urls.map((url) => ({ kind: 'removed', url })),
          isPrivate ? 'private' : 'shared',
        );
      }
    }
    const ownPages = own.map(({ record }) => record).filter(isPage);
    const deleted = Math.max(ownPages.length, total(answers, 'removed') + ownPages.filter(isImport).length);
    return { deleted, hidden: Math.max(0, present.length - deleted) };
  }

  private async withdrawEverywhere(withdrawal: Withdrawal, silent: Set<PeerId>): Promise<Withdrawn[]> {
    const { rpc, roster, self } = this.swarm;
    const answers = [...new Set([self, ...roster.active().map(({ id }) => id)])].map(async (peer) => {
      const call = rpc.health.isFailing(peer)
        ? undefined
        : rpc.call(peer, WITHDRAW, withdrawal, { timeoutMs: TIMEOUT_MS });
      const answer = await call?.catch(unanswered);
      if (!answer) silent.add(peer);
      return answer ?? [];
    });
    return (await Promise.all(answers)).flat();
  }

  private async withdrawHere(selection: Selection, jobs: string[]): Promise<Withdrawn> {
    const result: Withdrawn = { removed: 0, kept: 0, urls: [] };
    let bytes = 0;
    if (jobs.length === 0) return result;
    await this.crawler.withdraw(selection, new Set(jobs), (url, urlStatus) => {
      result[urlStatus]++;
      if (result.urls.length < MAX_REPORTED_URLS && (bytes += url.length + 4) < MAX_REPORTED_BYTES)
        result.urls.push(url);
    });
    return result;
  }
}

function isPage({ header }: OpenRecord): boolean {
  return header.kind === RecordKind.page;
}

function total(answers: Withdrawn[], what: 'removed' | 'kept'): number {
  return answers.reduce((sum, answer) => sum + answer[what], 0);
}

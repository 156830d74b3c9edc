import { type Fetcher, hasCredentials, hostOf } from '../../crawl/mod.js';
import { type OpenRecord, type PeerId, RecordKind } from '../../protocol/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import type { Explanation } from './contract.js';
import type { HeaderLookup } from './headers.js';
import type { JobRegistry } from './job-registry.js';
import type { Jobs } from './jobs.js';
import { typedUrl } from './request.js';
import type { ReportedUrlStatus, UrlStatusLookup } from './url-status.js';

const MAX_OWNERS_ASKED = 16;

function iso(ms: number): string | undefined {
  const date = new Date(ms);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString().replace(/\.\d+Z$/, 'Z');
}

interface Sources {
  self: PeerId;
  fetcher: Fetcher;
  headers: HeaderLookup;
  registry: JobRegistry;
  statuses: UrlStatusLookup;
  hidden: Blocklist;
  jobs: Jobs;
}

/** The stored record says whether a URL is indexed, and its host's crawler says why not. */
export async function why(sources: Sources, typed: string): Promise<Explanation> {
  const { self, fetcher, headers, registry, statuses, hidden, jobs } = sources;
  const url = typedUrl(typed);
  let record = headers.private(url);
  let urlStatus = (await statuses.of([url], true, [])).get(url);
  let isPrivate = record !== undefined || urlStatus !== undefined;
  const isInternal = jobs.isInternal(url) && !(await isShareableHere(fetcher, url));
  if ((record === undefined || record.header.kind === RecordKind.removed) && !hasCredentials(url)) {
    const owners = [...new Set([self, ...registry.all().map(({ owner }) => owner)])].slice(0, MAX_OWNERS_ASKED);
    // A header is asked for by a hash. Crawlers are told the URL itself, so not a private one that the swarm lacks.
    const header = isInternal ? undefined : await headers.shared(url);
    const secret = header === undefined && (isPrivate || isInternal);
    const found = secret ? undefined : (await statuses.of([url], false, owners)).get(url);
    if (header ?? found) [record, urlStatus, isPrivate] = [header, found, false];
  }

  const explanation = { url, ...describe(record, urlStatus, self), ...(isPrivate && { private: true }) };
  const stays = explanation.indexed ? ' Other nodes may still show it.' : '';
  if (hidden.isBlocked(hostOf(url))) {
    return { ...explanation, indexed: false, reason: `Its host is blocked on this node.${stays}` };
  }
  if (hidden.isRemoved(url)) {
    return {
      ...explanation,
      indexed: false,
      reason: `It was removed on this node; crawl it to bring it back.${stays}`,
    };
  }
  return explanation;
}

async function isShareableHere(fetcher: Fetcher, url: string): Promise<boolean> {
  const place = await fetcher.resolve(url);
  return place.kind === 'address' && place.shareable;
}

function describe(
  record: OpenRecord | undefined,
  urlStatus: ReportedUrlStatus | undefined,
  self: PeerId,
): Omit<Explanation, 'url'> {
  const by = record?.signer ?? urlStatus?.by;
  const time = record ? record.header.time * 1000 : urlStatus?.checked;
  const at = time === undefined ? undefined : iso(time);
  if (record?.header.kind === RecordKind.page) {
    const how = `${record.header.imported ? 'Imported' : 'Fetched'} by ${by === self ? 'this node' : by} at ${at}`;
    const notes =
      urlStatus?.state === 'indexed'
        ? [urlStatus.reason, urlStatus.nextCheck && `next check at ${iso(urlStatus.nextCheck)}`]
        : [];
    return { indexed: true, reason: `${[how, ...notes].filter(Boolean).join('; ')}.`, by, at };
  }
  const aliasOf = record?.header.kind === RecordKind.alias ? record.header.target : urlStatus?.target;
  if (aliasOf !== undefined) {
    const reason =
      urlStatus?.state === 'alias' ? `${aliasOf} stands for it (${urlStatus.reason}).` : `${aliasOf} stands for it.`;
    return {
      indexed: false,
      reason: urlStatus?.state === 'redirect' ? `It redirects to ${aliasOf}.` : reason,
      by,
      at,
      aliasOf,
    };
  }
  if (urlStatus === undefined) {
    return { indexed: false, reason: record ? 'It was removed.' : 'No crawl job has reached it.', by, at };
  }
  const starts: Record<string, string> = {
    indexed: 'Fetched, and on its way into the index',
    queued: 'Waiting to be crawled',
    failed: 'It could not be fetched',
  };
  const start = Object.hasOwn(starts, urlStatus.state) ? starts[urlStatus.state] : 'Left out';
  return {
    indexed: false,
    reason: `${[start, urlStatus.reason.replace(/\.$/, '')].filter(Boolean).join(': ')}.`,
    by,
    at,
  };
}

import { type Fetcher, hostOf } from '../../crawl/mod.js';
import { type OpenRecord, type PeerId, RecordKind, type Roster } from '../../protocol/mod.js';
import type { Blocklist } from '../blocklist/blocklist.js';
import { parseAddress } from './address.js';
import type { Explanation } from './contract.js';
import type { HeaderLookup } from './headers.js';
import type { JobRegistry } from './job-registry.js';
import type { Jobs } from './jobs.js';
import type { ReportedUrlStatus, UrlStatusLookup } from './url-status.js';

const MAX_OWNERS_ASKED = 16;

function iso(ms: number): string | undefined {
  const date = new Date(ms);
  return Number.isNaN(date.getTime()) ? undefined : date.toISOString().replace(/\.\d+Z$/, 'Z');
}

interface WhyDependencies {
  self: PeerId;
  roster: Pick<Roster, 'get'>;
  fetcher: Fetcher;
  headers: HeaderLookup;
  registry: JobRegistry;
  statuses: UrlStatusLookup;
  blocklist: Blocklist;
  jobs: Jobs;
}

/** Explains whether a URL is indexed, from its stored record, and if it is not, why not, from its host's crawler. */
export async function why(dependencies: WhyDependencies, typed: string): Promise<Explanation> {
  const { url, alternative, credentials } = parseAddress(typed);
  // An import, or a crawl by the release, may have stored the page under the URL that has the password.
  if (credentials && !dependencies.headers.private(url) && dependencies.headers.private(credentials.url)) {
    return { ...(await explain(dependencies, credentials.url, true)), url };
  }
  // If the user named no scheme, a URL that is private by one must not be told to peers by the other.
  const spellings = alternative === undefined ? [] : [url, alternative];
  const known = [...(await dependencies.statuses.of(spellings, true, [])).keys()];
  const own = spellings.filter((each) => known.includes(each) || dependencies.headers.private(each));
  const [first = url, second] = own.length > 0 ? own : spellings;
  const found = await explain(dependencies, first, credentials !== undefined);
  if (found.indexed || second === undefined) return found;
  const other = await explain(dependencies, second, credentials !== undefined);
  return other.indexed || (found.by === undefined && other.by !== undefined) ? other : found;
}

async function explain(dependencies: WhyDependencies, url: string, isSecret: boolean): Promise<Explanation> {
  const { self, fetcher, headers, registry, statuses, blocklist, jobs } = dependencies;
  let record = headers.private(url);
  let status = (await statuses.of([url], true, [])).get(url);
  let isPrivate = record !== undefined || status !== undefined;
  const isInternal = jobs.isInternal(url) && !(await isShareableHere(fetcher, url));
  if ((record === undefined || record.header.kind === RecordKind.removed) && !isSecret) {
    const owners = [...new Set([self, ...registry.all().map(({ owner }) => owner)])].slice(0, MAX_OWNERS_ASKED);
    // A request for a header carries only a hash, but one to a crawler carries the URL. So crawlers are not asked about
    // a private URL unless the swarm already has it.
    const header = isInternal ? undefined : await headers.shared(url);
    const secret = header === undefined && (isPrivate || isInternal);
    const found = secret ? undefined : (await statuses.of([url], false, owners)).get(url);
    if (header ?? found) [record, status, isPrivate] = [header, found, false];
  }

  const explanation = { url, ...describe(record, status, dependencies), ...(isPrivate && { private: true }) };
  const stays = explanation.indexed ? ' Other nodes may still show it.' : '';
  const hiddenBecause = (reason: string): Explanation => ({ ...explanation, indexed: false, reason: reason + stays });
  if (blocklist.isBlocked(hostOf(url))) return hiddenBecause('Its host is blocked on this node.');
  if (blocklist.isRemoved(url)) return hiddenBecause('It was removed on this node; crawl it to bring it back.');
  return explanation;
}

async function isShareableHere(fetcher: Fetcher, url: string): Promise<boolean> {
  const address = await fetcher.resolve(url);
  return address.kind === 'address' && address.shareable;
}

/** A crawler that has never had a page itself still says why its attempt left the stored one as it is. */
function noNewsIn(status: ReportedUrlStatus | undefined): string | undefined {
  const hasTried = status?.checked !== undefined && (status.state === 'failed' || status.state === 'skipped');
  return hasTried ? `the last check failed: ${status.reason}` : undefined;
}

function describe(
  record: OpenRecord | undefined,
  status: ReportedUrlStatus | undefined,
  { self, roster }: Pick<WhyDependencies, 'self' | 'roster'>,
): Omit<Explanation, 'url'> {
  const by = record?.signer ?? status?.by;
  const time = record ? record.header.time * 1000 : status?.checked;
  const at = time === undefined ? undefined : iso(time);
  if (record?.header.kind === RecordKind.page) {
    const name = roster.get(record.signer)?.name;
    const how = `${record.header.imported ? 'Imported' : 'Fetched'} by ${by === self ? 'this node' : name ? `${name} (${by})` : by} at ${at}`;
    const notes =
      status?.state === 'indexed'
        ? [status.reason, status.nextCheck && `next check at ${iso(status.nextCheck)}`]
        : [noNewsIn(status)];
    return { indexed: true, reason: `${[how, ...notes].filter(Boolean).join('; ')}.`, by, at };
  }
  const aliasOf = record?.header.kind === RecordKind.alias ? record.header.target : status?.target;
  if (aliasOf !== undefined) {
    const detail = status?.state === 'alias' ? ` (${status.reason})` : '';
    const reason = status?.state === 'redirect' ? `It redirects to ${aliasOf}.` : `${aliasOf} stands for it${detail}.`;
    return { indexed: false, reason, by, at, aliasOf };
  }
  if (status === undefined) {
    return { indexed: false, reason: record ? 'It was removed.' : 'No crawl job has reached it.', by, at };
  }
  const starts: Record<string, string> = {
    indexed: 'Fetched, and on its way into the index',
    queued: 'Waiting to be crawled',
    failed: 'It could not be fetched',
  };
  const start = Object.hasOwn(starts, status.state) ? starts[status.state] : 'Left out';
  const reason = `${[start, status.reason.replace(/\.$/, '')].filter(Boolean).join(': ')}.`;
  return { indexed: false, reason, by, at };
}

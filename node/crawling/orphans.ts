import { type CrawlScope, hostOf, rootFor } from '../../crawl/mod.js';
import { isActive, type OpenRecord, type PeerId, RecordKind, type Withdrawal } from '../../protocol/mod.js';
import type { Swarm } from '../membership/swarm.js';
import type { HeaderLookup } from './headers.js';
import type { RegisteredJob } from './job-registry.js';
import { isShareable } from './routing.js';

function reaches({ record: { scope, roots } }: RegisteredJob, url: string): boolean {
  return scope === 'web' || rootFor({ scope: scope as CrawlScope, roots }, url) !== undefined;
}

/**
 * Yields the records on this crawler's hosts that a withdrawal selects and only `owner` can have brought. It needs no
 * crawl history, which is missing for pages that came with a move or whose crawler was lost.
 */
export async function* broughtOnlyBy(
  { roster, self }: Pick<Swarm, 'roster' | 'self'>,
  headers: Pick<HeaderLookup, 'shared' | 'ofSite'>,
  jobs: RegisteredJob[],
  owner: PeerId,
  { urls, site, id }: Withdrawal,
): AsyncGenerator<OpenRecord> {
  const withdrawn = jobs.filter((job) => job.owner === owner && (id === undefined || job.id === id));
  const others = jobs.filter((job) => !withdrawn.includes(job));
  const crawls = (url: string): boolean => roster.placement.crawlerOf(hostOf(url)) === self;
  const isTheirs = ({ header, signer }: OpenRecord): boolean => {
    if (header.kind === RecordKind.removed || header.imported || others.some((job) => reaches(job, header.url)))
      return false;
    if (signer === owner && id === undefined) return true;
    // Another member that is still here may have brought the page along when it joined.
    const member = roster.get(signer);
    const isStrangers = signer !== owner && member !== undefined && isActive(member);
    return !isStrangers && withdrawn.some((job) => reaches(job, header.url));
  };

  const sites = id !== undefined ? withdrawn.flatMap(({ record }) => record.roots) : site === undefined ? [] : [site];
  for (const each of sites.filter((root) => URL.canParse(`http://${root}`) && crawls(`http://${root}`))) {
    for await (const { record, private: isPrivate } of headers.ofSite(each))
      if (!isPrivate && isTheirs(record)) yield record;
  }
  for (const url of urls.filter((each) => isShareable(each) && crawls(each))) {
    const record = await headers.shared(url);
    if (record && isTheirs(record)) yield record;
  }
}

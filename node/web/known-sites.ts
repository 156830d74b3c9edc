import { hostOf } from '../../crawl/mod.js';
import { pageId } from '../../index/mod.js';
import { Part, RecordKind } from '../../protocol/mod.js';
import type { Node } from '../assembly/node.js';
import { isAmong } from '../blocklist/blocklist.js';
import type { PageStore } from '../pages/page-store.js';
import { groupBy } from '../runtime/grouping.js';

export const MAX_KNOWN_SITES = 100;
/** Ids are hashes, and a host lies in few partitions, so the first entries of each are a fair sample of its sites. */
const SAMPLED_ENTRIES = 96;
/** An import changes every partition all the time, so a sample that is full is used for this long in spite of changes. */
const FULL_SAMPLE_MS = 60_000;

interface PartitionSample {
  pageDigest: number;
  keptUntil: number;
  urlsByHost: Map<string, string[]>;
}

export type KnownSiteParts = Pick<Node, 'world' | 'shared' | 'own' | 'blocklist'>;

/** Lists the hosts of the pages that this node holds, without asking any peer. */
export class KnownSites {
  private readonly samples = new WeakMap<PageStore, Map<number, PartitionSample>>();

  constructor(private readonly node: KnownSiteParts) {}

  /** Returns the largest hosts that have a page to show. With `name`, they are that host, its subdomains and its ports. */
  async list(withPrivate: boolean, name?: string): Promise<string[]> {
    const { shared, own, blocklist } = this.node;
    const named = name === undefined ? undefined : new Set([name]);
    const found: { host: string; urls: string[]; pages: PageStore }[] = [];
    for (const { pages } of withPrivate ? [shared, own] : [shared]) {
      for (const partition of pages.occupied) {
        for (const [host, urls] of (await this.sample(pages, partition)).urlsByHost) {
          if (named === undefined || isAmong(named, host)) found.push({ host, urls, pages });
        }
      }
    }
    const bySize = [...groupBy(found, ({ host }) => host)]
      .map(([host, parts]) => ({ host, parts, size: parts.reduce((sum, { urls }) => sum + urls.length, 0) }))
      .sort((a, b) => b.size - a.size);
    // A sample may be older than a removal, or than the withdrawal of a site that has been made private.
    const isShown = ({ urls, pages }: (typeof found)[number]): boolean =>
      urls.some((url) => !blocklist.hides(url) && pages.version(pageId(url), Part.record)?.live);
    const hosts: string[] = [];
    for (const { host, parts } of bySize) if (parts.some(isShown) && hosts.push(host) === MAX_KNOWN_SITES) break;
    return hosts;
  }

  private async sample(pages: PageStore, partition: number): Promise<PartitionSample> {
    const samples = this.samples.get(pages) ?? new Map<number, PartitionSample>();
    this.samples.set(pages, samples);
    const now = this.node.world.clock.now();
    const { pageDigest } = pages.summary(partition);
    const known = samples.get(partition);
    if (known !== undefined && (known.pageDigest === pageDigest || now < known.keptUntil)) return known;
    const versions = await pages.versions(partition, undefined, SAMPLED_ENTRIES);
    const urls = versions.flatMap(({ id, part, live }) => {
      const header = part === Part.record && live ? pages.readableRecord(id)?.header : undefined;
      return header?.kind === RecordKind.page && header.url.startsWith('http') ? header.url : [];
    });
    const keptUntil = versions.length === SAMPLED_ENTRIES ? now + FULL_SAMPLE_MS : now;
    const sample = { pageDigest, keptUntil, urlsByHost: groupBy(urls, hostOf) };
    samples.set(partition, sample);
    return sample;
  }
}

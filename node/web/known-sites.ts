import { hostOf } from '../../crawl/mod.js';
import { Part, RecordKind } from '../../protocol/mod.js';
import type { Node } from '../assembly/node.js';
import { isAmong } from '../blocklist/blocklist.js';
import type { PageStore } from '../pages/page-store.js';
import { groupBy } from '../runtime/grouping.js';

/** Ids are hashes, and a host lies in few partitions, so the first entries of each are a fair sample of its sites. */
const SAMPLED_ENTRIES = 128;

interface PartitionSample {
  pageDigest: number;
  urlsByHost: Map<string, string[]>;
}

export type KnownSiteParts = Pick<Node, 'shared' | 'own' | 'blocklist'>;

/** Lists the hosts of the pages that this node holds. No peer is asked, and a partition is read again only if it changed. */
export class KnownSites {
  private readonly samples = new WeakMap<PageStore, Map<number, PartitionSample>>();

  constructor(private readonly node: KnownSiteParts) {}

  /** Returns the hosts that have a page to show, those with the most pages first. */
  async list(withPrivate: boolean): Promise<string[]> {
    const { shared, own, blocklist } = this.node;
    const sizes = new Map<string, number>();
    for (const { pages } of withPrivate ? [shared, own] : [shared]) {
      for (const partition of pages.occupied) {
        for (const [host, urls] of (await this.sample(pages, partition)).urlsByHost) {
          if (urls.some((url) => !blocklist.hides(url))) sizes.set(host, (sizes.get(host) ?? 0) + urls.length);
        }
      }
    }
    return [...sizes].sort(([, a], [, b]) => b - a).map(([host]) => host);
  }

  /** Whether the value of a Site filter names a host of which this node has private pages and no shared ones. */
  async isPrivate(site: string): Promise<boolean> {
    const named = new Set([URL.parse(`http://${site.replace(/^(?:https?:\/\/|\*?\.)/i, '')}`)?.host ?? '']);
    const isListed = async (withPrivate: boolean): Promise<boolean> =>
      (await this.list(withPrivate)).some((host) => isAmong(named, host));
    return (await isListed(true)) && !(await isListed(false));
  }

  private async sample(pages: PageStore, partition: number): Promise<PartitionSample> {
    const samples = this.samples.get(pages) ?? new Map<number, PartitionSample>();
    this.samples.set(pages, samples);
    const { pageDigest } = pages.summary(partition);
    const known = samples.get(partition);
    if (known?.pageDigest === pageDigest) return known;
    const urls = (await pages.versions(partition, undefined, SAMPLED_ENTRIES)).flatMap(({ id, part, live }) => {
      const header = part === Part.record && live ? pages.readableRecord(id)?.header : undefined;
      return header?.kind === RecordKind.page && header.url.startsWith('http') ? header.url : [];
    });
    const sample = { pageDigest, urlsByHost: groupBy(urls, hostOf) };
    samples.set(partition, sample);
    return sample;
  }
}

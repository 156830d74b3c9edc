import { normaliseUrl } from '../../../crawl/mod.js';
import { homeOf, type PageId, pageId, PartitionSet, type Scatter, type Word } from '../../../index/mod.js';
import {
  type Caller,
  GET_IMAGES,
  GET_KEYWORDS,
  GET_LINK_INFO,
  GET_RECORD,
  GET_SIGNERS,
  GET_SNIPPETS,
  type Keyword,
  type Linkage,
  type LinkageRequest,
  type MatchedPicture,
  MAX_ANCHOR_LENGTH,
  openRecord,
  type OpenRecord,
  type PageSnippet,
  type PeerHealth,
  type PeerId,
  RecordKind,
  Refusal,
  remoteVectorShard,
  type VectorShard,
} from '../../../protocol/mod.js';
import { MAX_ALIAS_HOPS } from '../../links/resolve.js';
import type { Swarm } from '../../membership/swarm.js';
import { checkHeader, checkRecord, isPageId } from '../../pages/entry.js';
import { isFileUrl } from '../../runtime/file-url.js';
import type { Passage } from '../shard-server/passage.js';
import { MAX_HEADING_LENGTH } from '../shard-server/section-name.js';
import { MAX_DATE } from '../shard-server/server.js';

/** These limits match those of the wire messages. */
const MAX_SHOWN_WORDS = 128;
export const MAX_SHOWN_PAGES = 100;
const MAX_SNIPPET_LENGTH = 1000;

export type LinkLimits = Partial<Omit<LinkageRequest, 'ids'>>;

/** Holds what a list of results shows of a page. The record has no body. */
export interface ShownPage {
  record: OpenRecord;
  snippet: Passage;
  date?: number;
  /** These are the snippets of the page's further sections, if they were asked for. */
  further: Passage[];
}

/** Reads stored pages from one peer and checks its answers. Pages that the peer does not hold are left out. */
export class HomeShard {
  constructor(
    private readonly swarm: Swarm,
    private readonly call: Caller,
    private readonly peer: PeerId,
  ) {}

  get vectors(): VectorShard {
    return remoteVectorShard(this.call);
  }

  async show(ids: PageId[], words: Word[], sections?: number): Promise<ShownPage[]> {
    const { pages } = await this.call(GET_SNIPPETS, { ids, words: words.slice(0, MAX_SHOWN_WORDS), sections });
    const found: ShownPage[] = [];
    for (const shown of pages) {
      if (!isValid(shown)) throw distrust(this.swarm.rpc.health, this.peer);
      const { snippet: text, highlights, code, section, date } = shown;
      const snippet = { text, highlights: inPairs(highlights), code: inPairs(code), section };
      const record = this.checkedHeader(shown.header, ids);
      const last = found.at(-1);
      if (last?.record.id === record.id && last.further.length + 1 < (sections ?? 1)) last.further.push(snippet);
      else found.push({ record, snippet, date, further: [] });
    }
    return found;
  }

  async pictures(ids: PageId[], words: Word[]): Promise<{ record: OpenRecord; pictures: MatchedPicture[] }[]> {
    const { pages } = await this.call(GET_IMAGES, { ids, words: words.slice(0, MAX_SHOWN_WORDS) });
    return pages.map(({ header, pictures }) => ({
      record: this.checkedHeader(header, ids),
      pictures: pictures.filter(({ url, share }) => normaliseUrl(url) === url && share > 0 && share <= 1),
    }));
  }

  async linkage(ids: PageId[], limits: LinkLimits): Promise<Linkage[]> {
    const request = { ids, inLinks: 0, outLinks: 0, among: [], ...limits };
    const { pages } = await this.call(GET_LINK_INFO, request);
    const asked = new Set(ids);
    const valid = ({ id, target = 0, inLinks, outLinks, rank }: Linkage): boolean =>
      asked.delete(id) &&
      Number.isFinite(rank) &&
      inLinks.length <= request.inLinks &&
      outLinks.length <= request.outLinks &&
      [target, ...inLinks, ...outLinks].every(isPageId);
    if (!pages.every(valid)) throw distrust(this.swarm.rpc.health, this.peer);
    return pages;
  }

  async keywords(id: PageId): Promise<Keyword[]> {
    return (await this.call(GET_KEYWORDS, { id })).keywords.filter(({ word }) => word.length > 0 && word.length <= 64);
  }

  /** Returns the ids of the pages that one of these peers has signed. */
  async signedBy(ids: PageId[], peers: ReadonlySet<PeerId>): Promise<PageId[]> {
    const { signers } = await this.call(GET_SIGNERS, { ids });
    return ids.filter((_, i) => peers.has(signers[i]));
  }

  /** Fetches the whole record and checks its signature. */
  async record(id: PageId): Promise<OpenRecord[]> {
    const { record: bytes } = await this.call(GET_RECORD, { id });
    if (bytes.length === 0) return [];
    const record = this.peer === this.swarm.self ? openRecord(bytes) : checkRecord(this.swarm.recordSigner, bytes);
    if (record?.id !== id) throw distrust(this.swarm.rpc.health, this.peer);
    return [record];
  }

  /** Checks a page's signed header. A peer that forges one is avoided, and another replica is asked. */
  private checkedHeader(header: Uint8Array, ids: PageId[]): OpenRecord {
    const record = this.peer === this.swarm.self ? openRecord(header) : checkHeader(this.swarm.recordSigner, header);
    if (record === undefined || !ids.includes(record.id)) throw distrust(this.swarm.rpc.health, this.peer);
    return record;
  }
}

/** Distrusts a peer and returns an error that, when thrown, makes the search ask another replica. */
export function distrust(health: PeerHealth, peer: PeerId): Refusal {
  health.distrust(peer);
  return new Refusal('forbidden', `${peer} sent an answer that cannot be true`);
}

function inPairs(ends: number[]): [number, number][] {
  return Array.from({ length: ends.length / 2 }, (_, i) => [ends[2 * i], ends[2 * i + 1]]);
}

function isValid({ snippet, highlights, code, section, date = 0 }: PageSnippet): boolean {
  const areRanges = (ends: number[]): boolean =>
    ends.length % 2 === 0 && ends.every((offset, i) => offset >= (ends[i - 1] ?? 0) && offset <= snippet.length);
  const { id = '', anchor = '', heading = '' } = section ?? {};
  const isShort = Math.max(id.length, anchor.length) <= MAX_ANCHOR_LENGTH && heading.length <= MAX_HEADING_LENGTH;
  return (
    snippet.length <= MAX_SNIPPET_LENGTH && [highlights, code].every(areRanges) && isShort && Math.abs(date) <= MAX_DATE
  );
}

/** Sends each item to a holder of its partition, in one round, and joins the answers. */
export async function askByPartition<Shard, Item, Answer>(
  scatter: Scatter<Shard>,
  items: Item[],
  partitionOf: (item: Item) => number,
  ask: (shard: Shard, items: Item[]) => Promise<Answer[]>,
): Promise<Answer[]> {
  if (items.length === 0) return [];
  const within = (share: PartitionSet): Item[] => items.filter((item) => share.has(partitionOf(item)));
  return (await scatter(PartitionSet.of(items.map(partitionOf)), (shard, share) => ask(shard, within(share)))).flat();
}

export function askHomes<Shard, Answer>(
  scatter: Scatter<Shard>,
  ids: PageId[],
  ask: (shard: Shard, ids: PageId[]) => Promise<Answer[]>,
): Promise<Answer[]> {
  return askByPartition(scatter, ids, homeOf, ask);
}

/** Finds the page at an address, following aliases. Both schemes are tried, since people omit the scheme. */
export async function resolve(homes: Scatter<HomeShard>, address: string): Promise<PageId | undefined> {
  const otherScheme = address.replace(/^https?:/, (scheme) => (scheme === 'http:' ? 'https:' : 'http:'));
  const urls = isFileUrl(address) ? [address] : [address, otherScheme].flatMap((text) => normaliseUrl(text) ?? []);
  let ids = urls.map(pageId);
  for (let hops = 0; hops <= MAX_ALIAS_HOPS; hops++) {
    const shown = await askHomes(homes, ids, (home, mine) => home.show(mine, []));
    const record = ids
      .flatMap((id) => shown.find((page) => page.record.id === id)?.record ?? [])
      .find(({ header }) => header.kind !== RecordKind.removed);
    if (record?.header.kind !== RecordKind.alias) return record?.id;
    ids = [pageId(record.header.target)];
  }
  return undefined;
}

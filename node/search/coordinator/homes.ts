import { normaliseUrl } from '../../../crawl/mod.js';
import {
  homeOf,
  type PageId,
  pageId,
  PartitionSet,
  type Scatter,
  type Snippet,
  type Word,
} from '../../../index/mod.js';
import {
  type Caller,
  GET_KEYWORDS,
  GET_LINKAGE,
  GET_PICTURES,
  GET_RECORD,
  GET_SIGNERS,
  type Keyword,
  type Linkage,
  type LinkageRequest,
  openRecord,
  type OpenRecord,
  type PeerHealth,
  type PeerId,
  RecordKind,
  Refusal,
  SHOW,
  type Shown,
  type ShownPicture,
} from '../../../protocol/mod.js';
import { MAX_ALIAS_HOPS } from '../../links/resolve.js';
import type { Swarm } from '../../membership/swarm.js';
import { checkHeader, checkRecord, isPageId } from '../../pages/entry.js';
import { MAX_DATE } from '../shard-server/server.js';

/** The limits of a ShowRequest. */
const MAX_SHOWN_WORDS = 128;
export const MAX_SHOWN_PAGES = 100;
const MAX_SNIPPET_LENGTH = 1000;

/** What a list of results shows of a page. The record has no body. */
export interface ShownPage {
  record: OpenRecord;
  snippet: Snippet;
  date?: number;
}

/** A holder of home partitions, as far as its stored pages go. Pages that it does not hold are left out. */
export class Home {
  constructor(
    private readonly swarm: Swarm,
    private readonly call: Caller,
    private readonly peer: PeerId,
  ) {}

  async show(ids: PageId[], words: Word[]): Promise<ShownPage[]> {
    const { pages } = await this.call(SHOW, { ids, words: words.slice(0, MAX_SHOWN_WORDS) });
    return pages.map((shown) => {
      if (!isSound(shown)) throw this.caught();
      const { snippet: text, highlights: ends, date } = shown;
      const highlights = ends.flatMap((start, i): [number, number][] => (i % 2 === 0 ? [[start, ends[i + 1]]] : []));
      return { record: this.vouchedFor(shown.header, ids), snippet: { text, highlights }, date };
    });
  }

  async pictures(ids: PageId[], words: Word[]): Promise<{ record: OpenRecord; pictures: ShownPicture[] }[]> {
    const { pages } = await this.call(GET_PICTURES, { ids, words: words.slice(0, MAX_SHOWN_WORDS) });
    return pages.map(({ header, pictures }) => ({
      record: this.vouchedFor(header, ids),
      pictures: pictures.filter(({ url, share }) => normaliseUrl(url) === url && share > 0 && share <= 1),
    }));
  }

  async linkage(ids: PageId[], limits: Partial<Omit<LinkageRequest, 'ids'>>): Promise<Linkage[]> {
    const request = { ids, inLinks: 0, outLinks: 0, among: [], ...limits };
    const { pages } = await this.call(GET_LINKAGE, request);
    const asked = new Set(ids);
    const sound = ({ id, target = 0, inLinks, outLinks, rank }: Linkage): boolean =>
      asked.delete(id) &&
      Number.isFinite(rank) &&
      inLinks.length <= request.inLinks &&
      outLinks.length <= request.outLinks &&
      [target, ...inLinks, ...outLinks].every(isPageId);
    if (!pages.every(sound)) throw this.caught();
    return pages;
  }

  async keywords(id: PageId): Promise<Keyword[]> {
    return (await this.call(GET_KEYWORDS, { id })).keywords.filter(({ word }) => word.length > 0 && word.length <= 64);
  }

  /** Those of the pages that one of these peers has signed. */
  async signedBy(ids: PageId[], peers: ReadonlySet<PeerId>): Promise<PageId[]> {
    const { signers } = await this.call(GET_SIGNERS, { ids });
    return ids.filter((_, i) => peers.has(signers[i]));
  }

  /** The whole record, checked against its signature. */
  async record(id: PageId): Promise<OpenRecord[]> {
    const { record: bytes } = await this.call(GET_RECORD, { id });
    if (bytes.length === 0) return [];
    const record = this.peer === this.swarm.self ? openRecord(bytes) : checkRecord(this.swarm.recordSigner, bytes);
    if (record?.id !== id) throw this.caught();
    return [record];
  }

  /** Checks a page's signed header. A peer that forges one is avoided, and another replica is asked. */
  private vouchedFor(header: Uint8Array, ids: PageId[]): OpenRecord {
    const record = this.peer === this.swarm.self ? openRecord(header) : checkHeader(this.swarm.recordSigner, header);
    if (record === undefined || !ids.includes(record.id)) throw this.caught();
    return record;
  }

  private caught(): Refusal {
    return caught(this.swarm.rpc.health, this.peer);
  }
}

/** Marks a peer as a liar. The refusal, once thrown, has the search ask another replica. */
export function caught(health: PeerHealth, peer: PeerId): Refusal {
  health.distrust(peer);
  return new Refusal('forbidden', `${peer} sent an answer that cannot be true`);
}

function isSound({ snippet, highlights, date = 0 }: Shown): boolean {
  const ordered = highlights.every((offset, i) => offset >= (highlights[i - 1] ?? 0) && offset <= snippet.length);
  return snippet.length <= MAX_SNIPPET_LENGTH && highlights.length % 2 === 0 && ordered && Math.abs(date) <= MAX_DATE;
}

/** One round, in which each page's home is asked about it. */
export async function askHomes<Shard, Item>(
  scatter: Scatter<Shard>,
  ids: PageId[],
  ask: (shard: Shard, ids: PageId[]) => Promise<Item[]>,
): Promise<Item[]> {
  if (ids.length === 0) return [];
  const answers = await scatter(PartitionSet.of(ids.map(homeOf)), (shard, share) =>
    ask(
      shard,
      ids.filter((id) => share.has(homeOf(id))),
    ),
  );
  return answers.flat();
}

/** The page at an address, or the one that it redirects to or is a copy of. People leave the scheme out, so either does. */
export async function resolve(homes: Scatter<Home>, address: string): Promise<PageId | undefined> {
  const twin = address.replace(/^https?:/, (scheme) => (scheme === 'http:' ? 'https:' : 'http:'));
  let ids = [address, twin].flatMap((text) => normaliseUrl(text) ?? []).map(pageId);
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

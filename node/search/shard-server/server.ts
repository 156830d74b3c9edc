import { hostOf } from '../../../crawl/mod.js';
import {
  bestImages,
  type BodyPositions,
  homeOf,
  type PageId,
  pageId,
  type PageShard,
  PartitionSet,
  type Word,
} from '../../../index/mod.js';
import {
  type Caller,
  GET_IMAGES,
  GET_KEYWORDS,
  GET_LINK_INFO,
  GET_RECORD,
  GET_SIGNERS,
  GET_SNIPPETS,
  type Handler,
  headerOf,
  type Linkage,
  type LinkageRequest,
  type OpenRecord,
  type PagePictures,
  type PageSnippet,
  Part,
  peekContent,
  RecordKind,
  Refusal,
  type Server,
  serveShards,
  serveVectorShard,
  unpackContent,
  unpackLinks,
} from '../../../protocol/mod.js';
import { inLinksOf, rankOf } from '../../links/profile.js';
import { isPageId } from '../../pages/entry.js';
import type { Holdings } from '../../pages/holdings.js';
import type { PageStore } from '../../pages/page-store.js';
import type { PageRepository } from '../../pages/repository.js';
import { mapInTurns } from '../../runtime/grouping.js';
import type { TermPartitions } from '../../term-index/term-partitions.js';
import { vectorShardOf } from './nearest.js';
import { type Passage, passagesOf } from './passage.js';

const MAX_WORD_LENGTH = 256;
/** A JavaScript date lies at most this many milliseconds from 1970. */
export const MAX_DATE = 8.64e15;
/** These limits keep answers within the wire messages, and bound what one request may cost. */
const MAX_SNIPPETS = 100;
const MAX_PICTURES = 20;
const MAX_PICTURE_TEXT = 300;
const MAX_LINKS_PER_PAGE = 10_000;
const MAX_LINKS_PER_ANSWER = 400_000;
const MAX_PAGES_WITH_OUT_LINKS = 100;
/** Each of these amounts takes a few milliseconds, after which the event loop runs. A snippet counts its words. */
const PER_TURN = { snippets: 10, snippetWords: 128, unpackedPages: 2, linkedPages: 50 };

function noLists(): never {
  throw new Refusal('not-ready', 'this swarm keeps no such lists');
}

/** Serves a repository to searches. Given `holdings`, it refuses the partitions that are not ready here. */
export function serveRepository(
  server: Server,
  repository: PageRepository,
  holdings?: Pick<Holdings, 'requireReady'>,
  terms?: TermPartitions,
): void {
  const { pages, analyses } = repository;
  // Reading a damaged entry is refused, which sends the caller to another replica. Without `holdings` there is no other.
  const read = <Value>(entry: () => Value): Value | undefined => (holdings ? entry() : unlessRefused(entry));
  const source = withRanks(repository, (id) => read(() => rankOf(pages, id)) ?? 0);
  const requireReady = (homes: PartitionSet, readsIndex: boolean): void => {
    holdings?.requireReady(homes);
    if (holdings !== undefined && readsIndex) repository.requireIndexed(homes);
  };
  const validate = (ids: PageId[], words: Word[] = []): void => {
    const texts = words.flatMap((word) => [word, ...word.terms]);
    const valid = ids.every(isPageId) && texts.every(({ text }) => text.length > 0 && text.length <= MAX_WORD_LENGTH);
    if (!valid) throw new Refusal('over-limit', 'a page id or a word is out of range');
    requireReady(PartitionSet.of(ids.map(homeOf)), words.length > 0);
  };
  const records = (ids: PageId[]): OpenRecord[] => ids.flatMap((id) => read(() => pages.record(id)) ?? []);
  const readyTerms = (partitions: PartitionSet): TermPartitions | undefined => {
    terms?.follower.requireReady(partitions);
    return terms;
  };

  serveShards(server, {
    terms: (partitions) => readyTerms(partitions)?.postings?.shard ?? noLists(),
    routes: (partitions) => readyTerms(partitions)?.routes ?? noLists(),
    pages: (homes) => {
      requireReady(homes, true);
      return source;
    },
  });
  serveVectorShard(server, (homes) => {
    requireReady(homes, true);
    return vectorShardOf(repository);
  });
  server.handle(GET_SNIPPETS, async ({ ids, words, sections = 1 }) => {
    validate(ids, words);
    if (sections < 1 || ids.length * sections > MAX_SNIPPETS) throw new Refusal('over-limit', 'too many sections');
    const held = records(ids);
    const places = await repository.index.shard.bodyPositions(
      held.map(({ id }) => id),
      words.map(({ terms }) => terms),
    );
    const perTurn = Math.min(PER_TURN.snippets, PER_TURN.snippetWords / words.length) / sections;
    return { pages: (await mapInTurns(held, perTurn, (record, i) => show(record, words, places[i], sections))).flat() };
  });
  server.handle(GET_IMAGES, async ({ ids, words }) => {
    validate(ids, words);
    return { pages: await mapInTurns(records(ids), PER_TURN.unpackedPages, (record) => pictures(record, words)) };
  });
  server.handle(GET_LINK_INFO, async (request) => {
    const { ids, inLinks, outLinks } = request;
    validate(ids);
    const withinLimits =
      Math.max(inLinks, outLinks) <= MAX_LINKS_PER_PAGE && ids.length * (inLinks + outLinks) <= MAX_LINKS_PER_ANSWER;
    if (!withinLimits || (outLinks > 0 && ids.length > MAX_PAGES_WITH_OUT_LINKS))
      throw new Refusal('over-limit', 'too many links');
    const among = request.among.length > 0 ? new Set(request.among) : undefined;
    const perTurn = outLinks > 0 ? PER_TURN.unpackedPages : PER_TURN.linkedPages;
    const found = await mapInTurns(ids, perTurn, (id) => read(() => linkage(pages, id, request, among)));
    // A partition may have been handed over meanwhile.
    validate(ids);
    return { pages: found.filter((page) => page !== undefined) };
  });
  server.handle(GET_RECORD, ({ id }) => {
    validate([id]);
    return { record: new Uint8Array((records([id]).at(0) && pages.bytes(id, Part.record)) ?? []) };
  });
  server.handle(GET_SIGNERS, ({ ids }) => {
    validate(ids);
    return { signers: ids.map((id) => records([id]).at(0)?.signer ?? '') };
  });
  server.handle(GET_KEYWORDS, async ({ id }) => {
    validate([id]);
    return { keywords: await analyses.keywords(id) };
  });
}

/** Calls a local repository through the same interface as a peer's, whether or not its partitions are ready. */
export function repositoryCaller(repository: PageRepository): Caller {
  const handlers = new Map<number, Handler<unknown, unknown>>();
  const server: Server = {
    handle: (method, handler) => void handlers.set(method.id, handler as Handler<unknown, unknown>),
  };
  serveRepository(server, repository);
  return async <Response>({ id }: { id: number }, request: unknown) =>
    (await handlers.get(id)?.(request, '')) as Response;
}

function unlessRefused<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

function withRanks({ index }: PageRepository, rank: (id: PageId) => number): PageShard {
  return {
    statistics: (...question) => index.shard.statistics(...question),
    top: (...question) => index.shard.top(...question),
    probe: (...question) => index.shard.probe(...question),
    vocabulary: (...question) => index.shard.vocabulary(...question),
    evidence: async (ids, words) =>
      (await index.shard.evidence(ids, words)).map((page, i) => page && Object.assign(page, { rank: rank(ids[i]) })),
  };
}

function show(record: OpenRecord, words: Word[], places: BodyPositions | undefined, sections: number): PageSnippet[] {
  const content = record.header.kind === RecordKind.page ? peekContent(record) : undefined;
  const passages: Passage[] = content
    ? passagesOf(content, record.header.title, words, places, sections)
    : [{ text: '', highlights: [] }];
  const date = content && dateOf(content);
  const header = headerOf(record);
  return passages.map(({ text, highlights, code = [], section }) => ({
    header,
    snippet: text,
    highlights: highlights.flat(),
    date,
    code: code.flat(),
    section,
  }));
}

export function dateOf({ date }: { date?: number }): number | undefined {
  return date !== undefined && Math.abs(date) <= MAX_DATE ? date : undefined;
}

function pictures(record: OpenRecord, words: Word[]): PagePictures {
  const content = record.header.kind === RecordKind.page ? unpackContent(record) : undefined;
  const cut = (text: string): string => text.slice(0, MAX_PICTURE_TEXT).toWellFormed();
  return {
    header: headerOf(record),
    pictures: (content ? bestImages(content, words) : [])
      .slice(0, MAX_PICTURES)
      .map(({ image: { url, alt, caption }, share }) => ({
        url,
        alt: cut(alt),
        caption: cut(caption),
        share: Math.fround(share),
      })),
  };
}

function linkage(
  pages: PageStore,
  id: PageId,
  limits: LinkageRequest,
  among: Set<PageId> | undefined,
): Linkage | undefined {
  const record = pages.record(id);
  if (record === undefined || record.header.kind === RecordKind.removed) return undefined;
  const { url, kind, target } = record.header;
  const host = hostOf(url);
  const bare = { id, host, rank: 0, inCount: 0, inLinks: [], outLinks: [] };
  if (kind === RecordKind.alias) return { ...bare, target: pageId(target) };
  const { ids, count } = inLinksOf(pages, id);
  const inLinks = (among ? ids.filter((from) => among.has(from)) : ids).slice(0, limits.inLinks);
  const links = limits.outLinks === 0 ? [] : unpackLinks(record).filter(({ endorsed }) => endorsed);
  // Links to other hosts are the most informative, so they come first.
  const urls = [...new Set(links.map((link) => link.url))].sort(
    (a, b) => Number(hostOf(a) === host) - Number(hostOf(b) === host),
  );
  return {
    ...bare,
    rank: rankOf(pages, id),
    inCount: count,
    inLinks,
    outLinks: urls.slice(0, limits.outLinks).map(pageId),
  };
}

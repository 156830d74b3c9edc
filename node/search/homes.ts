import {
  homeOf,
  type PageId,
  type PageShard,
  PartitionSet,
  type Snippet,
  snippet,
  type Word,
} from '../../index/mod.js';
import {
  type Caller,
  headerOf,
  openRecord,
  type OpenRecord,
  type PeerId,
  RecordKind,
  Refusal,
  SHOW,
  type Shown,
  unpackContent,
} from '../../protocol/mod.js';
import type { Core } from '../core.js';
import { checkHeader, isPageId } from '../pages/entry.js';
import type { PageStore } from '../pages/page-store.js';
import type { Shelf } from '../pages/shelf.js';
import type { Swarm } from '../swarm/swarm.js';

/** The limit of a ShowRequest. */
const MAX_SHOWN_WORDS = 128;
const MAX_WORD_LENGTH = 256;
const MAX_SNIPPET_LENGTH = 1000;
/** The span of a JavaScript date. */
const MAX_DATE = 8.64e15;

/** What a list of results shows of a page. The record has no body. */
export interface Showing {
  record: OpenRecord;
  snippet: Snippet;
  date?: number;
}

/** A holder of home partitions, as far as showing its pages goes. */
export interface Home {
  show(ids: PageId[], words: Word[]): Promise<Showing[]>;
}

export function serveHome({ swarm, shared, holdings }: Core): void {
  swarm.rpc.handle(SHOW, ({ ids, words }) => {
    const texts = words.flatMap((word) => [word, ...word.terms]);
    const sound = ids.every(isPageId) && texts.every(({ text }) => text.length > 0 && text.length <= MAX_WORD_LENGTH);
    if (!sound) throw new Refusal('over-limit', 'a page id or a word is out of range');
    holdings.requireReady(PartitionSet.of(ids.map(homeOf)));
    return { pages: show(shared.pages, ids, words) };
  });
}

/** Checks the signed header of each page. A peer that forges one is avoided, and another replica is asked. */
export function remoteHome({ notary, rpc, self }: Swarm, call: Caller, peer: PeerId): Home {
  return {
    async show(ids, words) {
      const { pages } = await call(SHOW, { ids, words: words.slice(0, MAX_SHOWN_WORDS) });
      return pages.map((shown) => {
        const record = peer === self ? openRecord(shown.header) : checkHeader(notary, shown.header);
        if (record !== undefined && ids.includes(record.id) && isSound(shown)) return showing(record, shown);
        rpc.health.distrust(peer);
        throw new Refusal('forbidden', `${peer} sent a forged page`);
      });
    },
  };
}

/** A shelf of this node, whether or not it is ready. */
export function localHome({ index, pages }: Shelf): Home & PageShard {
  return {
    statistics: (...question) => Promise.resolve(index.statistics(...question)),
    top: (...question) => Promise.resolve(index.top(...question)),
    probe: (...question) => Promise.resolve(index.probe(...question)),
    evidence: (...question) => Promise.resolve(index.evidence(...question)),
    vocabulary: (...question) => Promise.resolve(index.vocabulary(...question)),
    show: (ids, words) =>
      Promise.resolve(
        show(pages, ids, words.slice(0, MAX_SHOWN_WORDS)).map((shown) => showing(openRecord(shown.header), shown)),
      ),
  };
}

function show(pages: PageStore, ids: PageId[], words: Word[]): Shown[] {
  return ids.flatMap((id) => {
    const record = pages.record(id);
    if (record === undefined) return [];
    const content = record.header.kind === RecordKind.page ? unpackContent(record) : undefined;
    const passage = content && !content.nosnippet ? passageOf(content, words) : { text: '', highlights: [] };
    const date = content?.date !== undefined && Math.abs(content.date) <= MAX_DATE ? content.date : undefined;
    return { header: headerOf(record), snippet: passage.text, highlights: passage.highlights.flat(), date };
  });
}

/** A page that was found by its title or its anchors says more in its description than in its first lines. */
function passageOf(content: { text: string; description: string; language: string }, words: Word[]): Snippet {
  const passage = snippet(content.text, content.language, words);
  const useful = passage.highlights.length > 0 || content.description.trim() === '';
  return useful ? passage : snippet(content.description, content.language, words);
}

function isSound({ snippet: text, highlights, date = 0 }: Shown): boolean {
  const ordered = highlights.every((offset, i) => offset >= (highlights[i - 1] ?? 0) && offset <= text.length);
  return text.length <= MAX_SNIPPET_LENGTH && highlights.length % 2 === 0 && ordered && Math.abs(date) <= MAX_DATE;
}

function showing(record: OpenRecord, { snippet: text, highlights, date }: Shown): Showing {
  const pairs = highlights.flatMap((start, i): [number, number][] => (i % 2 === 0 ? [[start, highlights[i + 1]]] : []));
  return { record, snippet: { text, highlights: pairs }, date };
}

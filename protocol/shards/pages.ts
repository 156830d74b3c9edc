import {
  compareHits,
  type Evidence,
  type Hit,
  homeOf,
  MAX_ACCESSES,
  MAX_HITS,
  pack,
  type PageId,
  type PageShard,
  type PageSource,
  PartitionSet,
  type Ranking,
  type Statistics,
  type Term,
  unpack,
  type VocabularyEntry,
  type VocabularyQuery,
  type WeightedQuery,
} from '../../index/mod.js';
import { type Caller, type Codec, type Method, Refusal, type Server } from '../model/method.js';
import * as wire from '../wire/shard.js';
import { expectAnswer, translate } from './codec.js';
import { evidenceCodec } from './evidence-codec.js';
import { limitQuery, limitTerms, MAX_TEXT_LENGTH, refuseOver } from './limits.js';
import { packIds, queryFromWire, queryToWire, termFromWire, termToWire, unpackIds } from './query-codec.js';
import { statisticsCodec, termsCodec, type TermsQuestion } from './statistics-codec.js';

/** This limits the number of pages times the number of words in one request for evidence. */
const MAX_EVIDENCE = 200_000;
/** This node asks for fewer at a time, since an answer is encoded and decoded without a pause. */
const EVIDENCE_BATCH = 25_000;
const MAX_VOCABULARY_WORDS = 10_000;
/** In place of an edit distance, this asks for the words that sound like the text. */
const BY_SOUND = 100;

function packHits(hits: Hit[]): Uint8Array<ArrayBuffer> {
  return pack((packer) => {
    for (const { id, score, day } of hits) {
      packer.id(id);
      packer.varints([score, day]);
    }
  });
}

function unpackHits(bytes: Uint8Array): Hit[] {
  return unpack(bytes, (input) =>
    input.untilEnd(() => ({ id: input.id(), score: input.varint(), day: input.varint() })),
  );
}

const rankingCodec: Codec<Ranking> = translate(
  wire.HitsResponse,
  (ranking) => ({ ...ranking, hits: packHits(ranking.hits) }),
  (message) => ({ ...message, hits: unpackHits(message.hits) }),
);

const STATISTICS: Method<TermsQuestion, Statistics> = { id: 20, request: termsCodec, response: statisticsCodec };

const TOP: Method<{ partitions: PartitionSet; query: WeightedQuery; k: number; after?: Hit }, Ranking> = {
  id: 21,
  request: translate(
    wire.TopRequest,
    ({ partitions, query, k, after }) => ({
      partitions: partitions.encode(),
      query: queryToWire(query),
      k,
      after: packHits(after ? [after] : []),
    }),
    ({ partitions, query, k, after }) => ({
      partitions: PartitionSet.decode(partitions),
      query: queryFromWire(query),
      k,
      after: unpackHits(after).at(0),
    }),
  ),
  response: rankingCodec,
};

const PROBE: Method<{ ids: PageId[]; query: WeightedQuery }, Hit[]> = {
  id: 22,
  request: translate(
    wire.ProbeRequest,
    ({ ids, query }) => ({ ids: packIds(ids), query: queryToWire(query) }),
    ({ ids, query }) => ({ ids: unpackIds(ids), query: queryFromWire(query) }),
  ),
  response: translate(
    rankingCodec,
    (hits) => ({ hits, matches: 0, exact: false }),
    ({ hits }) => hits,
  ),
};

const EVIDENCE: Method<{ ids: PageId[]; words: Term[][] }, (Evidence | undefined)[]> = {
  id: 23,
  request: translate(
    wire.EvidenceRequest,
    ({ ids, words }) => ({
      ids: packIds(ids),
      words: words.map((terms) => ({ terms: terms.map(termToWire), multiplier: 0 })),
    }),
    ({ ids, words }) => ({ ids: unpackIds(ids), words: words.map((word) => word.terms.map(termFromWire)) }),
  ),
  response: evidenceCodec,
};

const VOCABULARY: Method<{ partitions: PartitionSet; question: VocabularyQuery; limit: number }, VocabularyEntry[]> = {
  id: 24,
  request: translate(
    wire.VocabularyRequest,
    ({ partitions, question, limit }) => ({
      partitions: partitions.encode(),
      text: 'prefix' in question ? question.prefix : question.near,
      distance: 'prefix' in question ? 0 : question.distance === 'sound' ? BY_SOUND : question.distance,
      limit,
    }),
    ({ partitions, text, distance, limit }) => ({
      partitions: PartitionSet.decode(partitions),
      question: questionFromWire(text, distance),
      limit,
    }),
  ),
  response: translate(
    wire.VocabularyResponse,
    (words) => ({ words }),
    ({ words }) => words,
  ),
};

function questionFromWire(text: string, distance: number): VocabularyQuery {
  if (distance === 0) return { prefix: text };
  if (distance === 1 || distance === 2) return { near: text, distance };
  if (distance === BY_SOUND) return { near: text, distance: 'sound' };
  throw new RangeError('an edit distance is 1 or 2');
}

/** Halves a request whose answer is too large for one message, which only the peer that holds the pages can tell. */
async function askEvidence(call: Caller, ids: PageId[], words: Term[][]): Promise<(Evidence | undefined)[]> {
  let pages: (Evidence | undefined)[];
  try {
    pages = await call(EVIDENCE, { ids, words });
  } catch (error) {
    if (!(error instanceof Refusal && error.code === 'over-limit' && ids.length > 1)) throw error;
    // The halves are asked for one after the other, so that a peer that refuses everything costs few requests.
    const half = ids.length >> 1;
    return [
      ...(await askEvidence(call, ids.slice(0, half), words)),
      ...(await askEvidence(call, ids.slice(half), words)),
    ];
  }
  const fits = pages.every((page) => page === undefined || page.counts.length === words.length);
  expectAnswer(pages.length === ids.length && fits, 'evidence for other pages or words');
  return pages;
}

export function remotePageShard(call: Caller): PageShard {
  return {
    async statistics(partitions, terms) {
      const answer = await call(STATISTICS, { partitions, terms });
      expectAnswer(answer.frequencies.length === terms.length, 'the wrong number of frequencies');
      return answer;
    },
    async top(partitions, query, k, after) {
      const answer = await call(TOP, { partitions, query, k, after });
      expectAnswer(answer.hits.length <= k, 'too many hits');
      answer.hits.forEach((hit, i) => {
        const before = i === 0 ? after : answer.hits[i - 1];
        expectAnswer(before === undefined || compareHits(before, hit) < 0, 'hits out of order');
        expectAnswer(partitions.has(homeOf(hit.id)), 'a hit from another partition');
      });
      return answer;
    },
    async probe(ids, query) {
      const hits = await call(PROBE, { ids, query });
      const asked = new Set(ids);
      expectAnswer(hits.length <= ids.length && hits.every((hit) => asked.has(hit.id)), 'a page not asked about');
      return hits;
    },
    async evidence(ids, words) {
      const most = Math.max(1, Math.floor(EVIDENCE_BATCH / Math.max(1, words.length)));
      const batches = Array.from({ length: Math.ceil(ids.length / most) }, (_, i) =>
        ids.slice(i * most, (i + 1) * most),
      );
      return (await Promise.all(batches.map((batch) => askEvidence(call, batch, words)))).flat();
    },
    async vocabulary(partitions, question, limit) {
      const words = await call(VOCABULARY, { partitions, question, limit });
      const short = words.every(({ word }) => word.length <= MAX_TEXT_LENGTH);
      expectAnswer(words.length <= limit && short, 'too many words, or too long a word');
      return words;
    },
  };
}

export function servePages(server: Server, source: (partitions: PartitionSet) => PageShard | PageSource): void {
  const sourceOf = (ids: PageId[]): PageShard | PageSource => source(PartitionSet.of(ids.map(homeOf)));

  server.handle(STATISTICS, ({ partitions, terms }) => {
    limitTerms(terms);
    return source(partitions).statistics(partitions, terms);
  });
  server.handle(TOP, ({ partitions, query, k, after }) => {
    refuseOver(k, MAX_HITS, 'hits');
    limitQuery(query);
    return source(partitions).top(partitions, query, k, after);
  });
  server.handle(PROBE, ({ ids, query }) => {
    refuseOver(ids.length, MAX_ACCESSES, 'pages');
    limitQuery(query);
    return sourceOf(ids).probe(ids, query);
  });
  server.handle(EVIDENCE, ({ ids, words }) => {
    refuseOver(ids.length, MAX_HITS, 'pages');
    refuseOver(ids.length * words.length, MAX_EVIDENCE, 'pairs of page and word');
    limitTerms(words.flat());
    return sourceOf(ids).evidence(ids, words);
  });
  server.handle(VOCABULARY, ({ partitions, question, limit }) => {
    refuseOver(limit, MAX_VOCABULARY_WORDS, 'words');
    refuseOver(('prefix' in question ? question.prefix : question.near).length, MAX_TEXT_LENGTH, 'characters');
    return source(partitions).vocabulary(partitions, question, limit);
  });
}

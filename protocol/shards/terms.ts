import {
  type ImpactList,
  MAX_ACCESSES,
  MAX_IMPACT,
  pack,
  PartitionSet,
  type PostingListAnswer,
  type PostingListRequest,
  type Statistics,
  type Term,
  termPartition,
  termShard,
  type TermShard,
  type AnyTermSource,
  unpack,
  type Unpacker,
} from '../../index/mod.js';
import type { Caller, Method, Server } from '../model/method.js';
import * as wire from '../wire/shard.js';
import { expectAnswer, translate } from './codec.js';
import { limitTerms, refuseOver } from './limits.js';
import { packIds, termFromWire, termToWire, unpackAverages, unpackIds } from './query-codec.js';
import { statisticsCodec, termsCodec, type TermsQuestion } from './statistics-codec.js';

/** The lists in one request are limited because each may have to be sorted before it is read. */
const MAX_LISTS = 1024;
/** This is enough for a list of 2^33 postings. */
const MAX_OUTLINE_POINTS = 64;

const STATISTICS: Method<TermsQuestion, Statistics> = { id: 25, request: termsCodec, response: statisticsCodec };

const ACCESS: Method<{ averages: number[]; lists: PostingListRequest[] }, PostingListAnswer[]> = {
  id: 26,
  request: translate(
    wire.AccessRequest,
    ({ averages, lists }) => ({
      averages: Uint8Array.from(averages),
      lists: lists.map((list) => ({ ...list, term: termToWire(list.term), probes: packIds(list.probes) })),
    }),
    ({ averages, lists }) => ({
      averages: unpackAverages(averages),
      lists: lists.map((list) => ({ ...list, term: termFromWire(list.term), probes: unpackIds(list.probes) })),
    }),
  ),
  response: translate(
    wire.AccessResponse,
    (lists) => ({ lists: lists.map(answerToWire) }),
    ({ lists }) => lists.map(answerFromWire),
  ),
};

function answerToWire({ postings, next, probed, outline }: PostingListAnswer): wire.ListPart {
  const deltas = differences(postings.impacts);
  return {
    postings: pack((packer) => {
      postings.ids.forEach((id, i) => {
        packer.id(id);
        packer.varint(deltas[i]);
      });
    }),
    next,
    probed: packProbed(probed),
    outline: pack((packer) => packer.varints(differences(outline))),
  };
}

function answerFromWire(part: wire.ListPart): PostingListAnswer {
  const postings = unpack(part.postings, unpackPostings);
  if (part.next > (postings.impacts.at(-1) ?? MAX_IMPACT)) throw new RangeError('a list rises');
  const outline = unpack(part.outline, (input) => input.untilEnd(fallingImpacts(input)));
  if (outline.length > MAX_OUTLINE_POINTS) throw new RangeError('an outline is too long');
  return { postings, next: part.next, probed: unpack(part.probed, unpackProbed), outline: Uint16Array.from(outline) };
}

/** Delta-encodes the impacts of a sorted list. The differences are small, and cannot express a list that rises. */
function differences(impacts: Uint16Array): Uint16Array {
  return impacts.map((impact, i) => (i === 0 ? MAX_IMPACT : impacts[i - 1]) - impact);
}

function fallingImpacts(input: Unpacker): () => number {
  let impact = MAX_IMPACT;
  return () => (impact -= input.varint(impact - 1));
}

function unpackPostings(input: Unpacker): ImpactList {
  const nextImpact = fallingImpacts(input);
  const impacts: number[] = [];
  const ids = input.untilEnd(() => {
    const id = input.id();
    impacts.push(nextImpact());
    return id;
  });
  return { ids: Float64Array.from(ids), impacts: Uint16Array.from(impacts) };
}

/** Most probes miss, so this writes their number, a bit for each, and then two bytes for each one that hit. */
function packProbed(probed: Uint16Array): Uint8Array<ArrayBuffer> {
  if (probed.length === 0) return new Uint8Array(0);
  const bits = new Uint8Array(Math.ceil(probed.length / 8));
  probed.forEach((impact, i) => (bits[i >> 3] |= Math.sign(impact) << (i & 7)));
  return pack((packer) => {
    packer.varint(probed.length);
    packer.append(bits);
    for (const impact of probed) {
      if (impact === 0) continue;
      packer.byte(impact & 0xff);
      packer.byte(impact >> 8);
    }
  });
}

function unpackProbed(input: Unpacker): Uint16Array {
  const count = input.done ? 0 : input.varint(MAX_ACCESSES);
  const bits = input.take(Math.ceil(count / 8));
  return new Uint16Array(count).map((_, i) => ((bits[i >> 3] >> (i & 7)) & 1 ? input.byte() | (input.byte() << 8) : 0));
}

export function partitionsOfTerms(terms: Term[]): PartitionSet {
  return PartitionSet.of(terms.map((term) => termPartition(term.text)));
}

export function remoteTermShard(call: Caller): TermShard {
  return {
    async statistics(terms) {
      const answer = await call(STATISTICS, { partitions: PartitionSet.NONE, terms });
      expectAnswer(answer.frequencies.length === terms.length, 'the wrong number of frequencies');
      return answer;
    },
    async access(averages, lists) {
      const answers = await call(ACCESS, { averages, lists });
      expectAnswer(answers.length === lists.length, 'the wrong number of lists');
      answers.forEach(({ postings, probed }, i) => {
        expectAnswer(postings.ids.length <= lists[i].count, 'too many postings');
        expectAnswer(probed.length === lists[i].probes.length, 'the wrong number of impacts');
      });
      return answers;
    },
  };
}

export function serveTerms(server: Server, source: (termPartitions: PartitionSet) => AnyTermSource): void {
  server.handle(STATISTICS, ({ terms }) => {
    limitTerms(terms);
    return source(partitionsOfTerms(terms)).statistics(terms);
  });
  server.handle(ACCESS, ({ averages, lists }) => {
    const terms = lists.map((list) => list.term);
    const accesses = lists.reduce((sum, list) => sum + list.count + list.probes.length, 0);
    refuseOver(lists.length, MAX_LISTS, 'lists');
    refuseOver(accesses, MAX_ACCESSES, 'postings and probes');
    limitTerms(terms);
    return termShard(source(partitionsOfTerms(terms))).access(averages, lists);
  });
}

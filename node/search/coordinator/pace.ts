import { setImmediate } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import {
  type Clause,
  correctable,
  type ParsedQuery,
  type SwarmStatistics,
  type WeightedQuery,
  wordFrequency,
} from '../../../index/mod.js';
import type { Caller } from '../../../protocol/mod.js';
import { chunks } from '../../runtime/grouping.js';
import type { SearchRequest } from './answer.js';

/** A query with more characters or words than this is costly. */
const ORDINARY_CHARACTERS = 200;
const ORDINARY_WORDS = 16;
/** Results past this one need evidence for more pages than the rerank window holds. */
const ORDINARY_DEPTH = 50;
/** A search that may have one member read more postings than this is costly, however short its query is. */
const ORDINARY_POSTINGS = 10_000_000;
/** Reading a word's positions in a page takes about as long as reading this many postings. */
const POSITIONS_COST = 20;
/** Each word that no page has costs a walk through the vocabulary, for its spelling. */
const ORDINARY_UNKNOWN_WORDS = 3;
/** A costly search waits this many times as long for a peer, and before it asks another replica too. */
const COSTLY_PATIENCE = 4;

/** Tells whether a search may take many times the usual work. It does not parse the query, since that is work too. */
export function isCostly({ query, offset = 0, limit = 0, view = 'pages', typing }: SearchRequest): boolean {
  // An unfinished word is looked up as a prefix is.
  if (typing) return true;
  if (query.length > ORDINARY_CHARACTERS || offset + limit > ORDINARY_DEPTH || view !== 'pages') return true;
  return /\S\*|\b(?:link|related):/i.test(query) || query.split(/[\s\p{P}]+/u).length > ORDINARY_WORDS;
}

/** Tells from the statistics whether a query is costly for a member that holds this share of the pages. */
export function readsMuch({ words, clause }: WeightedQuery, statistics: SwarmStatistics, share: number): boolean {
  const frequencies = words.map((word) => wordFrequency(statistics, word));
  const positionsIn = (part: Clause): number => {
    if (part.kind === 'phrase') return part.words.length * Math.min(...part.words.map((word) => frequencies[word]));
    if (part.kind === 'not') return positionsIn(part.clause);
    return 'clauses' in part ? part.clauses.reduce((sum, child) => sum + positionsIn(child), 0) : 0;
  };
  const postings = frequencies.reduce((sum, frequency) => sum + frequency, 0);
  return share * (postings + POSITIONS_COST * positionsIn(clause)) > ORDINARY_POSTINGS;
}

/** Tells whether suggesting a spelling for the query is costly. */
export function correctsMany(parsed: ParsedQuery, pagesWith: (word: string) => number): boolean {
  return correctable(parsed).filter(({ word }) => pagesWith(word) === 0).length > ORDINARY_UNKNOWN_WORDS;
}

/** Ends a search that was taken for an ordinary one, so that it can start again among the costly ones. */
export class FoundCostly extends Error {}

/**
 * Decides when one search may use the main thread. An ordinary search runs straight through. A costly one takes one step
 * at a time, and lets the event loop run before each. Either ends at its next step once the signal has fired.
 */
export class Pace {
  /** Times that concern peers are multiplied by this. */
  readonly patience: number;
  private readonly steps: Mutex | undefined;

  constructor(
    readonly costly = false,
    private readonly signal?: AbortSignal,
  ) {
    this.patience = costly ? COSTLY_PATIENCE : 1;
    this.steps = costly ? new Mutex() : undefined;
  }

  /** Runs a step, which must not take a step itself. */
  async step<Outcome>(work: () => Outcome | Promise<Outcome>): Promise<Outcome> {
    this.signal?.throwIfAborted();
    if (this.steps === undefined) return work();
    return this.steps.runExclusive(async () => {
      await setImmediate();
      this.signal?.throwIfAborted();
      return work();
    });
  }

  /** Lets others run, if the search is costly. */
  pause(): Promise<void> {
    return this.step(() => {});
  }

  /** Hands the items to `work` in order: `perStep` at a time if the search is costly, and otherwise all at once. */
  async inSteps<Item, Outcome>(items: Item[], perStep: number, work: (some: Item[]) => Outcome[]): Promise<Outcome[]> {
    if (this.steps === undefined) return work(items);
    const outcomes: Outcome[] = [];
    for (const some of chunks(items, Math.ceil(perStep))) outcomes.push(...(await this.step(() => work(some))));
    return outcomes;
  }

  /** Makes each request to a shard of this node a step. */
  local(call: Caller): Caller {
    return (method, request) => this.step(() => call(method, request));
  }
}

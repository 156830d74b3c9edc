import { setImmediate } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import type { Caller } from '../../../protocol/mod.js';
import { chunks } from '../../runtime/grouping.js';
import type { SearchRequest } from './answer.js';

/** A query with more characters or words than this is costly. */
const ORDINARY_CHARACTERS = 200;
const ORDINARY_WORDS = 16;
/** Results past this one need evidence for more pages than the rerank window holds. */
const ORDINARY_DEPTH = 50;
/** A costly search waits this many times as long for a peer, and before it asks another replica too. */
const COSTLY_PATIENCE = 4;

/** Tells whether a search may take many times the usual work. It does not parse the query, since that is work too. */
export function isCostly({ query, offset = 0, limit = 0, view = 'pages' }: SearchRequest): boolean {
  if (query.length > ORDINARY_CHARACTERS || offset + limit > ORDINARY_DEPTH || view !== 'pages') return true;
  return /\S\*|\b(?:link|related):/i.test(query) || query.split(/[\s\p{P}]+/u).length > ORDINARY_WORDS;
}

/**
 * Decides when one search may use the main thread. An ordinary search runs straight through. A costly one takes one step
 * at a time, and lets the event loop run before each. Either ends at its next step once the signal has fired.
 */
export class Pace {
  /** Times that concern peers are multiplied by this. */
  readonly patience: number;
  private readonly steps: Mutex | undefined;

  constructor(
    costly = false,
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

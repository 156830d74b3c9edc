import { LRUCache } from 'lru-cache';
import type { World } from '../runtime/world.js';
import { type EngineResult, SourceFailure } from './engines/engine.js';
import type { StoredSource } from './registry.js';
import { oneLine, SourceClient } from './source-client.js';

const KEPT_MS = 5 * 60_000;
const MAX_KEPT = 128;
/** A source has at most this many unanswered queries from the operator, and as many from visitors. */
const MAX_UNANSWERED = 8;
const MAX_REASON = 200;

export type LookupOutcome = { ms: number } & ({ results: EngineResult[] } | { reason: string });

/** One query to one source. It goes on after the search that started it has been answered. */
export interface SourceLookup {
  started: number;
  /** This resolves when `outcome` is set, and never rejects. */
  finished: Promise<void>;
  outcome?: LookupOutcome;
  /** This is set once an answer has held the outcome. */
  shown?: true;
}

/** Runs the queries to sources, and keeps their outcomes in memory for the later pages of a search. */
export class SourceLookups {
  private readonly recent = new LRUCache<string, SourceLookup>({ max: MAX_KEPT });
  private readonly unanswered = new Map<string, number>();

  constructor(private readonly world: Pick<World, 'clock' | 'fetcher' | 'log'>) {}

  /**
   * A search that `continues` an earlier one gets that one's lookup. A new search asks again, unless the last lookup
   * came too late for its own search. Visitors share nothing with the operator, or timing would betray past queries.
   */
  of(source: StoredSource, query: string, asker: { operator: boolean; continues: boolean }): SourceLookup {
    const line = `${asker.operator} ${source.endpoint.template}`;
    const key = `${line} ${query}`;
    const started = this.world.clock.now();
    const earlier = this.recent.get(key);
    if (earlier !== undefined && started - earlier.started < KEPT_MS) {
      const { outcome, shown } = earlier;
      if (asker.continues || outcome === undefined || (!shown && 'results' in outcome)) return earlier;
    }
    const waiting = this.unanswered.get(line) ?? 0;
    if (waiting >= MAX_UNANSWERED) {
      const outcome = { ms: 0, reason: `it has yet to answer ${MAX_UNANSWERED} earlier queries` };
      return { started, finished: Promise.resolve(), outcome };
    }
    this.unanswered.set(line, waiting + 1);
    const lookup: SourceLookup = {
      started,
      finished: this.ask(source, query).then((answer) => {
        lookup.outcome = { ...answer, ms: Math.round(this.world.clock.now() - started) };
        const left = this.unanswered.get(line)! - 1;
        if (left === 0) this.unanswered.delete(line);
        else this.unanswered.set(line, left);
      }),
    };
    this.recent.set(key, lookup);
    return lookup;
  }

  private async ask(source: StoredSource, query: string): Promise<{ results: EngineResult[] } | { reason: string }> {
    try {
      return { results: await new SourceClient(this.world, source).search(source.kind, source.endpoint, query) };
    } catch (error) {
      if (error instanceof SourceFailure) return { reason: oneLine(error.message, MAX_REASON) };
      this.world.log.error({ err: error, source: source.name }, "a source's answer could not be read");
      return { reason: 'its answer could not be read' };
    }
  }
}

import { LRUCache } from 'lru-cache';
import type { PeerId } from '../../protocol/mod.js';

/** A source is read for this long at a time, and then the other sources have their turn. */
export const TURN_MS = 5000;
/** A source may take this long over one pass through its homes. The time doubles whenever it has overrun. */
const FIRST_ALLOWANCE_MS = 60_000;
const MAX_SOURCES = 4096;

interface SourcePass {
  spentMs: number;
  nextHome: number;
  overruns: number;
}

/**
 * Bounds how long one source can hold up a follower. A feed that is only long cannot be told from one that never ends,
 * so a source that overruns is not distrusted. It comes after the other replicas, and gets more time when it is next used.
 */
export class SourceTurns {
  private readonly passes = new LRUCache<PeerId, SourcePass>({ max: MAX_SOURCES });

  overruns(source: PeerId): number {
    return this.passes.peek(source)?.overruns ?? 0;
  }

  /** Leaves out the homes that the source's present pass has gone by, so that busy ones cannot starve the rest. */
  remaining(source: PeerId, homes: number[]): number[] {
    const nextHome = this.passes.get(source)?.nextHome ?? 0;
    const ahead = homes.filter((home) => home >= nextHome);
    return ahead.length > 0 ? ahead : homes;
  }

  finish(source: PeerId): void {
    this.passes.set(source, { spentMs: 0, nextHome: 0, overruns: this.overruns(source) });
  }

  /** Records a turn that ended before the pass did. Returns false if the source has overrun its allowance. */
  pause(source: PeerId, nextHome: number, turnMs: number): boolean {
    const overruns = this.overruns(source);
    const spentMs = (this.passes.get(source)?.spentMs ?? 0) + turnMs;
    const allowed = spentMs < FIRST_ALLOWANCE_MS * 2 ** overruns;
    this.passes.set(
      source,
      allowed ? { spentMs, nextHome, overruns } : { spentMs: 0, nextHome, overruns: overruns + 1 },
    );
    return allowed;
  }
}

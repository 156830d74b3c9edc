import { timingSafeEqual } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { NodeError } from '../errors.js';
import { Turns } from '../turns.js';
import { isLoopbackHost } from './endpoint.js';

export const MAX_SEARCHES = 64;
/** The event loop accepts one connection a turn, and must take in a crowd faster than the node answers it. */
const TURNS_BETWEEN_STARTS = 8;

/** Keeps out the pages of other sites, which a browser would let call a port on loopback. */
export function checkSender(host: string | undefined, origin: string | undefined, anyHost: boolean): void {
  // Under DNS rebinding the request names the other site as its host.
  if (!anyHost && !isLoopbackHost((host ?? '').toLowerCase().replace(/:\d+$/, ''))) {
    throw new NodeError(
      'bad-host',
      'this node answers only as localhost; use that name, or start it with --public-http',
    );
  }
  if (origin !== undefined && origin.replace(/^https?:\/\//, '') !== host?.toLowerCase()) {
    throw new NodeError('bad-origin', "other sites' pages may not call this node; use its own page, or a program");
  }
}

/** A wrong token is refused even where none is needed, so that nobody mistakes public results for all. */
export function isOperator(authorization: string | undefined, token: string): boolean {
  // Any other scheme is meant for a proxy in front of the node.
  const [, offered] = /^Bearer +(.*)$/i.exec(authorization ?? '') ?? [];
  if (offered === undefined) return false;
  const [given, expected] = [Buffer.from(offered), Buffer.from(token)];
  if (given.length === expected.length && timingSafeEqual(given, expected)) return true;
  throw new NodeError(
    'unauthorized',
    'the token is wrong; read it again from node.json, as each start makes a new one',
  );
}

/** Refuses searches past the bound at once, as a longer queue would only make every answer late. */
export class SearchBound {
  private running = 0;
  private readonly starts = new Turns();

  async admit<T>(search: () => T | Promise<T>): Promise<T> {
    if (this.running >= MAX_SEARCHES) {
      throw new NodeError('busy', `the node is answering ${MAX_SEARCHES} searches already; try again in a moment`);
    }
    this.running++;
    try {
      await this.mayStart();
      return await search();
    } finally {
      this.running--;
    }
  }

  /** A search that asks no peer never yields, so without a pause after it the rest would wait unseen in their sockets. */
  private mayStart(): Promise<void> {
    return new Promise((start) => {
      void this.starts.take(async () => {
        start();
        for (let turn = 0; turn < TURNS_BETWEEN_STARTS; turn++) await setImmediate();
      });
    });
  }
}

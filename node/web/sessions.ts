import { hash, randomBytes } from 'node:crypto';
import { NodeError } from '../runtime/errors.js';
import { DURABLY, type Store, type World } from '../runtime/world.js';
import { section } from '../storage/sections.js';
import { expiryOf } from './sign-in-link.js';

export const SESSION_SECONDS: number = 30 * 86_400;
export const MAX_SESSIONS = 32;

/**
 * A request is signed in only with both secrets. Browsers send a host's cookies to all its ports, so the cookie may be
 * known to any local server. The key is kept where only this node's origin can read it.
 */
export interface SessionSecrets {
  cookie: string;
  key: string;
}

/** The state of one signed-in browser. */
export interface Session {
  /** Every form carries the key, which also guards against cross-site request forgery. */
  key: string;
  /** Says what the last form did. It is cleared once a page has shown it. */
  notice?: string;
}

/** Sessions outlive a restart. The store holds only hashes of their secrets, and no session opens the API. */
export class Sessions {
  private readonly open = new Map<string, { until: number; keyHash?: string; session?: Session }>();
  /** This map stays small, since it holds only valid sign-in codes, and each for an hour at most. */
  private readonly usedCodes = new Map<string, number>();

  private constructor(
    private readonly world: Pick<World, 'clock' | 'store'>,
    private readonly store: Store,
    private readonly token: string,
  ) {}

  static async load(world: Pick<World, 'clock' | 'store'>, token: string): Promise<Sessions> {
    const sessions = new Sessions(world, await section(world.store, 'signIns'), token);
    for await (const [id, value] of sessions.store.iterator()) {
      const [until, keyHash] = value.toString().split(' ');
      sessions.open.set(id.toString(), { until: Number(until), keyHash });
    }
    return sessions;
  }

  /** Whether the cookie belongs to a session. That alone proves nothing about who sent it. */
  has(cookie: string): boolean {
    return (this.open.get(idOf(cookie))?.until ?? 0) > this.world.clock.now();
  }

  /** A session works only on the port that it began on, since another server may have taken that port and its keys. */
  find({ cookie, key }: SessionSecrets, port: number): Session | undefined {
    const entry = this.open.get(idOf(cookie));
    // Hashes are compared, so that the time taken reveals nothing about the key.
    if (!this.has(cookie) || entry?.keyHash !== hashOfKey(key, port)) return undefined;
    return (entry.session ??= { key });
  }

  /** Starts a session with the code of a sign-in link. */
  async begin(code: string, port: number): Promise<SessionSecrets> {
    const now = this.world.clock.now();
    for (const [used, until] of this.usedCodes) if (until <= now) this.usedCodes.delete(used);
    const expiry = expiryOf(code, this.token);
    if (expiry === undefined || expiry <= now || this.usedCodes.has(code)) {
      throw new NodeError('unauthorized', 'this link is used up, over an hour old, or from before a restart');
    }
    this.usedCodes.set(code, expiry);

    const [cookie, key] = [randomBytes(32).toString('base64url'), randomBytes(32).toString('base64url')];
    const keyHash = hashOfKey(key, port);
    const until = Math.round(now + SESSION_SECONDS * 1000);
    const oldest = [...this.open].sort(([, a], [, b]) => b.until - a.until).slice(MAX_SESSIONS - 1);
    this.open.set(idOf(cookie), { until, keyHash });
    await Promise.all([
      this.store.put(Buffer.from(idOf(cookie)), Buffer.from(`${until} ${keyHash}`)),
      ...oldest.map(([id]) => this.drop(id)),
    ]);
    return { cookie, key };
  }

  end(cookie: string): Promise<void> {
    return this.drop(idOf(cookie));
  }

  private drop(id: string): Promise<void> {
    this.open.delete(id);
    return this.store.del(Buffer.from(id), DURABLY);
  }
}

function idOf(cookie: string): string {
  return hash('sha256', `session ${cookie}`, 'base64url');
}

function hashOfKey(key: string, port: number): string {
  return hash('sha256', `key ${port} ${key}`, 'base64url');
}

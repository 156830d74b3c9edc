import { hash, randomBytes } from 'node:crypto';
import { NodeError } from '../runtime/errors.js';
import { DURABLY, type Store, type World } from '../runtime/world.js';
import { section } from '../storage/sections.js';
import { expiryOf } from './sign-in-link.js';

export const SESSION_SECONDS: number = 30 * 86_400;
export const MAX_SESSIONS = 32;

/** The state of one signed-in browser. */
export interface Session {
  /** Every form carries this token against cross-site request forgery. */
  formToken: string;
  /** Says what the last form did. It is cleared once a page has shown it. */
  notice?: string;
}

/** Sessions outlive a restart. The store holds only hashes of their cookies, and no cookie opens the API. */
export class Sessions {
  private readonly open = new Map<string, { until: number; session?: Session }>();
  /** This map stays small, since it holds only valid sign-in codes, and each for an hour at most. */
  private readonly usedCodes = new Map<string, number>();

  private constructor(
    private readonly world: Pick<World, 'clock' | 'store'>,
    private readonly store: Store,
    private readonly token: string,
  ) {}

  static async load(world: Pick<World, 'clock' | 'store'>, token: string): Promise<Sessions> {
    const sessions = new Sessions(world, await section(world.store, 'signIns'), token);
    for await (const [id, until] of sessions.store.iterator()) {
      sessions.open.set(id.toString(), { until: Number(until.toString()) });
    }
    return sessions;
  }

  find(cookie: string | undefined): Session | undefined {
    const entry = cookie === undefined ? undefined : this.open.get(idOf(cookie));
    if (entry === undefined || entry.until <= this.world.clock.now()) return undefined;
    return (entry.session ??= { formToken: hash('sha256', `form ${cookie}`, 'base64url') });
  }

  /** Starts a session with the code of a sign-in link, and returns the session's cookie. */
  async begin(code: string): Promise<string> {
    const now = this.world.clock.now();
    for (const [used, until] of this.usedCodes) if (until <= now) this.usedCodes.delete(used);
    const expiry = expiryOf(code, this.token);
    if (expiry === undefined || expiry <= now || this.usedCodes.has(code)) {
      throw new NodeError('unauthorized', 'this link is used up, over an hour old, or from before a restart');
    }
    this.usedCodes.set(code, expiry);

    const cookie = randomBytes(32).toString('base64url');
    const until = Math.round(now + SESSION_SECONDS * 1000);
    const oldest = [...this.open].sort(([, a], [, b]) => b.until - a.until).slice(MAX_SESSIONS - 1);
    this.open.set(idOf(cookie), { until });
    await Promise.all([
      this.store.put(Buffer.from(idOf(cookie)), Buffer.from(String(until))),
      ...oldest.map(([id]) => this.drop(id)),
    ]);
    return cookie;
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

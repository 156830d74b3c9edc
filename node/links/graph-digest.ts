import type { Store } from '../runtime/world.js';

const KEY = Buffer.from('seal');

/** Stores the digest of the links and link profiles after the last epoch. No epoch is due while they still match it. */
export class GraphDigest {
  private readonly listeners: (() => void)[] = [];
  changes = 0;

  private constructor(
    private readonly store: Store,
    public digest: number,
  ) {}

  static async open(store: Store): Promise<GraphDigest> {
    return new GraphDigest(store, Number((await store.get(KEY))?.toString() ?? 0));
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  async set(digest: number): Promise<void> {
    if (digest === this.digest) return;
    await this.store.put(KEY, Buffer.from(String(digest)));
    this.digest = digest;
    this.changes++;
    for (const listener of this.listeners) listener();
  }
}

import type { EpochDigests } from '../../protocol/mod.js';
import type { Store } from '../runtime/world.js';

const GRAPH_KEY = Buffer.from('seal');
const ANCHOR_KEY = Buffer.from('anchors');

/** Stores one digest, and tells listeners when it changes. */
export class GraphDigest {
  private readonly listeners: (() => void)[] = [];
  changes = 0;

  private constructor(
    private readonly store: Store,
    private readonly key: Buffer,
    public digest: number,
  ) {}

  static async open(store: Store, key: Buffer = GRAPH_KEY): Promise<GraphDigest> {
    return new GraphDigest(store, key, Number((await store.get(key))?.toString() ?? 0));
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  async set(digest: number): Promise<void> {
    if (digest === this.digest) return;
    await this.store.put(this.key, Buffer.from(String(digest)));
    this.digest = digest;
    this.changes++;
    for (const listener of this.listeners) listener();
  }
}

/** Stores the digests that the last epochs left. No epoch is due while the partitions' digests still add up to them. */
export class SealedDigests {
  private constructor(
    readonly graph: GraphDigest,
    private readonly anchors: GraphDigest,
  ) {}

  static async open(store: Store): Promise<SealedDigests> {
    return new SealedDigests(await GraphDigest.open(store), await GraphDigest.open(store, ANCHOR_KEY));
  }

  get digests(): Required<EpochDigests> {
    return { graphDigest: this.graph.digest, anchorDigest: this.anchors.digest };
  }

  get changes(): number {
    return this.graph.changes + this.anchors.changes;
  }

  async set({ graphDigest, anchorDigest }: EpochDigests): Promise<void> {
    if (graphDigest !== undefined) await this.graph.set(graphDigest);
    if (anchorDigest !== undefined) await this.anchors.set(anchorDigest);
  }
}

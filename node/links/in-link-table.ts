import { compareLinks, type LinkKey, LinkReader, LinkWriter, type PageId, type SortedLinks } from '../../index/mod.js';
import type { Store, StoreWrite } from '../runtime/world.js';
import { IN_LINK_TABLE } from './link-tables.js';

/*
 * The in-links are rows in the order of their keys, cut into leaves as in a B-tree. A leaf is stored under a key that is
 * no less than any of its rows, and less than every row of the next. So one changed link rewrites one leaf, and a bulk
 * import writes one value for some hundred links.
 */

/** A leaf is cut when it reaches twice this size, or this size if half as much again is still to come. */
const LEAF_BYTES = 4096;
const READ_AHEAD_BYTES = 64 * 1024;
const NO_BYTES = Buffer.alloc(0);
const LAST: LinkKey = { target: Infinity, host: 0, source: 0, path: 0 };

interface Leaf {
  bound: LinkKey;
  bytes: Buffer;
}

/** Reads the table as it was when this was made, in ascending order only. It must be closed. */
export class InLinkCursor {
  /** This is the current row. Reading on may replace the object. */
  row: LinkReader = new LinkReader(NO_BYTES);
  private leaf: Leaf | undefined;
  private onRow = false;
  private readonly leaves;

  constructor(store: Store) {
    const range = { gte: Buffer.of(IN_LINK_TABLE), lt: Buffer.of(IN_LINK_TABLE + 1) };
    const options: object = { ...range, highWaterMarkBytes: READ_AHEAD_BYTES };
    this.leaves = store.iterator(options);
  }

  /**
   * Visits the rows of the targets from `first` to `last`, until `visit` returns false. After each leaf it awaits
   * `between`, which is told how many rows that had. Returns whether it visited all.
   */
  async scan(
    first: PageId,
    last: PageId,
    visit: (row: LinkReader) => boolean,
    between: (rows: number) => Promise<void> | undefined,
  ): Promise<boolean> {
    if (this.leaf === undefined || this.leaf.bound.target < first) {
      await this.seek({ target: first, host: 0, source: 0, path: 0 });
    }
    for (;;) {
      const { row } = this;
      let rows = 0;
      for (; this.onRow && row.target <= last; this.onRow = row.next(), rows++) {
        if (row.target >= first && !visit(row)) return false;
      }
      await between(rows);
      if (this.onRow || this.leaf?.bound.target === Infinity) return true;
      await this.advance();
    }
  }

  /** Moves to the leaf in which a row with this key belongs. */
  seek(key: LinkKey): Promise<Leaf> {
    this.leaves.seek(leafKey(key));
    return this.advance();
  }

  close(): Promise<void> {
    return this.leaves.close();
  }

  private async advance(): Promise<Leaf> {
    const stored = await this.leaves.next();
    this.leaf = stored ? { bound: readKey(stored[0]), bytes: stored[1] } : { bound: LAST, bytes: NO_BYTES };
    this.row = new LinkReader(this.leaf.bytes);
    this.onRow = this.row.next();
    return this.leaf;
  }
}

/** The pieces into which a leaf is cut must be stored together. `last` marks the last of them. */
export interface LeafWrite {
  write: StoreWrite;
  last: boolean;
}

/** Applies sorted changes to the table, and yields the write of each leaf. Applying them again changes nothing. */
export async function* mergeIntoLeaves(store: Store, change: SortedLinks): AsyncGenerator<LeafWrite> {
  const cursor = new InLinkCursor(store);
  const writer = new LinkWriter();
  try {
    for (let changing = change.next(); changing;) {
      const { bound, bytes } = await cursor.seek(change);
      const old = new LinkReader(bytes);
      let reading = old.next();
      for (let within = true; reading || within; within = changing && compareLinks(change, bound) <= 0) {
        const order = !within ? -1 : reading ? compareLinks(old, change) : 1;
        const row = order < 0 ? old : change;
        if (!row.removed) {
          const rest = reading ? bytes.length - old.start : 0;
          if (writer.length >= (rest >= LEAF_BYTES / 2 ? LEAF_BYTES : 2 * LEAF_BYTES)) {
            yield { write: { type: 'put', key: leafKey(writer), value: writer.take() }, last: false };
          }
          writer.add(row);
        }
        if (order <= 0) reading = old.next();
        if (order >= 0) changing = change.next();
      }
      const key = leafKey(bound);
      yield {
        write: writer.length === 0 ? { type: 'del', key } : { type: 'put', key, value: writer.take() },
        last: true,
      };
    }
  } finally {
    await cursor.close();
  }
}

/** Numbers that are not negative sort as their big-endian bytes do. */
function leafKey({ target, host, source, path }: LinkKey): Buffer {
  const key = Buffer.alloc(33, IN_LINK_TABLE);
  [target, host, source, path].forEach((field, i) => key.writeDoubleBE(field, 1 + 8 * i));
  return key;
}

function readKey(key: Buffer): LinkKey {
  const [target, host, source, path] = [1, 9, 17, 25].map((at) => key.readDoubleBE(at));
  return { target, host, source, path };
}

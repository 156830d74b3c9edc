import type { ListWriter } from '../postings/list-writer.js';
import type { PostingList } from '../postings/posting-list.js';
import type { TextKey } from '../postings/text-key.js';

/** Iterates over a dictionary's texts (stems, words and filter terms) in the order of their keys, starting on the first. */
export interface TermCursor {
  readonly done: boolean;
  readonly key: TextKey;
  /** The first `length` of these are the key's bytes, which are cheaper to get than `key`. */
  readonly bytes: Uint8Array;
  readonly length: number;
  /** The key shares a prefix of at least this many bytes with the key that the cursor was on before. */
  readonly shared: number;
  /** These are the text's lists, one for each tier that it has. */
  readonly lists: PostingList[];
  next(): void;
  /** Moves past this key, and all that share its first `length` bytes and go on with one below `next`. */
  skipTo(length: number, next: number): void;
  /** Returns a mask with a bit for each tier in which the text has postings. */
  tiers(): number;
  /**
   * After `tiers`, writes one tier under new ordinals, from the place `from` on, which is 0 at first. It stops after
   * some thousand postings, and returns the place to go on from, or 0 at the end.
   */
  copy(tier: number, from: number, writer: ListWriter, renumbered: Int32Array): number;
}

/** Walks the keys of several cursors, each once and in order. */
export class TermUnion {
  key: TextKey = '';
  /** These are the indexes of the cursors that are on `key`. */
  readonly holders: number[] = [];

  constructor(private readonly cursors: TermCursor[]) {}

  /** Moves to the next key, and returns whether there is one. */
  next(): boolean {
    const { cursors, holders } = this;
    for (const holder of holders) cursors[holder].next();
    let found = 0;
    for (let i = 0; i < cursors.length; i++) {
      if (cursors[i].done) continue;
      const order = found === 0 ? -1 : compareKeys(cursors[i], cursors[holders[0]]);
      if (order < 0) found = 0;
      if (order <= 0) holders[found++] = i;
    }
    while (holders.length > found) holders.pop();
    if (found > 0) this.key = cursors[holders[0]].key;
    return found > 0;
  }
}

function compareKeys(a: TermCursor, b: TermCursor): number {
  const [left, right, most] = [a.bytes, b.bytes, Math.min(a.length, b.length)];
  for (let i = 0; i < most; i++) if (left[i] !== right[i]) return left[i] - right[i];
  return a.length - b.length;
}

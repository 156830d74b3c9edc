import { DROPPED, type ListWriter } from '../postings/list-writer.js';
import { PackedEntryReader } from '../postings/packed-entry.js';
import type { PostingList } from '../postings/posting-list.js';
import { TIERS } from '../postings/posting.js';
import { countBefore, sharedPrefix, type TextKey } from '../postings/text-key.js';
import type { PostingHeap } from './posting-heap.js';
import type { TermCursor } from './term-cursor.js';

const BYTES_PER_COPY = 32_768;

interface KeyGroup {
  /** These two are replaced and never changed, so a cursor can go on while texts are added. */
  keys: TextKey[];
  texts: number[];
  unsorted: number[];
}

/** Orders a heap's texts. They are grouped by their first two bytes, and a group is sorted only when it is read. */
export class KeyGroups {
  private readonly groups = new Map<number, KeyGroup>();
  private order: number[] = [];

  constructor(readonly heap: PostingHeap) {}

  /** These are the numbers of the groups, in ascending order. */
  get numbers(): number[] {
    if (this.order.length < this.groups.size) this.order = [...this.groups.keys()].sort((a, b) => a - b);
    return this.order;
  }

  add(text: number, key: Uint8Array, start: number, end: number): void {
    const number = groupOf(start < end ? key[start] : 0, start + 1 < end ? key[start + 1] : 0);
    const group = this.groups.get(number);
    if (group === undefined) this.groups.set(number, { keys: [], texts: [], unsorted: [text] });
    else group.unsorted.push(text);
  }

  sorted(number: number): Omit<KeyGroup, 'unsorted'> {
    const group = this.groups.get(number)!;
    if (group.unsorted.length > 0) {
      const keys = group.keys.concat(group.unsorted.map((text) => this.heap.keyOf(text)));
      const texts = group.texts.concat(group.unsorted.splice(0));
      const order = keys.map((_, i) => i).sort((a, b) => (keys[a] < keys[b] ? -1 : 1));
      group.keys = order.map((i) => keys[i]);
      group.texts = order.map((i) => texts[i]);
    }
    return { keys: group.keys, texts: group.texts };
  }
}

function groupOf(first: number, second: number): number {
  return 256 * first + second;
}

/** Writes a text's postings of one tier, as `TermCursor.copy` does. Without `renumbered` they keep their ordinals. */
export function copyRun(
  heap: PostingHeap,
  text: number,
  tier: number,
  from: number,
  writer: ListWriter,
  renumbered: Int32Array | undefined,
): number {
  if (!(heap.tiersOf(text) & (1 << tier))) return 0;
  const entry = new PackedEntryReader(heap.bytes, heap.startOf(text) + from);
  const end = heap.endOf(text);
  for (const pause = entry.at + BYTES_PER_COPY; entry.at < end;) {
    if (entry.at >= pause) return entry.at - heap.startOf(text);
    const label = entry.varint();
    entry.nextPosting();
    if (label % TIERS !== tier) continue;
    const own = (label / TIERS) | 0;
    const ordinal = renumbered === undefined ? own : renumbered[own];
    if (ordinal !== DROPPED) writer.addPacked(ordinal, entry);
  }
  return 0;
}

export class BufferCursor implements TermCursor {
  bytes: Uint8Array = new Uint8Array(64);
  key: TextKey = '';
  shared = 0;
  private readonly numbers: number[];
  private keys: TextKey[] = [];
  private texts: number[] = [];
  private nextGroup = 0;
  private at = 0;

  constructor(
    private readonly groups: KeyGroups,
    private readonly find: (key: TextKey) => PostingList[],
    from: TextKey,
  ) {
    this.numbers = groups.numbers;
    const first = groupOf(from.charCodeAt(0) || 0, from.charCodeAt(1) || 0);
    while (this.numbers[this.nextGroup] < first) this.nextGroup++;
    this.moveTo(0);
    this.moveTo(countBefore(this.keys, from));
    this.shared = 0;
  }

  get done(): boolean {
    return this.at >= this.keys.length;
  }

  get length(): number {
    return this.key.length;
  }

  get lists(): PostingList[] {
    return this.find(this.key);
  }

  next(): void {
    this.moveTo(this.at + 1);
  }

  skipTo(length: number, next: number): void {
    const prefix = this.key.slice(0, length);
    const { key } = this;
    do this.moveTo(countBefore(this.keys, prefix + String.fromCharCode(next)));
    while (!this.done && this.key.startsWith(prefix) && this.key.charCodeAt(length) < next);
    this.shared = sharedPrefix(key, this.key);
  }

  tiers(): number {
    return this.groups.heap.tiersOf(this.texts[this.at]);
  }

  copy(tier: number, from: number, writer: ListWriter, renumbered: Int32Array): number {
    return copyRun(this.groups.heap, this.texts[this.at], tier, from, writer, renumbered);
  }

  /** A place past the current group's keys is the first of the next group. */
  private moveTo(at: number): void {
    this.at = at;
    if (at >= this.keys.length && this.nextGroup < this.numbers.length) {
      ({ keys: this.keys, texts: this.texts } = this.groups.sorted(this.numbers[this.nextGroup++]));
      this.at = 0;
    }
    if (this.done) return;
    const key = this.keys[this.at];
    this.shared = sharedPrefix(this.key, key);
    this.key = key;
    if (key.length > this.bytes.length) this.bytes = new Uint8Array(2 * key.length);
    for (let i = 0; i < key.length; i++) this.bytes[i] = key.charCodeAt(i);
  }
}

import { ByteReader, type ByteWriter } from '../../encoding/bytes.js';
import { IntList } from '../../encoding/int-list.js';
import { hashString } from '../../model/mod.js';
import type { ListWriter } from '../postings/list-writer.js';
import {
  type ByteSource,
  type ListExtent,
  type ListFiles,
  openLists,
  type PostingList,
  ROW,
} from '../postings/posting-list.js';
import { continuesBelow, countBefore, sharedPrefix, type TextKey } from '../postings/text-key.js';
import { bloomFilter } from './bloom-filter.js';
import type { FileWriter } from './paged-file.js';
import type { TermCursor } from './term-cursor.js';

const BLOCK_TEXTS = 48;
/** One byte has the sizes of a key's shared prefix and of its suffix. This value says that a varint adds to it. */
const LONG = 15;
const BLOCKS_PER_COPY = 64;

/** This part of a segment's dictionary stays in memory. */
export interface DictionaryHead {
  filter: Uint8Array;
  /** This holds the first key of each block. */
  firsts: TextKey[];
  /** This gives where each block starts in the terms file, and where the last one ends. */
  starts: Uint32Array;
}

export function readHead(reader: ByteReader): DictionaryHead {
  const filter = reader.prefixed().slice();
  const starts = new Uint32Array(reader.varint() + 1);
  const firsts: TextKey[] = [];
  for (let block = 1; block < starts.length; block++) {
    firsts.push(reader.latin1(reader.varint()));
    starts[block] = starts[block - 1] + reader.varint();
  }
  return { filter, firsts, starts };
}

/**
 * Writes a dictionary from keys in sorted order. Within a block, each key is front-coded against the one before. A
 * block starts with its offsets into the postings and positions files. Each key is then the length that it shares with
 * the one before, the length and bytes of its remainder, and the sizes of its postings and its positions.
 */
export class DictionaryWriter {
  private readonly hashes = new IntList();
  private readonly firsts: TextKey[] = [];
  private readonly starts: number[] = [];
  private previous = '';
  private postingsEnd = 0;
  private positionsEnd = 0;

  constructor(private readonly out: FileWriter) {}

  /** Adds a key whose postings and positions start where those of the previous key ended. */
  add(key: TextKey, postingsEnd: number, positionsEnd: number): void {
    const { out } = this;
    if (this.hashes.length % BLOCK_TEXTS === 0) {
      this.firsts.push(key);
      this.starts.push(out.size);
      out.varint(this.postingsEnd);
      out.varint(this.positionsEnd);
      this.previous = '';
    }
    const shared = sharedPrefix(this.previous, key);
    const suffix = key.length - shared;
    out.byte((Math.min(shared, LONG) << 4) | Math.min(suffix, LONG));
    if (shared >= LONG) out.varint(shared - LONG);
    if (suffix >= LONG) out.varint(suffix - LONG);
    out.latin1(key, shared);
    out.varint(postingsEnd - this.postingsEnd);
    out.varint(positionsEnd - this.positionsEnd);
    this.hashes.push(hashString(key));
    this.previous = key;
    this.postingsEnd = postingsEnd;
    this.positionsEnd = positionsEnd;
  }

  /** It pauses while it makes the filter. */
  *writeHead(head: ByteWriter): Generator<void> {
    head.prefixed(yield* bloomFilter(this.hashes.values.subarray(0, this.hashes.length)));
    head.varint(this.firsts.length);
    this.firsts.forEach((first, block) => {
      head.varint(first.length);
      head.latin1(first);
      head.varint((this.starts[block + 1] ?? this.out.size) - this.starts[block]);
    });
  }
}

export class DictionaryCursor implements TermCursor, ListExtent {
  done = false;
  bytes: Buffer = Buffer.alloc(64);
  length = 0;
  shared = 0;
  postingsStart = 0;
  postingsEnd = 0;
  positionsStart = 0;
  positionsEnd = 0;
  private block = 0;
  private reader = new ByteReader();
  private blockEnd = 0;
  private opened: PostingList[] | undefined;

  constructor(
    private readonly head: DictionaryHead,
    private readonly files: ListFiles & { terms: ByteSource },
  ) {}

  get key(): TextKey {
    return this.bytes.toString('latin1', 0, this.length);
  }

  get lists(): PostingList[] {
    return (this.opened ??= openLists(this.files, this));
  }

  /** Moves to the first key that does not sort before `key`, and returns whether that is `key` itself. */
  seek(key: TextKey): boolean {
    const { firsts } = this.head;
    const before = countBefore(firsts, key);
    this.enterBlock(firsts[before] === key ? before : Math.max(0, before - 1));
    let matched = 0;
    for (; !this.done; this.next()) {
      const { bytes, length } = this;
      matched = Math.min(matched, this.shared);
      while (matched < length && matched < key.length && bytes[matched] === key.charCodeAt(matched)) matched++;
      if (matched === key.length || (matched < length && bytes[matched] > key.charCodeAt(matched))) break;
    }
    this.shared = 0;
    return !this.done && matched === key.length && matched === this.length;
  }

  next(): void {
    if (this.reader.at === this.blockEnd) this.enterBlock(this.block + 1);
    else this.readKey();
  }

  skipTo(length: number, next: number): void {
    let { block } = this;
    while (continuesBelow(this.head.firsts.at(block + 1), this.bytes, length, next)) block++;
    if (block !== this.block) this.enterBlock(block);
    while (this.reader.at < this.blockEnd) {
      this.readKey();
      if (this.shared < length || (this.shared === length && this.bytes[length] >= next)) return;
    }
    this.enterBlock(block + 1);
  }

  tiers(): number {
    let tiers = 0;
    for (const { tier } of this.lists) tiers |= 1 << tier;
    return tiers;
  }

  copy(tier: number, from: number, writer: ListWriter, renumbered: Int32Array): number {
    for (const list of this.lists) {
      if (list.tier !== tier) continue;
      for (let row = from; row < list.endRow; row += ROW) {
        if (row === from + BLOCKS_PER_COPY * ROW) return row;
        writer.addBlock(list, row, renumbered, this.files.columns);
      }
    }
    return 0;
  }

  private enterBlock(block: number): void {
    const { firsts, starts } = this.head;
    this.done = block >= firsts.length;
    if (this.done) return;
    this.block = block;
    this.reader = this.files.terms.read(starts[block], starts[block + 1]);
    this.blockEnd = this.reader.at + starts[block + 1] - starts[block];
    this.postingsEnd = this.reader.varint();
    this.positionsEnd = this.reader.varint();
    this.readKey();
  }

  private readKey(): void {
    const { reader } = this;
    const source = reader.bytes;
    const sizes = source[reader.at++];
    const shared = sizes >> 4 === LONG ? LONG + reader.varint() : sizes >> 4;
    const length = shared + ((sizes & LONG) === LONG ? LONG + reader.varint() : sizes & LONG);
    if (length > this.bytes.length) this.bytes = Buffer.concat([this.bytes], 2 * length);
    const { bytes } = this;
    let { at } = reader;
    for (let i = shared; i < length; i++) bytes[i] = source[at++];
    reader.at = at;
    this.shared = shared;
    this.length = length;
    this.postingsStart = this.postingsEnd;
    this.postingsEnd += reader.varint();
    this.positionsStart = this.positionsEnd;
    this.positionsEnd += reader.varint();
    this.opened = undefined;
  }
}

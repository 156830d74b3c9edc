import { ByteReader, ByteWriter, textOf } from '../encoding/bytes.js';
import { hashString } from '../model/mod.js';
import { bloomFilter } from './bloom-filter.js';
import type { FileReader, FileWriter } from './paged-file.js';
import { type ListExtent, type ListFiles, PostingBlockCursor } from './posting-blocks.js';
import type { PostingCursor } from './posting.js';
import type { TermCursor } from './segment.js';
import { continuesBelow, countBefore, sharedPrefix, unitRank } from './text-order.js';

const BLOCK_TEXTS = 48;

/** This part of a segment's dictionary stays in memory. */
export interface DictionaryHead {
  filter: Uint8Array;
  /** This holds the first text of each block. */
  firsts: string[];
  /** This gives where each block starts in the terms file, and where the last one ends. */
  starts: number[];
}

export function readHead(reader: ByteReader): DictionaryHead {
  const head: DictionaryHead = { filter: reader.prefixed().slice(), firsts: [], starts: [0] };
  for (let block = 0, blocks = reader.varint(); block < blocks; block++) {
    head.firsts.push(reader.text());
    head.starts.push(head.starts[block] + reader.varint());
  }
  return head;
}

/** Writes a dictionary from texts in sorted order. Within a block, each text is front-coded against the one before. */
export class DictionaryWriter {
  private readonly hashes = new ByteWriter();
  private readonly firsts: string[] = [];
  private readonly starts: number[] = [];
  private count = 0;
  private previous = '';
  private postingsEnd = 0;
  private positionsEnd = 0;

  constructor(private readonly out: FileWriter) {}

  /** Adds a text whose postings and positions start where those of the previous text ended. */
  add(text: string, postingsEnd: number, positionsEnd: number): void {
    const { out } = this;
    if (this.count++ % BLOCK_TEXTS === 0) {
      this.firsts.push(text);
      this.starts.push(out.size);
      out.varint(this.postingsEnd);
      out.varint(this.positionsEnd);
      this.previous = '';
    }
    const shared = sharedPrefix(this.previous, text);
    out.varint(shared);
    out.text(text, shared);
    out.varint(postingsEnd - this.postingsEnd);
    out.varint(positionsEnd - this.positionsEnd);
    this.hashes.uint32(hashString(text));
    this.previous = text;
    this.postingsEnd = postingsEnd;
    this.positionsEnd = positionsEnd;
  }

  writeHead(head: ByteWriter): void {
    const hashes = new ByteReader(this.hashes.bytes);
    head.prefixed(bloomFilter(new Int32Array(this.count).map(() => hashes.uint32())));
    head.varint(this.firsts.length);
    this.firsts.forEach((first, block) => {
      head.text(first);
      head.varint((this.starts[block + 1] ?? this.out.size) - this.starts[block]);
    });
  }
}

export class DictionaryCursor implements TermCursor, ListExtent {
  done = false;
  readonly units: number[] = [];
  length = 0;
  shared = 0;
  postingsStart = 0;
  postingsEnd = 0;
  positionsStart = 0;
  positionsEnd = 0;
  private block = 0;
  private reader = new ByteReader();
  private blockEnd = 0;
  private decoded: string | undefined;

  constructor(
    private readonly head: DictionaryHead,
    private readonly files: ListFiles & { terms: FileReader },
    from: string,
  ) {
    const before = countBefore(head.firsts, from);
    this.enterBlock(head.firsts[before] === from ? before : Math.max(0, before - 1));
    while (!this.done && this.compareTo(from) < 0) this.next();
    this.shared = 0;
  }

  get text(): string {
    return (this.decoded ??= textOf(this.units, this.length));
  }

  compareTo(text: string): number {
    const { units, length } = this;
    for (let i = 0; i < length && i < text.length; i++) {
      if (units[i] !== text.charCodeAt(i)) return unitRank(units[i]) - unitRank(text.charCodeAt(i));
    }
    return length - text.length;
  }

  next(): void {
    if (this.reader.at === this.blockEnd) this.enterBlock(this.block + 1);
    else this.readText();
  }

  skipTo(length: number, rank: number): void {
    const { units } = this;
    let { block } = this;
    while (continuesBelow(this.head.firsts.at(block + 1), units, length, rank)) block++;
    if (block !== this.block) this.enterBlock(block);
    while (this.reader.at < this.blockEnd) {
      this.readText();
      if (this.shared < length || (this.shared === length && unitRank(units[length]) >= rank)) return;
    }
    this.enterBlock(block + 1);
  }

  postings(): PostingCursor {
    return new PostingBlockCursor(this.files, this);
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
    this.readText();
  }

  private readText(): void {
    const { reader, units } = this;
    this.shared = reader.varint();
    this.length = this.shared + reader.varint();
    for (let i = this.shared; i < this.length; i++) units[i] = reader.varint();
    this.postingsStart = this.postingsEnd;
    this.postingsEnd += reader.varint();
    this.positionsStart = this.positionsEnd;
    this.positionsEnd += reader.varint();
    this.decoded = undefined;
  }
}

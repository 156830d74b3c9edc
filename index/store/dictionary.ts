import { spread } from '../partition.js';
import { bloomFilter } from './bloom-filter.js';
import { ByteReader, ByteWriter, textOf } from './bytes.js';
import type { FileReader, FileWriter } from './paged-file.js';
import { PostingBlockCursor } from './posting-blocks.js';
import type { PostingCursor } from './posting.js';
import type { TermCursor } from './segment.js';
import { countBefore, sharedPrefix, unitRank } from './text-order.js';

const BLOCK_TEXTS = 48;

/** The part of a segment's dictionary that stays in memory. */
export interface DictionaryHead {
  filter: Uint8Array;
  /** Each block's first text. */
  firsts: string[];
  /** Where each block starts in the terms file, and where the last one ends. */
  starts: number[];
}

export function readHead(reader: ByteReader): DictionaryHead {
  const head: DictionaryHead = { filter: reader.take(reader.varint()).slice(), firsts: [], starts: [0] };
  for (let block = 0, blocks = reader.varint(); block < blocks; block++) {
    head.firsts.push(reader.text());
    head.starts.push(head.starts[block] + reader.varint());
  }
  return head;
}

/** Takes texts in order. Within a block each is stored as what it adds to the one before. */
export class DictionaryWriter {
  private readonly hashes = new ByteWriter();
  private readonly firsts: string[] = [];
  private readonly starts: number[] = [];
  private count = 0;
  private previous = '';
  private postingsEnd = 0;
  private positionsEnd = 0;

  constructor(private readonly out: FileWriter) {}

  /** The text's list starts where the last one ended. */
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
    this.hashes.uint32(spread(text));
    this.previous = text;
    this.postingsEnd = postingsEnd;
    this.positionsEnd = positionsEnd;
  }

  writeHead(head: ByteWriter): void {
    const hashes = new ByteReader(this.hashes.bytes);
    const filter = bloomFilter(new Int32Array(this.count).map(() => hashes.uint32()));
    head.varint(filter.length);
    head.append(filter);
    head.varint(this.firsts.length);
    this.firsts.forEach((first, block) => {
      head.text(first);
      head.varint((this.starts[block + 1] ?? this.out.size) - this.starts[block]);
    });
  }
}

export interface ListFiles {
  terms: FileReader;
  postings: FileReader;
  positions: FileReader;
}

export class DictionaryCursor implements TermCursor {
  done = false;
  readonly units: number[] = [];
  length = 0;
  shared = 0;
  private block = 0;
  private reader = new ByteReader();
  private blockEnd = 0;
  private decoded: string | undefined;
  private postingsStart = 0;
  private postingsEnd = 0;
  private positionsStart = 0;
  private positionsEnd = 0;

  constructor(
    private readonly head: DictionaryHead,
    private readonly files: ListFiles,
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

  skipPrefix(length: number): void {
    for (;;) {
      while (this.reader.at < this.blockEnd) {
        this.readText();
        if (this.shared < length) return;
      }
      let block = this.block + 1;
      if (!this.blockStartsWith(block, length)) return this.enterBlock(block);
      while (this.blockStartsWith(block + 1, length)) block++;
      this.enterBlock(block);
    }
  }

  postings(): PostingCursor {
    const { postings, positions } = this.files;
    return new PostingBlockCursor(
      postings,
      this.postingsStart,
      this.postingsEnd,
      positions,
      this.positionsStart,
      this.positionsEnd,
    );
  }

  /** Whether a block's first text starts with this text's first `length` units. */
  private blockStartsWith(block: number, length: number): boolean {
    if (block >= this.head.firsts.length) return false;
    const first = this.head.firsts[block];
    for (let i = 0; i < length; i++) if (first.charCodeAt(i) !== this.units[i]) return false;
    return true;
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

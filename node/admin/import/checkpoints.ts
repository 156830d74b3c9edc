import { createHash, hash } from 'node:crypto';
import type { Store, StoreWrite, World } from '../../runtime/world.js';
import { section } from '../../storage/sections.js';
import type { ByteStream } from './bytes.js';

/** A stream is cut into blocks of this size, and an interrupted import goes on at the start of one. */
export const BLOCK_BYTES: number = 256 * 1024;
const MAX_FILES = 1000;
const MAX_AGE_MS = 30 * 24 * 60 * 60 * 1000;
/** Blocks wait while their pages do. After this many, no further checkpoint is made. */
const MAX_WAITING = 100_000;
/** A file's row holds the time of its last checkpoint. Its checkpoints lie under `BLOCK`, by the number of the block. */
const [FILE, BLOCK] = ['file/', 'block/'];

/** It says that in a file that starts with the blocks of this digest, the entries up to `last` are stored. */
interface ImportCheckpoint {
  digest: string;
  last: number;
  /** These entries were refused, or affect later ones, so they are read again. */
  except: number[];
}

/**
 * Lets an import go on where an earlier one was interrupted. Each checkpoint holds a digest of all the input up to it,
 * so the name and the date of a file do not matter, standard input works too, and nothing after a change is passed over.
 * Entries are a file's lines or records, by their numbers.
 */
export class Checkpoints {
  /** This is the id of the file's checkpoints, once it is known. */
  id?: string;
  /** Counts the entries that were passed over. */
  passed = 0;
  /** It stays true while every block is one that an earlier import has stored. */
  isUnchanged = true;
  private readonly digest = createHash('sha256');
  private block = 0;
  private expected?: ImportCheckpoint;
  private storedUpTo = 0;
  private readonly exceptions = new Set<number>();
  private newExceptions: number[] = [];
  private lastAsked = 0;
  private hasEnded = false;
  private readonly waiting: { block: number; digest: string; last: number }[] = [];
  private isFull = false;

  private constructor(
    private readonly store: Store,
    private readonly world: Pick<World, 'clock'>,
    private readonly restart: boolean,
  ) {}

  /** `options` stands for all that changes what the file's entries become. With `restart`, nothing is passed over. */
  static async open(world: Pick<World, 'store' | 'clock'>, options: string, restart: boolean): Promise<Checkpoints> {
    const checkpoints = new Checkpoints(await section(world.store, 'importCheckpoints'), world, restart);
    checkpoints.add(options);
    return checkpoints;
  }

  /** Finds the checkpoints of the file that starts with these bytes. */
  async start(head: Buffer): Promise<void> {
    await this.dropOldFiles();
    this.id = hash('sha256', head).slice(0, 16);
    await this.expectBlock();
  }

  /** Passes a stream on in blocks. One that may be stored already is held back until it has been compared. */
  async *follow(bytes: ByteStream): ByteStream {
    let held: Buffer[] = [];
    let room = BLOCK_BYTES;
    for await (let chunk of bytes) {
      while (chunk.length > 0) {
        const piece = chunk.subarray(0, room);
        [chunk, room] = [chunk.subarray(piece.length), room - piece.length];
        this.add(piece);
        if (this.expected === undefined) yield piece;
        else held.push(piece);
        if (room > 0) continue;
        await this.compareBlock();
        yield* held;
        await this.endBlock();
        [held, room] = [[], BLOCK_BYTES];
      }
    }
    await this.endInput();
    yield* held;
  }

  /** Adds input to the current block. */
  add(input: Buffer | string): void {
    this.digest.update(input);
  }

  /** Takes the block as complete. If it is as before, its entries count as stored. */
  async compareBlock(): Promise<void> {
    const { expected } = this;
    if (expected === undefined) return;
    if (expected.digest === this.digest.copy().digest('base64')) {
      this.storedUpTo = expected.last;
      for (const number of expected.except) this.exceptions.add(number);
    } else await this.diverge();
  }

  /** Starts the next block. Every entry that was asked about so far depends on the blocks up to here alone. */
  async endBlock(): Promise<void> {
    this.isFull ||= this.waiting.length === MAX_WAITING;
    if (!this.isUnchanged && !this.isFull)
      this.waiting.push({ block: this.block, digest: this.digest.copy().digest('base64'), last: this.lastAsked });
    this.block++;
    if (this.isUnchanged) await this.expectBlock();
  }

  /** Completes the last block, which a longer file must not match. */
  async endInput(): Promise<void> {
    this.add('end');
    this.hasEnded = true;
    await this.compareBlock();
  }

  /** Tells whether to pass over an entry. A reader asks once for each, in order, when it has read the entry's bytes. */
  isStored(number: number): boolean {
    this.lastAsked = number;
    const isStored = number <= this.storedUpTo && !this.exceptions.has(number);
    if (isStored) this.passed++;
    return isStored;
  }

  /** Has a later import read this entry even if it passes over those around it. */
  readAgain(number: number): void {
    if (number > this.storedUpTo) this.newExceptions.push(number);
  }

  /** Tells whether `save` would write anything. */
  isDue(storedUpTo: number): boolean {
    return this.waiting.length > 0 && this.waiting[0].last <= storedUpTo;
  }

  /** Records that the entries up to this number are on disk. */
  async save(storedUpTo: number): Promise<void> {
    const due = this.waiting.splice(0, this.waiting.findLastIndex(({ last }) => last <= storedUpTo) + 1);
    if (due.length === 0) return;
    const writes = due.map(({ block, digest, last }): StoreWrite => {
      const except = this.newExceptions.filter((number) => number <= last);
      this.newExceptions = this.newExceptions.filter((number) => number > last);
      const checkpoint: ImportCheckpoint = { digest, last, except };
      return { type: 'put', key: blockKey(this.id!, block), value: Buffer.from(JSON.stringify(checkpoint)) };
    });
    const time = Buffer.from(String(this.world.clock.now()));
    await this.store.batch([...writes, { type: 'put', key: Buffer.from(FILE + this.id!), value: time }]);
  }

  /** Ends an import that has stored all of its file. The checkpoints stay only if they are to be `kept`. */
  async finish(kept: boolean): Promise<void> {
    if (!kept) return dropFile(this.store, this.id ?? '');
    if (this.hasEnded) await this.endBlock();
    await this.save(Infinity);
  }

  private async expectBlock(): Promise<void> {
    const row = this.restart ? undefined : await this.store.get(blockKey(this.id!, this.block));
    this.expected = row && (JSON.parse(row.toString()) as ImportCheckpoint);
    if (row === undefined && !this.hasEnded) await this.diverge();
  }

  /** From here on, this import may replace the pages that the old checkpoints stand for. */
  private async diverge(): Promise<void> {
    [this.expected, this.isUnchanged] = [undefined, false];
    await dropBlocks(this.store, this.id!, this.block);
  }

  private async dropOldFiles(): Promise<void> {
    const rows = await this.store.iterator({ gt: Buffer.from(FILE) }).all();
    const files = rows.map(([key, time]) => ({ id: key.toString().slice(FILE.length), time: Number(time.toString()) }));
    for (const [i, { id, time }] of files.sort((a, b) => b.time - a.time).entries()) {
      if (i >= MAX_FILES || time < this.world.clock.now() - MAX_AGE_MS) await dropFile(this.store, id);
    }
  }
}

/** Drops the checkpoints that imports were asked to keep. */
export async function dropCheckpoints(store: Store, ids: string[]): Promise<void> {
  const checkpoints = await section(store, 'importCheckpoints');
  for (const id of ids) await dropFile(checkpoints, id);
}

function blockKey(id: string, block: number): Buffer {
  return Buffer.from(`${BLOCK}${id}/${String(block).padStart(10, '0')}`);
}

function dropBlocks(store: Store, id: string, from: number): Promise<void> {
  return store.clear({ gte: blockKey(id, from), lt: Buffer.from(`${BLOCK}${id}/~`) });
}

async function dropFile(store: Store, id: string): Promise<void> {
  await dropBlocks(store, id, 0);
  await store.del(Buffer.from(FILE + id));
}

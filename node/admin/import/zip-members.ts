import { crc32, createInflateRaw } from 'node:zlib';
import { type ByteStream, decompress } from './bytes.js';

const MEMBER = Buffer.from('PK\x03\x04', 'latin1');
const DESCRIPTOR = Buffer.from('PK\x07\x08', 'latin1');
/** The central directory follows the members. In an empty archive, only its end record is there. */
const AFTER_MEMBERS = ['PK\x01\x02', 'PK\x05\x06'];
const HEADER_BYTES = 30;
/** A descriptor has its signature, a checksum, and two sizes of 4 bytes each, or of 8 in a large archive. */
const [DESCRIPTOR_BYTES, LARGE_DESCRIPTOR_BYTES] = [16, 24];
const [ENCRYPTED, HAS_DESCRIPTOR] = [1, 8];
const [STORED, DEFLATED] = [0, 8];
const LARGE_SIZES_FIELD = 1;

/** The message says what is wrong with the archive. */
export class ZipFault extends Error {}

export interface ZipMember {
  name: string;
  /** The content can be read only until the next member is asked for. */
  bytes: ByteStream;
}

/**
 * Reads a zip archive from its start, as its members come. A reader that goes by the central directory, as yauzl does,
 * needs the end of the file first, which a pipe does not give and a download that was cut off lacks.
 */
export class ZipReader {
  /** Counts the bytes of the archive that have been taken. */
  offset = 0;
  private readonly chunks: AsyncIterator<Buffer, void>;
  private buffered: Buffer = Buffer.alloc(0);

  constructor(file: ByteStream) {
    this.chunks = file[Symbol.asyncIterator]();
  }

  async *members(): AsyncGenerator<ZipMember> {
    for (;;) {
      const signature = await this.peek(MEMBER.length);
      if (AFTER_MEMBERS.includes(signature.toString('latin1'))) return this.checkEnd();
      if (signature.length === MEMBER.length && !signature.equals(MEMBER))
        throw new ZipFault('the zip archive is damaged here');
      const header = await this.take(HEADER_BYTES);
      const name = (await this.take(header.readUInt16LE(26))).toString();
      const extra = await this.take(header.readUInt16LE(28));
      const [flags, method] = [header.readUInt16LE(6), header.readUInt16LE(8)];
      const expected = { checksum: header.readUInt32LE(14) };
      const packed = flags & HAS_DESCRIPTOR ? this.untilDescriptor(expected) : this.next(packedSize(header, extra));
      // The member is read to its end below, even if the caller stops early.
      const unclosed = { [Symbol.asyncIterator]: () => ({ next: () => packed.next() }) };
      yield { name, bytes: unpack(name, unclosed, flags, method, expected) };
      for await (const _ of packed);
    }
  }

  private async *next(length: number): AsyncGenerator<Buffer, void> {
    for (let left = length; left > 0;) {
      const piece = await this.take(Math.min(left, this.buffered.length || 1));
      left -= piece.length;
      yield piece;
    }
  }

  /** A writer that streams puts a member's size after it. The descriptor is known by its signature and that size. */
  private async *untilDescriptor(expected: { checksum: number }): AsyncGenerator<Buffer, void> {
    const start = this.offset;
    for (;;) {
      const ahead = await this.peek(LARGE_DESCRIPTOR_BYTES + 2);
      if (ahead.length < DESCRIPTOR_BYTES) await this.take(DESCRIPTOR_BYTES);
      if (ahead.subarray(0, 4).equals(DESCRIPTOR) && ahead.readUInt32LE(8) === (this.offset - start) % 2 ** 32) {
        expected.checksum = ahead.readUInt32LE(4);
        const isSmall = ahead.toString('latin1', DESCRIPTOR_BYTES, DESCRIPTOR_BYTES + 2) === 'PK';
        await this.take(isSmall ? DESCRIPTOR_BYTES : LARGE_DESCRIPTOR_BYTES);
        return;
      }
      const found = this.buffered.indexOf(DESCRIPTOR, 1);
      yield await this.take(found > 0 ? found : this.buffered.length - DESCRIPTOR.length + 1);
    }
  }

  /** Reads the rest of the file, whose last record tells that nothing is missing. */
  private async checkEnd(): Promise<void> {
    let hasEndRecord = false;
    while ((await this.peek(22)).length === 22) {
      hasEndRecord ||= this.buffered.subarray(0, -18).includes(AFTER_MEMBERS[1], 0, 'latin1');
      await this.take(this.buffered.length - 21);
    }
    await this.take(this.buffered.length + Number(!hasEndRecord));
  }

  /** Returns the next bytes without taking them, and fewer at the end of the file. */
  private async peek(length: number): Promise<Buffer> {
    while (this.buffered.length < length) {
      const next = await this.chunks.next();
      if (next.done) break;
      this.buffered = this.buffered.length === 0 ? next.value : Buffer.concat([this.buffered, next.value]);
    }
    return this.buffered.subarray(0, length);
  }

  private async take(length: number): Promise<Buffer> {
    const bytes = await this.peek(length);
    this.buffered = this.buffered.subarray(bytes.length);
    this.offset += bytes.length;
    if (bytes.length < length) throw new ZipFault('the zip archive is cut off here');
    return bytes;
  }
}

function packedSize(header: Buffer, extra: Buffer): number {
  const size = header.readUInt32LE(18);
  for (let at = 0; size === 0xffffffff && at + 20 <= extra.length; at += 4 + extra.readUInt16LE(at + 2)) {
    if (extra.readUInt16LE(at) === LARGE_SIZES_FIELD) return Number(extra.readBigUInt64LE(at + 12));
  }
  return size;
}

async function* unpack(
  name: string,
  packed: ByteStream,
  flags: number,
  method: number,
  expected: { checksum: number },
): ByteStream {
  if (flags & ENCRYPTED) throw new ZipFault(`${name} is encrypted`);
  if (method !== STORED && method !== DEFLATED) throw new ZipFault(`${name} has a compression other than deflate`);
  let checksum = 0;
  for await (const chunk of method === STORED ? packed : decompress(packed, createInflateRaw())) {
    checksum = crc32(chunk, checksum);
    yield chunk;
  }
  if (checksum !== expected.checksum)
    throw new ZipFault(`the checksum of ${name} does not match, so its pages may be altered`);
}

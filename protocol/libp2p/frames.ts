import type { Stream } from '@libp2p/interface';
import { Uint8ArrayList } from 'uint8arraylist';
import { MAX_MESSAGE_BYTES, TransportError } from '../model/transport.js';

/**
 * A frame is sent as the body's length and the id (32-bit big-endian), then the body. A response has its request's id.
 */
export interface Frame {
  id: number;
  body: Uint8Array;
}

const HEADER_BYTES = 8;

/** Cuts a stream's bytes into frames. */
export class FrameReader {
  private readonly buffer = new Uint8ArrayList();

  push(bytes: Uint8Array | Uint8ArrayList): void {
    this.buffer.append(bytes);
  }

  /** Returns the next whole frame, if there is one. Throws as soon as a header announces too long a body. */
  next(): Frame | undefined {
    const { buffer } = this;
    if (buffer.byteLength < HEADER_BYTES) return undefined;
    const header = buffer.subarray(0, HEADER_BYTES);
    const view = new DataView(header.buffer, header.byteOffset, HEADER_BYTES);
    const length = view.getUint32(0);
    if (length > MAX_MESSAGE_BYTES) throw tooLarge('message', length, MAX_MESSAGE_BYTES);
    const end = HEADER_BYTES + length;
    if (buffer.byteLength < end) return undefined;
    const frame = { id: view.getUint32(4), body: buffer.subarray(0, end).subarray(HEADER_BYTES) };
    buffer.consume(end);
    return frame;
  }
}

/** Sends the frames of one tick together: encryption and system calls cost more for each write than for each byte. */
export class FrameWriter {
  private parts: Uint8Array[] = [];
  private bytes = 0;

  constructor(private readonly stream: Stream) {}

  /** Counts the bytes that are waiting for the peer to accept them. */
  get backlog(): number {
    return this.bytes + this.stream.writeBufferLength;
  }

  write({ id, body }: Frame): void {
    if (this.parts.length === 0) process.nextTick(this.flush);
    const header = Buffer.allocUnsafe(HEADER_BYTES);
    header.writeUInt32BE(body.length, 0);
    header.writeUInt32BE(id, 4);
    this.parts.push(header, body);
    this.bytes += HEADER_BYTES + body.length;
  }

  private readonly flush = (): void => {
    const batch = Buffer.concat(this.parts, this.bytes);
    this.parts = [];
    this.bytes = 0;
    try {
      this.stream.send(batch);
    } catch (error) {
      this.stream.abort(error as Error);
    }
  };
}

export function tooLarge(what: string, bytes: number, limit: number): TransportError {
  return new TransportError('too-large', `A ${what} of ${bytes} bytes is over the limit of ${limit}; send it in parts`);
}

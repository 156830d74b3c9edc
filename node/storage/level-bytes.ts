/** This is one write as LevelDB keeps it. Of the writes to a key, the one with the highest sequence number counts. */
export interface LevelWrite {
  key: Buffer;
  sequence: number;
  /** It is missing for a deletion. */
  value?: Buffer;
}

/** Reads the numbers and strings of LevelDB's formats. It throws a `RangeError` at the end of the bytes. */
export class LevelReader {
  constructor(
    private readonly bytes: Buffer,
    private at = 0,
  ) {}

  get done(): boolean {
    return this.at >= this.bytes.length;
  }

  varint(): number {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.bytes.readUInt8(this.at++);
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  take(length: number): Buffer {
    if (this.at + length > this.bytes.length) throw new RangeError('a length points past the end');
    return this.bytes.subarray(this.at, (this.at += length));
  }

  /** Reads a length, and then that many bytes. */
  slice(): Buffer {
    return this.take(this.varint());
  }
}

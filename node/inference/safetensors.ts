import { closeSync, openSync, readSync } from 'node:fs';

interface TensorHeader {
  dtype: string;
  shape: number[];
  data_offsets: [number, number];
}

/** Reads the tensors of a safetensors file piece by piece, so that the whole file is never in memory. */
export class TensorFile {
  private readonly descriptor: number;
  private readonly tensors: Record<string, TensorHeader | undefined>;
  private readonly start: number;

  constructor(path: string) {
    this.descriptor = openSync(path, 'r');
    const length = Buffer.alloc(8);
    readSync(this.descriptor, length, 0, length.length, 0);
    const header = Buffer.alloc(Number(length.readBigUInt64LE()));
    readSync(this.descriptor, header, 0, header.length, length.length);
    this.tensors = JSON.parse(header.toString()) as typeof this.tensors;
    this.start = length.length + header.length;
  }

  has(name: string): boolean {
    return this.tensors[name] !== undefined;
  }

  shape(name: string): number[] {
    return this.header(name).shape;
  }

  /** Fills `into` with a tensor's floats, from the one at index `first` on. */
  read(name: string, into: Float32Array, first = 0): void {
    const [begin, end] = this.header(name).data_offsets;
    const from = begin + first * 4;
    const read = readSync(this.descriptor, into, 0, into.byteLength, this.start + from);
    if (read < into.byteLength || from + read > end) throw new Error(`the tensor ${name} is too short`);
  }

  close(): void {
    closeSync(this.descriptor);
  }

  private header(name: string): TensorHeader {
    const header = this.tensors[name];
    if (header?.dtype !== 'F32') throw new Error(`the model has no tensor ${name} of 32-bit floats`);
    return header;
  }
}

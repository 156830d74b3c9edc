import { KERNELS } from './compiled-kernels.js';

/** A pointer is an offset into the memory of the kernels. */
export type Pointer = number;

/** `kernels/transformer.ts` describes these functions. */
interface KernelExports {
  packWeights(from: Pointer, rows: number, width: number, to: Pointer, scales: Pointer): void;
  addPackedRow(weights: Pointer, scales: Pointer, row: number, width: number, to: Pointer): void;
  packInputs(from: Pointer, rows: number, width: number, to: Pointer, scales: Pointer): void;
  multiply(
    inputs: Pointer,
    inputScales: Pointer,
    rows: number,
    width: number,
    weights: Pointer,
    weightScales: Pointer,
    biases: Pointer,
    outputs: number,
    to: Pointer,
  ): void;
  attend(from: Pointer, rows: number, width: number, heads: number, scratch: Pointer, to: Pointer): void;
  addAndNormalise(to: Pointer, added: Pointer, rows: number, width: number, gains: Pointer, biases: Pointer): void;
  gelu(values: Pointer, count: number): void;
}

interface LinearMemory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): void;
}

/** TypeScript declares WebAssembly only together with a browser's globals. */
declare const WebAssembly: {
  Memory: new (size: { initial: number }) => LinearMemory;
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: KernelExports };
};

const PAGE_BYTES = 65_536;
const ALIGNMENT = 64;

/** Holds one instance of the WebAssembly kernels, with a memory that only grows. */
export class Kernels {
  readonly run: KernelExports;
  private readonly memory = new WebAssembly.Memory({ initial: 1 });
  private used = PAGE_BYTES;

  constructor() {
    const module = new WebAssembly.Module(Buffer.from(KERNELS, 'base64'));
    this.run = new WebAssembly.Instance(module, { env: { memory: this.memory } }).exports;
  }

  allocate(bytes: number): Pointer {
    const at = this.used;
    this.used += Math.ceil(bytes / ALIGNMENT) * ALIGNMENT;
    const lacking = this.used - this.memory.buffer.byteLength;
    if (lacking > 0) this.memory.grow(Math.ceil(lacking / PAGE_BYTES));
    return at;
  }

  /** The view is valid until the next allocation. */
  floats(at: Pointer, count: number): Float32Array {
    return new Float32Array(this.memory.buffer, at, count);
  }
}

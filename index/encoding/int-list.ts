import { grownBytes } from './growth.js';

/** This list of 32-bit integers replaces `values` as it grows. Only the first `length` values are in use. */
export class IntList {
  values: Int32Array = new Int32Array(1024);
  length = 0;

  push(value: number): void {
    if (this.length === this.values.length) {
      const larger = new Int32Array(new ArrayBuffer(grownBytes(this.values.byteLength)));
      larger.set(this.values);
      this.values = larger;
    }
    this.values[this.length++] = value;
  }
}

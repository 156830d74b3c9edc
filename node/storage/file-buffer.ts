import { open } from 'node:fs/promises';
import { grownBytes } from '../../index/mod.js';
import { ifMissing } from './checked-file.js';

/**
 * Reads whole files, one after another, into the same memory. A buffer for each of a store's tables would pile up until the
 * next garbage collection, and the C library would not give that memory back.
 */
export class FileBuffer {
  private memory = Buffer.alloc(0);

  /** The bytes are valid until the next call. A file that the disk fails to read counts as missing. */
  read(path: string): Promise<Buffer | undefined> {
    return this.fill(path).catch(ifMissing);
  }

  private async fill(path: string): Promise<Buffer> {
    const file = await open(path);
    try {
      const { size } = await file.stat();
      if (size > this.memory.length) this.memory = Buffer.allocUnsafeSlow(grownBytes(size));
      let length = 0;
      while (length < size) {
        const { bytesRead } = await file.read(this.memory, length, size - length);
        if (bytesRead === 0) break;
        length += bytesRead;
      }
      return this.memory.subarray(0, length);
    } finally {
      await file.close();
    }
  }
}

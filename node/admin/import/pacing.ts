import { setImmediate as nextTurn } from 'node:timers/promises';
import type { ByteStream } from './bytes.js';

// A small gzip file unpacks to megabytes that are all at hand, so reading them never waits by itself.

export const BYTES_PER_TURN: number = 64 * 1024;
const ITEMS_PER_TURN = 256;

/** Lets the node's other work run, and throws if the client has gone meanwhile. */
export async function giveWay(signal?: AbortSignal): Promise<void> {
  await nextTurn();
  signal?.throwIfAborted();
}

export async function* pacedBytes(bytes: ByteStream, signal?: AbortSignal): ByteStream {
  let taken = 0;
  for await (const chunk of bytes) {
    for (let at = 0; at < chunk.length; at += BYTES_PER_TURN) {
      const piece = chunk.subarray(at, at + BYTES_PER_TURN);
      yield piece;
      if ((taken += piece.length) < BYTES_PER_TURN) continue;
      taken = 0;
      await giveWay(signal);
    }
  }
}

export async function* pacedItems<Item>(items: AsyncIterable<Item>, signal?: AbortSignal): AsyncGenerator<Item> {
  let taken = 0;
  for await (const item of items) {
    signal?.throwIfAborted();
    yield item;
    if (++taken % ITEMS_PER_TURN === 0) await giveWay(signal);
  }
}

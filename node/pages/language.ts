import { constants, inflateRawSync } from 'node:zlib';
import type { OpenRecord } from '../../protocol/mod.js';

/** Enough for deflate's largest table of codes and the first field. */
const HEAD_BYTES = 512;
/** Protobuf's tag of `PageContent.language`, which is written first unless it is empty. */
const LANGUAGE_TAG = 0x22;

/** A page's language, from the head of its content alone. */
export function languageOf({ content }: Pick<OpenRecord, 'content'>): string {
  try {
    const head = inflateRawSync(content.subarray(0, HEAD_BYTES), { finishFlush: constants.Z_SYNC_FLUSH });
    return head[0] === LANGUAGE_TAG && head[1] < 128 ? head.toString('utf8', 2, 2 + head[1]) : '';
  } catch {
    return '';
  }
}

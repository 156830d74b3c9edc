import { codingsOf, undoCoding, tooLargeReason } from '../../../crawl/mod.js';
import { type HeaderFields, MAX_HEADER_BYTES, parseFields } from './warc-records.js';

/** An HTTP request or response, with its body still chunked and compressed as it was sent. */
export interface HttpMessage {
  firstLine: string;
  headers: HeaderFields;
  body: Buffer;
}

/** Parses the block of a WARC record. Interim responses, such as `100 Continue`, are skipped. */
export function parseMessage(block: Buffer): HttpMessage {
  const start = block.toString('latin1', 0, MAX_HEADER_BYTES);
  const blankLine = /\n\r?\n|$/g;
  for (;;) {
    const from = blankLine.lastIndex;
    const head = start.slice(from, blankLine.exec(start)!.index);
    const [firstLine] = head.split('\n', 1);
    if (blankLine.lastIndex < start.length && /^HTTP\/\S+ +1\d\d/.test(firstLine)) continue;
    return { firstLine, headers: parseFields(head.slice(firstLine.length)), body: block.subarray(blankLine.lastIndex) };
  }
}

/**
 * Returns the dechunked and decompressed body, or the reason why that failed. `truncated` means that the archiver cut
 * the body on purpose. Some archivers store a decoded body under the original headers, so a plain body is left alone.
 */
export async function decodeBody(
  { headers, body }: HttpMessage,
  limit: number,
  truncated: boolean,
): Promise<Buffer | string> {
  const chunked = /\bchunked\b/i.test(headers['transfer-encoding'] ?? '');
  const { joined, whole } = chunked ? dechunk(body) : { joined: body, whole: true };
  const codings = codingsOf(headers['content-encoding']);
  if (codings === undefined) return `its content encoding, ${headers['content-encoding'].slice(0, 40)}, is not read`;
  const short = !chunked && codings.length === 0 && body.length < Number(headers['content-length']);
  if ((!whole || short) && !truncated) return 'its body was archived only in part';
  let content = { chunks: [joined], more: truncated };
  for (const coding of looksPlain(joined) ? [] : codings) {
    try {
      content = await undoCoding(coding, content, limit);
    } catch {
      return `its ${coding} stream is broken`;
    }
  }
  const bytes = Buffer.concat(content.chunks);
  return bytes.length > limit ? tooLargeReason(limit) : bytes;
}

/** Tells whether a body is a PDF or a zip archive, or starts with 64 bytes of text, which no compressed stream does. */
function looksPlain(body: Buffer): boolean {
  // oxlint-disable-next-line no-control-regex
  return /^%PDF-|^PK\x03\x04|^[^\p{Cc}\ufffd]*$/u.test(body.toString('utf8', 0, 64).replace(/\s|\ufffd$/g, ''));
}

function dechunk(body: Buffer): { joined: Buffer; whole: boolean } {
  const text = body.toString('latin1');
  const sizeLine = /(?:\r?\n)?([\da-f]{1,8})[ \t]*(?:;[^\n]*)?\r?\n/iy;
  const joined = Buffer.alloc(body.length);
  let [at, length] = [0, 0];
  for (;;) {
    sizeLine.lastIndex = at;
    const size = parseInt(sizeLine.exec(text)?.[1] ?? '', 16);
    if (Number.isNaN(size) && at === 0) return { joined: body, whole: true };
    if (!(size > 0)) return { joined: joined.subarray(0, length), whole: size === 0 };
    at = Math.min(body.length, sizeLine.lastIndex + size);
    length += body.copy(joined, length, sizeLine.lastIndex, at);
  }
}

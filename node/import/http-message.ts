import { codingsOf, undoCoding } from '../../crawl/mod.js';
import { type Fields, parseFields } from './warc-records.js';

const CHUNK_SIZE = /^(?:\r?\n)?([\da-f]{1,8})[ \t]*(?:;[^\n]*)?\r?\n/i;
const MAX_CHUNK_LINE = 1024;

/** A request or a response, as it went over the wire. */
export interface Message {
  firstLine: string;
  headers: Fields;
  body: Buffer;
}

/** Interim responses, such as `100 Continue`, are passed over. */
export function parseMessage(block: Buffer): Message {
  for (let rest = block; ;) {
    const ends = [rest.indexOf('\n\r\n'), rest.indexOf('\n\n')].filter((at) => at >= 0);
    const end = Math.min(rest.length, ...ends);
    const head = rest.toString('latin1', 0, end);
    const [firstLine] = head.split('\n', 1);
    rest = rest.subarray(end + (rest[end + 1] === 0x0d ? 3 : 2));
    if (rest.length > 0 && /^HTTP\/\S+ +1\d\d/.test(firstLine)) continue;
    return { firstLine, headers: parseFields(head.slice(firstLine.length)), body: rest };
  }
}

/**
 * The body without its chunking and compression, or why it cannot be had. `truncated` says that the archiver kept only
 * its start on purpose. Some archivers store the plain body under the old headers, so the bytes have the last word.
 */
export async function contentOf(
  { headers, body }: Message,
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
  return bytes.length > limit ? `it is larger than the limit of ${limit / 2 ** 20} MiB` : bytes;
}

/** No compressed stream starts with so long a run of text. */
function looksPlain(body: Buffer): boolean {
  return /^%PDF-|^[^\p{Cc}\ufffd]*$/u.test(body.toString('utf8', 0, 64).replace(/\s|\ufffd$/g, ''));
}

function dechunk(body: Buffer): { joined: Buffer; whole: boolean } {
  const pieces: Buffer[] = [];
  for (let at = 0; ;) {
    const sizeLine = CHUNK_SIZE.exec(body.toString('latin1', at, at + MAX_CHUNK_LINE));
    if (sizeLine === null && at === 0) return { joined: body, whole: true };
    const size = sizeLine === null ? 0 : parseInt(sizeLine[1], 16);
    if (sizeLine === null || size === 0) return { joined: Buffer.concat(pieces), whole: sizeLine !== null };
    at += sizeLine[0].length;
    pieces.push(body.subarray(at, (at += size)));
  }
}

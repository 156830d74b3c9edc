import { decodeBuffer } from 'encoding-sniffer';

/** How far into markup a charset declaration is looked for. */
const DECLARATION_BYTES = 65_536;
/** Room for an XML declaration, and for the rest of a `<meta>` tag after the word `charset`. */
const TAG_BYTES = 256;
const BYTE_ORDER_MARK_BYTES = 3;
/** Published logs are full of colour codes, whose last letter would stick to the next word. */
// oxlint-disable-next-line no-control-regex
const TERMINAL_CODE = /\x1b\[[\d;?]*[a-zA-Z]/g;

/** HTML or XML, by its byte order mark, then its header, then its own declaration, and else as UTF-8. */
export function decodeMarkup(body: Uint8Array, contentType?: string): string {
  // The sniffer never stops early, and would spend a seventh of a page's time past the last place that can matter.
  const start = bufferOf(body).toString('latin1', 0, DECLARATION_BYTES);
  let last = 0;
  for (const { index } of start.matchAll(/charset/gi)) last = index;
  return decode(body, contentType, last + TAG_BYTES);
}

/** Plain text declares nothing itself: a `<meta>` there is an example. */
export function decodeText(body: Uint8Array, contentType?: string): string {
  return decode(body, contentType, BYTE_ORDER_MARK_BYTES);
}

function decode(body: Uint8Array, contentType: string | undefined, maxBytes: number): string {
  const transportLayerEncodingLabel = /charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType ?? '')?.[1];
  const text = decodeBuffer(bufferOf(body), { transportLayerEncodingLabel, defaultEncoding: 'utf-8', maxBytes });
  return text.includes('\x1b') ? text.replace(TERMINAL_CODE, '') : text;
}

function bufferOf(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

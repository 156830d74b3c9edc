import { decodeBuffer } from 'encoding-sniffer';

/**
 * This many bytes are searched for the charset. Markup may start a declaration anywhere in its first 64 KiB. Plain text
 * has only its byte order mark, because a `<meta>` there is just an example.
 */
const SNIFFED_BYTES = { markup: 65_536 + 256, text: 3 };
/** Published logs are full of colour codes, whose last letter would stick to the next word. */
// oxlint-disable-next-line no-control-regex
const TERMINAL_CODE = /\x1b\[[\d;?]*[a-zA-Z]/g;

/** Decodes a body by its byte order mark, then its Content-Type, then its own declaration, and otherwise as UTF-8. */
export function decodeBody(body: Uint8Array, syntax: 'markup' | 'text', contentType = ''): string {
  return decodeBuffer(Buffer.from(body.buffer, body.byteOffset, body.length), {
    transportLayerEncodingLabel: /charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1],
    defaultEncoding: 'utf-8',
    maxBytes: SNIFFED_BYTES[syntax],
  }).replace(TERMINAL_CODE, '');
}

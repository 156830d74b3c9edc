import { isUtf8 } from 'node:buffer';
import { analyse } from 'chardet';
import { decodeBuffer } from 'encoding-sniffer';

/**
 * This many bytes are searched for the charset. Markup may start a declaration anywhere in its first 64 KiB. Plain text
 * has only its byte order mark, because a `<meta>` there is just an example.
 */
const SNIFFED_BYTES = { markup: 65_536 + 256, text: 3 };
const MAX_DECLARATION = 1024;
/** Published logs are full of colour codes, whose last letter would stick to the next word. */
// oxlint-disable-next-line no-control-regex
const TERMINAL_CODE = /\x1b\[[\d;?]*[a-zA-Z]/g;

/** The detector sees at most this many bytes, out of the `SEARCHED_BYTES` that surround the first one outside ASCII. */
const SAMPLE_BYTES = 4096;
const SEARCHED_BYTES = 65_536;
/** The detector gives this confidence to any charset in which the bytes are merely valid. */
const NO_EVIDENCE = 10;
/** These are the detector's answers that browsers decode too. */
const LEGACY = /^(?:windows-|ISO-8859-|KOI8-|EUC-|Shift_JIS|Big5|GB18030)/;
const WESTERN = 'windows-1252';
const WESTERN_NAMES = /^(?:windows-1252|ISO-8859-1)$/;
const CENTRAL = /^(?:windows-1250|ISO-8859-2)$/;
/** These differ from the Western charset in a few letters, so in a short text they can lead it by chance. */
const OTHER_LATIN = /^(?:windows-125[0478]|ISO-8859-[29])$/;
/** Such a charset must lead by this much confidence, divided by the square root of the sample's length. */
const CLEAR_LEAD = 100;
/** Western text has no sign such as ³, ¹ or ¿ inside a word, and has ì only at the end of one. */
const NOT_WESTERN = /[a-z\xe0-\xff][\xa1\xa3\xa5\xb1\xb3\xb6\xb9\xbc\xbe\xbf\xec][a-z\xe0-\xff]/;

/**
 * Decodes a body by its byte order mark, then its Content-Type, then its own declaration, then its likeliest charset. A
 * guess needs a sentence or two to be right, and ISO-2022-JP is not detected.
 */
export function decodeBody(body: Uint8Array, syntax: 'markup' | 'text', contentType = ''): string {
  const bytes = Buffer.from(body.buffer, body.byteOffset, body.length);
  const text = decodeBuffer(bytes, {
    transportLayerEncodingLabel: /charset\s*=\s*["']?([\w.:-]+)/i.exec(contentType)?.[1],
    defaultEncoding: likeliestCharset(bytes),
    maxBytes: sniffedLength(bytes, SNIFFED_BYTES[syntax]),
  });
  return text.includes('\x1b') ? text.replace(TERMINAL_CODE, '') : text;
}

/** The sniffer reads on to its limit even after a declaration, so the limit is set just past the last possible one. */
function sniffedLength(bytes: Buffer, limit: number): number {
  let last = 0;
  for (const { index } of bytes.toString('latin1', 0, limit).matchAll(/<meta\b[^<>]{0,1024}charset/gi)) last = index;
  return Math.min(limit, last + 2 * MAX_DECLARATION);
}

function likeliestCharset(bytes: Buffer): string {
  if (isUtf8(bytes)) return 'utf-8';
  const sample = sampleOf(bytes);
  // Few byte pairs of a legacy charset are valid UTF-8, so such text is UTF-8 with a stray byte or a cut character.
  const characters = sample.toString().match(/[^\0-\x7f]/gu) ?? [];
  if (2 * characters.filter((each) => each === '\ufffd').length <= characters.length) return 'utf-8';
  const guesses = analyse(sample).filter(({ name, confidence }) => confidence > NO_EVIDENCE && LEGACY.test(name));
  if (guesses.length === 0) return WESTERN;
  const isWestern = !NOT_WESTERN.test(sample.toString('latin1'));
  const [best] = guesses;
  const central = guesses.find(({ name }) => CENTRAL.test(name));
  if (
    !isWestern &&
    central &&
    (best === central || WESTERN_NAMES.test(best.name)) &&
    central.confidence >= 0.8 * best.confidence
  )
    return central.name;
  const lead = best.confidence - (guesses.find(({ name }) => WESTERN_NAMES.test(name))?.confidence ?? 0);
  return OTHER_LATIN.test(best.name) && lead < CLEAR_LEAD / Math.sqrt(sample.length) ? WESTERN : best.name;
}

/** Returns the runs of text that have bytes outside ASCII. Markup and scripts would make every page look English. */
function sampleOf(bytes: Buffer): Buffer {
  const start = Math.max(0, bytes.findIndex((byte) => byte > 0x7f) - 200);
  const runs = bytes.toString('latin1', start, start + SEARCHED_BYTES).split(/[<>\n]/);
  const foreign = runs.filter((run) => /[\x80-\xff]/.test(run));
  return Buffer.from(foreign.join(' ').slice(0, SAMPLE_BYTES), 'latin1');
}

import type { Dispatcher } from 'undici';
import { formatOf, MAX_BYTES, maxBytesBeforeSniffing, tooLargeReason, typeNotReadReason } from '../read/formats.js';
import { SNIFFED_BYTES, sniffWithinLimit } from '../read/sniff.js';
import { type BodyChunks, codingsOf, decode } from './content-coding.js';
import type { FetchOutcome, FetchRequest } from './fetcher.js';

/** An error page is read up to this size, which keeps its connection usable and shows whether it is a wall. */
const MAX_ERROR_BYTES = 64 * 1024;
/** A body is sniffed while it arrives once it passes this size. To abandon a smaller one would save nothing. */
const SNIFF_AFTER_BYTES = 64 * 1024;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

export const NO_TUNNEL = 'the proxy gave no tunnel';

const CAUSES: Record<string, string> = {
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the server reset the connection',
  EHOSTUNREACH: 'there is no route to the host',
  ENETUNREACH: 'there is no route to the host',
  UND_ERR_CONNECT_TIMEOUT: 'connecting timed out',
  UND_ERR_HEADERS_OVERFLOW: 'the response headers are too large',
  UND_ERR_SOCKET: 'the server closed the connection',
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: 'it is shorter than its Content-Length',
};

/**
 * Handles one request and its response for undici's `dispatch`, which avoids the cost of a stream for each body. A body
 * that has no length and no compression, and ends with its connection, cannot be told from one that was cut off.
 */
export class HttpExchange implements Dispatcher.DispatchHandler {
  readonly outcome: Promise<FetchOutcome>;
  /** Whether a connection was made. Until then, another address may be tried. */
  connected = false;

  #resolve!: (outcome: FetchOutcome | Promise<FetchOutcome>) => void;
  #settled = false;
  #controller?: Dispatcher.DispatchController;
  #status = 0;
  #headers: Record<string, string> = {};
  #codings: string[] = [];
  #limit = MAX_ERROR_BYTES;
  #received = 0;
  /** The first bytes may still rule the body out, or change its size limit. */
  #awaitsSniffing = false;
  readonly #chunks: Buffer[] = [];

  constructor(
    private readonly request: FetchRequest,
    private readonly isPrivate: boolean,
  ) {
    this.outcome = new Promise((resolve) => (this.#resolve = resolve));
  }

  /** Ends the exchange from outside. A redirect or an error status is an answer even if its body never ends. */
  fail(reason: string): void {
    if (this.#settled) return;
    const answered = this.#status >= 300;
    this.#abandon(answered ? this.#response(new Uint8Array()) : { kind: 'failed', reason });
  }

  onRequestStart(controller: Dispatcher.DispatchController): void {
    this.connected = true;
    this.#controller = controller;
    if (this.#settled) controller.abort(new Error('abandoned'));
  }

  onResponseStart(_: unknown, status: number, headers: Record<string, string | string[] | undefined>): void {
    if (status < 200) return;
    if (status === 407) return this.fail('the proxy wants a password, or did not accept the one given (status 407)');
    this.#status = status;
    for (const [name, value = ''] of Object.entries(headers)) {
      this.#headers[name] = typeof value === 'string' ? value : value.join('\n');
    }
    if (status < 300) this.#prepareForBody();
  }

  onResponseData(_: unknown, chunk: Buffer): void {
    if (this.#settled) return;
    this.#chunks.push(chunk);
    this.#received += chunk.length;
    if (this.#received > this.#limit) this.#abandon(this.#finish(true));
    else if (this.#awaitsSniffing && this.#received > SNIFF_AFTER_BYTES) void this.#sniff();
  }

  onResponseEnd(): void {
    if (this.#settled) return;
    this.#settled = true;
    this.#resolve(this.#finish(false));
  }

  onResponseError(_: unknown, error: NodeJS.ErrnoException): void {
    this.#controller = undefined;
    const code = error.code ?? '';
    const cause = CAUSES[code] ?? error.message.split('\n')[0];
    if (/CERT|^UNABLE_TO_/.test(code)) this.fail(`the TLS certificate was not accepted: ${cause}`);
    else if (error.message === 'bad upgrade') this.fail('the server switched to another protocol, unasked');
    else if (/^ERR_SSL|^EPROTO/.test(code)) this.fail(`the TLS handshake failed (${code})`);
    else this.fail(this.#status === 0 ? cause : `the body was cut off: ${cause}`);
  }

  /** Abandons a response that its headers alone rule out, before any of the body is read. */
  #prepareForBody(): void {
    const { url, anyType, maxBytes, truncate } = this.request;
    const headers = this.#headers;
    const format = formatOf(url, headers);
    const codings = codingsOf(headers['content-encoding']);
    if (format === undefined && !anyType) {
      return this.#abandon({ kind: 'skipped', reason: typeNotReadReason(headers) });
    }
    if (codings === undefined) {
      const reason = `its content encoding, ${headers['content-encoding'].slice(0, 50)}, is not read`;
      return this.#abandon({ kind: 'skipped', reason });
    }
    this.#codings = codings;
    this.#awaitsSniffing = !anyType && maxBytes === undefined;
    this.#limit = maxBytes ?? (anyType || format === undefined ? MAX_BYTES.listing : maxBytesBeforeSniffing(format));
    if (truncate || !(Number(headers['content-length']) > this.#limit)) return;
    if (this.#awaitsSniffing && format !== undefined) this.#limit = MAX_BYTES[format];
    this.#abandon(this.#tooLarge());
  }

  /** Abandons a body whose first bytes rule it out, and otherwise sets the size limit of the format that they show. */
  async #sniff(): Promise<void> {
    this.#awaitsSniffing = false;
    let start: BodyChunks = { chunks: this.#chunks, more: true };
    for (const coding of this.#codings) start = await decode(coding, start, SNIFF_AFTER_BYTES);
    const head = join(start.chunks, SNIFFED_BYTES);
    if (this.#settled || head.length < SNIFFED_BYTES) return;
    const length = this.request.truncate ? 0 : Math.max(this.#received, Number(this.#headers['content-length']) || 0);
    const sniffed = sniffWithinLimit(this.request.url, this.#headers, head, length);
    if ('reason' in sniffed) this.#abandon({ kind: 'skipped', reason: sniffed.reason });
    else this.#limit = MAX_BYTES[sniffed.format];
  }

  async #finish(more: boolean): Promise<FetchOutcome> {
    if (this.#status >= 400) return { ...this.#response(new Uint8Array()), ...(await this.#errorBody(more)) };
    if (this.#status >= 300) return this.#response(new Uint8Array());
    if (more && !this.request.truncate) return this.#tooLarge();
    let bytes: BodyChunks = { chunks: this.#chunks, more };
    for (const coding of this.#codings) {
      try {
        bytes = await decode(coding, bytes, this.#limit);
      } catch (error) {
        return { kind: 'failed', reason: `the ${coding} body is cut off or broken: ${(error as Error).message}` };
      }
    }
    const { url, truncate, anyType, maxBytes } = this.request;
    if (!bytes.more || truncate) return this.#response(join(bytes.chunks, this.#limit));
    if (!anyType && maxBytes === undefined) {
      // A compressed body can end before it has been sniffed, and the refusal must still name its format's limit.
      const sniffed = sniffWithinLimit(url, this.#headers, join(bytes.chunks, SNIFFED_BYTES), this.#limit + 1);
      if ('reason' in sniffed) return { kind: 'skipped', reason: sniffed.reason };
    }
    return this.#tooLarge();
  }

  async #errorBody(more: boolean): Promise<{ errorBody?: Uint8Array }> {
    const codings = codingsOf(this.#headers['content-encoding']);
    if (codings === undefined || this.#received === 0) return {};
    let bytes: BodyChunks = { chunks: this.#chunks, more };
    try {
      for (const coding of codings) bytes = await decode(coding, bytes, this.#limit);
    } catch {
      // The status is the answer, whatever became of the body.
      return {};
    }
    return { errorBody: join(bytes.chunks, this.#limit) };
  }

  #abandon(outcome: FetchOutcome | Promise<FetchOutcome>): void {
    this.#settled = true;
    this.#resolve(outcome);
    this.#controller?.abort(new Error('abandoned'));
  }

  #tooLarge(): FetchOutcome {
    return { kind: 'skipped', reason: tooLargeReason(this.#limit) };
  }

  #response(body: Uint8Array): Extract<FetchOutcome, { kind: 'response' }> {
    const status = this.#status;
    const location = REDIRECTS.has(status) ? locationOf(this.#headers.location, this.request.url) : undefined;
    const response = { kind: 'response', status, headers: this.#headers, body, private: this.isPrivate } as const;
    return location === undefined ? response : { ...response, location };
  }
}

/** Copies the chunks into an unpooled buffer, so that passing it to a worker thread transfers no other data. */
function join(chunks: Buffer[], limit: number): Uint8Array {
  const length = chunks.reduce((sum, chunk) => sum + chunk.length, 0);
  const body = Buffer.allocUnsafeSlow(Math.min(length, limit));
  let offset = 0;
  for (const chunk of chunks) offset += chunk.copy(body, offset);
  return body;
}

function locationOf(header: string | undefined, base: string): string | undefined {
  if (!header) return undefined;
  // Headers arrive as Latin-1, a character to a byte. Escaping those bytes sends the server back just what it sent.
  const target = header.split('\n')[0].replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16)}`);
  try {
    return new URL(target, base).href;
  } catch {
    return undefined;
  }
}

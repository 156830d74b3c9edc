import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { bodyOf, publicError } from '../api/failures.js';
import type { Log } from '../runtime/world.js';

/** The HTTP trailer that says why a download broke off. It holds the usual error object, percent-encoded. */
export const ERROR_TRAILER = 'rookery-error';

type Chunks = AsyncIterable<Uint8Array | string>;

/** Writes straight to the socket. A `Response` would pass the text through a web stream first. */
export function sendJson(response: ServerResponse, value: unknown): void {
  const body = Buffer.from(JSON.stringify(value));
  response.writeHead(200, { 'content-type': 'application/json', 'content-length': body.length }).end(body);
}

/**
 * Sends a file only as fast as the client reads it. It rejects, with nothing sent, if the first chunk fails. A later
 * failure must never pass for the end of the file: a client that reads trailers is told why, and any other is cut off.
 */
export async function sendFile(
  response: ServerResponse,
  log: Log,
  headers: Record<string, string>,
  chunks: Chunks,
): Promise<void> {
  const rest = chunks[Symbol.asyncIterator]();
  const first = await rest.next();
  async function* all(): Chunks {
    try {
      for (let next = first; !next.done; next = await rest.next()) yield next.value;
    } catch (error) {
      const body = bodyOf(publicError(error, response, log));
      if (!String(response.req.headers.te).includes('trailers')) throw error;
      response.addTrailers({ [ERROR_TRAILER]: encodeURIComponent(JSON.stringify(body)) });
    }
  }
  response.writeHead(200, headers);
  // A failed pipeline has closed the connection, so there is nobody left to tell.
  await pipeline(all(), response).catch(() => {});
  await rest.return?.();
}

/** Sends each event as a line of JSON when it is emitted. A failure becomes the last line. */
export async function sendEvents(
  response: ServerResponse,
  log: Log,
  produce: (emit: (event: unknown) => void) => Promise<void>,
): Promise<void> {
  const emit = (event: unknown): void => void response.write(`${JSON.stringify(event)}\n`);
  response.writeHead(200, { 'content-type': 'application/x-ndjson' }).flushHeaders();
  await produce(emit).catch((error: unknown) => emit(bodyOf(publicError(error, response, log))));
  response.end();
}

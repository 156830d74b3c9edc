import type { ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import type { NodeError } from '../runtime/errors.js';

/** The trailer that says why a download broke off: the usual error object, percent-encoded. */
export const ERROR_TRAILER = 'rookery-error';

export type Chunks = AsyncIterable<Uint8Array | string>;

/** An answer of any size, which is produced only as fast as the asker takes it. */
export class Download {
  constructor(
    private readonly mediaType: string,
    private readonly chunks: Chunks,
  ) {}

  /**
   * Rejects, with nothing sent, if the first chunk fails. A later failure must never pass for the end of the file: an
   * asker that reads trailers is told the reason, and any other has its connection cut.
   */
  async send(response: ServerResponse, explain: (error: unknown) => NodeError): Promise<void> {
    const rest = this.chunks[Symbol.asyncIterator]();
    const first = await rest.next();
    async function* all(): Chunks {
      try {
        for (let next = first; !next.done; next = await rest.next()) yield next.value;
      } catch (error) {
        const { code, message } = explain(error);
        if (!String(response.req.headers.te).includes('trailers')) throw error;
        response.addTrailers({ [ERROR_TRAILER]: encodeURIComponent(JSON.stringify({ error: { code, message } })) });
      }
    }
    response.writeHead(200, { 'content-type': this.mediaType });
    // The connection is closed either way, so there is nobody left to tell.
    await pipeline(all(), response).catch(() => {});
    await rest.return?.();
  }
}

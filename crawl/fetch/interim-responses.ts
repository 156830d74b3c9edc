import type { Socket } from 'node:net';

/** These are the offsets of the status code's digits in `HTTP/1.1 100`. */
const [FIRST_DIGIT, LAST_DIGIT] = [9, 11];
const [CR, LF, ZERO, ONE, TWO] = Buffer.from('\r\n012');

/**
 * RFC 9110 has a client pass over any 1xx response, but undici drops the connection at a `100 Continue`. So that status
 * is changed to 102 as the bytes arrive, which undici does pass over. No byte of a final response is changed.
 */
export function toleratingContinue(socket: Socket): Socket {
  const push = socket.push.bind(socket);
  let requestBytes = -1;
  let heads = new InterimHeads();
  socket.push = (chunk: unknown, encoding) => {
    // Requests are not pipelined, so the first bytes after a request start its response.
    if (socket.bytesWritten !== requestBytes) [requestBytes, heads] = [socket.bytesWritten, new InterimHeads()];
    if (chunk instanceof Uint8Array) heads.rewrite(chunk);
    return push(chunk, encoding);
  };
  return socket;
}

/** Follows the interim responses to one request, however they are split into chunks. */
class InterimHeads {
  #isFinal = false;
  #offset = 0;
  #lineLength = 0;
  #previous = 0;

  rewrite(chunk: Uint8Array): void {
    for (let i = 0; i < chunk.length && !this.#isFinal; i++) {
      const byte = chunk[i];
      if (this.#offset === FIRST_DIGIT) this.#isFinal = byte !== ONE;
      if (this.#offset === LAST_DIGIT && byte === ZERO && this.#previous === ZERO) chunk[i] = TWO;
      if (byte === CR) continue;
      const isBlankLine = byte === LF && this.#lineLength === 0;
      this.#offset = isBlankLine ? 0 : this.#offset + 1;
      this.#lineLength = byte === LF ? 0 : this.#lineLength + 1;
      this.#previous = byte;
    }
  }
}

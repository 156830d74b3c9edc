import { type Server, type ServerResponse, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { bodyOf, statusOf } from '../api/failures.js';
import { NodeError } from '../runtime/errors.js';

/** A client that is still sending would lose the answer if its connection were closed at once. */
const LINGER_MS = 5000;

/** Gives the API's error to a request that Node's parser refuses. Node's own answer has no body. */
export function answerMalformedRequests(server: Server, maxHeaderBytes: number): void {
  const responses = new WeakMap<Duplex, ServerResponse>();
  server.on('request', (request, response) => responses.set(request.socket, response));
  server.on('clientError', ({ code = '' }: NodeJS.ErrnoException, socket: Duplex) => {
    // The parser reports its fault again for each further piece of the request.
    if (socket.writableEnded && code.startsWith('HPE_')) return;
    const failure = failureOf(code, maxHeaderBytes);
    const isAnswering = responses.get(socket)?.writableFinished === false;
    if (failure === undefined || isAnswering || !socket.writable) return void socket.destroy();
    const [status, body] = [statusOf(failure), JSON.stringify(bodyOf(failure))];
    const head = [
      `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
      'content-type: application/json',
      `content-length: ${Buffer.byteLength(body)}`,
      'x-content-type-options: nosniff',
      'connection: close',
    ];
    socket.end(`${head.join('\r\n')}\r\n\r\n${body}`);
    const cut = setTimeout(() => socket.destroy(), LINGER_MS).unref();
    socket.once('close', () => clearTimeout(cut));
  });
}

function failureOf(code: string, maxHeaderBytes: number): NodeError | undefined {
  if (code === 'HPE_HEADER_OVERFLOW') {
    const limit = `${maxHeaderBytes / 1024} KiB`;
    return new NodeError('query-limit', `the query is far too long: the URL and headers are over ${limit}; shorten it`);
  }
  if (code === 'ERR_HTTP_REQUEST_TIMEOUT')
    return new NodeError('bad-request', 'the headers of the request did not all come in time; send it again');
  if (!code.startsWith('HPE_')) return undefined;
  return new NodeError('bad-request', `the request is no valid HTTP (${code}); use http, and percent-encode the URL`);
}

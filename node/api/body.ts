import type { IncomingMessage } from 'node:http';
import { NodeError } from '../runtime/errors.js';

const MAX_BODY_BYTES = 1024 * 1024;

/** A body that is too large leaves the connection open, so that the client can still be told why it was refused. */
export async function readBody(incoming: IncomingMessage): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) throw new NodeError('too-large', 'the body is over 1 MiB; send less at a time');
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

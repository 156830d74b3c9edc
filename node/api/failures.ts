import type { ServerResponse } from 'node:http';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { NodeError } from '../runtime/errors.js';
import type { Log } from '../runtime/world.js';

const STATUS_OF: Record<string, ContentfulStatusCode | undefined> = {
  unauthorized: 401,
  'bad-host': 403,
  'bad-origin': 403,
  'not-found': 404,
  'no-such-job': 404,
  'too-large': 413,
  internal: 500,
  busy: 503,
  stopping: 503,
};

const HEADERS_OF: Record<string, Record<string, string> | undefined> = {
  unauthorized: { 'www-authenticate': 'Bearer' },
  busy: { 'retry-after': '1' },
};

/** Returns the error that the client may see. An unexpected error is logged, and the client gets a general one. */
export function publicError(error: unknown, response: ServerResponse, log: Log): NodeError {
  if (error instanceof NodeError) return error;
  // The query string is never logged. A request that the client cut off fails through no fault of the node.
  if (!response.destroyed) log.error({ err: error, path: response.req.url?.split('?')[0] }, 'a request failed');
  return new NodeError('internal', 'the node failed at this; its log says why');
}

export function statusOf(failure: NodeError): ContentfulStatusCode {
  return failure.isUsage ? 400 : (STATUS_OF[failure.code] ?? 409);
}

export function headersOf(failure: NodeError): Record<string, string> {
  return HEADERS_OF[failure.code] ?? {};
}

export function bodyOf({ code, message }: NodeError): object {
  return { error: { code, message } };
}

/** Returns an expected failure instead of throwing it, for a page that shows the failure among its other content. */
export async function catchExpected<T>(task: () => T | Promise<T>): Promise<T | NodeError> {
  try {
    return await task();
  } catch (error) {
    if (error instanceof NodeError) return error;
    throw error;
  }
}

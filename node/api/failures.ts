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

interface Exchange {
  req: { path: string };
  env: { outgoing: ServerResponse };
}

/** What the asker is told of an error. An unexpected one goes to the log instead. */
export function explain(error: unknown, c: Exchange, log: Log): NodeError {
  if (error instanceof NodeError) return error;
  // The path is logged without its query. A request that was cut off fails through no fault of the node.
  if (!c.env.outgoing.destroyed) log.error({ err: error, path: c.req.path }, 'a request failed');
  return new NodeError('internal', 'the node failed at this; its log says why');
}

export function statusOf(failure: NodeError): ContentfulStatusCode {
  return failure.isUsage ? 400 : (STATUS_OF[failure.code] ?? 409);
}

/** An expected failure as a value, for a page that shows it in place and goes on. */
export async function orRefusal<T>(task: () => T | Promise<T>): Promise<T | NodeError> {
  try {
    return await task();
  } catch (error) {
    if (error instanceof NodeError) return error;
    throw error;
  }
}

import type { ServerResponse } from 'node:http';
import { NodeError } from '../runtime/errors.js';

/** Returns a signal that fires if the client disconnects before its answer has been sent. */
export function clientGone(response: ServerResponse): AbortSignal {
  const gone = new AbortController();
  const check = (): void => {
    if (!response.writableFinished) gone.abort(new NodeError('interrupted', 'the client has disconnected'));
  };
  if (response.destroyed) check();
  else response.once('close', check);
  return gone.signal;
}

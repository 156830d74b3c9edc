import { timingSafeEqual } from 'node:crypto';
import { NodeError } from '../runtime/errors.js';
import { isLoopbackHost } from './endpoint.js';

/** Refuses requests from other sites' pages, which a browser allows to call a port on loopback. */
export function checkSender(host: string | undefined, origin: string | undefined, anyHost: boolean): void {
  // Under DNS rebinding the request names the other site as its host.
  if (!anyHost && !isLoopbackHost((host ?? '').toLowerCase().replace(/:\d+$/, ''))) {
    throw new NodeError(
      'bad-host',
      'this node answers only as localhost; use that name, or start it with --public-http',
    );
  }
  if (origin !== undefined && origin.replace(/^https?:\/\//, '') !== host?.toLowerCase()) {
    throw new NodeError('bad-origin', "other sites' pages may not call this node; use its own page, or a program");
  }
}

/** Refuses a path that a proxy may read as another. One that passes on only some paths could be led round otherwise. */
export function checkPath(target = ''): void {
  if (/[\\#]|\/(?:\.|%2e){1,2}(?:\/|$)/i.test(target.split('?')[0])) {
    throw new NodeError('bad-request', 'the path has a dot segment, a backslash or a #; send it in its normal form');
  }
}

/** A wrong token is refused even where none is needed, so that nobody mistakes public results for all. */
export function isOperator(authorization: string | undefined, token: string): boolean {
  if (bearerOf(authorization) === undefined) return false;
  if (offers(authorization, token)) return true;
  throw new NodeError(
    'unauthorized',
    'the token is wrong; read it again from node.json, as each start makes a new one (for /metrics, --metrics-token sets one that lasts)',
  );
}

export function offers(authorization: string | undefined, token: string): boolean {
  const [given, expected] = [Buffer.from(bearerOf(authorization) ?? ''), Buffer.from(token)];
  return given.length === expected.length && timingSafeEqual(given, expected);
}

/** Any other scheme is meant for a proxy in front of the node. */
function bearerOf(authorization = ''): string | undefined {
  return /^Bearer +(.*)$/i.exec(authorization)?.[1];
}

import type { PeerId } from './transport.js';

/** The generated protobuf messages have this shape. `decode` throws on malformed input. */
export interface Codec<Message> {
  encode(message: Message): Uint8Array;
  decode(bytes: Uint8Array): Message;
}

/** Runs a decoder, and returns undefined if it throws on malformed input. */
export function tryDecode<Value>(decode: () => Value): Value | undefined {
  try {
    return decode();
  } catch {
    return undefined;
  }
}

/**
 * A method is a kind of request. Its id never changes. Ids 1-19 are for membership and pages, 20-39 for shards, 40-59
 * for crawling, 60-61 and 80-99 for results, 62-79 for link analysis, and 110-119 for vectors.
 */
export interface Method<Request, Response> {
  id: number;
  request: Codec<Request>;
  response: Codec<Response>;
}

/** Calls methods of one peer. */
export type Caller = <Request, Response>(method: Method<Request, Response>, request: Request) => Promise<Response>;

/** A handler that throws a `Refusal` passes it to the caller. */
export type Handler<Request, Response> = (request: Request, from: PeerId) => Response | Promise<Response>;

export interface Server {
  handle<Request, Response>(method: Method<Request, Response>, handler: Handler<Request, Response>): void;
}

/** A refusal is sent as its index in this list plus 1, so new ones go at the end. */
export const REFUSALS = [
  // It could not be done. A number that is not known here counts as this.
  'failed',
  // The peer has no such method.
  'unknown-method',
  // It cannot speak for those partitions yet, runs other versions, or is stopping.
  'not-ready',
  // The request or its answer is too large.
  'over-limit',
  // It has no room for this now.
  'busy',
  // The caller is banned, or may not ask this.
  'forbidden',
  // The request names another swarm.
  'other-swarm',
  // The caller is past its limits, and asks again after a pause.
  'slow-down',
  // The query has used up its budget of work. A second member that says so ends the search.
  'too-costly',
] as const;

/** Tells whether an index has given up on a query that used up its budget of work. */
export function isTooCostly(error: unknown): boolean {
  return error instanceof Error && 'code' in error && error.code === 'QUERY_TOO_COSTLY';
}

/** This error means that a peer understood a request and refused it. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly code: (typeof REFUSALS)[number],
    message: string,
  ) {
    super(message);
  }
}

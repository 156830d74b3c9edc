import type { PeerId } from './transport.js';

/** The generated protobuf messages have this shape. `decode` throws on malformed input. */
export interface Codec<Message> {
  encode(message: Message): Uint8Array;
  decode(bytes: Uint8Array): Message;
}

/**
 * A kind of request. Ids are for good: 1-19 membership and pages, 20-39 shards, 40-59 crawling, 60-61 and 80-99
 * results, 62-79 link analysis.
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

/** A refusal travels as its place in this list, so new ones go at the end. */
export const REFUSALS = [
  'failed',
  'unknown-method',
  'not-ready',
  'over-limit',
  'busy',
  'forbidden',
  'other-swarm',
  'slow-down',
] as const;

/** A peer understood a request and said no. */
export class Refusal extends Error {
  override readonly name = 'Refusal';

  constructor(
    readonly code: (typeof REFUSALS)[number],
    message: string,
  ) {
    super(message);
  }
}

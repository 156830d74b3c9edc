/** A libp2p peer id, as text. */
export type PeerId = string;

/** The most bytes in one request or response, and in one gossiped message. */
export const MAX_MESSAGE_BYTES: number = 4 * 1024 * 1024;
export const MAX_GOSSIP_BYTES: number = 128 * 1024;

/** If it rejects, the request was malformed: the transport closes the stream that it came on, and no more. */
export type RequestHandler = (from: PeerId, request: Uint8Array) => Promise<Uint8Array>;

/** Returns whether the message is valid. An invalid one is not passed on. */
export type GossipHandler = (message: Uint8Array) => boolean;

/** All that a node knows of the network. Every rejection is a `TransportError`. */
export interface Transport {
  readonly self: PeerId;
  /** Where others can reach this node: multiaddrs that end in its peer id. */
  addresses(): string[];
  /** Connects to a multiaddr, with or without a peer id, and says who is there. */
  dial(address: string, signal: AbortSignal): Promise<PeerId>;
  /** Opens a new connection to a member's remembered addresses, whatever is open already, and closes it again. */
  dialBack?(peer: PeerId, signal: AbortSignal): Promise<void>;
  /** Notes where a member says that it can be reached. */
  remember(peer: PeerId, addresses: string[]): void;
  /** Connects if need be. The signal is the only time limit. `peer` is never `self`. */
  request(peer: PeerId, request: Uint8Array, signal: AbortSignal): Promise<Uint8Array>;
  serve(handler: RequestHandler): void;
  subscribe(topic: string, handler: GossipHandler): void;
  /** Best effort, and not delivered to this node. */
  publish(topic: string, message: Uint8Array): void;
  close(): Promise<void>;
}

export type TransportErrorCode = 'unreachable' | 'aborted' | 'too-large' | 'bad-address' | 'address-in-use';

export class TransportError extends Error {
  override readonly name = 'TransportError';

  constructor(
    readonly code: TransportErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

/** Signs as this node, and checks the signatures of others by their peer ids. */
export interface Signer {
  readonly id: PeerId;
  sign(message: Uint8Array): Uint8Array;
  /** False, never an error, for a malformed id or signature. */
  verify(signer: PeerId, message: Uint8Array, signature: Uint8Array): boolean;
}

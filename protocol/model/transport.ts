/** This is a libp2p peer id as text. */
export type PeerId = string;

/** These limit the size of one request or response, and of one gossiped message. */
export const MAX_MESSAGE_BYTES: number = 4 * 1024 * 1024;
export const MAX_GOSSIP_BYTES: number = 128 * 1024;

/** A handler rejects only for a malformed request. The transport then closes that stream and keeps the connection. */
export type RequestHandler = (from: PeerId, request: Uint8Array) => Promise<Uint8Array>;

/** Returns whether the message is valid. An invalid one is not passed on. */
export type GossipHandler = (message: Uint8Array) => boolean;

/** Decides with which peers the node talks. It applies to both directions, whichever side dialled. */
export interface GatePolicy {
  admits(peer: PeerId): boolean;
  /** Asks a peer that is not admitted to prove its membership. It resolves whatever the outcome. */
  challenge(peer: PeerId): Promise<void>;
}

/** Keeps strangers off every protocol but the admission protocol, over which its `request` and `serve` go. */
export interface Gate extends Pick<Transport, 'self' | 'request' | 'serve'> {
  enforce(policy: GatePolicy): void;
  /** Applies the policy again to the open connections, after its answers have changed. */
  review(): void;
}

/** A node uses the network only through this interface. Every rejection is a `TransportError`. */
export interface Transport {
  readonly self: PeerId;
  readonly gate: Gate;
  /** Returns the multiaddrs at which others can reach this node. Each ends in its peer id. */
  addresses(): string[];
  /** The listener is called whenever `addresses` may have changed, as when a relay has granted a slot. */
  onAddressChange?(listener: () => void): void;
  /** Connects to a multiaddr, with or without a peer id, and returns the id of the peer there. */
  dial(address: string, signal: AbortSignal): Promise<PeerId>;
  /** Opens a new connection to a member's remembered addresses, whatever is open already, and closes it again. */
  dialBack?(peer: PeerId, signal: AbortSignal): Promise<void>;
  /** Notes where a member says that it can be reached. */
  remember(peer: PeerId, addresses: string[]): void;
  /** Connects if need be. The signal is the only time limit. `peer` is never `self`. */
  request(peer: PeerId, request: Uint8Array, signal: AbortSignal): Promise<Uint8Array>;
  serve(handler: RequestHandler): void;
  subscribe(topic: string, handler: GossipHandler): void;
  /** Delivery is not guaranteed, and this node does not receive its own message. */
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
  /** Returns false for a malformed id or signature, and never throws. */
  verify(signer: PeerId, message: Uint8Array, signature: Uint8Array): boolean;
}

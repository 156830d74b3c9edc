import { TransportError } from '../model/transport.js';

const NO_ROUTE = /\b(EHOSTUNREACH|ENETUNREACH|ETIMEDOUT|EADDRNOTAVAIL)\b/;
/** Under a wrong swarm key the handshake reads a random length, and mostly waits for bytes that never come. */
const NO_ANSWER = 'no answer in time; check the address, any firewall, and that both use the same swarm key';

// libp2p wraps errors in others that keep only the message, so that is what tells causes apart.
function describe(error: unknown): string {
  if (error instanceof AggregateError) return error.errors.map(describe).join('; ');
  return error instanceof Error ? `${error.name}: ${error.message}` : String(error);
}

/** Turns an error from connecting to `target`, or from opening a stream to it, into one line with cause and remedy. */
export function dialFailure(target: string, cause: unknown): TransportError {
  if (cause instanceof TransportError) return cause;
  const text = describe(cause);
  const failure = (why: string, code: 'unreachable' | 'bad-address' = 'unreachable'): TransportError =>
    new TransportError(code, `Cannot reach ${target}: ${why}`, { cause });
  if (/dial self/.test(text)) return failure('that is this node itself; give the address of another', 'bad-address');
  if (/UnsupportedProtocolError/.test(text)) {
    return failure('it speaks another protocol version; run the same release of rookery on both');
  }
  if (/UnexpectedPeerError|does not match expected remote/.test(text)) {
    return failure('the node there has another peer id; use the address that it prints now');
  }
  if (/\bECONNREFUSED\b/.test(text)) {
    return failure('the connection was refused; check that the node runs and listens on that port');
  }
  if (/\b(ENOTFOUND|EAI_AGAIN)\b/.test(text)) return failure('the host name does not resolve; check its spelling');
  if (NO_ROUTE.test(text)) return failure('there is no route to it; check the address and the network');
  if (/via relay/.test(text)) return failure('its relay cannot reach it; check that the node runs');
  if (/Timeout|Abort|aborted/.test(text)) return failure(NO_ANSWER);
  return failure('the handshake failed, probably because the swarm keys differ; use the same swarm key on both');
}

/** Describes a dial that its caller aborted. */
export function dialAborted(target: string): TransportError {
  return new TransportError('aborted', `Cannot reach ${target}: ${NO_ANSWER}`);
}

/** Describes a failure to listen. libp2p's message has a line for each address that failed. */
export function listenFailure(addresses: string[], cause: unknown): TransportError {
  const text = describe(cause);
  const [, address = addresses.join(', '), code] = /^\s*(\/\S+): .*?\b(E[A-Z]{4,})\b/m.exec(text) ?? [];
  const kind = code === 'EADDRINUSE' ? 'address-in-use' : 'bad-address';
  const failure = (why: string): TransportError =>
    new TransportError(kind, `Cannot listen on ${address}: ${why}`, { cause });
  if (code === 'EADDRINUSE') return failure('the port is in use; stop what uses it or choose another port');
  if (code === 'EACCES') return failure('the port needs privileges; choose one above 1023');
  return failure('this machine has no such address; use one of its own, or 0.0.0.0 for all');
}

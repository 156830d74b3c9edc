import { setMaxListeners } from 'node:events';
import type { Connection } from '@libp2p/interface';
import { multiaddr, type Multiaddr } from '@multiformats/multiaddr';
import type { Host } from './host.js';

/** The pause between two direct addresses lets a good one win before the peer is sent many connections. */
const STAGGER_MS = 100;
/** Direct addresses get this head start, since a relay costs a third member its bandwidth. */
const RELAY_DELAY_MS = 250;
const TIMEOUT_MS = 8000;
const CIRCUIT = '/p2p-circuit';

interface Attempt {
  afterMs: number;
  run(signal: AbortSignal): Promise<Connection>;
}

/**
 * Opens a new connection to one peer by trying its addresses side by side. Each address must end in the peer's id.
 * libp2p's dial queue tries them in turn, and there each silent address holds up the rest for six seconds.
 */
export function dialInParallel(host: Host, addresses: Multiaddr[], signal: AbortSignal): Promise<Connection> {
  const attempts: Attempt[] = [];
  const circuitsByRelay = new Map<string, Multiaddr[]>();
  for (const address of addresses) {
    const [relayAddress, destination] = address.toString().split(CIRCUIT);
    if (destination === undefined) {
      const run = (signal: AbortSignal): Promise<Connection> => host.services.transports.dial(address, signal);
      attempts.push({ afterMs: attempts.length * STAGGER_MS, run });
    } else {
      const relay = relayAddress.split('/p2p/')[1];
      circuitsByRelay.set(relay, [...(circuitsByRelay.get(relay) ?? []), address]);
    }
  }
  circuitsByRelay.delete(host.peerId.toString());
  const afterMs = attempts.length > 0 ? RELAY_DELAY_MS : 0;
  for (const [relay, circuits] of circuitsByRelay) {
    attempts.push({ afterMs, run: (signal) => dialThroughRelay(host, relay, circuits, signal) });
  }
  if (attempts.length === 0) return Promise.reject(new Error('There is no connection via relay on this node'));
  return firstToConnect(attempts, signal);
}

/** A relay may have silent addresses too, so the connection to it is made in the same way. */
async function dialThroughRelay(
  host: Host,
  relay: string,
  circuits: Multiaddr[],
  signal: AbortSignal,
): Promise<Connection> {
  if (!host.getConnections().some(({ remotePeer, status }) => status === 'open' && remotePeer.toString() === relay)) {
    const relayAddresses = circuits.map((circuit) => multiaddr(circuit.toString().split(CIRCUIT)[0]));
    await dialInParallel(host, relayAddresses, signal);
  }
  return host.services.transports.dial(circuits[0], signal);
}

/** Starts each attempt at its time, or sooner when another fails. The first connection ends the other attempts. */
async function firstToConnect(attempts: Attempt[], signal: AbortSignal): Promise<Connection> {
  signal.throwIfAborted();
  const waiting = [...attempts];
  const running = new Set<AbortController>();
  const errors: unknown[] = [];
  const { promise, resolve, reject } = Promise.withResolvers<Connection>();
  const begin = (attempt: Attempt | undefined): void => {
    if (attempt === undefined || !waiting.includes(attempt)) return;
    waiting.splice(waiting.indexOf(attempt), 1);
    const controller = new AbortController();
    setMaxListeners(0, controller.signal);
    running.add(controller);
    attempt
      .run(controller.signal)
      .finally(() => running.delete(controller))
      .then(resolve, (error: unknown) => {
        if (errors.push(error) === attempts.length) reject(new AggregateError(errors, 'No address answered'));
        else begin(waiting[0]);
      });
  };
  const giveUp = (): void => reject(new AggregateError([...errors, new Error('Timeout')], 'No address answered'));
  const timers = attempts.map((attempt) => setTimeout(begin, attempt.afterMs, attempt));
  timers.push(setTimeout(giveUp, TIMEOUT_MS));
  signal.addEventListener('abort', giveUp);
  begin(waiting[0]);
  try {
    return await promise;
  } finally {
    waiting.length = 0;
    signal.removeEventListener('abort', giveUp);
    for (const timer of timers) clearTimeout(timer);
    for (const controller of running) controller.abort();
  }
}

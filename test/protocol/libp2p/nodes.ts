import { once } from 'node:events';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { onTestFinished, vi } from 'vitest';
import { createTransport, generateKey, type TransportOptions } from '../../../protocol/libp2p/mod.js';
import type { Transport, TransportError } from '../../../protocol/model/transport.js';

export const LOOPBACK = '/ip4/127.0.0.1/tcp/0';
export const patient = () => AbortSignal.timeout(60_000);
export const bytes = (text: string) => new TextEncoder().encode(text);
export const text = (data: Uint8Array) => new TextDecoder().decode(data);
export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 60_000, interval: 50 });
export const withoutId = (address: string) => address.replace(/\/p2p\/\w+$/, '');

/** A node on loopback that echoes requests, and closes with the test. */
export async function startNode(options: Partial<TransportOptions> = {}): Promise<Transport> {
  const node = await createTransport({ key: await generateKey(), listen: [LOOPBACK], ...options });
  node.serve(async (_from, request) => request);
  onTestFinished(() => node.close());
  return node;
}

export async function startPair(options: Partial<TransportOptions> = {}): Promise<[Transport, Transport]> {
  const [a, b] = [await startNode(options), await startNode(options)];
  a.remember(b.self, b.addresses());
  return [a, b];
}

export async function ask(from: Transport, to: Transport, request: string): Promise<string> {
  return text(await from.request(to.self, bytes(request), patient()));
}

/** Starts libp2p as the transport does, but without the request protocol, to play a faulty or foreign peer. */
export async function startBareHost(options: Partial<TransportOptions> = {}) {
  await import('../../../protocol/libp2p/polyfill.js');
  const { createHost } = await import('../../../protocol/libp2p/host.js');
  const host = await createHost({ key: await generateKey(), listen: [LOOPBACK], ...options }, undefined);
  await host.start();
  onTestFinished(async () => host.stop());
  return host;
}

export function failureOf(promise: Promise<unknown>): Promise<TransportError> {
  return promise.then(
    () => Promise.reject(new Error('Expected a failure')),
    (error) => error,
  );
}

/** Returns addresses that accept a connection and never answer, which to a dialler is like a LAN that it is not on. */
export function silentAddresses(count: number): Promise<string[]> {
  const listen = async () => {
    const sockets: Socket[] = [];
    const server = createServer((socket) => sockets.push(socket.on('error', () => {}))).listen(0, '127.0.0.1');
    onTestFinished(() => {
      for (const socket of sockets) socket.destroy();
      server.close();
    });
    await once(server, 'listening');
    return `/ip4/127.0.0.1/tcp/${(server.address() as AddressInfo).port}`;
  };
  return Promise.all(Array.from({ length: count }, listen));
}

import { createTransport, isLoopbackAddress, type Transport, TransportError } from '../../protocol/mod.js';
import { NodeError } from '../runtime/errors.js';
import type { Log } from '../runtime/world.js';
import { accessOf } from './access.js';
import type { SavedState } from './saved-state.js';
import { parseSize, type Settings } from './settings.js';

const USUAL_PORT = 4747;
const LOOPBACK = '/ip4/127.0.0.1/tcp/0';
const ANY_PORT = /\/tcp\/0$/;

/** Listens for peers. If no port is given, it reuses the last start's when that is free, so addresses stay valid. */
export async function openNetwork(
  settings: Settings,
  { key, port: lastPort }: SavedState,
  swarmKey: string | undefined,
  log: Log,
): Promise<{ transport: Transport; port?: number }> {
  checkPortMapping(settings);
  const { announce, relay, lan, client, portMapping } = settings;
  const inviteOnly = accessOf(settings) === 'invited';
  const relayBandwidth = settings.relayBandwidth === undefined ? undefined : parseSize(settings.relayBandwidth);
  const wanted = settings.listen.length > 0 ? settings.listen : [LOOPBACK];
  const open = (port: number): Promise<Transport> => {
    const listen = wanted.map((address) => address.replace(ANY_PORT, `/tcp/${port}`));
    return createTransport({
      key,
      listen,
      announce,
      swarmKey,
      relay,
      relayBandwidth,
      portMapping,
      lan,
      client,
      log,
      inviteOnly,
      gated: true,
    });
  };
  const picks = wanted.some((address) => ANY_PORT.test(address));
  const preferred = picks ? (lastPort ?? (settings.listen.length === 0 ? USUAL_PORT : 0)) : 0;
  try {
    const transport = await open(preferred).catch((error: unknown) => {
      if (preferred === 0 || !(error instanceof TransportError) || error.code !== 'address-in-use') throw error;
      if (lastPort !== undefined) log.warn({}, `the peer port ${lastPort} is in use, so this node moves to another`);
      return open(0);
    });
    const picked = picks && announce.length === 0 ? pickedPort(transport, wanted) : undefined;
    return { transport, port: picked ?? lastPort };
  } catch (cause) {
    if (!(cause instanceof TransportError)) throw cause;
    throw new NodeError(cause.code, cause.message.replace(/^C/, 'c'), { cause });
  }
}

function checkPortMapping({ portMapping, listen, announce }: Settings): void {
  const refuse = (cause: string): NodeError =>
    new NodeError('bad-request', `--port-mapping ${cause}, or drop it with --forget port-mapping`);
  if (!portMapping) return;
  if (announce.length > 0) throw refuse('finds the address to announce by itself; drop --announce');
  if (listen.every(isLoopbackAddress)) throw refuse('needs a port on the network; add --listen /ip4/0.0.0.0/tcp/4747');
}

function pickedPort(transport: Transport, wanted: string[]): number | undefined {
  const portOf = (address: string): number => Number(address.split('/')[4]);
  const fixed = wanted.map(portOf);
  return transport
    .addresses()
    .map(portOf)
    .find((port) => !fixed.includes(port));
}

/** Refuses --allow-net if strangers can connect, since any member can start a job and read what this node fetches. */
export function checkAllowNet(settings: Settings, swarmKey: string | undefined, addresses: string[]): void {
  if (!settings.open) return;
  if (settings.allowNet.length === 0 || swarmKey !== undefined || settings.allowNetForStrangers) return;
  // Connections carry jobs both ways, so one that this node dials lets strangers in too.
  const all = [...addresses, ...settings.listen, ...settings.bootstrap];
  const exposed = all.find((address) => !isLoopbackAddress(address));
  if (exposed === undefined && !settings.lan) return;
  throw new NodeError(
    'bad-request',
    `--allow-net would let strangers read ${settings.allowNet.join(', ')} through ${exposed ?? '--lan'}; ` +
      'have every member --forget open, use --swarm-key, drop it with --forget allow-net, or accept that with --allow-net-for-strangers',
  );
}

/** Makes dialling fail with the signal's reason once it fires, since joining would retry after a `TransportError`. */
export function interruptible(transport: Transport, signal: AbortSignal): Transport {
  return {
    self: transport.self,
    gate: transport.gate,
    addresses: () => transport.addresses(),
    dial: (address, timeout) => transport.dial(address, timeout).finally(() => signal.throwIfAborted()),
    dialBack: transport.dialBack?.bind(transport),
    onAddressChange: transport.onAddressChange?.bind(transport),
    remember: (peer, addresses) => transport.remember(peer, addresses),
    request: (peer, request, timeout) => transport.request(peer, request, timeout),
    serve: (handler) => transport.serve(handler),
    subscribe: (topic, handler) => transport.subscribe(topic, handler),
    publish: (topic, message) => transport.publish(topic, message),
    close: () => transport.close(),
  };
}

import { autoNAT, type AutoNATComponents } from '@libp2p/autonat';
import type { Connection, IdentifyResult, Startable } from '@libp2p/interface';
import type { Multiaddr } from '@multiformats/multiaddr';
import { isLoopbackAddress, isPublicAddress, isRelayedAddress } from './address.js';
import { type Components, NO_RANDOM_WALK, overriding } from './components.js';

const RECHECK_EVERY_MS = 5 * 60_000;
const PROTOCOL_PREFIX = 'rookery';
const PROTOCOL = `/${PROTOCOL_PREFIX}/autonat/1.0.0`;

interface AutoNatService extends Startable {
  verifyExternalAddresses(connection: Connection): Promise<void>;
}

type Mapping = [internalIp: string, port: number, externalIp: string];

/**
 * Finds the public address of a node whose port is forwarded, by a router or by a hosting provider's NAT.
 *
 * libp2p ignores the TCP address that a peer observes, and would want peers in four networks to confirm one. This
 * service joins the observed IP address to the port that the node listens on, and proposes that as a mapping. AutoNAT
 * confirms a mapping, and libp2p announces it, once one peer has dialled it.
 */
export class AddressDiscovery implements Startable {
  private readonly verifier: AutoNatService;
  private readonly helpers = new WeakSet<Connection>();
  private observedIp: string | undefined;
  private proposed: Mapping | undefined;
  private timer: NodeJS.Timeout | undefined;

  /** If `discovers` is false, the node only dials back for others. */
  constructor(
    private readonly components: AutoNATComponents & Components,
    private readonly discovers: boolean,
  ) {
    // libp2p's AutoNAT would take the connection that the request came on for its test, fail the test, and close it.
    const connectionManager = overriding(components.connectionManager, {
      openConnection: (address: Multiaddr, options: { signal: AbortSignal }) =>
        components.transportManager.dial(address, options),
    });
    // The addresses that the node listens on are announced anyway, and need no test.
    const addressManager = {
      getAddresses: () => components.addressManager.getAddresses(),
      getAddressesWithMetadata: () => this.mappedAddresses(),
      confirmObservedAddr: (address: Multiaddr) => components.addressManager.confirmObservedAddr(address),
      removeObservedAddr: (address: Multiaddr) => components.addressManager.removeObservedAddr(address),
    };
    const view = overriding(components, { connectionManager, addressManager, randomWalk: NO_RANDOM_WALK });
    this.verifier = autoNAT({ protocolPrefix: PROTOCOL_PREFIX })(view) as AutoNatService;
  }

  async start(): Promise<void> {
    await this.verifier.start();
    if (!this.discovers) return;
    this.components.events.addEventListener('peer:identify', this.onIdentify);
    this.timer = setInterval(() => this.recheck(), RECHECK_EVERY_MS).unref();
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    this.components.events.removeEventListener('peer:identify', this.onIdentify);
    await this.verifier.stop();
  }

  private readonly onIdentify = ({ detail }: CustomEvent<IdentifyResult>): void => {
    const { connection, observedAddr, protocols } = detail;
    if (!connection.direct || !protocols.includes(PROTOCOL) || observedAddr === undefined) return;
    const [{ name, value }] = observedAddr.getComponents();
    if (name !== 'ip4' || !isPublicAddress(observedAddr.toString())) return;
    this.helpers.add(connection);
    this.observedIp = value;
    if (value !== this.proposed?.[2] && !this.mappedAddresses().some(({ verified }) => verified)) this.withdraw();
    this.propose();
    this.ask(connection);
  };

  /** AutoNAT gives up an address only after failures in eight networks, so one that nobody confirms again lapses. */
  private recheck(): void {
    const holds = this.mappedAddresses().some(
      ({ verified, expires }) => verified && expires + RECHECK_EVERY_MS > Date.now(),
    );
    const helpers = this.components.connectionManager.getConnections().filter((each) => this.helpers.has(each));
    if (!holds) {
      this.withdraw();
      // Asking with no address proposed makes AutoNAT forget who has failed, so that they are asked again.
      for (const connection of helpers.slice(0, 1)) this.ask(connection);
      this.propose();
    }
    for (const connection of helpers) this.ask(connection);
  }

  private propose(): void {
    if (this.proposed !== undefined || this.observedIp === undefined) return;
    const own = this.components.transportManager
      .getAddrs()
      .map(String)
      .filter((address) => address.startsWith('/ip4/') && !isLoopbackAddress(address) && !isRelayedAddress(address));
    if (own.length === 0 || own.some(isPublicAddress)) return;
    const [, , ip, , port] = own[0].split('/');
    this.proposed = [ip, Number(port), this.observedIp];
    this.components.addressManager.addPublicAddressMapping(...this.proposed);
  }

  private withdraw(): void {
    if (this.proposed !== undefined) this.components.addressManager.removePublicAddressMapping(...this.proposed);
    this.proposed = undefined;
  }

  private mappedAddresses(): ReturnType<Components['addressManager']['getAddressesWithMetadata']> {
    return this.components.addressManager.getAddressesWithMetadata().filter(({ type }) => type === 'ip-mapping');
  }

  /** A peer that cannot be asked leaves the address unconfirmed, and the next check asks again. */
  private ask(connection: Connection): void {
    this.verifier.verifyExternalAddresses(connection).catch(() => {});
  }
}

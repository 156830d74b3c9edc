import {
  AdmissionRecord,
  type AdmissionRecords,
  FORWARD_JOIN,
  type GatePolicy,
  isConsentTo,
  JOIN,
  type JoinRequest,
  type JoinResponse,
  type PeerId,
  recordsOf,
  Refusal,
  Rpc,
  SHOW_CHAIN,
  STATEMENT_KINDS,
  unanswered,
} from '../../protocol/mod.js';
import type { World } from '../runtime/world.js';
import type { Swarm } from './swarm.js';
import { invitationNeeded } from './tickets.js';

const TIMEOUT_MS = 10_000;
const FORWARD_TIMEOUT_MS = 4000;
const MAX_FORWARDS_AT_ONCE = 8;
const MAX_SHOWN_RECORDS = 128;

type AdmissionParts = Pick<Swarm, 'self' | 'manifest' | 'recordSigner' | 'rpc' | 'admissions' | 'tickets'>;

/** Answers on the one protocol that is open to strangers, and tells the transport's gate whom to let through. */
export class AdmissionServer implements GatePolicy {
  private readonly strangers: Rpc;
  private forwarding = 0;

  constructor(
    private readonly world: Pick<World, 'clock' | 'log' | 'transport'>,
    private readonly swarm: AdmissionParts,
  ) {
    const { clock, log, transport } = world;
    this.strangers = new Rpc(transport.gate, clock, '', (err) => log.error({ err }, 'a request to join failed'));
    this.strangers.handle(JOIN, (request, from) => this.join(request, from));
    this.strangers.handle(SHOW_CHAIN, (records, from) => {
      this.learn(records);
      return this.shownTo(from);
    });
    swarm.rpc.handle(FORWARD_JOIN, ({ peer, request }) => {
      if (request?.inviter !== swarm.self) throw invitationNeeded();
      return this.join(request, peer);
    });
  }

  start(): void {
    const { gate } = this.world.transport;
    this.strangers.listen();
    gate.enforce(this);
    gate.review();
    this.swarm.admissions.onChange(() => gate.review());
  }

  stop(): void {
    this.strangers.close();
  }

  admits(peer: PeerId): boolean {
    return this.swarm.admissions.admits(peer);
  }

  async challenge(peer: PeerId): Promise<void> {
    const options = { timeoutMs: TIMEOUT_MS };
    const records = await this.strangers.call(peer, SHOW_CHAIN, this.shownTo(peer), options).catch(unanswered);
    if (records !== undefined) this.learn(records);
  }

  private shownTo(peer: PeerId): AdmissionRecords {
    const { admissions } = this.swarm;
    const expulsion = admissions.tree.expelled.get(peer);
    if (expulsion !== undefined) return recordsOf([expulsion]);
    return admissions.admits(peer) ? admissions.ownProof() : recordsOf([]);
  }

  /** Anyone can send these, so they are few, and none that an expelled peer has signed is stored. */
  private learn(records: AdmissionRecords): void {
    const { admissions } = this.swarm;
    const shown = STATEMENT_KINDS.flatMap((kind) => records[`${kind}s`].map((signed) => ({ kind, signed })));
    if (shown.length > MAX_SHOWN_RECORDS) return;
    admissions.merge(recordsOf(shown.filter(({ signed }) => !admissions.isExpelled(signed.signer))));
  }

  private async join(request: JoinRequest, peer: PeerId): Promise<JoinResponse> {
    const { self, manifest, recordSigner, admissions, tickets } = this.swarm;
    const { inviter, ticket, consent } = request;
    const { tree } = admissions;
    const answer = (admitted: boolean): JoinResponse => ({ manifest, admitted, inviter: self });
    if (tree.expelled.get(peer)?.peers[0] === peer) {
      throw new Refusal('forbidden', 'this node was expelled from the swarm, and no invitation brings it back');
    }
    if (admissions.isExpelled(self)) throw invitationNeeded();
    if (tree.isMember(peer)) return answer(true);

    const walksIn = admissions.admits(peer);
    if (ticket !== '' && inviter !== self) {
      // An open node admits the peer itself if the inviter does not.
      const forwarded = await this.forward(request, peer).catch((error: unknown) => {
        if (!walksIn) throw error;
        return unanswered(error);
      });
      if (forwarded !== undefined) return forwarded;
    }
    const refusal = tickets.refusal(ticket);
    if (refusal !== undefined && !walksIn) throw refusal;
    if (consent === undefined) return answer(false);
    if (consent.signer !== peer || !isConsentTo(recordSigner, consent, self)) throw invitationNeeded();
    if (refusal === undefined) await tickets.use(ticket, peer);
    await admissions.issue('admission', AdmissionRecord.encode({ consent, term: tree.termOf(peer) }));
    this.world.log.info({ peer }, 'admitted a new member');
    return answer(true);
  }

  /** A stranger may use no relay, so the member that it reached asks the inviter on its behalf. */
  private async forward(request: JoinRequest, peer: PeerId): Promise<JoinResponse> {
    const { rpc, admissions } = this.swarm;
    if (!admissions.tree.isMember(request.inviter) || this.forwarding >= MAX_FORWARDS_AT_ONCE) throw invitationNeeded();
    this.forwarding++;
    try {
      return await rpc.call(request.inviter, FORWARD_JOIN, { peer, request }, { timeoutMs: FORWARD_TIMEOUT_MS });
    } catch (error) {
      unanswered(error);
      // A stranger must not learn which members there are, or which of them are running.
      throw error instanceof Refusal && error.code === 'forbidden' ? error : invitationNeeded();
    } finally {
      this.forwarding--;
    }
  }
}

import { ok } from 'node:assert';
import type { Node } from '../../../node/assembly/node.js';
import { expel } from '../../../node/membership/expulsion.js';
import { NodeError } from '../../../node/runtime/errors.js';
import type { NodeSettings } from '../../../node/runtime/settings.js';
import { AdmissionRecord, ExpulsionRecord, RecordSigner, signConsent } from '../../../protocol/mod.js';
import { cheapSigner } from '../signer.js';
import type { Machine, Machines, Running } from './machines.js';

const SPOILT = ['used', 'expired', 'revoked'] as const;

/** Makes a simulated swarm invite-only, and strikes it with spoilt invitations and expulsions. */
export class AdmissionFaults {
  private readonly expelled: string[] = [];

  constructor(private readonly machines: Machines) {}

  /** Returns the settings with which a new machine joins. The first one needs no invitation. */
  async invitation(): Promise<Partial<NodeSettings>> {
    const { swarm, up } = this.machines;
    if (up.length === 0) return {};
    return (await swarm.invitation(up[Math.floor(swarm.random() * up.length)].node)).settings;
  }

  /** A stranger tries an invitation that no longer holds, at any member. It returns the kind of invitation. */
  async trySpoiltInvitation({ node }: Running): Promise<string> {
    const { machines } = this;
    const { swarm, up } = machines;
    const kind = SPOILT[Math.floor(swarm.random() * SPOILT.length)];
    const { id, settings } = await swarm.invitation(node, 1, kind === 'expired' ? 10 : undefined);
    if (kind === 'expired') await swarm.clock.advance(10);
    else if (kind === 'revoked') await swarm.run(node.swarm.tickets.revoke(id));
    else await swarm.run(node.swarm.tickets.use(settings.ticket!.secret, 'an earlier joiner'));
    const bootstrap = up[Math.floor(swarm.random() * up.length)].node.world.transport.addresses();
    const before = machines.all.length;
    await machines.join(0, { ...settings, bootstrap });
    ok(machines.all.length === before, `a ${kind} invitation admitted a stranger`);
    return kind;
  }

  /** Returns a running member that may expel the machine, if it has one and would take no other machine along. */
  superiorOf({ id, node }: Running): Running | undefined {
    const { places } = node.swarm.admissions.tree;
    if ([...places.values()].some(({ superiors }) => superiors.includes(id))) return undefined;
    return this.machines.up.find((other) => {
      const superiors = other.node.swarm.admissions.tree.places.get(id)?.superiors;
      return !other.leaving && superiors?.includes(other.id) === true;
    });
  }

  /** Expels a machine, which hits back with all that it can sign. Its disk is then of no use to the swarm. */
  async expel(superior: Running, machine: Running): Promise<void> {
    const { machines } = this;
    const { node } = machine;
    await machines.crash(machine);
    machines.discard(machine);
    const request = { member: machine.id, dropPages: false, confirmed: true };
    const outcome = await machines.swarm.run(expel(superior.node.swarm, request));
    ok(outcome.expelled, 'the expulsion was not issued');
    this.expelled.push(machine.id);
    for (const other of machines.up) this.hitBack(node, other.node);
  }

  /** An expulsion lasts only if some disk that stays has it. */
  isSoleWitness(machine: Machine): boolean {
    const knows = (each: Machine, peer: string) => each.node?.swarm.admissions.isExpelled(peer) === true;
    return this.expelled.some(
      (peer) => !this.machines.up.some((other) => other !== machine && !other.leaving && knows(other, peer)),
    );
  }

  /** In a settled swarm, all members agree on who belongs. */
  check(): void {
    const { up } = this.machines;
    for (const { id, node } of up) {
      const { admissions, roster } = node.swarm;
      for (const other of up) ok(admissions.admits(other.id), `${id} does not admit ${other.id}`);
      for (const peer of this.expelled.flatMap((each) => [each, puppetOf(each)])) {
        ok(!admissions.admits(peer) && roster.get(peer) === undefined, `${id} has not dropped ${peer}`);
      }
    }
  }

  private hitBack({ swarm: { self, manifest, recordSigner } }: Node, target: Node): void {
    const consent = signConsent(new RecordSigner(cheapSigner(puppetOf(self)), manifest.id), self);
    target.swarm.admissions.merge({
      admissions: [recordSigner.sign('admission', AdmissionRecord.encode({ consent, term: 0 }))],
      expulsions: [
        recordSigner.sign('expulsion', ExpulsionRecord.encode({ peer: target.swarm.self, dropPages: true })),
      ],
      sponsorships: [],
      resignations: [],
    });
  }
}

/** Says whether a node failed to start because the swarm did not answer it, or did not let it in. */
export function isTurnedAway(error: unknown): boolean {
  return error instanceof NodeError && ['bootstrap-unreachable', 'not-invited'].includes(error.code);
}

function puppetOf(peer: string): string {
  return `puppet of ${peer}`;
}

import { deepStrictEqual, ok } from 'node:assert';
import { PartitionSet } from '../../../index/mod.js';
import type { Node } from '../../../node/assembly/node.js';
import { giveUp } from '../../../node/replication/give-up.js';
import type { Write } from '../../../node/replication/publisher.js';
import { page, randomWords, ranking } from '../../support/corpus.js';
import { checkCutOff, checkNoneStale, writeWithSecondMember } from './durability.js';
import { FlippedBits } from './flipped-bits.js';
import { type Machine, Machines, type Running } from './machines.js';
import { checkCrawl, checkReference, checkReplicas } from './settled.js';

const GRACE_MS = 12_000;
const MAX_MACHINES = 5;
const STEPS = 6;
const IMPORTS_A_MACHINE = 6;
const PAUSES_MS = [0, 0, 30, 100, 300, 1000, 3000, 1.6 * GRACE_MS];
const SKEWS_MS = [0, 0, 5000, -60_000, 400 * 86_400_000, -3650 * 86_400_000];
const SHAPES = [
  { plan: 'broadcast', shape: { layout: 'ifl' } },
  { plan: 'threshold', shape: { layout: 'ifg' } },
  { plan: 'routed', shape: { routing: true } },
] as const;

type Answer = Awaited<ReturnType<typeof ranking>>;

/**
 * One seed's story: a storm of faults with crawling, imports and removals; then either a storm with searches alone,
 * whose right answers are therefore known, or one in which a changed web is crawled again. `run` throws at a broken promise.
 */
export class Scenario {
  /** How often each thing happened. */
  readonly counts: Record<string, number> = {};
  readonly machines: Machines;
  private readonly flips: FlippedBits;
  private readonly kind: (typeof SHAPES)[number];
  private readonly replicas: number;
  private readonly query: string;
  private readonly failures: unknown[] = [];
  private readonly searches: Promise<void>[] = [];
  private readonly departed = new Set<Node>();
  private readonly ending = new AbortController();
  /** The answer that a search must give, while no write can change it. */
  private expected: Answer | undefined;
  /** A job ends with the node that leads it, so that node may crash, but never goes for good. */
  private leader: Machine | undefined;
  private edits = 0;

  constructor(seed: number) {
    this.kind = SHAPES[[0, 1, 0, 1, 0, 1, 2][seed % 7]];
    this.replicas = 2 + (seed % 2);
    const shape = { ...this.kind.shape, replicas: this.replicas };
    this.machines = new Machines(seed, { shape, graceMs: GRACE_MS, crawlDelayMs: 400 });
    this.flips = new FlippedBits(this.machines);
    this.query = randomWords(this.machines.swarm.random, 2);
  }

  async run(): Promise<void> {
    const { machines } = this;
    try {
      for (let size = this.pick([3, 3, 4]); size > 0; size--) await machines.join(this.pick(SKEWS_MS));
      await this.storm('writes');
      if (machines.swarm.random() < 0.5) {
        await this.calm('some stay down');
        this.expected = await this.agreedAnswer();
        await this.bringBack();
        await this.storm('searches');
      } else {
        await this.calm('all return');
        machines.web.change();
        await this.storm('writes');
      }
      await this.calm('all return');
      const answer = await this.agreedAnswer();
      deepStrictEqual(answer, this.expected ?? answer);
      this.counts['acknowledged writes'] = machines.history.acknowledged;
    } finally {
      this.ending.abort();
      await machines.swarm.clock.run(Promise.all(machines.up.map(({ node }) => node.stop())));
    }
  }

  private async storm(mode: 'writes' | 'searches'): Promise<void> {
    const { swarm, web, up } = this.machines;
    this.machines.tell(`a storm of ${mode}`);
    if (mode === 'writes') {
      const leader = (this.leader ??= this.pick(up));
      await swarm.run(leader.node!.crawling.crawl({ seeds: web.seeds, scope: 'host' }));
    }
    for (let step = 0; step < STEPS; step++) {
      await this.fault();
      if (mode === 'writes') await (swarm.random() < 0.2 ? this.writeAndLoseDisk() : this.write());
      if (mode === 'searches' || step % 4 === 0) this.search(this.pick(this.machines.up));
      await this.pause(this.pick(PAUSES_MS));
    }
  }

  private async fault(): Promise<void> {
    const { machines } = this;
    const { network, random } = machines.swarm;
    const { up, down, all } = machines;
    const one = this.pick(up);
    const staying = up.filter(({ leaving }) => !leaving);
    const mayGo = one !== this.leader && !one.leaving && staying.length > 2 && !machines.admission.isSoleWitness(one);
    const superior = mayGo && this.canSpare(one) && machines.admission.superiorOf(one);
    const faults: Record<string, false | (() => unknown)> = {
      joins: all.length < MAX_MACHINES && (() => machines.join(this.pick(SKEWS_MS))),
      leaves: mayGo && (() => this.leave(one)),
      crashes: up.length > 1 && (() => machines.crash(one)),
      'disks destroyed': mayGo && this.canSpare(one) && (() => machines.crash(one).then(() => machines.discard(one))),
      invitations: async () => this.note(`${await machines.admission.trySpoiltInvitation(one)} invitations`),
      expulsions: !!superior && (() => machines.admission.expel(superior, one)),
      restarts: down.length > 0 && (() => this.restart(this.pick(down))),
      splits: () => network.split(all.flatMap(({ id }) => (random() < 0.5 ? id : []))),
      'spells of loss': () => (network.loss = this.pick([0.05, 0.3])),
      stalls: () => {
        network.stall(one.id);
        one.stalled = true;
      },
      'members cut off': () => checkCutOff(machines, one),
      'flipped bits': this.flips.candidates(one).length > 0 && (() => this.flips.flip(one)),
      heals: () => this.heal(),
    };
    const [name, inflict] = this.pick(Object.entries(faults).filter(([, possible]) => possible));
    this.note(name, one.id);
    if (inflict) await inflict();
  }

  /** Whether the other disks have all that this one has, so that its end must lose nothing. */
  private canSpare(machine: Machine, except: string[] = []): boolean {
    const { machines } = this;
    if (this.flips.unhealed) return false;
    const others = machines.disks(machines.all.filter((other) => other !== machine));
    return [...machines.disks([machine])[0]].every(
      ([url, { version }]) =>
        except.includes(url) || others.some((disk) => disk.get(url)?.version.stamp === version.stamp),
    );
  }

  private leave(machine: Running): void {
    const { node } = machine;
    const keepTrying = async () => {
      const over = new AbortController();
      const cancel = node.world.clock.after(4 * GRACE_MS, () => over.abort());
      const { outcome } = await node.departure.handOver(over.signal).finally(cancel);
      if (machine.node !== node) return;
      if (outcome === 'done') this.departed.add(node);
      else if (outcome === 'alone') machine.leaving = false;
      else if (!this.ending.signal.aborted) await keepTrying();
    };
    machine.leaving = true;
    keepTrying().catch((error: unknown) => machine.node === node && this.failures.push(error));
  }

  private restart(machine: Machine): Promise<void> {
    return this.machines.start(machine);
  }

  private heal(): void {
    const { swarm, up } = this.machines;
    swarm.network.heal();
    swarm.network.loss = 0;
    for (const machine of up.filter(({ stalled }) => stalled)) {
      swarm.network.resume(machine.id);
      machine.stalled = false;
    }
  }

  /** Each machine imports, updates and removes a few URLs of its own. It does not wait for the replicas. */
  private async write(): Promise<void> {
    const { swarm, up } = this.machines;
    const staying = up.filter(({ leaving }) => !leaving);
    if (staying.length === 0) return;
    const { id, node } = this.pick([staying[0], this.pick(staying)]);
    await swarm.run(node.publisher.publish(this.writesOf(id), 'shared').then(() => {}));
  }

  /** Destroys any one disk as soon as some writes are acknowledged, without looking where they are. */
  private async writeAndLoseDisk(): Promise<void> {
    const { machines } = this;
    const staying = machines.up.filter(({ leaving }) => !leaving);
    // While messages are lost, a member can be out of reach for one request and back for the next.
    if (staying.length <= 2 || machines.swarm.network.loss > 0 || this.flips.unhealed) return this.write();
    const writer = this.pick(staying);
    const writes = this.writesOf(writer.id);
    if (writes.length === 0 || !(await writeWithSecondMember(machines, writer, writes))) return;
    const urls = writes.map((write) => (write.kind === 'page' ? write.page.url : write.url));
    const victims = staying.filter(
      (machine) =>
        machine !== this.leader && this.canSpare(machine, urls) && !machines.admission.isSoleWitness(machine),
    );
    if (victims.length === 0) return;
    const victim = this.pick(victims);
    this.note('disks destroyed', victim.id);
    this.note('disks destroyed just after an acknowledged write');
    await machines.crash(victim);
    machines.discard(victim);
    deepStrictEqual(machines.history.losses(machines.disks()), []);
  }

  private writesOf(id: string): Write[] {
    const { swarm } = this.machines;
    const urls = Array.from({ length: IMPORTS_A_MACHINE }, (_, i) => `http://${id}.test/${i}`);
    return urls
      .filter(() => swarm.random() < 0.6)
      .map((url): Write => {
        if (swarm.random() < 0.3) return { kind: 'removed', url };
        return {
          kind: 'page',
          page: page(url, `${randomWords(swarm.random, 5)} edit ${++this.edits}`),
          imported: true,
        };
      });
  }

  /** The search runs on while the next faults strike. */
  private search(machine: Running): void {
    const { node } = machine;
    const { expected } = this;
    const judge = (answer: Answer) => {
      if (machine.node !== node) return;
      for (const { url } of answer.results) ok(this.machines.history.writes.has(url), `nobody wrote ${url}`);
      if (expected === undefined) return this.note('searches among writes');
      if (answer.coverage.answered < answer.coverage.of) return this.note('partial answers', machine.id);
      this.note('exact answers', machine.id);
      deepStrictEqual(answer, expected);
    };
    const search = ranking(node, { query: this.query, match: 'any' }).then(judge);
    this.searches.push(
      search.catch((error: unknown) => {
        if (machine.node === node) this.failures.push(error);
      }),
    );
  }

  private async pause(ms: number): Promise<void> {
    const { machines } = this;
    await machines.swarm.clock.advance(ms);
    for (const machine of machines.up.filter(({ node }) => this.departed.has(node))) {
      this.note('departures completed', machine.id);
      await machines.crash(machine);
      machines.discard(machine);
    }
    if (this.failures.length > 0) throw this.failures[0];
    deepStrictEqual(machines.history.losses(machines.disks()), []);
  }

  /** Those that slept through the writes return together, and must not answer from what they remember. */
  private async bringBack(): Promise<void> {
    const { machines } = this;
    const sleepers = machines.down;
    if (sleepers.length === 0) return;
    this.note('returns with stale disks');
    await Promise.all(sleepers.map((machine) => this.restart(machine).then(() => this.search(this.pick(machines.up)))));
    for (const machine of machines.up) if (sleepers.includes(machine)) this.search(machine);
    await this.settle();
  }

  private async calm(sleepers: 'some stay down' | 'all return'): Promise<void> {
    const { machines } = this;
    this.machines.tell(`calm: ${sleepers}`);
    this.heal();
    for (const machine of machines.down) {
      const upDisks = () => machines.history.losses(machines.disks(machines.up)).length === 0;
      const hasMail = machine === this.leader || machine.unsent;
      if (sleepers === 'all return' || hasMail || !this.canSpare(machine) || !upDisks()) await this.restart(machine);
    }
    await this.settle();
    deepStrictEqual(machines.history.losses(machines.disks(machines.up)), []);
    checkReplicas(machines, this.replicas);
    machines.admission.check();
    checkCrawl(machines);
    await checkReference(machines, this.kind.plan);
    await checkNoneStale(machines);
  }

  /** Nobody hurries the swarm until it has had the time to heal by itself. */
  private async settle(): Promise<void> {
    const { machines } = this;
    const agrees = ({ node }: Running) =>
      node.swarm.roster.active().length === machines.up.length &&
      node.swarm.roster.digest === machines.up[0].node.swarm.roster.digest;
    const rests = ({ node, leaving }: Running) =>
      !(leaving || this.flips.unhealed || node.repair.busy || node.publisher.busy || node.crawling.busy);
    for (let waited = 0; !machines.up.every((machine) => agrees(machine) && rests(machine)); waited += 2000) {
      if (waited > 30 * GRACE_MS) {
        const status = await machines.swarm.run(machines.up[0].node.observer.status());
        throw new Error(`the swarm does not heal: ${JSON.stringify(status)}`);
      }
      await this.pause(2000);
      const node = machines.up[0].node;
      // A leaver with the only copy of a write to a lost partition stays until that partition is given up.
      const leaverWaits = waited > 10 * GRACE_MS && machines.up.some(({ leaving }) => leaving);
      if (!(leaverWaits || machines.up.every(agrees)) || waited < 3 * GRACE_MS) continue;
      if ([...PartitionSet.ALL].every((partition) => node.swarm.roster.holders('pages', partition).length > 0))
        continue;
      // Only a disk that is destroyed or asleep can have taken a partition's last whole copy with it.
      ok(
        machines.down.length > 0 || this.counts['disks destroyed'] > 0 || this.counts.expulsions > 0,
        'a partition has no holder',
      );
      if (machines.down.length > 0) for (const machine of machines.down) await this.restart(machine);
      else
        this.note(
          'partitions given up',
          String((await machines.swarm.run(giveUp(node.swarm, node.holdings))).partitions),
        );
      waited = 0;
    }
    await machines.swarm.run(Promise.all(this.searches.splice(0)));
    await machines.swarm.settle(10 * GRACE_MS);
    await this.pause(0);
  }

  private async agreedAnswer(): Promise<Answer> {
    const { swarm, up } = this.machines;
    const answers = await swarm.run(
      Promise.all(up.map(({ node }) => ranking(node, { query: this.query, match: 'any' }))),
    );
    for (const answer of answers) deepStrictEqual(answer, answers[0]);
    ok(answers[0].coverage.answered === answers[0].coverage.of, 'a settled swarm gave a partial answer');
    return answers[0];
  }

  private note(what: string, detail = ''): void {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
    this.machines.tell(`${what} ${detail}`);
  }

  private pick<Item>(items: readonly Item[]): Item {
    return items[Math.floor(this.machines.swarm.random() * items.length)];
  }
}

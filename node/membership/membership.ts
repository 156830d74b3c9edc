import { PartitionSet } from '../../index/mod.js';
import {
  AbsenceRecord,
  EXCHANGE_ROSTERS,
  isActive,
  type Member,
  MemberRecord,
  type PeerId,
  PROBE,
  type RecordSigner,
  type Roster,
  RosterRecords,
  type Rpc,
  type Signed,
  stateVersions,
  unanswered,
} from '../../protocol/mod.js';
import { BackgroundTask } from '../runtime/background-task.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { Store, World } from '../runtime/world.js';
import { dial } from './dial.js';

const ROSTER_KEY = Buffer.from('roster');
const PROBE_EVERY_MS = 10_000;
const PROBE_TIMEOUT_MS = 3000;
/** Each round also looks for a bootstrap peer or a lost member this often, so that the halves of a split meet again. */
const SEEK_EVERY_ROUNDS = 3;
const SAVE_AFTER_MS = 1000;
const TOLD_DIRECTLY = 8;
/** Gives an accused member the time to answer by gossip, before everyone asks it. */
const CHECK_ACCUSED_AFTER_MS = 250;

export type Holding = Pick<Member, 'pages' | 'terms'>;

/** Keeps the roster true: announces this node, passes on what it hears, and notices who has gone. */
export class Membership {
  private readonly listeners: (() => void)[] = [];
  private readonly accused = new Map<PeerId, { member: Member; absence: Signed }>();
  private readonly syncing = new Map<PeerId, Promise<boolean>>();
  private readonly watching: BackgroundTask;
  private readonly saving: BackgroundTask;
  private readonly stopping = new AbortController();
  private readonly topic: string;
  private holding: Holding = { pages: PartitionSet.NONE, terms: PartitionSet.NONE };
  private declined = PartitionSet.NONE;
  private serves = false;
  private retired = false;
  private boot: number | undefined;
  private rounds = 0;
  private readonly returnListeners: (() => void)[] = [];

  constructor(
    private readonly world: World,
    private readonly settings: NodeSettings,
    private readonly store: Store,
    private readonly peers: { swarm: string; recordSigner: RecordSigner; rpc: Rpc; roster: Roster },
  ) {
    this.topic = `rookery/${peers.swarm}/members`;
    this.watching = new BackgroundTask(world, 'watching the members', () => this.watch());
    this.saving = new BackgroundTask(world, 'saving the members', () => this.save());
    peers.rpc.handle(PROBE, () => ({ digest: peers.roster.digest }));
    peers.rpc.handle(EXCHANGE_ROSTERS, (notices) => {
      this.merge(notices);
      return peers.roster.notices();
    });
  }

  /** Reads the members known before. */
  async load(): Promise<void> {
    const stored = await this.store.get(ROSTER_KEY);
    if (stored !== undefined) this.merge(RosterRecords.decode(stored));
  }

  /** Learns the swarm's members from `contact`, or from those known before, and announces this node. */
  async start(holding: Holding, contact: PeerId | undefined): Promise<void> {
    const { roster, rpc } = this.peers;
    this.world.transport.subscribe(this.topic, (message) => this.hear(message));
    const known = this.shuffled(this.others().map(({ id }) => id)).slice(0, 4);
    const contacts = contact === undefined ? known : [contact];
    await Promise.all(contacts.map((peer) => this.syncWith(peer)));

    const before = roster.get(rpc.self);
    const wasPlaced = before !== undefined && isActive(before) && before.serves && !this.accused.has(rpc.self);
    const alone = this.others().length === 0 && contact === undefined;
    this.serves = this.settings.role === 'member' || (this.settings.role === 'visitor' && (wasPlaced || alone));
    this.holding = holding;
    this.accused.delete(rpc.self);
    this.boot = (before?.sequence ?? 0) + 1;
    this.announce();
    await this.save();
    await Promise.all(contacts.filter((peer) => !rpc.health.isFailing(peer)).map((peer) => this.syncWith(peer)));
    // Gossip needs a moment to form its mesh, and until then these members would not hear of this node.
    void this.tellSome();
    this.watching.wake(this.interval());
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    const unsaved = this.saving.pending;
    await Promise.all([this.watching.stop(), this.saving.stop()]);
    if (unsaved) await this.save();
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** Called when this node learns that others had given it up, and so have written without it. */
  onReturn(listener: () => void): void {
    this.returnListeners.push(listener);
  }

  /** Tells the swarm which partitions this node holds whole. */
  advertise(change: Partial<Holding>): void {
    const { pages, terms } = this.holding;
    this.holding = { pages, terms, ...change };
    if (this.boot !== undefined && !(pages.equals(this.holding.pages) && terms.equals(this.holding.terms))) {
      this.announce();
    }
  }

  /** Asks for these partitions, and no others, to go to other members where there are enough. */
  decline(partitions: PartitionSet): void {
    if (partitions.equals(this.declined)) return;
    this.declined = partitions;
    if (this.boot !== undefined) this.announce();
  }

  /** Asks for this node's hosts and partitions to go to others. */
  retire(): void {
    if (!this.serves) return;
    this.serves = false;
    this.retired = true;
    this.announce();
  }

  /** Takes `retire` back. */
  stay(): void {
    if (!this.retired) return;
    this.serves = true;
    this.retired = false;
    this.announce();
  }

  /** Takes a member that does not answer to be gone. The others ask it themselves before they agree. */
  giveUp(member: Member): void {
    const absence = this.absenceOf(member);
    this.world.transport.publish(this.topic, RosterRecords.encode({ members: [], absences: [absence] }));
    this.markAbsent(member, absence);
  }

  /**
   * Tells a member that it has missed writes, so that it answers from its term partitions only after reading every home
   * again. A member concludes that from a report of its own absence. No other member is sent the report.
   */
  async reportMissedWrites(member: Member): Promise<void> {
    const records = { members: [], absences: [this.absenceOf(member)] };
    await this.peers.rpc.call(member.id, EXCHANGE_ROSTERS, records).catch(unanswered);
  }

  /** Makes the rosters of a few members the same as this one, without relying on gossip. False if none answered. */
  async tellSome(): Promise<boolean> {
    const chosen = this.shuffled(this.others()).slice(0, TOLD_DIRECTLY);
    return (await Promise.all(chosen.map(({ id }) => this.syncWith(id)))).includes(true);
  }

  /** Makes both rosters the same. False if the peer did not answer. */
  syncWith(peer: PeerId): Promise<boolean> {
    let sync = this.syncing.get(peer);
    if (sync === undefined) {
      sync = this.exchange(peer).finally(() => this.syncing.delete(peer));
      this.syncing.set(peer, sync);
    }
    return sync;
  }

  private async exchange(peer: PeerId): Promise<boolean> {
    const { roster, rpc } = this.peers;
    if (peer === rpc.self) return true;
    const started = this.world.clock.now();
    const probe = await rpc.call(peer, PROBE, {}, { timeoutMs: PROBE_TIMEOUT_MS }).catch(unanswered);
    if (probe === undefined) return false;
    rpc.health.timed(peer, this.world.clock.now() - started);
    if (probe.digest === roster.digest && !this.accused.has(peer)) return true;
    const ours = roster.notices();
    const accusation = this.accused.get(peer);
    if (accusation !== undefined) ours.absences.push(accusation.absence);
    const theirs = await rpc.call(peer, EXCHANGE_ROSTERS, ours).catch(unanswered);
    if (theirs !== undefined) this.merge(theirs);
    return theirs !== undefined;
  }

  private announce(): void {
    const { recordSigner, roster } = this.peers;
    // A visitor on whom nothing is placed will be gone too soon for others to rely on its copies.
    const offers = this.serves || this.settings.role !== 'visitor';
    const record = MemberRecord.encode({
      sequence: (roster.get(recordSigner.id)?.sequence ?? 0) + 1,
      boot: this.boot,
      addresses: this.addresses(),
      serves: this.serves,
      pages: (offers ? this.holding.pages : PartitionSet.NONE).encode(),
      terms: (offers ? this.holding.terms : PartitionSet.NONE).encode(),
      declined: this.declined.encode(),
      versions: stateVersions(roster.versions),
    });
    const notices = { members: [recordSigner.sign('member', record)], absences: [] };
    roster.merge(notices);
    this.world.transport.publish(this.topic, RosterRecords.encode(notices));
    this.changed();
  }

  private absenceOf({ id, sequence }: Member): Signed {
    return this.peers.recordSigner.sign('absence', AbsenceRecord.encode({ peer: id, sequence }));
  }

  private addresses(): string[] {
    return this.world.transport.addresses().slice(0, 16);
  }

  private hear(message: Uint8Array): boolean {
    let notices: RosterRecords;
    try {
      notices = RosterRecords.decode(message);
    } catch {
      return false;
    }
    return this.merge(notices);
  }

  private merge(notices: RosterRecords): boolean {
    const { roster, rpc } = this.peers;
    const { changed, accusations, valid } = roster.merge(notices);
    for (const member of changed) {
      if (member.id !== rpc.self) this.world.transport.remember(member.id, member.addresses);
    }
    // One member's word is not enough: it may be the one that was cut off. The accused is asked first.
    for (const accusation of accusations) this.accused.set(accusation.member.id, accusation);
    if (this.boot !== undefined) {
      const givenUp = this.accused.delete(rpc.self);
      if (givenUp) for (const listener of this.returnListeners) listener();
      // A newer record of this node's own is from before its data folder was restored.
      if (givenUp || changed.some(({ id }) => id === rpc.self)) this.announce();
      if (this.accused.size > 0) this.watching.wake(CHECK_ACCUSED_AFTER_MS);
    }
    if (changed.length > 0) this.changed();
    return valid;
  }

  private changed(): void {
    this.saving.wake(SAVE_AFTER_MS);
    if (this.boot !== undefined) for (const listener of this.listeners) listener();
  }

  private async save(): Promise<undefined> {
    await this.store.put(ROSTER_KEY, Buffer.from(RosterRecords.encode(this.peers.roster.notices())));
    return undefined;
  }

  /** Each member watches the next by id, so each is watched, and an idle round costs the same in any swarm. */
  private async watch(): Promise<number> {
    const { roster, rpc } = this.peers;
    if (roster.get(rpc.self)?.addresses.join() !== this.addresses().join()) this.announce();
    const others = this.others().sort((a, b) => (a.id < b.id ? -1 : 1));
    const answering = others.filter(({ id }) => !rpc.health.isFailing(id));
    const watched = new Set([
      ...[answering.find(({ id }) => id > rpc.self) ?? answering[0], this.shuffled(answering)[0]].filter(Boolean),
      ...others.filter(({ id }) => rpc.health.isFailing(id) || this.accused.has(id)),
    ]);
    const seek = answering.length === 0 || ++this.rounds % SEEK_EVERY_ROUNDS === 0;
    await Promise.all([...[...watched].map((member) => this.check(member)), seek && this.seek()]);
    for (const [peer, { member }] of this.accused) {
      if (roster.get(peer) !== member || !isActive(member)) this.accused.delete(peer);
    }
    return this.interval();
  }

  private async check(member: Member): Promise<void> {
    const { rpc } = this.peers;
    if ((await this.syncWith(member.id)) || this.stopping.signal.aborted) return;
    const away = this.world.clock.now() - (rpc.health.failingSince(member.id) ?? Infinity);
    const accusation = this.accused.get(member.id);
    if (accusation?.member === member) this.markAbsent(member, accusation.absence);
    else if (away >= this.settings.graceMs) this.giveUp(member);
  }

  private markAbsent(member: Member, absence: Signed): void {
    if (!this.peers.roster.markAbsent(member, absence)) return;
    this.world.log.info({ peer: member.id }, 'a member is gone, and the others take over its share');
    this.changed();
  }

  private async seek(): Promise<void> {
    const lost = this.shuffled(this.peers.roster.all().filter(({ absence }) => absence !== undefined)).at(0);
    const address = this.shuffled(this.settings.bootstrap).at(0);
    const found = address && (await dial(this.world, address, this.stopping.signal).catch(unanswered));
    await Promise.all([lost?.id, found].flatMap((peer) => (peer ? this.syncWith(peer) : [])));
  }

  private others(): Member[] {
    return this.peers.roster.active().filter(({ id }) => id !== this.peers.rpc.self);
  }

  private interval(): number {
    return Math.min(PROBE_EVERY_MS, this.settings.graceMs / 3) * (0.75 + this.world.random() / 2);
  }

  private shuffled<Item>(items: readonly Item[]): Item[] {
    const keyed = items.map((item) => ({ item, key: this.world.random() }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
  }
}

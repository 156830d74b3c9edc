import { PartitionSet } from '../../index/mod.js';
import {
  AbsenceRecord,
  type AdmissionRecords,
  EXCHANGE_ROSTERS,
  isActive,
  MAX_GOSSIP_BYTES,
  type Member,
  MemberRecord,
  type PeerId,
  PROBE,
  RosterRecords,
  type Signed,
  sleep,
  stateVersions,
  tryDecode,
  unanswered,
} from '../../protocol/mod.js';
import { BackgroundTask } from '../runtime/background-task.js';
import { NodeError } from '../runtime/errors.js';
import type { NodeSettings } from '../runtime/settings.js';
import type { Store, World } from '../runtime/world.js';
import { AdmissionServer } from './admission-server.js';
import { dial, REDIAL_MS } from './dial.js';
import { expulsionNotice } from './expulsion.js';
import type { Swarm } from './swarm.js';

export const ROSTER_KEY: Buffer = Buffer.from('roster');
const PROBE_EVERY_MS = 10_000;
const PROBE_TIMEOUT_MS = 3000;
/** Once in this many rounds a bootstrap peer and an absent member are contacted, so that a network split heals. */
const RECONNECT_EVERY_ROUNDS = 3;
const SAVE_AFTER_MS = 1000;
const DIRECT_SYNC_FANOUT = 8;
/** A suspected member gets this long to refute the suspicion by gossip, before every member probes it. */
const PROBE_SUSPECTS_AFTER_MS = 250;

export type HeldPartitions = Pick<Member, 'pages' | 'terms'>;

/** Keeps the roster up to date. It announces this node, gossips what it hears, and detects failed members. */
export class Membership {
  private readonly listeners: (() => void)[] = [];
  private readonly suspects = new Map<PeerId, { member: Member; absence: Signed }>();
  private readonly syncing = new Map<PeerId, Promise<boolean>>();
  private readonly probing: BackgroundTask;
  private readonly saving: BackgroundTask;
  private readonly stopping = new AbortController();
  private readonly topic: string;
  private readonly admissionServer: AdmissionServer;
  private knowsOfExpulsion = false;
  private held: HeldPartitions = { pages: PartitionSet.NONE, terms: PartitionSet.NONE };
  private declined = PartitionSet.NONE;
  private model = 0;
  private serves = false;
  private retired = false;
  private boot: number | undefined;
  private rounds = 0;
  private savedMembers = 0;
  private readonly returnListeners: (() => void)[] = [];

  constructor(
    private readonly world: Pick<World, 'clock' | 'log' | 'random' | 'transport'>,
    private readonly settings: NodeSettings,
    private readonly store: Store,
    private readonly peers: Omit<Swarm, 'membership'>,
  ) {
    this.topic = `rookery/${peers.manifest.id}/members`;
    this.admissionServer = new AdmissionServer(world, peers);
    this.probing = new BackgroundTask(world, 'watching the members', () => this.probeRound());
    this.saving = new BackgroundTask(world, 'saving the members', () => this.save());
    peers.rpc.handle(PROBE, () => ({ digest: peers.roster.digest, admissions: peers.admissions.set.digest }));
    peers.rpc.handle(EXCHANGE_ROSTERS, (records) => {
      this.merge(records);
      return { ...peers.roster.records(), admissions: records.admissions && peers.admissions.set.records() };
    });
    peers.admissions.onChange(() => this.applyExpulsions());
    peers.admissions.onIssue((admissions) => this.gossip({ members: [], absences: [], admissions }));
  }

  async load(): Promise<void> {
    const stored = await this.store.get(ROSTER_KEY);
    if (stored !== undefined) this.merge(RosterRecords.decode(stored));
    this.applyExpulsions();
    this.admissionServer.start();
  }

  /** Learns the swarm's members from `contact`, or from those known before, and announces this node. */
  async start(held: HeldPartitions, contact: PeerId | undefined): Promise<void> {
    const { roster, rpc } = this.peers;
    this.world.transport.subscribe(this.topic, (message) => this.onGossip(message));
    const known = this.shuffled(this.others().map(({ id }) => id)).slice(0, 4);
    const contacts = contact === undefined ? known : [contact];
    if (contact !== undefined && roster.all().every(({ id }) => id === rpc.self)) await this.fetchFirstRoster(contact);
    else await Promise.all(contacts.map((peer) => this.syncWith(peer)));

    const before = roster.get(rpc.self);
    const wasPlaced = before !== undefined && isActive(before) && before.serves && !this.suspects.has(rpc.self);
    const alone = this.others().length === 0 && contact === undefined;
    this.serves = this.settings.role === 'member' || (this.settings.role === 'visitor' && (wasPlaced || alone));
    this.held = held;
    this.suspects.delete(rpc.self);
    this.boot = (before?.sequence ?? 0) + 1;
    this.announce(this.peers.admissions.ownProof());
    this.world.transport.onAddressChange?.(() => this.onAddressChange());
    await this.save();
    await Promise.all(contacts.filter((peer) => !rpc.health.isFailing(peer)).map((peer) => this.syncWith(peer)));
    // Gossip needs a moment to form its mesh, and until then these members would not hear of this node.
    void this.syncWithSome();
    this.probing.wake(this.interval());
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    this.admissionServer.stop();
    const unsaved = this.saving.pending;
    await Promise.all([this.probing.stop(), this.saving.stop()]);
    if (unsaved) await this.save();
    await this.peers.admissions.save();
  }

  onChange(listener: () => void): void {
    this.listeners.push(listener);
  }

  /** The listener is called when this node learns that others declared it absent, and so have written without it. */
  onReturn(listener: () => void): void {
    this.returnListeners.push(listener);
  }

  /** Tells the swarm which partitions this node holds whole. */
  advertise(change: Partial<HeldPartitions>): void {
    const { pages, terms } = this.held;
    this.held = { pages, terms, ...change };
    if (this.boot !== undefined && !(pages.equals(this.held.pages) && terms.equals(this.held.terms))) {
      this.announce();
    }
  }

  /** Asks for these partitions, and no others, to go to other members where there are enough. */
  decline(partitions: PartitionSet): void {
    if (partitions.equals(this.declined)) return;
    this.declined = partitions;
    if (this.boot !== undefined) this.announce();
  }

  /** Tells the swarm the id of the model with which this node embeds pages, or 0 if it embeds none. */
  offerModel(model: number): void {
    if (model === this.model) return;
    this.model = model;
    if (this.boot !== undefined) this.announce();
  }

  /** Asks for this node's hosts and partitions to go to others. */
  retire(): void {
    if (!this.serves) return;
    this.serves = false;
    this.retired = true;
    this.announce();
  }

  /** Undoes `retire`. */
  stay(): void {
    if (!this.retired) return;
    this.serves = true;
    this.retired = false;
    this.announce();
  }

  /** Declares an unresponsive member absent. The others probe it themselves before they agree. */
  declareAbsent(member: Member, givenUp = false): void {
    const absence = this.absenceOf(member, givenUp);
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

  /** Exchanges rosters with a few members, without relying on gossip. It returns false if none answered. */
  async syncWithSome(): Promise<boolean> {
    const chosen = this.shuffled(this.others()).slice(0, DIRECT_SYNC_FANOUT);
    return (await Promise.all(chosen.map(({ id }) => this.syncWith(id)))).includes(true);
  }

  /** Exchanges rosters with a peer. It returns false if the peer did not answer. */
  syncWith(peer: PeerId): Promise<boolean> {
    let sync = this.syncing.get(peer);
    if (sync === undefined) {
      sync = this.exchange(peer).finally(() => this.syncing.delete(peer));
      this.syncing.set(peer, sync);
    }
    return sync;
  }

  /** A joiner knows only its contact, and without the roster it would be left alone if that member went away. */
  private async fetchFirstRoster(contact: PeerId): Promise<void> {
    const { clock } = this.world;
    const deadline = clock.now() + this.settings.joinTimeoutMs;
    while (!(await this.syncWith(contact))) {
      if (clock.now() >= deadline) throw contactLost();
      await sleep(clock, REDIAL_MS);
    }
  }

  private async exchange(peer: PeerId): Promise<boolean> {
    const { roster, rpc } = this.peers;
    if (peer === rpc.self) return true;
    const started = this.world.clock.now();
    const probe = await rpc.call(peer, PROBE, {}, { timeoutMs: PROBE_TIMEOUT_MS }).catch(unanswered);
    if (probe === undefined) return false;
    rpc.health.timed(peer, this.world.clock.now() - started);
    const { set } = this.peers.admissions;
    const admissions = (probe.admissions ?? set.digest) === set.digest ? undefined : set.records();
    if (probe.digest === roster.digest && admissions === undefined && !this.suspects.has(peer)) return true;
    const ours = { ...roster.records(), admissions };
    const suspicion = this.suspects.get(peer);
    if (suspicion !== undefined) ours.absences.push(suspicion.absence);
    const theirs = await rpc.call(peer, EXCHANGE_ROSTERS, ours).catch(unanswered);
    if (theirs !== undefined) this.merge(theirs);
    return theirs !== undefined;
  }

  /** A member that has not heard of this node accepts its record only with the proof. */
  private announce(proof?: AdmissionRecords): void {
    const { recordSigner, roster } = this.peers;
    // A visitor on whom nothing is placed will be gone too soon for others to rely on its copies.
    const offers = this.serves || this.settings.role !== 'visitor';
    const record = MemberRecord.encode({
      sequence: (roster.get(recordSigner.id)?.sequence ?? 0) + 1,
      boot: this.boot,
      addresses: this.addresses(),
      serves: this.serves,
      pages: (offers ? this.held.pages : PartitionSet.NONE).encode(),
      terms: (offers ? this.held.terms : PartitionSet.NONE).encode(),
      declined: this.declined.encode(),
      versions: stateVersions(roster.versions),
      name: this.settings.name,
      admitted: this.peers.admissions.tree.proofOf(recordSigner.id).length > 0,
      open: this.settings.access === 'open',
      founder: this.peers.admissions.statedFounder,
      model: this.model,
    });
    const records = { members: [recordSigner.sign('member', record)], absences: [] };
    roster.merge(records);
    this.gossip({ ...records, admissions: proof });
    this.changed();
  }

  /** Members that cannot reach this node yet may have no gossip link to it either, so some are told directly. */
  private onAddressChange(): void {
    const { roster, rpc } = this.peers;
    if (this.stopping.signal.aborted || roster.get(rpc.self)?.addresses.join() === this.addresses().join()) return;
    this.announce();
    void this.syncWithSome();
  }

  /** What is too large for gossip spreads when members compare their digests. */
  private gossip(records: RosterRecords): void {
    const message = RosterRecords.encode(records);
    if (message.length <= MAX_GOSSIP_BYTES) this.world.transport.publish(this.topic, message);
  }

  private applyExpulsions(): void {
    const { self, roster, admissions } = this.peers;
    const notice = expulsionNotice(this.peers);
    if (notice !== undefined && !this.knowsOfExpulsion) this.world.log.warn({}, notice);
    this.knowsOfExpulsion = notice !== undefined;
    // An expelled node keeps its roster, which has the names for its notice.
    const expelled = this.knowsOfExpulsion
      ? []
      : roster.all().filter(({ id }) => id !== self && admissions.isExpelled(id));
    for (const { id } of expelled) {
      this.world.log.info({ peer: id }, 'a member was expelled, and the others take over its share');
      roster.remove(id);
    }
    if (expelled.length === 0) return;
    this.changed();
    // Gossip may be missed, and an expulsion must not wait for the next probe.
    if (this.boot !== undefined && !this.stopping.signal.aborted) void this.syncWithSome();
  }

  /** An open node speaks for the members that never asked for an admission, so that the swarm can close later. */
  private sponsorNewcomers(members: Member[]): void {
    const { self, admissions } = this.peers;
    const { tree } = admissions;
    const unknown = members.filter(({ id, admitted }) => !admitted && id !== self && !tree.places.has(id));
    if (unknown.length > 0 && tree.isMember(self))
      admissions.sponsor(unknown.map(({ id }) => id)).catch(admissions.logFailure);
  }

  private absenceOf({ id, sequence }: Member, givenUp = false): Signed {
    return this.peers.recordSigner.sign('absence', AbsenceRecord.encode({ peer: id, sequence, givenUp }));
  }

  private addresses(): string[] {
    return this.world.transport.addresses().slice(0, 16);
  }

  private onGossip(message: Uint8Array): boolean {
    const records = tryDecode(() => RosterRecords.decode(message));
    return records !== undefined && this.merge(records);
  }

  private merge(records: RosterRecords): boolean {
    const { roster, rpc, admissions } = this.peers;
    if (records.admissions !== undefined && !admissions.merge(records.admissions)) return false;
    // A member that has left is still listed, as the others may wait for its last record.
    const isListed = (peer: PeerId): boolean =>
      peer === rpc.self || admissions.tree.places.has(peer) || admissions.admits(peer);
    const { changed, suspicions, valid } = roster.merge(records, isListed);
    this.sponsorNewcomers(changed);
    if (changed.some(({ founder }) => founder !== '')) admissions.followMajority(roster.all());
    for (const member of changed) {
      if (member.id !== rpc.self) this.world.transport.remember(member.id, member.addresses);
    }
    // The reporter may be the one that was cut off, so a suspect is probed before it counts as absent.
    for (const suspicion of suspicions) this.suspects.set(suspicion.member.id, suspicion);
    if (this.boot !== undefined) {
      const declaredAbsent = this.suspects.delete(rpc.self);
      if (declaredAbsent) for (const listener of this.returnListeners) listener();
      // A newer record of this node's own is from before its data folder was restored.
      if (declaredAbsent || changed.some(({ id }) => id === rpc.self)) this.announce();
      if (this.suspects.size > 0) this.probing.wake(PROBE_SUSPECTS_AFTER_MS);
    }
    if (changed.length > 0) this.changed();
    return valid;
  }

  private changed(): void {
    // A node that crashed before it had stored any other member would take itself for a lone node.
    this.saving.wake(this.savedMembers > 1 ? SAVE_AFTER_MS : 0);
    if (this.boot !== undefined) for (const listener of this.listeners) listener();
  }

  private async save(): Promise<void> {
    const records = this.peers.roster.records();
    await this.store.put(ROSTER_KEY, Buffer.from(RosterRecords.encode(records)));
    this.savedMembers = records.members.length;
  }

  /** Each member probes the next by id, so all are probed, and an idle round costs the same in a swarm of any size. */
  private async probeRound(): Promise<number> {
    const { roster, rpc } = this.peers;
    if (roster.get(rpc.self)?.addresses.join() !== this.addresses().join()) this.announce();
    const others = this.others().sort((a, b) => (a.id < b.id ? -1 : 1));
    const answering = others.filter(({ id }) => !rpc.health.isFailing(id));
    const targets = new Set([
      ...[answering.find(({ id }) => id > rpc.self) ?? answering[0], this.shuffled(answering)[0]].filter(Boolean),
      ...others.filter(({ id }) => rpc.health.isFailing(id) || this.suspects.has(id)),
    ]);
    const reconnect = answering.length === 0 || ++this.rounds % RECONNECT_EVERY_ROUNDS === 0;
    await Promise.all([...[...targets].map((member) => this.check(member)), reconnect && this.reconnect()]);
    for (const [peer, { member }] of this.suspects) {
      if (roster.get(peer) !== member || !isActive(member)) this.suspects.delete(peer);
    }
    return this.interval();
  }

  private async check(member: Member): Promise<void> {
    const { rpc } = this.peers;
    if ((await this.syncWith(member.id)) || this.stopping.signal.aborted) return;
    const away = this.world.clock.now() - (rpc.health.failingSince(member.id) ?? Infinity);
    const suspicion = this.suspects.get(member.id);
    if (suspicion?.member === member) this.markAbsent(member, suspicion.absence);
    else if (away >= this.settings.graceMs) this.declareAbsent(member);
  }

  private markAbsent(member: Member, absence: Signed): void {
    if (!this.peers.roster.markAbsent(member, absence)) return;
    this.world.log.info({ peer: member.id }, 'a member is gone, and the others take over its share');
    this.changed();
  }

  private async reconnect(): Promise<void> {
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

/** Returns the error of a joiner whose contact has not sent it the roster. */
export function contactLost(): NodeError {
  return new NodeError('bootstrap-unreachable', 'cannot join the swarm: its member stopped answering; try again');
}

import { Mutex } from 'async-mutex';
import {
  AdmissionRecords,
  AdmissionSet,
  type AdmissionTree,
  isLoopbackAddress,
  type Manifest,
  type Member,
  type PeerId,
  type RecordSigner,
  recordsOf,
  ResignationRecord,
  SponsorshipRecord,
  type StatementKind,
} from '../../protocol/mod.js';
import type { NodeSettings } from '../runtime/settings.js';
import { DURABLY, type Store, type World } from '../runtime/world.js';
import { pinSwarm } from './join.js';

const ADMISSIONS_KEY = Buffer.from('admissions');

/** Keeps this node's copy of the swarm's admissions and expulsions, and says whom the node lets in. */
export class Admissions {
  readonly set: AdmissionSet;
  private readonly changeListeners: (() => void)[] = [];
  private readonly issueListeners: ((records: AdmissionRecords) => void)[] = [];
  private readonly writes = new Mutex();
  private savedDigest = 0;

  constructor(
    private readonly world: Pick<World, 'log' | 'transport'>,
    private readonly settings: Pick<NodeSettings, 'access'>,
    private readonly store: Store,
    private readonly manifest: Manifest,
    private readonly recordSigner: RecordSigner,
  ) {
    this.set = new AdmissionSet(recordSigner, manifest);
  }

  async load(): Promise<void> {
    const stored = await this.store.get(ADMISSIONS_KEY);
    if (stored !== undefined) this.set.merge(AdmissionRecords.decode(stored));
    this.savedDigest = this.set.digest;
  }

  get tree(): AdmissionTree {
    return this.set.tree;
  }

  /** It is true if a peer needs no invitation here. A place on a relay gives a node an address beyond loopback. */
  get isOpen(): boolean {
    const { access } = this.settings;
    return access === 'open' || (access === 'loopback' && this.world.transport.addresses().every(isLoopbackAddress));
  }

  /** This is what the node's member record says about the founder. */
  get statedFounder(): PeerId {
    return this.manifest.firstMembers.length > 0 ? this.manifest.founder : '';
  }

  get expelled(): PeerId[] {
    return [...this.tree.expelled.keys()];
  }

  isExpelled(peer: PeerId): boolean {
    return this.tree.expelled.has(peer);
  }

  admits(peer: PeerId): boolean {
    return this.tree.isMember(peer) || (!this.isExpelled(peer) && this.isOpen);
  }

  onChange(listener: () => void): void {
    this.changeListeners.push(listener);
  }

  /** The listener is given what the swarm must hear of each record that this node signs. */
  onIssue(listener: (records: AdmissionRecords) => void): void {
    this.issueListeners.push(listener);
  }

  ownProof(): AdmissionRecords {
    return recordsOf(this.tree.proofOf(this.recordSigner.id));
  }

  /** Returns false if any record was malformed or forged. */
  merge(records: AdmissionRecords): boolean {
    const { changed, valid } = this.set.merge(records);
    if (changed) this.changed();
    return valid;
  }

  /** Signs a record, and resolves when it is on disk. */
  async issue(kind: StatementKind, payload: Uint8Array): Promise<void> {
    const signed = this.recordSigner.sign(kind, payload);
    const records = recordsOf([...this.tree.proofOf(this.recordSigner.id), { kind, signed }]);
    this.merge(records);
    for (const listener of this.issueListeners) listener(records);
    await this.save();
  }

  /** Lets in peers that are in the swarm without having asked, so that invite-only members accept them too. */
  sponsor(peers: PeerId[]): Promise<void> {
    return this.issue('sponsorship', SponsorshipRecord.encode({ peers }));
  }

  /** Gives up this node's membership. It needs a new invitation to come back. */
  resign(): Promise<void> {
    return this.issue('resignation', ResignationRecord.encode({ term: this.tree.termOf(this.recordSigner.id) }));
  }

  /** Takes the founder that most first members name, in case this node's roster began with another member. */
  followMajority(members: Member[]): void {
    const { manifest } = this;
    const named = members.flatMap(({ id, founder }) =>
      founder !== '' && manifest.firstMembers.includes(id) ? founder : [],
    );
    // A value that more than half of the first members name is in the middle of the sorted list.
    const founder = named.sort()[Math.floor(named.length / 2)];
    const votes = named.filter((each) => each === founder).length;
    if (founder === manifest.founder || 2 * votes <= manifest.firstMembers.length) return;
    manifest.founder = founder;
    this.set.setRoots(manifest);
    this.writes.runExclusive(() => pinSwarm(this.store, manifest, false)).catch(this.logFailure);
    this.changed();
  }

  /** Resolves when all that is known so far is on disk. */
  save(): Promise<void> {
    return this.writes.runExclusive(async () => {
      const { digest } = this.set;
      if (digest === this.savedDigest) return;
      await this.store.put(ADMISSIONS_KEY, Buffer.from(AdmissionRecords.encode(this.set.records())), DURABLY);
      this.savedDigest = digest;
    });
  }

  readonly logFailure = (err: unknown): void => this.world.log.warn({ err }, 'the admissions could not be stored');

  private changed(): void {
    this.save().catch(this.logFailure);
    for (const listener of this.changeListeners) listener();
  }
}

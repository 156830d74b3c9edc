import { PARTITIONS, PartitionSet } from '../../index/mod.js';
import { addDigests, digestOf } from '../model/digest.js';
import { tryDecode } from '../model/method.js';
import type { PeerId } from '../model/transport.js';
import { PROGRAM_VERSIONS, type ProgramVersions, readVersions, sameVersions } from '../model/versions.js';
import { AbsenceRecord, MemberRecord, type RosterRecords, type Signed } from '../wire/swarm.js';
import { memberLabel, safeName } from './member-name.js';
import { Placement } from './placement.js';
import type { RecordSigner } from './record-signer.js';

const MAX_MEMBERS = 4096;
const MAX_RECORD_BYTES = 4096;

export interface Member {
  readonly id: PeerId;
  /** It is safe to show, and empty if the member chose none. */
  readonly name: string;
  /** This is the peer that the member takes for the founder, if the swarm has first members. */
  readonly founder: PeerId;
  /** It is true if the member says that it has a chain of admissions. */
  readonly admitted: boolean;
  /** It is true if the member admits anyone who asks. */
  readonly open: boolean;
  /** This is the id of the model with which the member embeds pages, or 0. */
  readonly model: number;
  readonly sequence: number;
  readonly boot: number;
  readonly addresses: string[];
  readonly serves: boolean;
  readonly pages: PartitionSet;
  readonly terms: PartitionSet;
  readonly declined: PartitionSet;
  readonly versions: ProgramVersions;
  readonly signedRecord: Signed;
  readonly stamp: number;
  /** It is set once the member is declared absent. A newer record from the member brings it back. */
  readonly absence?: Signed;
}

export interface RosterMerge {
  changed: Member[];
  /** These report the absence of members that were thought present. They count only after `markAbsent`. */
  suspicions: { member: Member; absence: Signed }[];
  /** It is false if any record was malformed or forged. */
  valid: boolean;
}

/** Says whether the swarm relies on a member, and so must detect its failure. It does not rely on clients. */
export function isActive(member: Member): boolean {
  return member.absence === undefined && (member.serves || member.pages.size > 0);
}

/** Says whether an operator has said that an absent member will not return. */
export function isGivenUp({ absence }: Member): boolean {
  return absence !== undefined && decodePayload(AbsenceRecord.decode, absence)?.givenUp === true;
}

/** Lists the swarm's members. Rosters that have merged the same records are equal, in whatever order those came. */
export class Roster {
  private readonly known = new Map<PeerId, Member>();
  private cachedPlacement: Placement | undefined;
  private cachedHolders: Partial<Record<'pages' | 'terms', PeerId[][]>> = {};
  private sum = 0;

  constructor(
    private readonly recordSigner: RecordSigner,
    private readonly replicas: number,
    /** These are the versions that this node runs. */
    readonly versions: ProgramVersions = PROGRAM_VERSIONS,
  ) {}

  /** Covers the active members only, so rosters agree even if one has forgotten an old client. */
  get digest(): number {
    return this.sum;
  }

  get(id: PeerId): Member | undefined {
    return this.known.get(id);
  }

  label(id: PeerId): string {
    return memberLabel(id, this.known.get(id)?.name);
  }

  all(): Member[] {
    return [...this.known.values()];
  }

  active(): Member[] {
    return this.all().filter(isActive);
  }

  /** Says whether a member runs other versions than this node, in which case neither may search the other's indexes. */
  runsOtherVersions(id: PeerId): boolean {
    const member = this.known.get(id);
    return member !== undefined && !sameVersions(member.versions, this.versions);
  }

  get placement(): Placement {
    return (this.cachedPlacement ??= new Placement(this.all().filter(isPlaced), this.replicas));
  }

  /** Lists the members that announce a complete copy of a partition. While it moves, they differ from its placement. */
  holders(kind: 'pages' | 'terms', partition: number): readonly PeerId[] {
    let holders = this.cachedHolders[kind];
    if (holders === undefined) {
      holders = this.cachedHolders[kind] = Array.from({ length: PARTITIONS }, (): PeerId[] => []);
      for (const member of this.active()) for (const held of member[kind]) holders[held].push(member.id);
    }
    return holders[partition];
  }

  /** Lists the members that must get a write, which are the partition's holders and those on which it is placed. */
  writers(partition: number): PeerId[] {
    return [...new Set([...this.placement.replicasOf(partition), ...this.holders('pages', partition)])];
  }

  records(): RosterRecords {
    const members = this.all();
    return {
      members: members.map(({ signedRecord }) => signedRecord),
      absences: members.flatMap(({ absence }) => absence ?? []),
    };
  }

  /** Records about peers that `admits` refuses are passed over. Their sender may not have heard of an expulsion yet. */
  merge(records: RosterRecords, admits: (peer: PeerId) => boolean = () => true): RosterMerge {
    const merge: RosterMerge = { changed: [], suspicions: [], valid: true };
    // The absence of a member that this node did not know as active is accepted without a probe.
    const unseen = new Set<PeerId>();
    for (const signed of records.members) {
      const held = this.known.get(signed.signer);
      if (held === undefined && !admits(signed.signer)) continue;
      if (held !== undefined && Buffer.compare(held.signedRecord.signature, signed.signature) === 0) continue;
      const member = readMember(signed);
      if (member !== undefined && held !== undefined && !isNewer(member, held)) continue;
      if (member === undefined || !this.recordSigner.verify('member', signed)) merge.valid = false;
      else if (held !== undefined || this.makeRoom()) {
        if (held === undefined || !isActive(held)) unseen.add(member.id);
        merge.changed.push(this.set(member));
      }
    }
    for (const absence of records.absences) {
      const record = decodePayload(AbsenceRecord.decode, absence);
      const member = record && this.known.get(record.peer);
      const isKnown = member?.absence !== undefined && (record?.givenUp !== true || isGivenUp(member));
      if (record !== undefined && (member?.sequence !== record.sequence || isKnown)) continue;
      if (member === undefined || !this.recordSigner.verify('absence', absence)) merge.valid = false;
      else if (member.absence !== undefined) merge.changed.push(this.set({ ...member, absence: detach(absence) }));
      else if (unseen.has(member.id)) this.markAbsent(member, absence);
      else merge.suspicions.push({ member, absence });
    }
    return merge;
  }

  /** Does nothing if a newer record of the member has arrived since. */
  markAbsent(member: Member, absence: Signed): boolean {
    if (this.known.get(member.id) !== member) return false;
    this.set({ ...member, absence: detach(absence) });
    return true;
  }

  remove(id: PeerId): void {
    const member = this.known.get(id);
    if (member === undefined) return;
    this.set({ ...member, serves: false, pages: PartitionSet.NONE });
    this.known.delete(id);
  }

  private set(member: Member): Member {
    const old = this.known.get(member.id);
    this.known.set(member.id, member);
    if (old !== undefined && isActive(old)) this.sum = addDigests(this.sum, -old.stamp);
    if (isActive(member)) this.sum = addDigests(this.sum, member.stamp);
    const wasPlaced = old !== undefined && isPlaced(old);
    if (wasPlaced !== isPlaced(member) || (wasPlaced && !old.declined.equals(member.declined))) {
      this.cachedPlacement = undefined;
    }
    for (const kind of ['pages', 'terms'] as const) {
      if (!offered(old, kind).equals(offered(member, kind))) this.cachedHolders[kind] = undefined;
    }
    return member;
  }

  private makeRoom(): boolean {
    if (this.known.size < MAX_MEMBERS) return true;
    const spare = this.all().find((member) => !isActive(member) && member.id !== this.recordSigner.id);
    return spare !== undefined && this.known.delete(spare.id);
  }
}

function offered(member: Member | undefined, kind: 'pages' | 'terms'): PartitionSet {
  return member !== undefined && isActive(member) ? member[kind] : PartitionSet.NONE;
}

function isPlaced(member: Member): boolean {
  return member.absence === undefined && member.serves;
}

function isNewer(a: Member, b: Member): boolean {
  return (a.sequence - b.sequence || a.stamp - b.stamp) > 0;
}

function decodePayload<Message>(decode: (bytes: Uint8Array) => Message, { payload }: Signed): Message | undefined {
  return payload.length > MAX_RECORD_BYTES ? undefined : tryDecode(() => decode(payload));
}

function readMember(signed: Signed): Member | undefined {
  const record = decodePayload(MemberRecord.decode, signed);
  if (record === undefined) return undefined;
  return tryDecode(() => ({
    // Spreading `record` would give each member its own hidden class, and slow down every pass over the roster.
    id: signed.signer,
    name: safeName(record.name),
    founder: record.founder,
    admitted: record.admitted,
    open: record.open,
    model: record.model,
    sequence: record.sequence,
    boot: record.boot,
    addresses: record.addresses,
    serves: record.serves,
    pages: PartitionSet.decode(record.pages),
    terms: PartitionSet.decode(record.terms),
    declined: PartitionSet.decode(record.declined),
    versions: readVersions(record.versions),
    signedRecord: detach(signed),
    stamp: digestOf(signed.signature),
  }));
}

/** Copies the bytes, because decoded ones are views that would keep the whole message in memory. */
function detach({ signer, payload, signature }: Signed): Signed {
  return { signer, payload: Uint8Array.from(payload), signature: Uint8Array.from(signature) };
}

import {
  homeOf,
  openPageIndex,
  type PageId,
  type PageSource,
  type Term,
  type WeightedQuery,
} from '../../../index/mod.js';
import {
  type Caller,
  digestOf,
  GET_PROOF,
  LinkProfile,
  type OpenRecord,
  Part,
  type PeerId,
  type Proof,
  RecordKind,
  Refusal,
  unanswered,
} from '../../../protocol/mod.js';
import type { Swarm } from '../../membership/swarm.js';
import { anchorsOf } from '../../pages/analyses.js';
import { checkEntries, checkRecord, isPageId } from '../../pages/entry.js';
import { verifiedBytes } from '../../pages/stored-entry.js';
import type { Store } from '../../runtime/world.js';
import type { Work } from '../../workers/work.js';
import type { LocalShards } from '../coordinator/scatter-gather.js';

/** Serves this node's signed record of a page, with the digests that its indexes have reached. */
export function serveProofs({ swarm, shared, holdings, terms }: Omit<LocalShards, 'world'>): void {
  swarm.rpc.handle(GET_PROOF, async ({ id }) => {
    if (!isPageId(id)) throw new Refusal('over-limit', 'a page id is out of range');
    const home = homeOf(id);
    const { pages } = shared;
    const digest = pages.logDigest(home);
    const isValid = (part: Part): boolean =>
      pages.version(id, part) === undefined || verifiedBytes(swarm.recordSigner, pages, { id, part }) !== undefined;
    // A holder whose copy is damaged reports that it is not ready.
    const ready = holdings.ready.has(home) && isValid(Part.record) && isValid(Part.profile);
    const read = (part: Part): Proof['record'] => new Uint8Array((ready && pages.bytes(id, part)) || []);
    const [record, profile] = [read(Part.record), read(Part.profile)];
    // A write can be read a moment before the digest has it.
    await pages.written();
    const still = ready && holdings.ready.has(home) && !shared.busy && pages.logDigest(home) === digest;
    return { ready, record, profile, indexed: still ? digest : undefined, followed: terms?.follower.digestOf(home) };
  });
}

/** This is a proof whose record has been checked against its signature. */
export interface CheckedProof extends Proof {
  peer: PeerId;
  opened?: OpenRecord;
  /** Two proofs have the same stamp if they have the same record and link profile. */
  stamp: string;
}

/** Returns undefined if the peer does not answer or forges its answer. A forger is also distrusted. */
export async function fetchProof(
  swarm: Swarm,
  call: Caller,
  peer: PeerId,
  id: PageId,
): Promise<CheckedProof | undefined> {
  const proof = await call(GET_PROOF, { id }).catch(unanswered);
  if (proof === undefined) return undefined;
  const { record, profile } = proof;
  const opened = record.length > 0 ? checkRecord(swarm.recordSigner, record) : undefined;
  const profiles = checkEntries(swarm.recordSigner, { records: [], profiles: [profile], ranks: [] });
  if ((record.length > 0 && opened?.id !== id) || (profile.length > 0 && profiles?.[0].id !== id)) {
    if (peer !== swarm.self) swarm.rpc.health.distrust(peer);
    return undefined;
  }
  return { ...proof, peer, opened, stamp: `${digestOf(record)} ${digestOf(profile)}` };
}

/** Holds one version of a page, from which the answers of an honest member can be recomputed. */
export interface ReferencePage {
  id: PageId;
  record?: OpenRecord;
  /** This indexes the page alone, so that it is matched and scored by the code that the peer should have run. */
  index: PageSource;
}

/** `scratch` is an empty store. Nothing is written to it. */
export async function referenceOf(work: Work, scratch: Store, id: PageId, proof: CheckedProof): Promise<ReferencePage> {
  const { opened: record, profile } = proof;
  const index = await openPageIndex(scratch);
  const page = record?.header.kind === RecordKind.page ? await work.analyse(proof.record) : undefined;
  if (record !== undefined && page !== undefined) {
    index.put(id, page);
    if (profile.length > 0) index.putAnchors(id, anchorsOf(LinkProfile.decode(profile), record));
  }
  return { id, record, index };
}

/** Returns the query under which a page's score is its impact for the term. */
export function termQuery(term: Term, averages: number[]): WeightedQuery {
  return { words: [{ terms: [term], multiplier: 1 }], clause: { kind: 'word', word: 0 }, order: 'score', averages };
}

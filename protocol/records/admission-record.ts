import { digestOf } from '../model/digest.js';
import { tryDecode } from '../model/method.js';
import type { PeerId } from '../model/transport.js';
import {
  AdmissionRecord,
  type AdmissionRecords,
  ConsentRecord,
  ExpulsionRecord,
  ResignationRecord,
  type Signed,
  SponsorshipRecord,
} from '../wire/swarm.js';
import type { RecordSigner } from './record-signer.js';

export const STATEMENT_KINDS = ['admission', 'sponsorship', 'expulsion', 'resignation'] as const;
export type StatementKind = (typeof STATEMENT_KINDS)[number];
const MAX_PAYLOAD_BYTES = 512;
const MAX_SPONSORSHIP_BYTES = 256 * 1024;

/** A statement is a checked record about who belongs to the swarm. */
export interface Statement {
  kind: StatementKind;
  signer: PeerId;
  /** These are the peers that it is about. Only a sponsorship has more than one. */
  peers: PeerId[];
  term: number;
  dropPages: boolean;
  signed: Signed;
  stamp: number;
}

export function signConsent(recordSigner: RecordSigner, inviter: PeerId): Signed {
  return recordSigner.sign('consent', ConsentRecord.encode({ inviter }));
}

export function isConsentTo(recordSigner: RecordSigner, consent: Signed, inviter: PeerId): boolean {
  const expected = ConsentRecord.encode({ inviter });
  return Buffer.compare(consent.payload, expected) === 0 && recordSigner.verify('consent', consent);
}

/** Returns undefined if the record is malformed or forged. */
export function readStatement(recordSigner: RecordSigner, kind: StatementKind, record: Signed): Statement | undefined {
  const limit = kind === 'sponsorship' ? MAX_SPONSORSHIP_BYTES : MAX_PAYLOAD_BYTES;
  if (record.payload.length > limit || !recordSigner.verify(kind, record)) return undefined;
  const content = tryDecode(() => contentOf(recordSigner, kind, record));
  const { signer, payload, signature } = record;
  // Decoded bytes are views that would keep the whole message in memory.
  const signed = { signer, payload: Uint8Array.from(payload), signature: Uint8Array.from(signature) };
  return content && { kind, signer, term: 0, dropPages: false, ...content, signed, stamp: digestOf(signature) };
}

export function recordsOf(statements: readonly Pick<Statement, 'kind' | 'signed'>[]): AdmissionRecords {
  const records: AdmissionRecords = { admissions: [], sponsorships: [], expulsions: [], resignations: [] };
  for (const { kind, signed } of statements) records[`${kind}s`].push(signed);
  return records;
}

function contentOf(
  recordSigner: RecordSigner,
  kind: StatementKind,
  { signer, payload }: Signed,
): { peers: PeerId[]; term?: number; dropPages?: boolean } | undefined {
  if (kind === 'sponsorship') return SponsorshipRecord.decode(payload);
  if (kind === 'resignation') return { peers: [signer], term: ResignationRecord.decode(payload).term };
  if (kind === 'expulsion') {
    const { peer, dropPages } = ExpulsionRecord.decode(payload);
    return { peers: [peer], dropPages };
  }
  const { consent, term } = AdmissionRecord.decode(payload);
  const agreed = consent !== undefined && consent.signer !== signer && isConsentTo(recordSigner, consent, signer);
  return agreed ? { peers: [consent.signer], term } : undefined;
}

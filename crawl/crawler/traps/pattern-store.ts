import { hash } from 'node:crypto';
import { z } from 'zod';
import { type Keyspace, PUBLIC } from '../model/job.js';
import type { BufferedStore } from '../state/buffered-store.js';
import {
  type HostPatterns,
  hostPatternsSchema,
  MAX_PATTERNS,
  MAX_SEEN,
  type PatternRecord,
  patternRecordSchema,
} from '../state/pattern-record.js';
import { KEYS } from '../state/records.js';
import { name } from '../state/url-record.js';

const HASH_BYTES = 4;
/** A handover carries the patterns that were used last, up to this size. */
const MAX_PACKED_BYTES = 512 * 1024;

/** Validates what was learnt about a host, as it passes to the host's new crawler. */
export const packedPatternsSchema = z.object({
  host: hostPatternsSchema,
  patterns: z
    .array(z.object({ id: name, record: patternRecordSchema, seen: z.base64().max(2 * HASH_BYTES * MAX_SEEN) }))
    .max(MAX_PATTERNS),
});

export type PackedPatterns = z.infer<typeof packedPatternsSchema>;

export function patternId(template: string): string {
  return hash('sha256', template, 'base64url').slice(0, 11);
}

/** Stores what was learnt about one host's URL patterns. It keeps the `MAX_PATTERNS` that were fetched last. */
export class PatternStore {
  constructor(
    private readonly store: BufferedStore,
    private readonly keyspace: Keyspace,
    private readonly host: string,
  ) {}

  static shared(store: BufferedStore, host: string): PatternStore {
    return new PatternStore(store, PUBLIC, host);
  }

  common(): HostPatterns {
    const stored = this.store.get<HostPatterns>(KEYS.patterns(this.keyspace, this.host));
    return stored ?? { patterns: [], yields: {}, repositories: [], revived: [] };
  }

  saveCommon(common: HostPatterns): void {
    this.store.set(KEYS.patterns(this.keyspace, this.host), common);
  }

  record(id: string): PatternRecord | undefined {
    return this.store.get<PatternRecord>(KEYS.pattern(this.keyspace, this.host, id));
  }

  saveRecord(id: string, record: PatternRecord): void {
    this.store.set(KEYS.pattern(this.keyspace, this.host, id), record);
  }

  /** Returns those of the hashes that the pattern's pages have not shown yet. */
  unseen(id: string, hashes: Iterable<number>): Set<number> {
    const unseen = new Set(hashes);
    const bytes = this.seenBytes(id);
    for (let at = 0; at + HASH_BYTES <= bytes.length && unseen.size > 0; at += HASH_BYTES) {
      unseen.delete(bytes.readUInt32LE(at));
    }
    return unseen;
  }

  /** Saves a pattern after a fetch, with the hashes that were new. */
  save(id: string, record: PatternRecord, added: Set<number>): void {
    const bytes = Buffer.alloc(added.size * HASH_BYTES);
    [...added].forEach((each, i) => bytes.writeUInt32LE(each, i * HASH_BYTES));
    if (added.size > 0) this.saveSeen(id, Buffer.concat([this.seenBytes(id), bytes]));
    this.saveRecord(id, record);
    const common = this.common();
    common.patterns = [...common.patterns.filter((other) => other !== id), id];
    for (const oldest of common.patterns.splice(0, common.patterns.length - MAX_PATTERNS)) this.delete(oldest);
    this.saveCommon(common);
  }

  pack(): PackedPatterns | undefined {
    const common = this.common();
    const patterns: PackedPatterns['patterns'] = [];
    let bytes = 0;
    for (const id of common.patterns.toReversed()) {
      const record = this.record(id);
      const packed = record && { id, record, seen: this.seenBytes(id).toString('base64') };
      if (packed && (bytes += JSON.stringify(packed).length) <= MAX_PACKED_BYTES) patterns.unshift(packed);
    }
    return patterns.length > 0 ? { host: { ...common, patterns: [] }, patterns } : undefined;
  }

  /** Takes over what another crawler has learnt, unless this one has learnt something itself. */
  unpack({ host, patterns }: PackedPatterns): void {
    if (this.common().patterns.length > 0) return;
    for (const { id, record, seen } of patterns) {
      this.saveRecord(id, record);
      this.saveSeen(id, Buffer.from(seen, 'base64'));
    }
    this.saveCommon({ ...host, patterns: patterns.map(({ id }) => id) });
  }

  clear(): void {
    for (const id of this.common().patterns) this.delete(id);
    this.store.delete(KEYS.patterns(this.keyspace, this.host));
  }

  private seenBytes(id: string): Buffer {
    const bytes = this.store.getBytes(KEYS.patternSeen(this.keyspace, this.host, id)) ?? new Uint8Array(0);
    return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  private saveSeen(id: string, bytes: Buffer): void {
    this.store.setRaw(KEYS.patternSeen(this.keyspace, this.host, id), bytes.subarray(-MAX_SEEN * HASH_BYTES));
  }

  private delete(id: string): void {
    this.store.delete(KEYS.pattern(this.keyspace, this.host, id));
    this.store.delete(KEYS.patternSeen(this.keyspace, this.host, id));
  }
}

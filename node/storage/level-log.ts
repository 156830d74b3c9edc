// Reads LevelDB's write-ahead logs and manifests, which share the format in its doc/log_format.md.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { crc32c, findEnd, masked } from './crc32c.js';
import { LevelReader, type LevelWrite } from './level-bytes.js';

/** Checking this many bytes takes about two milliseconds, after which a running node must let searches in. */
const CHECKED_PER_TURN = 1024 * 1024;
const BLOCK_BYTES = 32 * 1024;
const HEADER_BYTES = 7;
const SECTOR_BYTES = 512;
const BATCH_HEADER_BYTES = 12;
const [FULL, FIRST, LAST] = [1, 2, 4];

export interface LogContents {
  /** These records have the right checksums, and include those that follow a damaged one. */
  records: Buffer[];
  /** This is the offset of the first damage. A last write that a crash cut short is no damage. */
  damagedAt?: number;
}

export interface CheckedLog extends Pick<LogContents, 'damagedAt'> {
  batches: SequenceRange[];
}

/** These are the sequence numbers of the first and the last write in a record of a write-ahead log. */
interface SequenceRange {
  first: number;
  last: number;
}

export function readLog(bytes: Buffer): LogContents {
  const log: LogContents = { records: [] };
  const onRecord = (fragments: Buffer[]): unknown =>
    log.records.push(fragments.length === 1 ? fragments[0] : Buffer.concat(fragments));
  Array.from(scan(bytes, log, onRecord));
  return log;
}

/** Checks a write-ahead log without copying its records, and lets other work run meanwhile. */
export async function checkLog(bytes: Buffer): Promise<CheckedLog> {
  const log: CheckedLog = { batches: [] };
  const onRecord = (fragments: Buffer[]): unknown =>
    log.batches.push(sequencesOf(Buffer.concat(fragments, BATCH_HEADER_BYTES)));
  for (const _ of scan(bytes, log, onRecord)) await nextTurn();
  return log;
}

/** Hands over the fragments of each intact record, and notes the first damage in `log`. It pauses after each turn's work. */
function* scan(
  bytes: Buffer,
  log: Pick<LogContents, 'damagedAt'>,
  onRecord: (fragments: Buffer[]) => void,
): Generator<void> {
  let paused = 0;
  let fragments: Buffer[] | undefined;
  for (let at = 0; at + HEADER_BYTES <= bytes.length;) {
    if (at - paused >= CHECKED_PER_TURN) {
      paused = at;
      yield;
    }
    const end = fragmentEnd(bytes, at);
    if (end === undefined) {
      let next = at + 1;
      while (next < bytes.length && fragmentEnd(bytes, next) === undefined) next++;
      if (next < bytes.length || !isTorn(bytes, at)) log.damagedAt ??= at;
      [at, fragments] = [next, undefined];
      continue;
    }
    const type = bytes[at + HEADER_BYTES - 1];
    const begins = type === FULL || type === FIRST;
    if (begins === (fragments !== undefined)) log.damagedAt ??= at;
    if (begins) fragments = [];
    fragments?.push(bytes.subarray(at + HEADER_BYTES, end));
    if (fragments !== undefined && (type === FULL || type === LAST)) {
      onRecord(fragments);
      fragments = undefined;
    }
    // The end of a block is padded if no header fits there.
    at = blockEnd(end) - end < HEADER_BYTES ? blockEnd(end) : end;
  }
}

function sequencesOf(batch: Buffer): SequenceRange {
  const first = Number(batch.readBigUInt64LE(0));
  return { first, last: first + batch.readUInt32LE(8) - 1 };
}

export function* writesOfBatch(batch: Buffer): Generator<LevelWrite> {
  const reader = new LevelReader(batch, BATCH_HEADER_BYTES);
  for (let sequence = sequencesOf(batch).first; !reader.done; sequence++) {
    const isPut = reader.varint() === 1;
    yield { key: reader.slice(), sequence, value: isPut ? reader.slice() : undefined };
  }
}

function blockEnd(at: number): number {
  return at - (at % BLOCK_BYTES) + BLOCK_BYTES;
}

/** Returns the end of the fragment at an offset, if an intact one starts there. */
function fragmentEnd(bytes: Buffer, at: number): number | undefined {
  const type = bytes[at + HEADER_BYTES - 1];
  if (!(type >= FULL && type <= LAST)) return undefined;
  const end = at + HEADER_BYTES + bytes.readUInt16LE(at + 4);
  if (end > Math.min(bytes.length, blockEnd(at))) return undefined;
  return masked(crc32c(bytes, at + HEADER_BYTES - 1, end)) === bytes.readUInt32LE(at) ? end : undefined;
}

/** Says whether a crash explains a bad last fragment: the file ends within it, or its last sectors were never written. */
function isTorn(bytes: Buffer, at: number): boolean {
  const stored = bytes.readUInt32LE(at);
  const limit = Math.min(bytes.length, blockEnd(at));
  // If the checksum fits another length, the fragment is whole and its length is damaged.
  if (findEnd(bytes, at + HEADER_BYTES - 1, limit, (_, checksum) => checksum === stored) !== undefined) return false;
  const end = at + HEADER_BYTES + bytes.readUInt16LE(at + 4);
  const written = bytes.findLastIndex((byte) => byte !== 0) + 1;
  return end > bytes.length || written <= at || Math.ceil(written / SECTOR_BYTES) * SECTOR_BYTES < end;
}

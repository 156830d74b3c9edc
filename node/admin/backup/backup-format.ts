import { createHash } from 'node:crypto';
import { NodeError } from '../../runtime/errors.js';
import { FORMAT } from '../../storage/folder.js';
import { prefixOf, sectionsWhere } from '../../storage/sections.js';

/** A row is a key and value of the store, or else `FILE_MARK` with a file's name, and that file's contents. */
export type Row = [key: Buffer, value: Buffer];

export const FILE_MARK = '/';
export const SIGNATURE = 'rookery backup ';
const LENGTHS_BYTES = 8;
const HASH_BYTES = 32;
/** This is far above any row that a node writes, and keeps a damaged length from filling the memory. */
const MAX_ROW_BYTES = 256 * 1024 * 1024;
const CHUNK_BYTES = 256 * 1024;
const UNSAVED = sectionsWhere(({ unsaved }) => unsaved === true).map(prefixOf);

/** Writes a header line, each row as two lengths, key and value, then two lengths of 0 and the SHA-256 of it all. */
export async function* writeBackup(rows: AsyncIterable<Row>, format: number = FORMAT): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  let pieces: Buffer[] = [Buffer.from(`${SIGNATURE}${format}\n`)];
  let size = 0;
  const flush = (): Buffer => {
    const chunk = Buffer.concat(pieces);
    [pieces, size] = [[], 0];
    hash.update(chunk);
    return chunk;
  };
  for await (const [key, value] of rows) {
    if (UNSAVED.some((prefix) => prefix.equals(key.subarray(0, prefix.length)))) continue;
    const lengths = Buffer.allocUnsafe(LENGTHS_BYTES);
    lengths.writeUInt32BE(key.length, 0);
    lengths.writeUInt32BE(value.length, 4);
    pieces.push(lengths, key, value);
    size += LENGTHS_BYTES + key.length + value.length;
    if (size >= CHUNK_BYTES) yield flush();
  }
  pieces.push(Buffer.alloc(LENGTHS_BYTES));
  yield Buffer.concat([flush(), hash.digest()]);
}

/** The checksum comes last, so the rows can be trusted only once the generator has ended without an error. */
export async function* readBackup(chunks: AsyncIterable<Buffer>): AsyncGenerator<Row> {
  const source = chunks[Symbol.asyncIterator]();
  const hash = createHash('sha256');
  let rest: Buffer = Buffer.alloc(0);
  /** Reads `count` bytes, or fewer at the end of the input. */
  const upTo = async (count: number): Promise<Buffer> => {
    const pieces = [rest];
    for (let size = rest.length; size < count;) {
      const next = await source.next();
      if (next.done === true) break;
      pieces.push(next.value);
      size += next.value.length;
    }
    const all = pieces.length === 1 ? rest : Buffer.concat(pieces);
    rest = all.subarray(count);
    hash.update(all.subarray(0, count));
    return all.subarray(0, count);
  };
  const exactly = async (count: number): Promise<Buffer> => {
    const bytes = await upTo(count);
    if (bytes.length < count) throw badBackup('it is cut off or damaged');
    return bytes;
  };
  try {
    checkHeaderLine(await upTo(`${SIGNATURE}${FORMAT}\n`.length));
    for (;;) {
      const lengths = await exactly(LENGTHS_BYTES);
      const [keyBytes, valueBytes] = [lengths.readUInt32BE(0), lengths.readUInt32BE(4)];
      if (keyBytes === 0) break;
      if (keyBytes + valueBytes > MAX_ROW_BYTES) throw badBackup('it is damaged');
      const row = await exactly(keyBytes + valueBytes);
      yield [row.subarray(0, keyBytes), row.subarray(keyBytes)];
    }
    const expected = hash.copy().digest();
    if (!expected.equals(await exactly(HASH_BYTES)) || (await upTo(1)).length > 0) throw badBackup('it is damaged');
  } finally {
    await source.return?.();
  }
}

function checkHeaderLine(head: Buffer): void {
  const format = Number(new RegExp(`^${SIGNATURE}(\\d+)`).exec(head.toString('latin1'))?.[1]);
  if (format > FORMAT) throw new NodeError('newer-format', 'the backup is from a later rookery; upgrade this one');
  if (format >= 1 && head.toString('latin1') === `${SIGNATURE}${format}\n`) return;
  throw new NodeError('bad-backup', 'that is no rookery backup; name a file that "rookery backup" wrote');
}

function badBackup(why: string): NodeError {
  const advice = 'take another copy of it, or an earlier backup';
  return new NodeError('bad-backup', `the backup cannot be used: ${why}; ${advice}`);
}

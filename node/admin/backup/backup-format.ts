import { createHash } from 'node:crypto';
import { NodeError } from '../../runtime/errors.js';
import { FORMAT } from '../../storage/folder.js';

/** A key and value of the store, or a file's name after `FILE_MARK` and its contents. */
export type Row = [key: Buffer, value: Buffer];

export const FILE_MARK = '/';
export const SIGNATURE = 'rookery backup ';
const LENGTHS_BYTES = 8;
const HASH_BYTES = 32;
/** Far above any row that a node writes, so that a damaged length cannot fill the memory. */
const MAX_ROW_BYTES = 256 * 1024 * 1024;
const CHUNK_BYTES = 256 * 1024;

/** The head line, each row as two lengths and two runs of bytes, two lengths of 0, and the SHA-256 of all that. */
export async function* writeBackup(rows: AsyncIterable<Row>, format: number = FORMAT): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  let pieces: Buffer[] = [Buffer.from(`${SIGNATURE}${format}\n`)];
  let size = 0;
  const take = (): Buffer => {
    const chunk = Buffer.concat(pieces);
    [pieces, size] = [[], 0];
    hash.update(chunk);
    return chunk;
  };
  for await (const [key, value] of rows) {
    const lengths = Buffer.allocUnsafe(LENGTHS_BYTES);
    lengths.writeUInt32BE(key.length, 0);
    lengths.writeUInt32BE(value.length, 4);
    pieces.push(lengths, key, value);
    size += LENGTHS_BYTES + key.length + value.length;
    if (size >= CHUNK_BYTES) yield take();
  }
  pieces.push(Buffer.alloc(LENGTHS_BYTES));
  yield Buffer.concat([take(), hash.digest()]);
}

/** The rows are known to be right only once it has ended without an error. */
export async function* readBackup(chunks: AsyncIterable<Buffer>): AsyncGenerator<Row> {
  const source = chunks[Symbol.asyncIterator]();
  const hash = createHash('sha256');
  let rest: Buffer = Buffer.alloc(0);
  /** Fewer bytes only at the end. */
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
    checkHead(await upTo(`${SIGNATURE}${FORMAT}\n`.length));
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

function checkHead(head: Buffer): void {
  const format = Number(new RegExp(`^${SIGNATURE}(\\d+)`).exec(head.toString('latin1'))?.[1]);
  if (format > FORMAT) throw new NodeError('newer-format', 'the backup is from a later rookery; upgrade this one');
  if (format >= 1 && head.toString('latin1') === `${SIGNATURE}${format}\n`) return;
  throw new NodeError('bad-backup', 'that is no rookery backup; name a file that "rookery backup" wrote');
}

function badBackup(why: string): NodeError {
  return new NodeError(
    'bad-backup',
    `the backup cannot be used: ${why}; take another copy of it, or an earlier backup`,
  );
}

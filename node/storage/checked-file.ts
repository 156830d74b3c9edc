import { readFile } from 'node:fs/promises';
import { crc32c } from './crc32c.js';
import { writePrivately } from './folder.js';

/** Writes a private JSON file with a checksum, so that damage to it is not taken for its contents. */
export function writeChecked(path: string, contents: object): Promise<void> {
  return writePrivately(path, { checksum: checksumOf(contents), contents });
}

/** Returns undefined if the file is missing or damaged. */
export async function readChecked<Contents>(path: string): Promise<Contents | undefined> {
  const bytes = await readIfPresent(path);
  try {
    const { checksum, contents } = JSON.parse(String(bytes)) as { checksum: number; contents: Contents };
    return checksum === checksumOf(contents) ? contents : undefined;
  } catch {
    return undefined;
  }
}

/** A file that the disk fails to read counts as missing. */
export function readIfPresent(path: string): Promise<Buffer | undefined> {
  return readFile(path).catch(ifMissing);
}

export function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT' || error.code === 'EIO') return undefined;
  throw error;
}

function checksumOf(contents: unknown): number {
  return crc32c(Buffer.from(JSON.stringify(contents)));
}

// Every read of a followed folder goes through here, so that none follows a link or waits on a pipe or a device.
import { type BigIntStats, constants } from 'node:fs';
import { lstat, open, readdir, realpath } from 'node:fs/promises';
import { EXTRACTOR_VERSION, tooLargeReason } from '../../crawl/mod.js';
import { escapeName, fileUrlOf, pathOfFileUrl } from '../runtime/file-url.js';

export type EntryKind = 'file' | 'directory' | 'link' | 'special';

export interface DirectoryListing {
  /** The keys are escaped names. */
  entries: Map<string, EntryKind>;
  device: bigint;
  /** This differs once another directory lies at the path, as it does when a disk is mounted or unmounted there. */
  identity: string;
}

export type FileContent = { stats: BigIntStats } & ({ body: Buffer } | { tooLarge: string });

const CAUSES: Record<string, string | undefined> = {
  ENOENT: 'it does not exist',
  ENOTDIR: 'it is not a folder',
  ELOOP: 'it is reached through a link',
  ENXIO: 'it is not an ordinary file',
  EACCES: 'this user may not read it',
  EPERM: 'this user may not read it',
  EIO: 'the disk reports an error',
  ENAMETOOLONG: 'its path is too long',
};
const GONE = ['ENOENT', 'ENOTDIR', 'ELOOP', 'ENXIO'];

/** Words an error of the file system. */
export function diskFault(error: unknown): string {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return CAUSES[code] ?? message;
}

/** Tells whether an error means that the file or directory is not there any more, or that something else has its name. */
export function isGone(error: unknown): boolean {
  return GONE.includes((error as NodeJS.ErrnoException).code ?? '');
}

function failure(code: string): Error {
  return Object.assign(new Error(CAUSES[code]), { code });
}

/** A stamp changes whenever a file must be read again. The time of the inode's change shows an edit that kept the other time. */
export function stampOf({ size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${EXTRACTOR_VERSION} ${size} ${mtimeNs} ${ctimeNs}`;
}

export function statsOf(url: string): Promise<BigIntStats> {
  return lstat(pathOfFileUrl(url), { bigint: true });
}

export function identityOf({ dev, ino }: BigIntStats): string {
  return `${dev}:${ino}`;
}

/** Resolves every link on the way to a file or directory. */
export async function realUrlOf(url: string): Promise<string> {
  return fileUrlOf(await realpath(pathOfFileUrl(url), { encoding: 'buffer' }));
}

export function asDirectory(url: string): string {
  return url.endsWith('/') ? url : `${url}/`;
}

export function kindOf(entry: Pick<BigIntStats, 'isFile' | 'isDirectory' | 'isSymbolicLink'>): EntryKind {
  return entry.isFile() ? 'file' : entry.isDirectory() ? 'directory' : entry.isSymbolicLink() ? 'link' : 'special';
}

export async function listDirectory(url: string): Promise<DirectoryListing> {
  if (asDirectory(await realUrlOf(url)) !== url) throw failure('ELOOP');
  const before = await statsOf(url);
  // Node returns the names as buffers, which its types for this version do not know.
  const found = await readdir(pathOfFileUrl(url), { withFileTypes: true, encoding: 'buffer' as BufferEncoding });
  // Without this check, the empty listing of a mount point could pass for that of the disk which was there a moment ago.
  if (identityOf(await statsOf(url)) !== identityOf(before)) return listDirectory(url);
  const entries = new Map(found.map((entry) => [escapeName(Buffer.from(entry.name)), kindOf(entry)]));
  return { entries, device: before.dev, identity: identityOf(before) };
}

/** Reads an ordinary file. It throws if any part of the path is a link, even one that has only just taken a file's place. */
export async function readOrdinaryFile(url: string, maxBytes: number): Promise<FileContent> {
  const file = await open(pathOfFileUrl(url), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = await file.stat({ bigint: true });
    if (!stats.isFile()) throw failure('ENXIO');
    if ((await realUrlOf(url)) !== url || identityOf(await statsOf(url)) !== identityOf(stats)) throw failure('ELOOP');
    if (stats.size > maxBytes) return { stats, tooLarge: tooLargeReason(maxBytes) };
    // A file that grows meanwhile is read no further than the size that was checked.
    const body = Buffer.alloc(Number(stats.size));
    let length = 0;
    while (length < body.length) {
      const { bytesRead } = await file.read(body, length, body.length - length, length);
      if (bytesRead === 0) break;
      length += bytesRead;
    }
    return { stats, body: body.subarray(0, length) };
  } finally {
    await file.close();
  }
}
